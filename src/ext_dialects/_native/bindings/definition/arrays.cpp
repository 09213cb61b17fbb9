// Sequences and NumPy arrays as dense attributes.
#include "bindings/definition/values.h"

namespace ext {
namespace {

/// The element type that has the same bytes as `dtype`, or `i1`, or null.
Type elementTypeOf(nb::handle dtype, bool keepsUnsigned, Builder builder) {
  auto kind = nb::cast<std::string>(dtype.attr("kind"));
  auto width = 8 * nb::cast<unsigned>(dtype.attr("itemsize"));
  auto floatOf = [&](unsigned bits) {
    return bits == 16   ? builder.getF16Type()
           : bits == 32 ? builder.getF32Type()
           : bits == 64 ? builder.getF64Type()
                        : Type();
  };
  if (kind == "u" && keepsUnsigned)
    return builder.getIntegerType(width, /*isSigned=*/false);
  if (kind == "b" || kind == "i" || kind == "u")
    return builder.getIntegerType(kind == "b" ? 1 : width);
  if (kind == "c" && floatOf(width / 2))
    return ComplexType::get(floatOf(width / 2));
  return kind == "f" ? floatOf(width) : Type();
}

} // namespace

Attribute AttributeConverter::toElement(nb::handle value, Type type) const {
  auto complex = dyn_cast<ComplexType>(type);
  if (complex && nb::hasattr(value, "imag"))
    return ArrayAttr::get(
        type.getContext(),
        {toElement(value.attr("real"), complex.getElementType()),
         toElement(value.attr("imag"), complex.getElementType())});
  Attribute number = toNumber(value, type);
  if (!number)
    raiseWrongType([&] { return "each element of " + what(); }, toString(type),
                   value);
  return number;
}

Attribute AttributeConverter::toDenseArray(nb::handle value,
                                           Type elementType) const {
  if (!isSequence(value))
    return {};
  size_t elementSize = llvm::divideCeil(elementType.getIntOrFloatBitWidth(), 8);
  SmallVector<char, 64> bytes;
  forEachItem(value, what, "a sequence", [&](nb::handle item) {
    Attribute number = toElement(item, elementType);
    APInt bits = isa<FloatAttr>(number)
                     ? cast<FloatAttr>(number).getValue().bitcastToAPInt()
                     : cast<IntegerAttr>(number).getValue();
    bytes.resize(bytes.size() + elementSize);
    llvm::StoreIntToMemory(
        bits, reinterpret_cast<uint8_t *>(bytes.end() - elementSize),
        elementSize);
  });
  return DenseArrayAttr::get(elementType, bytes.size() / elementSize, bytes);
}

/// `type` is the shaped type, or only the element type, or null.
Attribute AttributeConverter::toElements(nb::handle value, Type type) const {
  if (!isSequence(value) && !PyNumber_Check(value.ptr()))
    return {};
  nb::module_ numpy = nb::module_::import_("numpy");
  nb::object array = numpy.attr("asarray")(value, "order"_a = "C");
  auto shape = nb::cast<std::vector<int64_t>>(array.attr("shape"));
  auto shaped = dyn_cast_if_present<ShapedType>(type);
  Type elementType = shaped ? shaped.getElementType() : type;
  if (!shaped || !shaped.hasStaticShape() ||
      !isa<TensorType, VectorType>(shaped))
    shaped = {};
  else if (!shape.empty() && shaped.getShape() != ArrayRef(shape))
    refuse(format("{0} must have the shape of {1}, but has shape {2}", what(),
                  Type(shaped), nb::repr(array.attr("shape")).c_str()));

  nb::object dtype = array.attr("dtype");
  Type natural = elementTypeOf(dtype, isPlain, Builder(unwrapContext(context)));
  if (!elementType && !natural && isPlain)
    refuse(format("{0} cannot hold an array of {1}", what(),
                  nb::str(dtype).c_str()));
  elementType = elementType ? elementType : natural;
  if (!elementType ||
      !(elementType.isIntOrIndexOrFloat() || isa<ComplexType>(elementType)))
    return {};
  if (!shaped)
    shaped = RankedTensorType::get(shape, elementType);
  if (shaped.getNumElements() == 0)
    return DenseElementsAttr::getFromRawBuffer(shaped, {});

  if (elementType == natural && nb::cast<bool>(dtype.attr("isnative"))) {
    auto bytes = nb::cast<nb::bytes>(array.attr("tobytes")());
    ArrayRef<char> raw(bytes.c_str(), bytes.size());
    if (!natural.isInteger(1))
      return DenseElementsAttr::getFromRawBuffer(shaped, raw);
    return DenseElementsAttr::get(
        shaped, ArrayRef<bool>(SmallVector<bool>(raw.begin(), raw.end())));
  }
  SmallVector<Attribute> elements;
  for (nb::handle item : array.attr("ravel")().attr("tolist")())
    elements.push_back(toElement(item, elementType));
  return DenseElementsAttr::get(shaped, elements);
}

} // namespace ext
