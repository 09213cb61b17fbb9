// Algebraic laws, relations between an op's types, and casts.
#include "core/traits/traits.h"

#include "mlir/Interfaces/CastInterfaces.h"

namespace ext {
namespace {

using namespace OpTrait;
using namespace OpTrait::impl;

/// The folds of MLIR's traits assume this of the op and of its producer.
bool preservesType(Operation *op) {
  return op->getNumResults() == 1 && op->getNumOperands() != 0 &&
         op->getOperand(0).getType() == op->getResult(0).getType();
}

template <OpFoldResult (*fold)(Operation *)>
LogicalResult foldByLaw(Operation *op, ArrayRef<Attribute>,
                        SmallVectorImpl<OpFoldResult> &results) {
  if (!preservesType(op))
    return failure();
  Operation *producer = op->getOperand(0).getDefiningOp();
  if (producer && producer->getName() == op->getName() &&
      !preservesType(producer))
    return failure();
  OpFoldResult folded = fold(op);
  // In a graph region, an op can be its own producer.
  if (!folded || folded == OpFoldResult(op->getResult(0)))
    return failure();
  results.push_back(folded);
  return success();
}

LogicalResult foldCast(Operation *op, ArrayRef<Attribute> constants,
                       SmallVectorImpl<OpFoldResult> &results) {
  if (llvm::any_of(op->getOperands(),
                   [&](Value value) { return value.getDefiningOp() == op; }))
    return failure();
  return mlir::impl::foldCastInterfaceOp(op, constants, results);
}

struct CastModel : CastOpInterface::FallbackModel<CastModel> {
  /// Only MLIR's verifier of casts asks, and it cannot say which op it means.
  /// The op's own verifiers take its place.
  static bool areCastCompatible(TypeRange, TypeRange) { return true; }
};

NativeTrait traits[] = {
    {"Commutative",
     [](DynamicOpDefinition &op, TraitArguments) {
       op.addTrait<IsCommutative>();
       op.folders.push_back(foldCommutative);
     }},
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
} // namespace ext
