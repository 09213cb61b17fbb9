#include "bindings/definition/reading.h"

#include "core/ir/numbers.h"

namespace ext {
namespace {

nb::handle readScalarFn;

/// Null if it is no number or string, or array of them.
nb::object readScalar(Attribute attr) {
  if (auto flag = dyn_cast<BoolAttr>(attr))
    return nb::bool_(flag.getValue());
  if (auto integer = dyn_cast<IntegerAttr>(attr))
    return toPythonInt(signedValue(integer), /*isSigned=*/true);
  if (auto real = dyn_cast<FloatAttr>(attr))
    return toPythonFloat(real.getValue());
  if (auto text = dyn_cast<StringAttr>(attr))
    return toPythonString(text);
  auto array = dyn_cast<ArrayAttr>(attr);
  if (!array)
    return {};
  nb::list items;
  for (Attribute each : array) {
    nb::object item = readScalar(each);
    if (!item)
      return {};
    items.append(item);
  }
  return items;
}

Attribute peekAttribute(nb::handle object) {
  return dyn_cast_if_present<Attribute>(
      peekEntity(object, nullptr, Named{"it"}));
}

/// The least NumPy dtype that holds every number of the type.
std::string dtypeOf(Type type) {
  if (auto complex = dyn_cast<ComplexType>(type))
    return !isa<FloatType>(complex.getElementType()) ? "O"
           : widthOf(complex.getElementType()) <= 32 ? "c8"
                                                     : "c16";
  if (!type.isIntOrIndexOrFloat())
    return "O";
  unsigned width = widthOf(type);
  if (isa<FloatType>(type))
    return type.isF16() ? "f2" : width <= 32 ? "f4" : "f8";
  if (type.isSignlessInteger(1) || width > 64)
    return width == 1 ? "?" : "O";
  return format("{0}{1}", type.isUnsignedInteger() ? "u" : "i",
                llvm::PowerOf2Ceil(std::max(width, 8u)) / 8);
}

/// Whether MLIR lays such elements out as NumPy does.
bool hasSameBytes(Type type) {
  if (auto complex = dyn_cast<ComplexType>(type))
    return isa<Float32Type, Float64Type>(complex.getElementType());
  return isa<Float16Type, Float32Type, Float64Type, IndexType>(type) ||
         (isa<IntegerType>(type) &&
          llvm::is_contained({8u, 16u, 32u, 64u}, widthOf(type)));
}

nb::object readElement(Attribute element) {
  auto parts = dyn_cast<ArrayAttr>(element);
  if (!parts)
    return readScalar(element);
  nb::object real = readScalar(parts[0]), imaginary = readScalar(parts[1]);
  return isa<FloatAttr>(parts[0]) ? nb::handle(&PyComplex_Type)(real, imaginary)
                                  : nb::make_tuple(real, imaginary);
}

nb::object readArray(nb::handle object) {
  nb::module_ numpy = nb::module_::import_("numpy");
  auto elements = dyn_cast_if_present<DenseElementsAttr>(peekAttribute(object));
  if (!elements)
    return numpy.attr("array")(object);
  Type type = elements.getElementType();
  std::string dtype = dtypeOf(type);
  int64_t count = std::min<int64_t>(elements.size(),
                                    elements.isSplat() ? 1 : elements.size());
  nb::object flat;
  if (count == 0) {
    flat = numpy.attr("empty")(0, dtype);
  } else if (type.isSignlessInteger(1)) {
    std::vector<char> bytes(count);
    std::copy_n(elements.value_begin<bool>(), count, bytes.begin());
    flat = numpy.attr("frombuffer")(nb::bytes(bytes.data(), count), dtype);
  } else if (hasSameBytes(type)) {
    ArrayRef<char> bytes = elements.getRawData();
    flat = numpy.attr("frombuffer")(
        checked(PyMemoryView_FromMemory(const_cast<char *>(bytes.data()),
                                        bytes.size(), PyBUF_READ)),
        dtype);
  } else {
    nb::list items;
    std::for_each_n(elements.value_begin<Attribute>(), count,
                    [&](Attribute each) { items.append(readElement(each)); });
    flat = numpy.attr("fromiter")(items, dtype, count);
  }
  nb::object array =
      numpy.attr("empty")(elements.getType().getShape().vec(), dtype);
  array.attr("reshape")(-1)[nb::ellipsis()] = flat;
  return array;
}

} // namespace

bool isPlainlyKept(nb::handle given, Attribute attr) {
  PyObject *raw = given.ptr();
  if (auto integer = dyn_cast<IntegerAttr>(attr)) {
    int overflow = 0;
    return (isa<BoolAttr>(attr) ? PyBool_Check(raw) : PyLong_CheckExact(raw)) &&
           signedValue(integer).trySExtValue() ==
               PyLong_AsLongLongAndOverflow(raw, &overflow) &&
           !overflow;
  }
  if (auto array = dyn_cast<ArrayAttr>(attr))
    return (PyList_CheckExact(raw) || PyTuple_CheckExact(raw)) &&
           size_t(PySequence_Fast_GET_SIZE(raw)) == array.size() &&
           llvm::all_of(llvm::enumerate(array), [&](auto item) {
             return isPlainlyKept(PySequence_Fast_GET_ITEM(raw, item.index()),
                                  item.value());
           });
  return (isa<FloatAttr>(attr) && PyFloat_CheckExact(raw)) ||
         (isa<StringAttr>(attr) && PyUnicode_CheckExact(raw) &&
          PyUnicode_IS_ASCII(raw));
}

nb::object toPythonString(StringRef text) {
  return checked(
      PyUnicode_DecodeUTF8(text.data(), text.size(), "surrogateescape"));
}

nb::object toPythonFloat(APFloat number) {
  // LLVM would take the NaN of a format with no significand for infinity.
  if (number.isNaN() && APFloat::semanticsPrecision(number.getSemantics()) == 1)
    return nb::float_(NAN);
  bool isRounded;
  number.convert(APFloat::IEEEdouble(), APFloat::rmNearestTiesToEven,
                 &isRounded);
  return nb::float_(number.convertToDouble());
}

nb::object readAttribute(ContextRef &context, Attribute attr,
                         const FieldSpec &spec) {
  if (!attr || isAbsent(attr))
    return nb::none();
  if (spec.codec.decode.is(readScalarFn))
    if (nb::object scalar = readScalar(attr))
      return scalar;
  nb::object object = spec.readsAsType ? wrapEntity(context, toEntity(attr))
                                       : wrapAttr(context, attr);
  return spec.codec.decode ? spec.codec.decode(object) : object;
}

void checkReadsBack(ContextRef &context, nb::handle given, Attribute attr,
                    const FieldSpec &spec, What what) {
  if (!spec.codec.keeps || (spec.codec.isScalar && isPlainlyKept(given, attr)))
    return;
  nb::object read = readAttribute(context, attr, spec);
  if (nb::bool_(spec.codec.keeps(given, read)))
    return;
  nb::object brief = nb::module_::import_("reprlib").attr("repr");
  refuse(format("{0} cannot hold {1}, which would read back as {2}", what(),
                nb::str(brief(given)).c_str(), nb::str(brief(read)).c_str()));
}

static Exports exports([](nb::module_ &m) {
  m.def("read_array", readArray);
  m.def("read_scalar", [](nb::handle object) -> AnyObject {
    Attribute attr = peekAttribute(object);
    nb::object scalar = attr ? readScalar(attr) : nb::borrow(object);
    return scalar ? scalar : nb::object(object.attr("value"));
  });
  m.def("read_items", [](py::PyAttribute &array) {
    nb::list items;
    auto held = dyn_cast<ArrayAttr>(unwrap(array.get()));
    if (!held)
      refuse(format("expected an array, but got {0}", unwrap(array.get())));
    for (Attribute each : held)
      items.append(wrapAttr(array.getContext(), each));
    return items;
  });
  readScalarFn = m.attr("read_scalar").ptr();
});

} // namespace ext
