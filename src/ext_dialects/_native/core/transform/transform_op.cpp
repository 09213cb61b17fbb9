#include "core/transform/transform_op.h"

#include "core/compat/transform_state.h"
#include "core/rewrite/forwarding.h"
#include "core/runtime/pass_hooks.h"
#include "mlir/IR/SymbolTable.h"

namespace ext {

using transform::PatternDescriptorOpInterface;
using transform::TransformOpInterface;
using transform::TransformState;

/// The walk of a `transform.foreach_match` goes on with the ops around the one
/// that an action is given, and with the op after each of those.
static void addWalked(TransformState &state, Region &action,
                      SmallVectorImpl<Operation *> &pending) {
  auto name = action.getParentOp()->getAttrOfType<StringAttr>("sym_name");
  auto &all = mappingsOf(state);
  for (auto &[caller, outer] : all) {
    if (!name || !caller || caller->empty())
      continue;
    for (Operation &walk : caller->front()) {
      if (walk.getName().getStringRef() != "transform.foreach_match" ||
          !llvm::is_contained(walk.getAttrOfType<ArrayAttr>("actions"),
                              FlatSymbolRefAttr::get(name)))
        continue;
      Value handle = walk.getOperand(0);
      auto roots = all[handle.getParentRegion()]->direct.lookup(handle);
      auto given = action.getNumArguments()
                       ? all[&action]->direct.lookup(action.getArgument(0))
                       : decltype(roots)();
      for (Operation *op = given.empty() ? nullptr : given.front();
           op && op->getBlock() && !llvm::is_contained(roots, op);
           op = op->getParentOp())
        pending.append({op->getNextNode(), op->getParentOp()});
    }
  }
  llvm::erase(pending, nullptr);
}

SmallVector<Operation *> pendingOps(TransformState &state) {
  SmallVector<Operation *> pending;
  auto after = [](auto &list, auto &current) {
    auto *it = current.empty() ? list.end() : llvm::find(list, current.front());
    return llvm::make_range(it == list.end() ? it : it + 1, list.end());
  };
  for (auto &[region, inner] : mappingsOf(state)) {
    Operation *loop = region ? region->getParentOp() : nullptr;
    if (loop)
      addWalked(state, *region, pending);
    if (!loop || loop->getName().getStringRef() != "transform.foreach")
      continue;
    for (auto [handle, item] :
         llvm::zip(loop->getOperands(), region->getArguments())) {
      auto &outer = mappingsOf(state)[handle.getParentRegion()];
      if (inner->direct.contains(item))
        llvm::append_range(pending,
                           after(outer->direct[handle], inner->direct[item]));
      else if (inner->values.contains(item))
        for (Value value : after(outer->values[handle], inner->values[item]))
          pending.push_back(ownerOf(value));
    }
  }
  return pending;
}

namespace {

/// Covers what MLIR's listener does not. That leaves the arguments of erased
/// blocks in value handles, unmaps one that loses its last value, and knows
/// nothing of loops.
class Tracker : public ScopedListener, TransformState::Extension {
public:
  Tracker(RewriterBase &rewriter, TransformState &state)
      : ScopedListener(rewriter), Extension(state), state(state),
        pending(pendingOps(state)) {
    for (auto &scope : mappingsOf(state))
      llvm::append_range(handles, scope.second->values.keys());
  }
  ~Tracker() override {
    for (Value handle : handles)
      mappingsOf(state)[handle.getParentRegion()]->values.try_emplace(handle);
  }

  void notifyBlockErased(Block *block) override {
    for (BlockArgument argument : block->getArguments())
      (void)replacePayloadValue(argument, nullptr);
    ForwardingListener::notifyBlockErased(block);
  }
  void notifyOperationErased(Operation *op) override {
    if (erasedPending.empty() && llvm::is_contained(pending, op))
      erasedPending = describe(op);
    ForwardingListener::notifyOperationErased(op);
  }

