// Steps in around each pass, pattern and iteration that MLIR runs.
#include "core/rewrite/driver_scope.h"
#include "core/runtime/diagnostics.h"
#include "core/runtime/outside_uses.h"
#include "core/runtime/pass_hooks.h"
#include "core/runtime/runtime.h"
#include "core/traits/constant.h"
#include "core/traits/destination_style.h"
#include "mlir/IR/Action.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Rewrite/PatternApplicator.h"
#include "llvm/Support/SaveAndRestore.h"

namespace ext {
namespace {

void executePass(function_ref<void()> execute, Pass &pass, Operation *root) {
  Run::ThreadState &thread = Run::thread();
  llvm::SaveAndRestore inPass(thread.pass, &pass);
  llvm::SaveAndRestore onRoot(thread.subject, root);
  llvm::SaveAndRestore<DriverScope *> outsideDrivers(thread.driver, nullptr);
  llvm::SaveAndRestore notMerging(thread.mergesConstants, false);
  thread.isMostlyNative.reset();
  if (Run::currentHasFailed())
    signalFailure(pass);
  std::string reason = thread.run && thread.run->hasOutsideUsers
                           ? explainEndangeredUse(root)
                           : "";
  if (reason.empty())
    reason = PassHook::run(pass.getArgument(), root, execute);
  if (!reason.empty()) {
    if (thread.run)
      thread.run->fail(
          format("{0} cannot run: {1}", pass.getArgument(), reason));
    else
      root->emitError(reason);
    // MLIR looks at the signal only if the pass is executed, so a refused pass
    // gets an empty op.
    signalFailure(pass);
    FirstError ignored(root->getContext());
    std::vector<Region> aside(root->getNumRegions());
    for (auto [held, region] : llvm::zip(aside, root->getRegions()))
      held.takeBody(region);
    execute();
    for (auto [held, region] : llvm::zip(aside, root->getRegions()))
      region.takeBody(held);
  }
  thread.halted.reset();
  thread.isMostlyNative.reset();
}

void applyPattern(function_ref<void()> execute, const tracing::Action &action) {
  auto *root = cast<Operation *>(action.getContextIRUnits().front());
  if (usesMisfitIndex(root) || wouldFoldCastBadly(action, root))
    return;
  Run::ThreadState &thread = Run::thread();
  llvm::SaveAndRestore inPattern(thread.inPatternOrStockFold, true);
  execute();
}

/// A conversion that a stock pass begins may have patterns of ours.
void convert(function_ref<void()> execute, const tracing::Action &action) {
  ArrayRef<IRUnit> ops = action.getContextIRUnits();
  auto *root = cast<Operation *>(ops.front());
  std::optional<DriverScope> scope;
  if (DriverScope *driver = DriverScope::current();
      !driver || !driver->conversionTarget || driver->root != root)
    scope.emplace(DriverScope::Kind::Conversion,
                  ops.size() == 1 ? root : topLevelOp(root));
  execute();
}

void handleAction(Runtime &runtime, function_ref<void()> execute,
                  const tracing::Action &action) {
  if (isa<ApplyPatternAction>(action))
    return applyPattern(execute, action);
  if (auto *passAction = dyn_cast<PassExecutionAction>(&action))
    return executePass(execute, const_cast<Pass &>(passAction->getPass()),
                       passAction->getOp());
  if (action.getTag() == conversionTag)
    return runtime.pythonOps.rewriteIn(Run::thread().subject,
                                       [&] { convert(execute, action); });
  if (action.getTag() != greedyIterationTag)
    return execute();
  Region &region = *cast<Region *>(action.getContextIRUnits().front());
  runtime.pythonOps.rewriteIn(region.getParentOp(), [&] {
    DriverScope::runIteration(region, execute);
  });
}

} // namespace

void installActionHandler(MLIRContext *context) {
  context->registerActionHandler(
      [runtime = Runtime::get(context)](function_ref<void()> execute,
                                        const tracing::Action &action) {
        handleAction(*runtime, execute, action);
      });
}

} // namespace ext
