#include "core/runtime/runtime.h"

#include <mutex>

namespace ext {
namespace {

struct Table {
  std::mutex mutex;
  DenseMap<MLIRContext *, std::shared_ptr<Runtime>> runtimes;
};
Table &table = *new Table;

} // namespace

std::shared_ptr<Runtime> Runtime::get(MLIRContext *context) {
  std::lock_guard lock(table.mutex);
  std::shared_ptr<Runtime> &runtime = table.runtimes[context];
  if (!runtime)
    runtime = std::make_shared<Runtime>();
  return runtime;
}

void Runtime::release(MLIRContext *context) {
  std::lock_guard lock(table.mutex);
  table.runtimes.erase(context);
}

} // namespace ext
