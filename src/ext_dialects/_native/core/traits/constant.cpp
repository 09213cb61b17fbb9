#include "core/traits/constant.h"

#include "core/ir/dialect.h"
#include "core/traits/preflight.h"
#include "core/traits/traits.h"

namespace ext {
namespace {

struct ConstantState {
  const Field *value;
};

/// The same number as a `type`, if that can hold it; otherwise `value` itself.
/// Stock folders assume that a constant has the type of its value.
Attribute retype(Attribute value, Type type) {
  if (auto integer = dyn_cast<IntegerAttr>(value);
      integer && integer.getType() != type && type.isIntOrIndex()) {
    unsigned width = type.isIndex() ? IndexType::kInternalStorageBitWidth
                                    : type.getIntOrFloatBitWidth();
    Type own = integer.getType();
    APSInt number(integer.getValue(),
                  own.isUnsignedInteger() || own.isSignlessInteger(1));
    if ((number.isNegative() ? number.getSignificantBits()
                             : number.getActiveBits()) <= width)
      return IntegerAttr::get(type, APInt(number.extOrTrunc(width)));
  }
  if (auto real = dyn_cast<FloatAttr>(value);
      real && real.getType() != type &&
      isa<Float16Type, BFloat16Type, Float32Type, Float64Type>(type)) {
    APFloat number = real.getValue();
    bool isRounded;
    number.convert(cast<FloatType>(type).getFloatSemantics(),
                   APFloat::rmNearestTiesToEven, &isRounded);
    return FloatAttr::get(type, number);
  }
  return value;
}

/// Null if the attribute is missing. The op must have one result.
Attribute valueOf(Operation *op) {
  const DynamicOpDefinition &definition = *DynamicOpDefinition::lookup(op);
  Attribute value =
      definition.getAttr(OpInputs::of(op), getConstantField(definition));
  return value ? retype(value, op->getResult(0).getType()) : value;
}

/// A constant may hold whatever its dialect likes, but the folders of `arith`
/// and `math` assert on what they do not expect.
LogicalResult verifyConstant(Operation *op) {
  Attribute value = valueOf(op);
  if (!value)
    return op->emitOpError("has no value");
  Type type = op->getResult(0).getType();
  if (isa<IntegerAttr, FloatAttr, ElementsAttr>(value) &&
      cast<TypedAttr>(value).getType() == type)
    return success();
  for (Operation *user : op->getUsers())
    if (user->hasTrait<OpTrait::Elementwise>() &&
        !DynamicOpDefinition::lookup(user))
      return op->emitOpError(format(
          "is used by '{0}', so its value must have type {1}, but is {2}",
          user->getName(), type, value));
  return success();
}

LogicalResult foldConstant(Operation *op, ArrayRef<Attribute>,
                           SmallVectorImpl<OpFoldResult> &results) {
  if (op->getNumResults() != 1)
    return failure();
  Attribute value = valueOf(op);
  // MLIR asserts that a constant folds, even one that would not verify.
  results.push_back(value ? value : UnitAttr::get(op->getContext()));
  return success();
}

NativeTrait constantLike("ConstantLike", [](DynamicOpDefinition &op,
                                            TraitArguments field) {
  op.addTrait<OpTrait::ConstantLike>();
  op.getState<ConstantState>().value = op.findField(field.front());
  addStructuralVerifier(op, verifyConstant);
  op.folders.push_back(foldConstant);
  op.getPythonDialect().constantOps.push_back(&op);
});

} // namespace

const Field &getConstantField(const DynamicOpDefinition &definition) {
  return *definition.findState<ConstantState>()->value;
}

Operation *createConstant(DynamicOpDefinition &definition, Attribute value,
                          Type type, Location location) {
  const Field &field = getConstantField(definition);
  Solutions solutions;
  if (!field.constraint->check(toEntity(value), solutions) ||
      !definition.getFields(FieldKind::Result)
           .front()
           ->constraint->check(type, solutions))
    return nullptr;
  NamedAttrList attributes;
  attributes.append(field.attrName, value);
  return Operation::create(location, definition.getOperationName(), type, {},
                           std::move(attributes), nullptr, {}, 0);
}

} // namespace ext
