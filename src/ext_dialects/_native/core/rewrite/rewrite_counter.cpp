#include "core/rewrite/rewrite_counter.h"

namespace ext {
namespace {

// A greedy driver gives up after `baseLimit` rewrites and `limitPerOp` more for
// each op. It counts the ops after `sampleSize` rewrites, and names the
// patterns of the last `sampleSize`.
constexpr size_t baseLimit = 250'000, limitPerOp = 20, sampleSize = 1'000;

} // namespace

RewriteCounter::RewriteCounter(Operation *scope)
    : scope(scope), limit(baseLimit) {}

void RewriteCounter::count(StringRef pattern) {
  if (++numRewrites == sampleSize)
    forEachOp(scope, [&](Operation *) { limit += limitPerOp; });
  if (numRewrites + sampleSize < limit)
    return;
  lastPatterns.insert(pattern);
  if (numRewrites >= limit)
    Run::failCurrent(
        format("rewriting did not converge after {0} rewrites; these "
               "patterns keep undoing each other, "
               "or a built-in pattern or fold: '{1}'",
               numRewrites, llvm::join(lastPatterns, "', '")));
}

std::shared_ptr<RewriteCounter> RewriteCounter::withoutDriver(Operation *op) {
  // No other thread works inside an isolated op.
  Operation *scope = op->getParentWithTrait<OpTrait::IsIsolatedFromAbove>();
  if (!scope)
    scope = topLevelOp(op);
  std::shared_ptr<RewriteCounter> &counter = Run::thread().counter;
  if (!counter || counter->scope != scope)
    counter = std::make_shared<RewriteCounter>(scope);
  return counter;
}

} // namespace ext
