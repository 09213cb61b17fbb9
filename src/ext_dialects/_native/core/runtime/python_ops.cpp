#include "core/runtime/python_ops.h"

#include "core/runtime/thread_pool.h"

namespace ext {

bool PythonOps::areRareIn(Operation *root) const {
  // A callback that is handed over takes as long as verifying some 200 ops.
  constexpr size_t opsPerCallback = 2'000;
  const DenseSet<StringAttr> &asked = names[ByAnyPass];
  if (asked.empty() || !root)
    return asked.empty();
  size_t numOps = 0, numAsked = 0;
  forEachOp(root, [&](Operation *op) {
    ++numOps;
    numAsked += asked.contains(op->getName().getIdentifier());
  });
  return numAsked * opsPerCallback <= numOps;
}

void PythonOps::rewriteIn(Operation *root, function_ref<void()> rewrite) const {
  bool needsPython = false;
  if (root && !names[InRewrites].empty() && isWorker())
    forEachOp(root, [&](Operation *op) {
      needsPython = needsPython ||
                    names[InRewrites].contains(op->getName().getIdentifier());
    });
  if (needsPython)
    onCallingThread(rewrite);
  else
    rewrite();
}

} // namespace ext
