#include "core/runtime/run.h"

namespace ext {

Run::ThreadState &Run::beginThread() {
  static thread_local ThreadState state;
  return *(ofThread = &state);
}

Run::Run(Operation *subject, MLIRContext *context)
    : context(context), outer(std::exchange(thread(), {this, subject})) {}

Run::~Run() { thread() = std::move(outer); }

void Run::fail(std::string newMessage, std::shared_ptr<void> newCause) {
  if (Pass *pass = thread().pass)
    signalFailure(*pass);
  std::lock_guard lock(mutex);
  if (failed)
    return;
  message = std::move(newMessage);
  cause = std::move(newCause);
  failed = true;
}

} // namespace ext