  /// Describes an op that is gone although a loop has yet to visit it.
  std::string erasedPending;

private:
  TransformState &state;
  SmallVector<Value> handles;
  SmallVector<Operation *> pending;
};

/// The verifier accepts any op in a named sequence, but the pass asserts.
PassHook interpreting({"transform-interpreter"}, checkScript);

} // namespace

DiagnosedSilenceableFailure
applyTracked(Operation *op, RewriterBase &rewriter, TransformState &state,
             function_ref<DiagnosedSilenceableFailure()> apply) {
  // The interpreter does not verify its script.
  if (failed(op->getName().verifyInvariants(op)))
    return DiagnosedSilenceableFailure::definiteFailure();
  for (OpOperand &operand : op->getOpOperands())
    if (!hasPayload(state, operand.get()))
      return emitDefiniteFailure(op)
             << "operand #" << operand.getOperandNumber() << " of '"
             << op->getName() << "' is a handle that has been consumed";
  Tracker tracker(rewriter, state);
  DiagnosedSilenceableFailure outcome = apply();
  if (tracker.erasedPending.empty() || outcome.isDefiniteFailure())
    return outcome;
  (void)outcome.silence();
  return emitDefiniteFailure(
      op,
      format("'{0}' erased {1}, which a 'transform.foreach' has yet to visit",
             op->getName(), tracker.erasedPending));
}

LogicalResult verifyTransformOp(Operation *op) {
  auto check = [&](TypeRange types, StringRef noun) -> LogicalResult {
    for (auto [index, type] : llvm::enumerate(types))
      if (!handleKindOf(type))
        return op->emitOpError()
               << noun << " #" << index
               << " must be a handle or a parameter of the transform dialect, "
                  "but got "
               << type;
    return success();
  };
  return success(succeeded(check(op->getOperandTypes(), "operand")) &&
                 succeeded(check(op->getResultTypes(), "result")) &&
                 succeeded(transform::detail::verifyTransformOpInterface(op)));
}

// MLIR compares resources by address, and their `get()` may make ones of our
// own.

SideEffects::Resource *getHandleResource() {
  SmallVector<MemoryEffects::EffectInstance> effects;
  OpOperand unused(nullptr);
  transform::onlyReadsHandle(unused, effects);
  return effects.front().getResource();
}

SideEffects::Resource *getPayloadResource() {
  SmallVector<MemoryEffects::EffectInstance> effects;
  transform::onlyReadsPayload(effects);
  return effects.front().getResource();
}

std::optional<HandleKind> handleKindOf(Type type) {
  if (isa<transform::TransformHandleTypeInterface>(type))
    return HandleKind::Ops;
  if (isa<transform::TransformValueHandleTypeInterface>(type))
    return HandleKind::Values;
  if (isa<transform::TransformParamTypeInterface>(type))
    return HandleKind::Params;
  return std::nullopt;
}

bool hasPayload(TransformState &state, Value handle) {
  auto *scope = mappingsOf(state).find(handle.getParentRegion());
  return scope != mappingsOf(state).end() &&
         (scope->second->direct.contains(handle) ||
          scope->second->values.contains(handle) ||
          scope->second->params.contains(handle));
}

std::string checkScript(Operation *script) {
  static constexpr StringRef sequences[] = {
      "transform.alternatives", "transform.foreach", "transform.named_sequence",
      "transform.sequence"};
  std::string problem;
  forEachOp(script, [&](Operation *op) {
    if (op == script || !problem.empty())
      return;
    StringRef parent = op->getParentOp()->getName().getStringRef(), missing;
    if (parent == "transform.apply_patterns" &&
        !isa<PatternDescriptorOpInterface>(op))
      missing = "PatternDescriptorOpInterface";
    else if (llvm::is_contained(sequences, parent) &&
             !isa<TransformOpInterface>(op) &&
             op->getName().getStringRef() != "transform.yield")
      missing = "TransformOpInterface";
    if (!missing.empty())
      problem = format("{0} is in a '{1}', but does not implement {2}",
                       describe(op), parent, missing);
  });
  return problem;
}

void collectScript(Operation *op, SmallVectorImpl<Operation *> &ops) {
  // A sequence can be called from its own module or from one around that.
  for (; op->getBlock(); op = op->getParentOp())
    if (op->getParentOp()->hasTrait<OpTrait::SymbolTable>())
      for (Operation &sibling : *op->getBlock())
        if (isa<TransformOpInterface>(sibling))
          forEachOp(&sibling, [&](Operation *each) { ops.push_back(each); });
}

} // namespace ext
