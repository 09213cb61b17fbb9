// Algebraic laws, relations between an op's types, constants and casts.
#include "bindings/traits/trait.h"
#include "core/traits/commutative.h"
#include "core/traits/constant.h"
#include "core/traits/effects.h"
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

struct CastModel : CastOpInterface::FallbackModel<CastModel> {
  /// Only MLIR's verifier of casts asks, and it cannot say which op it means.
  /// The op's own verifiers take its place.
  static bool areCastCompatible(TypeRange, TypeRange) { return true; }
};

/// The types of the other fields are those of the first after `transform`.
void addTypesMatch(OpDefinitionHandle &op, Fields fields,
                   TypeTransform transform) {
  op->verifiers.push_back([&definition = *op, fields,
                           transform](Operation *op) -> LogicalResult {
    auto expected = llvm::map_range(
        definition.getTypes(op, *fields.front()),
        [&](Type type) { return transformed(type, transform); });
    for (const Field *field : llvm::drop_begin(fields))
      if (TypeRange types = definition.getTypes(op, *field);
          !llvm::equal(types, expected))
        return op->emitOpError()
               << field->label() << " must have the types "
               << (transform == TypeTransform::Same ? "of "
                                                    : "that follow from ")
               << fields.front()->label() << ", (" << llvm::to_vector(expected)
               << "), but has (" << types << ")";
    return success();
  });
}

Exports exports("traits", [](nb::module_ &m) {
  m.def("types_match", addTypesMatch);
  m.def("commutative", [](OpDefinitionHandle &op) { addCommutative(*op); });
  m.def("constant_like", [](OpDefinitionHandle &op, const Field &value) {
    addConstantLike(*op, value);
  });
  m.def("involution", [](OpDefinitionHandle &op) {
    op->addTrait<IsInvolution>();
    op->folders.push_back(foldByLaw<foldInvolution>);
  });
  m.def("idempotent", [](OpDefinitionHandle &op) {
    op->addTrait<IsIdempotent>();
    op->folders.push_back(foldByLaw<foldIdempotent>);
  });
  m.def("cast", [](OpDefinitionHandle &op) {
    op->addInterface<CastModel>();
    op->folders.push_back(foldCast);
  });
  m.def("same_type_operands",
        addMarker<SameTypeOperands, verifySameTypeOperands>);
  m.def("same_type",
        addMarker<SameOperandsAndResultType, verifySameOperandsAndResultType>);
  m.def("same_operands_shape",
        addMarker<SameOperandsShape, verifySameOperandsShape>);
  m.def(
      "same_shape",
      addMarker<SameOperandsAndResultShape, verifySameOperandsAndResultShape>);
  m.def("same_operands_element_type",
        addMarker<SameOperandsElementType, verifySameOperandsElementType>);
  m.def("same_element_type", addMarker<SameOperandsAndResultElementType,
                                       verifySameOperandsAndResultElementType>);
  m.def("elementwise", addMarker<Elementwise, verifyElementwise>);
  m.def("elementwise_mappable", [](OpDefinitionHandle &op) {
    op->addTrait<Scalarizable>();
    op->addTrait<Vectorizable>();
    op->addTrait<Tensorizable>();
  });
});

} // namespace
} // namespace ext
