#include "core/rewrite/drivers.h"

#include "core/rewrite/pattern.h"
#include "mlir/Transforms/WalkPatternRewriteDriver.h"
#include "llvm/Support/SaveAndRestore.h"

namespace ext {
namespace {

class DriverListener final : public RewriterBase::Listener {
public:
  DriverListener(const ListenerFns &fns) : fns(fns) {}

  void notifyOperationInserted(Operation *op,
                               OpBuilder::InsertPoint previous) override {
    // MLIR reports a move as an insertion, but each op is inserted only once.
    notify(previous.isSet() ? fns.modified : fns.inserted, op);
  }
  void notifyOperationModified(Operation *op) override {
    notify(fns.modified, op);
  }
  using Listener::notifyOperationReplaced;
  void notifyOperationReplaced(Operation *op, ValueRange values) override {
    notify(fns.replaced, op, values);
  }
  void notifyOperationErased(Operation *op) override { notify(fns.erased, op); }
  void notifyBlockInserted(Block *block, Region *, Region::iterator) override {
    notify(fns.blockInserted, block);
  }
  void notifyBlockErased(Block *block) override {
    notify(fns.blockErased, block);
  }
  void notifyPatternEnd(const Pattern &pattern, LogicalResult status) override {
    if (failed(status))
      return;
    if (recent.size() == 2 * maxRecent)
      recent.erase(recent.begin(), recent.begin() + maxRecent);
    recent.push_back(nameOfMatched(pattern));
  }

  void failToConverge(const GreedyRewriteConfig &config) {
    llvm::SetVector<StringRef> names(recent.begin(), recent.end());
    Run::current()->fail(
        format("rewriting did not converge within max_iterations={0} and "
               "max_num_rewrites={1}; the last patterns to match were: '{2}'",
               config.getMaxIterations(), config.getMaxNumRewrites(),
               llvm::join(names, "', '")));
  }

  bool changed = false;

private:
  template <typename Fn, typename... Args>
  void notify(const Fn &fn, Args... args) {
    changed = true;
    if (fn && !Run::currentHasFailed())
      fn(args...);
  }

  static constexpr size_t maxRecent = 8;
  const ListenerFns &fns;
  SmallVector<StringRef, 2 * maxRecent> recent;
};

Region *commonRegion(ArrayRef<Operation *> ops) {
  Region *region = ops.front()->getParentRegion();
  for (Operation *op : ops) {
    if (!op->getParentRegion())
      refuse(format("cannot rewrite {0}: it is not in a block", describe(op)));
    while (region && !region->isAncestor(op->getParentRegion()))
      region = region->getParentRegion();
  }
  if (!region)
    refuse("the ops to rewrite must all be nested in one region");
  return region;
}

} // namespace

bool applyGreedily(Operation *root, const FrozenRewritePatternSet &patterns,
                   GreedyRewriteConfig config, const ListenerFns &fns) {
  if (!root->hasTrait<OpTrait::IsIsolatedFromAbove>())
    refuse(format("the greedy driver needs a root that is isolated from above, "
                  "such as a module or a function, "
                  "but got {0}; use apply_op_patterns_greedily for other ops",
                  describe(root)));
  DriverListener listener(fns);
  config.setListener(&listener);
  bool changed = false;
  llvm::SaveAndRestore merging(Run::thread().mergesConstants, true);
  if (failed(applyPatternsGreedily(root, patterns, config, &changed)))
    listener.failToConverge(config);
  Run::thread().halted.reset();
  return changed || listener.changed;
}

bool applyToOpsGreedily(ArrayRef<Operation *> ops,
                        const FrozenRewritePatternSet &patterns,
                        GreedyRewriteConfig config, const ListenerFns &fns) {
  if (ops.empty())
    return false;
  Region *region = commonRegion(ops);
  DriverListener listener(fns);
  config.setListener(&listener).setScope(region);
  DriverScope scope(DriverScope::Kind::Greedy, region->getParentOp(), region);
  if (failed(applyOpPatternsGreedily(ops, patterns, config)))
    listener.failToConverge(config);
  Run::thread().halted.reset();
  return listener.changed;
}

bool walkAndApply(Operation *root, const FrozenRewritePatternSet &patterns,
                  const ListenerFns &fns) {
  DriverListener listener(fns);
  DriverScope scope(DriverScope::Kind::Walk, root);
  walkAndApplyPatterns(root, patterns, &listener);
  return listener.changed;
}

} // namespace ext
