#include "core/traits/inliner.h"

#include "core/ir/dialect.h"
#include "core/traits/structure.h"
#include "core/traits/traits.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Interfaces/CallInterfaces.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "mlir/Transforms/InliningUtils.h"

namespace ext {
namespace {

constexpr StringLiteral branchName = "cf.br";

struct NoInlineState {
  std::vector<std::function<bool(Operation *)>> conditions;
};

bool optsOut(Operation *op) {
  const auto *state = findState<NoInlineState>(op);
  return state && llvm::any_of(state->conditions,
                               [&](auto &applies) { return applies(op); });
}

/// Whether the inliner can replace or keep this terminator of a function.
bool canLeaveThrough(Operation *terminator, CallableOpInterface function) {
  bool isOnlyBlock = terminator->getParentRegion()->hasOneBlock();
  if (!terminator->hasTrait<OpTrait::ReturnLike>())
    return !isOnlyBlock && (terminator->getNumSuccessors() != 0 ||
                            DynamicOpDefinition::lookup(terminator));
  return terminator->getNumOperands() == function.getResultTypes().size() &&
         (isOnlyBlock ||
          RegisteredOperationName::lookup(branchName, function->getContext()));
}

/// The casts that MLIR has put after the call that this thread is inlining.
/// They take whatever is returned, and are only compared, since a failed
/// attempt erases them.
thread_local SmallVector<std::pair<Value, Operation *>> resultCasts;

struct Inliner final : DialectInlinerInterface {
  using DialectInlinerInterface::DialectInlinerInterface;

  bool isLegalToInline(Operation *call, Operation *callable,
                       bool) const override {
    // The attribute by which func.func and func.call opt out.
    for (Operation *op : {call, callable})
      if (op->hasAttr("no_inline") || optsOut(op))
        return false;
    auto function = cast<CallableOpInterface>(callable);
    Region *body = function.getCallableRegion();
    return body && llvm::all_of(*body, [&](Block &block) {
             Operation *terminator = findTerminator(block);
             return terminator && canLeaveThrough(terminator, function);
           });
  }

  bool isLegalToInline(Region *dest, Region *source, bool,
                       IRMapping &) const override {
    Operation *holder = dest->getParentOp();
    return source->hasOneBlock() ||
           !(holder->hasTrait<OpTrait::SingleBlock>() ||
             holder->hasTrait<OpTrait::NoTerminator>());
  }

  bool isLegalToInline(Operation *op, Region *dest, bool,
                       IRMapping &) const override {
    // A call that opts out may still move with the function that holds it.
    if (!isa<CallOpInterface>(op) && optsOut(op))
      return false;
    bool isTerminator = op->hasTrait<OpTrait::IsTerminator>();
    if (!isTerminator && allowsParent(op, dest->getParentOp()))
      return true;
    auto function = dyn_cast<CallableOpInterface>(op->getParentOp());
    if (!function)
      return true;
    return isTerminator && canLeaveThrough(op, function) &&
           (op->hasTrait<OpTrait::ReturnLike>() ||
            allowsParent(op, dest->getParentOp()));
  }

  void handleTerminator(Operation *op, Block *continuation) const override {
    if (!op->hasTrait<OpTrait::ReturnLike>())
      return;
    resultCasts.clear();
    OperationState branch(op->getLoc(), branchName);
    for (auto [returned, type] :
         llvm::zip(op->getOperands(), continuation->getArgumentTypes()))
      branch.addOperands(castBefore(op, returned, type));
    branch.addSuccessors(continuation);
    OpBuilder(op).create(branch);
    op->erase();
  }

  void handleTerminator(Operation *op, ValueRange results) const override {
    for (auto [result, returned] : llvm::zip(results, op->getOperands())) {
      bool isCast = result.hasOneUse() &&
                    llvm::is_contained(resultCasts,
                                       std::pair(result, *result.user_begin()));
      result.replaceAllUsesWith(
          isCast || result.use_empty()
              ? returned
              : castBefore(op, returned, result.getType()));
    }
    resultCasts.clear();
  }

  /// A return may differ in type from its function, and it is too late to give
  /// up if the dialect has no cast for that.
  Value castBefore(Operation *op, Value value, Type type) const {
    if (value.getType() == type)
      return value;
    OpBuilder builder(op);
    if (Operation *cast =
            materializeCallConversion(builder, value, type, op->getLoc()))
      return cast->getResult(0);
    return UnrealizedConversionCastOp::create(builder, op->getLoc(), type,
                                              value)
        .getResult(0);
  }

  Operation *materializeCallConversion(OpBuilder &builder, Value input,
                                       Type type,
                                       Location location) const override {
    Operation *cast = convert ? convert(input, type, location) : nullptr;
    if (cast && input.getType() == type)
      resultCasts.emplace_back(input, cast);
    return cast ? builder.insert(cast) : nullptr;
  }

  ConversionFn convert;
};

Inliner &inlinerOf(PythonDialect &dialect) {
  return *static_cast<Inliner *>(
      dialect.getRegisteredInterface<DialectInlinerInterface>());
}

NativeTrait noInline("NoInline", [](DynamicOpDefinition &op, TraitArguments) {
  forbidInlining(op, [](Operation *) { return true; });
});

} // namespace

std::unique_ptr<DialectInterface> makeInliner(Dialect &dialect) {
  return std::make_unique<Inliner>(&dialect);
}

void setCallConversion(PythonDialect &dialect, ConversionFn convert) {
  inlinerOf(dialect).convert = std::move(convert);
}

bool hasCallConversion(Dialect *dialect) {
  PythonDialect *ours = PythonDialect::lookup(dialect);
  return ours && inlinerOf(*ours).convert;
}

void forbidInlining(DynamicOpDefinition &definition,
                    std::function<bool(Operation *)> applies) {
  definition.getState<NoInlineState>().conditions.push_back(std::move(applies));
}

} // namespace ext
