#include "core/ir/constant_value.h"

#include "core/ir/numbers.h"
#include "mlir/IR/TypeUtilities.h"

namespace ext {
namespace {

/// A sealed attribute is an OpaqueLoc, since that is the one builtin attribute
/// that can carry a mark which no user can write.
TypeID sealMark() {
  static const TypeID mark = internTypeID("mark", "sealed");
  return mark;
}

Attribute convertFloat(const APFloat &number, FloatType type, bool mayRound) {
  std::optional<APFloat> nearest = nearestFloat(number, type);
  if (!nearest || nearest->isZero() != number.isZero())
    return {};
  APFloat back = *nearest;
  bool isRounded;
  back.convert(number.getSemantics(), APFloat::rmTowardZero, &isRounded);
  return mayRound || back.bitwiseIsEqual(number)
             ? FloatAttr::get(type, *nearest)
             : Attribute();
}

/// An integer does not become a float or the reverse, since it may mean its
/// bits.
Attribute convertNumber(Attribute value, Type type, bool mayRound) {
  if (auto real = dyn_cast<FloatAttr>(value); real && isa<FloatType>(type))
    return convertFloat(real.getValue(), cast<FloatType>(type), mayRound);
  auto integer = dyn_cast<IntegerAttr>(value);
  if (!integer || !type.isIntOrIndex())
    return {};
  std::optional<APInt> bits = fitInteger(signedValue(integer), type);
  return bits ? IntegerAttr::get(type, *bits) : Attribute();
}

Attribute convertElements(DenseElementsAttr value, ShapedType type) {
  if (!type.hasRank() || value.getType().getShape() != type.getShape() ||
      !type.getElementType().isIntOrIndexOrFloat())
    return {};
  SmallVector<Attribute> elements;
  for (Attribute element : value.getValues<Attribute>()) {
    if (!elements.emplace_back(
            convertNumber(element, type.getElementType(), /*mayRound=*/false)))
      return {};
    if (value.isSplat())
      break;
  }
  return DenseElementsAttr::get(type, elements);
}

} // namespace

bool isNumeric(Type type) {
  if (isa<TensorType, VectorType>(type))
    type = getElementTypeOrSelf(type);
  return type.isIntOrIndexOrFloat() || isa<ComplexType>(type);
}

bool fits(Attribute value, Type type) {
  if (auto integer = dyn_cast<IntegerAttr>(value))
    return integer.getType() == type;
  if (auto real = dyn_cast<FloatAttr>(value))
    return real.getType() == type;
  if (auto parts = dyn_cast<ArrayAttr>(value))
    return isa<ComplexType>(type) && parts.size() == 2 &&
           llvm::all_of(parts, [&](Attribute part) {
             return fits(part, cast<ComplexType>(type).getElementType());
           });
  auto elements = dyn_cast<ElementsAttr>(value);
  return elements && elements.getType() == type && isNumeric(type);
}

Attribute convertConstant(Attribute value, Type type) {
  if (fits(value, type))
    return value;
  auto elements = dyn_cast<DenseIntOrFPElementsAttr>(value);
  return elements && isa<TensorType, VectorType>(type)
             ? convertElements(elements, cast<ShapedType>(type))
             : convertNumber(value, type, /*mayRound=*/true);
}

Attribute Sealed::toAttribute() const {
  MLIRContext *context = maker.getContext();
  Attribute parts[] = {
      maker, attributes ? Attribute(attributes) : UnitAttr::get(context),
      value};
  auto array = ArrayAttr::get(context, ArrayRef(parts).drop_back(!value));
  return OpaqueLoc::get(reinterpret_cast<uintptr_t>(array.getAsOpaquePointer()),
                        sealMark(), UnknownLoc::get(context));
}

std::optional<Sealed> Sealed::of(Attribute folded) {
  auto opaque = dyn_cast_if_present<OpaqueLoc>(folded);
  if (!opaque || opaque.getUnderlyingTypeID() != sealMark())
    return std::nullopt;
  auto parts = cast<ArrayAttr>(Attribute::getFromOpaquePointer(
      reinterpret_cast<void *>(opaque.getUnderlyingLocation())));
  return Sealed{cast<StringAttr>(parts[0]), dyn_cast<DictionaryAttr>(parts[1]),
                parts.size() == 3 ? parts[2] : Attribute()};
}

} // namespace ext
