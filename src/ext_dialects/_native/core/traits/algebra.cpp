#include "core/traits/algebra.h"

#include "core/runtime/diagnostics.h"
#include "core/traits/effects.h"
#include "core/traits/traits.h"
#include "mlir/Interfaces/CastInterfaces.h"

namespace ext {
namespace {

using namespace OpTrait;
using namespace OpTrait::impl;

/// A law speaks of operands and results. Folding would drop anything else.
bool hasOnlyValues(Operation *op) {
  return !op->hasTrait<IsTerminator>() && !hasContents(op);
}

/// The folds of MLIR's traits assume this of the op and of its producer.
bool preservesType(Operation *op) {
  return op->getNumResults() == 1 && op->getNumOperands() != 0 &&
         op->getOperand(0).getType() == op->getResult(0).getType();
}

/// Whether two ops of one name compute the same function.
bool areAlike(Operation *op, Operation *other) {
  return preservesType(other) && hasOnlyValues(other) &&
         op->getRawDictionaryAttrs() == other->getRawDictionaryAttrs() &&
         op->getName().compareOpProperties(op->getPropertiesStorage(),
                                           other->getPropertiesStorage());
}

template <OpFoldResult (*fold)(Operation *)>
LogicalResult foldByLaw(Operation *op, ArrayRef<Attribute>,
                        SmallVectorImpl<OpFoldResult> &results) {
  if (!preservesType(op) || !hasOnlyValues(op))
    return failure();
  Operation *producer = op->getOperand(0).getDefiningOp();
  bool isTwice = op->getNumOperands() == 1;
  if (isTwice && (!producer || producer->getName() != op->getName() ||
                  !areAlike(op, producer)))
    return failure();
  if (!isTwice && hasOtherAttributes(op))
    return failure();
  OpFoldResult folded = fold(op);
  // In a graph region, an op can be its own producer.
  if (!folded || folded == OpFoldResult(op->getResult(0)) ||
      !isMemoryEffectFree(op) || (isTwice && !isMemoryEffectFree(producer)))
    return failure();
  results.push_back(folded);
  return success();
}

LogicalResult foldCast(Operation *op, ArrayRef<Attribute> constants,
                       SmallVectorImpl<OpFoldResult> &results) {
  if (!llvm::equal(op->getOperandTypes(), op->getResultTypes()) ||
      !hasOnlyValues(op) || hasOtherAttributes(op) || declaresEffects(op) ||
      llvm::any_of(op->getOperands(),
                   [&](Value value) { return value.getDefiningOp() == op; }))
    return failure();
  return mlir::impl::foldCastInterfaceOp(op, constants, results);
}

struct CommutativeState {};

/// Operands are alike if each is a field, or if all are in one. Beside others,
/// an optional or variadic field is something else, such as a mask.
bool areOneGroup(ArrayRef<const Field *> fields) {
  return fields.size() == 1 || llvm::all_of(fields, [](const Field *field) {
           return field->arity == Arity::Single;
         });
}

LogicalResult foldCommutative(Operation *op, ArrayRef<Attribute> constants,
                              SmallVectorImpl<OpFoldResult> &) {
  // The constants come last, and stay in order.
  if (std::is_partitioned(constants.begin(), constants.end(),
                          [](Attribute constant) { return !constant; }) ||
      !commutes(op))
    return failure();
  SmallVector<Value, 4> before(op->getOperands()), after;
  for (bool wantsConstants : {false, true})
    for (auto [operand, constant] : llvm::zip(before, constants))
      if (bool(constant) == wantsConstants)
        after.push_back(operand);
  if (!canReorder(before, after))
    return failure();
  op->setOperands(after);
  if (llvm::all_equal(op->getOperandTypes()))
    return success();
  FirstError ignored(op->getContext());
  if (succeeded(op->getName().verifyInvariants(op)))
    return success();
  op->setOperands(before);
  return failure();
}

void attachCommutative(DynamicOpDefinition &op, TraitArguments) {
  op.getState<CommutativeState>();
  op.folders.push_back(foldCommutative);
  // With MLIR's own trait, `cse` ignores the order of any operands.
  if (areOneGroup(op.getFields(FieldKind::Operand)) &&
      op.getFields(FieldKind::Region).empty() &&
      op.getFields(FieldKind::Successor).empty())
    op.addTrait<IsCommutative>();
}

struct CastModel : CastOpInterface::FallbackModel<CastModel> {
  /// Only MLIR's verifier of casts asks, and it cannot say which op it means.
  /// The op's own verifiers take its place.
  static bool areCastCompatible(TypeRange, TypeRange) { return true; }
};

NativeTrait traits[] = {
    {"Commutative", attachCommutative},
    {"Involution",
     [](DynamicOpDefinition &op, TraitArguments) {
       op.addTrait<IsInvolution>();
       op.folders.push_back(foldByLaw<foldInvolution>);
     }},
    {"Idempotent",
     [](DynamicOpDefinition &op, TraitArguments) {
       op.addTrait<IsIdempotent>();
       op.folders.push_back(foldByLaw<foldIdempotent>);
     }},
    {"CastOpInterface",
     [](DynamicOpDefinition &op, TraitArguments) {
       op.addInterface<CastModel>();
       op.folders.push_back(foldCast);
     }},
    {"SameTypeOperands",
     attachVerified<SameTypeOperands, verifySameTypeOperands>},
    {"SameOperandsAndResultType",
     attachVerified<SameOperandsAndResultType,
                    verifySameOperandsAndResultType>},
    {"SameOperandsShape",
     attachVerified<SameOperandsShape, verifySameOperandsShape>},
    {"SameOperandsAndResultShape",
     attachVerified<SameOperandsAndResultShape,
                    verifySameOperandsAndResultShape>},
    {"SameOperandsElementType",
     attachVerified<SameOperandsElementType, verifySameOperandsElementType>},
    {"SameOperandsAndResultElementType",
     attachVerified<SameOperandsAndResultElementType,
                    verifySameOperandsAndResultElementType>},
    {"Elementwise", attachVerified<Elementwise, verifyElementwise>},
    {"ElementwiseMappable", [](DynamicOpDefinition &op, TraitArguments) {
       op.addTrait<Scalarizable>();
       op.addTrait<Vectorizable>();
       op.addTrait<Tensorizable>();
     }}};

} // namespace

bool commutes(Operation *op) {
  if (op->hasTrait<IsCommutative>())
    return true;
  if (!findState<CommutativeState>(op) || !hasOnlyValues(op))
    return false;
  SmallVector<const Field *, 4> present;
  for (const Field *field :
       DynamicOpDefinition::lookup(op)->getFields(FieldKind::Operand))
    if (!getOperands(op, field).empty())
      present.push_back(field);
  return areOneGroup(present);
}

bool canReorder(ValueRange before, ValueRange after) {
  return before.size() == 2 || llvm::equal(before.getTypes(), after.getTypes());
}

} // namespace ext
