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

/// `parts` has one number for each element, or two if those are complex.
template <typename Part>
Attribute fromParts(ShapedType type, ArrayRef<Part> parts) {
  if (!isa<ComplexType>(type.getElementType()))
    return DenseElementsAttr::get(type, parts);
  SmallVector<std::complex<Part>> pairs;
  for (size_t i = 0; i < parts.size(); i += 2)
    pairs.emplace_back(parts[i], parts[i + 1]);
  return DenseElementsAttr::get(type, ArrayRef(pairs));
}

Attribute makeElements(ShapedType type, Type partType, ArrayRef<APInt> parts) {
  auto floatType = dyn_cast<FloatType>(partType);
  if (!floatType)
    return fromParts(type, parts);
  return fromParts<APFloat>(
      type, llvm::map_to_vector(parts, [&](const APInt &bits) {
        return APFloat(floatType.getFloatSemantics(), bits);
      }));
}

} // namespace

APInt AttributeConverter::readBits(nb::handle value, Type type) const {
  if (type.isIntOrIndex()) {
    if (std::optional<APInt> bits = readInteger(value, type))
      return std::move(*bits);
  } else if (auto floatType = dyn_cast<FloatType>(type)) {
    if (std::optional<APFloat> number = readFloat(value, floatType))
      return number->bitcastToAPInt();
  }
  raiseWrongType([&] { return "each element of " + what(); }, toString(type),
                 value);
}

Attribute AttributeConverter::toDenseArray(nb::handle value,
                                           Type elementType) const {
  if (!isSequence(value))
    return {};
  size_t elementSize = llvm::divideCeil(elementType.getIntOrFloatBitWidth(), 8);
  SmallVector<char, 64> bytes;
  forEachItem(value, what, "a sequence", [&](nb::handle item) {
    APInt bits = readBits(item, elementType);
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
  auto complex = dyn_cast<ComplexType>(elementType);
  Type partType = complex ? complex.getElementType() : elementType;
  if (complex && partType.isInteger(1))
    refuse(what() + " cannot hold complex<i1>, whose elements MLIR garbles");
  SmallVector<APInt> parts;
  for (nb::handle item : array.attr("ravel")().attr("tolist")())
    if (complex && nb::hasattr(item, "imag"))
      parts.append({readBits(item.attr("real"), partType),
                    readBits(item.attr("imag"), partType)});
    else
      parts.push_back(readBits(item, elementType));
  return makeElements(shaped, partType, parts);
}

} // namespace ext
