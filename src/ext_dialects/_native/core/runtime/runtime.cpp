#include "core/runtime/runtime.h"

#include "core/ir/op_definition.h"
#include "core/rewrite/driver_scope.h"
#include "core/runtime/run.h"
#include "core/traits/calls.h"
#include "core/traits/constant.h"
#include "mlir/IR/Action.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Rewrite/PatternApplicator.h"
#include "llvm/Support/SaveAndRestore.h"

namespace ext {
namespace {

struct Table {
  std::mutex mutex;
  DenseMap<MLIRContext *, std::shared_ptr<Runtime>> runtimes;
};
Table &table = *new Table;

/// Fails the run if `pass` would abort on one of our ops in `root`.
bool refuses(Pass &pass, Operation *root) {
  Run *run = Run::current();
  if (!run || pass.getArgument() != "lift-cf-to-scf")
    return false;
  Operation *branch = nullptr;
  forEachOp(root, [&](Operation *op) {
    if (!branch && op->getNumSuccessors() > 1 &&
        DynamicOpDefinition::lookup(op))
      branch = op;
  });
  if (branch)
    run->fail(format(
        "lift-cf-to-scf cannot lift {0}; lower it to the cf dialect first",
        describe(branch)));
  return branch;
}

/// Whether it is one of the stock passes that carry facts across calls.
bool solvesDataFlow(Pass &pass) {
  return llvm::is_contained(
      {"sccp", "remove-dead-values", "int-range-optimizations",
       "arith-int-range-narrowing", "arith-unsigned-when-equivalent"},
      pass.getArgument());
}

void executePass(function_ref<void()> execute, Pass &pass, Operation *root) {
  Run::ThreadState &thread = Run::thread();
  llvm::SaveAndRestore inPass(thread.pass, &pass);
  llvm::SaveAndRestore<DriverScope *> outsideDrivers(thread.driver, nullptr);
  llvm::SaveAndRestore merging(
      thread.mergesConstants,
      llvm::is_contained({"canonicalize", "sccp"}, pass.getArgument()));
  // MLIR looks at the signal only if the pass is executed, so a refused pass
  // gets an empty op.
  std::vector<Region> aside(refuses(pass, root) ? root->getNumRegions() : 0);
  for (auto [held, region] : llvm::zip(aside, root->getRegions()))
    held.takeBody(region);
  if (Run::currentHasFailed())
    signalFailure(pass);
  std::optional<CallBarrier> barrier;
  if (solvesDataFlow(pass))
    barrier.emplace(root);
  execute();
  barrier.reset();
  for (auto [held, region] : llvm::zip(aside, root->getRegions()))
    region.takeBody(held);
  thread.halted.reset();
}

void applyPattern(function_ref<void()> execute, Operation *root) {
  if (usesMisfitIndex(root))
    return;
  Run::ThreadState &thread = Run::thread();
  llvm::SaveAndRestore inPattern(thread.inPatternOrStockFold, true);
  execute();
  if (thread.driver)
    thread.driver->keepObserving();
}

void handleAction(function_ref<void()> execute, const tracing::Action &action) {
  if (isa<ApplyPatternAction>(action))
    return applyPattern(execute,
                        cast<Operation *>(action.getContextIRUnits().front()));
  if (auto *passAction = dyn_cast<PassExecutionAction>(&action))
    return executePass(execute, const_cast<Pass &>(passAction->getPass()),
                       passAction->getOp());
  // The class of this action is private to the greedy driver.
  if (action.getTag() == "GreedyPatternRewriteIteration")
    return DriverScope::runIteration(
        *cast<Region *>(action.getContextIRUnits().front()), execute);
  execute();
}

} // namespace

std::shared_ptr<Runtime> Runtime::get(MLIRContext *context) {
  std::lock_guard lock(table.mutex);
  std::shared_ptr<Runtime> &runtime = table.runtimes[context];
  if (!runtime) {
    runtime = std::make_shared<Runtime>();
    context->registerActionHandler(handleAction);
  }
  return runtime;
}

void Runtime::release(MLIRContext *context) {
  std::lock_guard lock(table.mutex);
  table.runtimes.erase(context);
}

} // namespace ext
