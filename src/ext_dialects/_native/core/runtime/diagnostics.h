// Trying something that may emit errors.
#pragma once

#include "core/runtime/thread_pool.h"

namespace ext {

/// While alive, swallows the errors that this thread emits and keeps the first.
class FirstError {
public:
  explicit FirstError(MLIRContext *context)
      : handler(context, [this, thread = workingFor()](Diagnostic &diagnostic) {
          // Handlers belong to the context, which other threads are using.
          if (workingFor() != thread ||
              diagnostic.getSeverity() != DiagnosticSeverity::Error)
            return failure();
          if (!first && message.empty())
            first.emplace(std::move(diagnostic));
          return success();
        }) {}

  /// Empty if there was none. Clear it to keep the next.
  std::string &text() {
    // Not in the handler: printing may wait for Python, and MLIR holds a lock.
    if (first)
      message = std::exchange(first, std::nullopt)->str();
    return message;
  }

private:
  std::optional<Diagnostic> first;
  std::string message;
  ScopedDiagnosticHandler handler;
};

} // namespace ext
