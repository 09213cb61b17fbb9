#include "core/traits/inliner.h"

#include "core/ir/dialect.h"
#include "core/traits/calls.h"
#include "core/traits/parents.h"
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

/// Whether a terminator that is not ReturnLike cannot be a return all the same:
/// it branches, or has nothing to make the function's results of, as a trap.
bool staysOrTraps(Operation *terminator, CallableOpInterface function) {
  return terminator->getNumSuccessors() != 0 ||
         (DynamicOpDefinition::lookup(terminator) &&
          !function.getResultTypes().empty() &&
          terminator->getNumOperands() == 0 &&
          terminator->getNumRegions() == 0 &&
          terminator->getAttrDictionary().empty());
}

/// Whether the inliner can replace or keep this terminator of a function.
bool canLeaveThrough(Operation *terminator, CallableOpInterface function) {
  bool isOnlyBlock = terminator->getParentRegion()->hasOneBlock();
  if (!terminator->hasTrait<OpTrait::ReturnLike>())
    return !isOnlyBlock && staysOrTraps(terminator, function);
  return terminator->getNumOperands() == function.getResultTypes().size() &&
         isPlainReturn(terminator) &&
         (isOnlyBlock ||
          RegisteredOperationName::lookup(branchName, function->getContext()));
}

/// Whether the symbol references in `body` would mean the same at `call`.
bool keepsItsSymbols(Region &body, Operation *call) {
  if (SymbolTable::getNearestSymbolTable(body.getParentOp()) ==
      SymbolTable::getNearestSymbolTable(call))
    return true;
  std::optional<SymbolTable::UseRange> uses = SymbolTable::getSymbolUses(&body);
  return uses && uses->empty();
}

/// The result types of the function that this thread is inlining, if any. By
/// the time its return is replaced, that is no longer in the function.
thread_local SmallVector<Type> declaredTypes;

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
    return body && isPlainCall(call) && isPlainFunction(callable) &&
           keepsItsSymbols(*body, call) &&
           llvm::all_of(*body, [&](Block &block) {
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
    declaredTypes.assign(function ? function.getResultTypes()
                                  : ArrayRef<Type>());
    if (!function)
      return true;
    return isTerminator && canLeaveThrough(op, function) &&
           (op->hasTrait<OpTrait::ReturnLike>() ||
            allowsParent(op, dest->getParentOp()));
  }

  void handleTerminator(Operation *op, Block *continuation) const override {
    if (!op->hasTrait<OpTrait::ReturnLike>())
      return;
    OperationState branch(op->getLoc(), branchName);
    for (auto [returned, type] :
         llvm::zip(op->getOperands(), continuation->getArgumentTypes()))
      branch.addOperands(castBefore(op, returned, type));
    branch.addSuccessors(continuation);
    OpBuilder(op).create(branch);
    op->erase();
  }

  void handleTerminator(Operation *op, ValueRange results) const override {
    // MLIR has seen to the casts from the function's types to the call's.
    if (declaredTypes.size() != results.size())
      declaredTypes = llvm::to_vector(results.getTypes());
    for (auto [result, returned, type] : llvm::zip(
             results, op->getOperands(), std::exchange(declaredTypes, {})))
      if (!result.use_empty())
        result.replaceAllUsesWith(castBefore(op, returned, type));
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
    return cast ? builder.insert(cast) : nullptr;
  }

  ConversionFn convert;
};

Inliner &inlinerOf(PythonDialect &dialect) {
  return *static_cast<Inliner *>(
      dialect.getRegisteredInterface<DialectInlinerInterface>());
}

} // namespace

void addInliner(Dialect &dialect) {
  dialect.addInterface(std::make_unique<Inliner>(&dialect));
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

bool allowsInlining(Operation *op) {
  return findState<NoInlineState>(op) && !optsOut(op);
}

} // namespace ext
