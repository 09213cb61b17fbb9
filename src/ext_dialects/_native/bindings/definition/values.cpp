#include "bindings/definition/values.h"

#include "bindings/definition/reading.h"
#include "core/ir/numbers.h"

namespace ext {
namespace {

bool isInteger(nb::handle value) {
  return PyLong_Check(value.ptr()) ||
         (PyIndex_Check(value.ptr()) && !isSequence(value));
}
bool isReal(nb::handle value) {
  PyNumberMethods *number = Py_TYPE(value.ptr())->tp_as_number;
  // NumPy's complex numbers would drop their imaginary part.
  return number && number->nb_float && !isSequence(value) &&
         !StringRef(Py_TYPE(value.ptr())->tp_name).starts_with("numpy.c");
}
bool isBool(nb::handle value) {
  return PyBool_Check(value.ptr()) ||
         StringRef(Py_TYPE(value.ptr())->tp_name) == "numpy.bool";
}

bool isEnumMember(nb::handle value) {
  static nb::handle cls =
      nb::getattr(nb::module_::import_("enum"), "Enum").release();
  return nb::isinstance(value, cls);
}

[[noreturn]] void raiseDoesNotFit(What what, nb::handle value, Type type) {
  bool isHuge =
      PyLong_Check(value.ptr()) && toAPInt(value).getSignificantBits() > 1024;
  refuse(format("{0}: {1} does not fit in {2}", what(),
                isHuge ? "the number" : nb::repr(value).c_str(), type));
}

/// `Annotated` may have narrowed the union, or put another constraint for it.
const Constraint &findChoice(const Constraint &constraint, size_t index) {
  if (constraint.kind == Constraint::Kind::AllOf)
    return findChoice(*constraint.children.front(), index);
  return constraint.kind == Constraint::Kind::AnyOf &&
                 index < constraint.children.size()
             ? *constraint.children[index]
             : constraint;
}

} // namespace

APInt toAPInt(nb::handle value) {
  nb::object integer = checked(PyNumber_Index(value.ptr()));
  int overflow;
  long long small = PyLong_AsLongLongAndOverflow(integer.ptr(), &overflow);
  if (!overflow)
    return APInt(64, small, /*isSigned=*/true);
  auto digits = nb::cast<std::string>(integer.attr("__format__")("x"));
  return APInt(4 * digits.size() + 1, digits, 16);
}

bool isSequence(nb::handle value) {
  PyObject *raw = value.ptr();
  return PySequence_Check(raw) && !PyUnicode_Check(raw) &&
         !PyBytes_Check(raw) && !PyDict_Check(raw);
}

std::optional<APInt> AttributeConverter::readInteger(nb::handle value,
                                                     Type type) const {
  if (!isInteger(value) && !isBool(value))
    return {};
  APInt number =
      isBool(value) ? APInt(64, bool(nb::bool_(value))) : toAPInt(value);
  std::optional<APInt> bits = fitInteger(number, type);
  if (!bits)
    raiseDoesNotFit(what, value, type);
  return bits;
}

std::optional<APFloat> AttributeConverter::readFloat(nb::handle value,
                                                     FloatType type) const {
  if (!isReal(value) || isBool(value))
    return {};
  std::optional<APFloat> number =
      isInteger(value) ? nearestFloat(toAPInt(value), type)
                       : nearestFloat(APFloat(double(nb::float_(value))), type);
  // A Decimal or a long double may have overflowed on the way.
  if (!number ||
      (number->isInfinity() && value.not_equal(toPythonFloat(*number))))
    raiseDoesNotFit(what, value, type);
  return number;
}

Attribute AttributeConverter::toInteger(nb::handle value, Type type) const {
  std::optional<APInt> bits = readInteger(value, type);
  return bits ? IntegerAttr::get(type, *bits) : Attribute();
}

Attribute AttributeConverter::toFloat(nb::handle value, FloatType type) const {
  std::optional<APFloat> number = readFloat(value, type);
  return number ? FloatAttr::get(type, *number) : Attribute();
}

Attribute AttributeConverter::toNumber(nb::handle value, Type type) const {
  if (auto floatType = dyn_cast_if_present<FloatType>(type))
    return toFloat(value, floatType);
  return type && type.isIntOrIndex() ? toInteger(value, type) : Attribute();
}

Attribute AttributeConverter::toText(nb::handle value) const {
  MLIRContext *ctx = unwrapContext(context);
  if (PyBytes_Check(value.ptr()))
    return StringAttr::get(ctx, StringRef(PyBytes_AS_STRING(value.ptr()),
                                          PyBytes_GET_SIZE(value.ptr())));
  if (!PyUnicode_Check(value.ptr()))
    return {};
  Py_ssize_t size;
  const char *text = PyUnicode_AsUTF8AndSize(value.ptr(), &size);
  if (text)
    return StringAttr::get(ctx, StringRef(text, size));
  // As a string with bytes that are not UTF-8 is read.
  PyErr_Clear();
  if (nb::object bytes = nb::steal(
          PyUnicode_AsEncodedString(value.ptr(), "utf-8", "surrogateescape")))
    return toText(bytes);
  PyErr_Clear();
  refuse(format("{0} cannot hold {1}, which is not valid Unicode", what(),
                nb::repr(value).c_str()));
}

Attribute AttributeConverter::toArray(nb::handle value,
                                      const Constraint *constraint) const {
  if (!isSequence(value))
    return {};
  static const Constraint any{Constraint::Kind::Any};
  SmallVector<Attribute> elements;
  forEachItem(value, what, "a sequence", [&](nb::handle item) {
    size_t index = constraint && constraint->kind == Constraint::Kind::Each
                       ? 0
                       : elements.size();
    bool isConstrained = constraint && index < constraint->children.size();
    elements.push_back(
        convert(item, isConstrained ? *constraint->children[index] : any));
  });
  return ArrayAttr::get(unwrapContext(context), elements);
}

Attribute AttributeConverter::toDictionary(nb::handle value) const {
  if (!PyDict_Check(value.ptr()))
    return {};
  NamedAttrList entries;
  for (nb::handle entry : checked(PyDict_Items(value.ptr()))) {
    auto key = dyn_cast_if_present<StringAttr>(toText(entry[0]));
    if (!key || key.empty())
      refuse(what() + " must have non-empty strings as keys");
    entries.set(key, convert(entry[1], {Constraint::Kind::Any}));
  }
  return entries.getDictionary(unwrapContext(context));
}

Attribute AttributeConverter::toNatural(nb::handle value) const {
  Builder builder(unwrapContext(context));
  PyObject *raw = value.ptr();
  if (isBool(value))
    return toInteger(value, builder.getI1Type());
  if (Attribute number = toNumber(value, preferredType))
    return number;
  if (isInteger(value))
    return toInteger(value, builder.getI64Type());
  if (isReal(value))
    return toFloat(value, builder.getF64Type());
  if (PyList_Check(raw) || PyTuple_Check(raw))
    return toArray(value, nullptr);
  if (PyDict_Check(raw))
    return toDictionary(value);
  if (nb::hasattr(value, "__array__"))
    return toElements(value, dyn_cast_if_present<ShapedType>(preferredType));
  for (auto [plain, attr] : {std::pair("AffineMap", "AffineMapAttr"),
                             std::pair("IntegerSet", "IntegerSetAttr")})
    if (nb::isinstance(value, irModule().attr(plain)))
      return convert(irModule().attr(attr).attr("get")(value),
                     {Constraint::Kind::Any});
  return toText(value);
}

Attribute AttributeConverter::toSymbolRef(nb::handle value) const {
  auto name = dyn_cast_if_present<StringAttr>(toText(value));
  // MLIR prints one that it cannot read.
  if (name && name.empty())
    refuse(what() + " cannot refer to a symbol with an empty name");
  return name ? FlatSymbolRefAttr::get(name) : Attribute();
}

Attribute AttributeConverter::toSameKind(nb::handle value,
                                         Attribute model) const {
  if (isa<IntegerAttr, FloatAttr>(model))
    return toNumber(value, cast<TypedAttr>(model).getType());
  if (isa<UnitAttr>(model))
    return value.is(Py_True) ? model : Attribute();
  if (auto array = dyn_cast<DenseArrayAttr>(model))
    return toDenseArray(value, array.getElementType());
  if (isa<SymbolRefAttr>(model))
    return toSymbolRef(value);
  Attribute natural = toNatural(value);
  return natural && natural.getTypeID() == model.getTypeID() ? natural
                                                             : Attribute();
}

/// The type that `constraint` fixes; else the preferred type or a default that
/// it allows; else the first type that it names.
Type AttributeConverter::pickType(const Constraint *constraint,
                                  ArrayRef<Type> defaults) const {
  if (constraint)
    if (auto fixed = dyn_cast_if_present<Type>(
            constraint->build(unwrapContext(context), bindings)))
      return fixed;
  for (Type candidate : defaults) {
    Solutions solutions;
    if (candidate && (!constraint || constraint->check(candidate, solutions)))
      return candidate;
  }
  if (constraint && constraint->kind != Constraint::Kind::Base)
    for (const ConstraintRef &child : constraint->children)
      if (Type named = pickType(child.get(), {}))
        return named;
  return {};
}

/// A member stands for the attribute whose one parameter is its enum.
Attribute
AttributeConverter::toEnumAttribute(nb::handle value,
                                    const Constraint &constraint) const {
  StringRef label = constraint.name;
  ParametricDefinition *definition =
      label.consume_front("#")
          ? ParametricDefinition::lookup(unwrapContext(context), false, label)
          : nullptr;
  if (!definition || !definition->fields || definition->fields->size() != 1 ||
      !isEnumMember(value))
    return {};
  const FieldSpec &spec = schemaOf(definition->pythonClass).specs.front();
  if (!spec.codec.takes || !nb::bool_(spec.codec.takes(value)))
    return {};
  std::string error;
  Entity entity =
      definition->get(convert(value, spec, definition->fields->front()), error);
  if (!entity)
    refuse(format("{0}: {1}", what(), error));
  return cast<Attribute>(entity);
}

Attribute AttributeConverter::toFamily(nb::handle value,
                                       const Constraint &constraint) const {
  if (constraint.family == &ParametricDefinition::family)
    return toEnumAttribute(value, constraint);
  Contents contents =
      constraint.family ? constraint.family->contents : Contents::Other;
  const Constraint *type =
      constraint.children.empty() ? nullptr : constraint.children.front().get();
  Builder b(unwrapContext(context));
  switch (contents) {
  case Contents::Integer: {
    Type preferred =
        preferredType && preferredType.isIntOrIndex() ? preferredType : Type();
    return toNumber(
        value,
        pickType(type,
                 {preferred, isBool(value) ? b.getI1Type() : Type(),
                  b.getI64Type(), b.getIndexType(), b.getIntegerType(64, true),
                  b.getIntegerType(64, false)}));
  }
  case Contents::Float:
    return toNumber(
        value, pickType(type, {dyn_cast_if_present<FloatType>(preferredType),
                               b.getF64Type()}));
  case Contents::Typed: {
    Type picked = pickType(type, {preferredType});
    return picked ? convertToType(value, picked) : toNatural(value);
  }
  case Contents::Array:
    return toArray(value, &constraint);
  case Contents::Symbol:
    return toSymbolRef(value);
  case Contents::Elements:
  case Contents::FloatElements: {
    Type target =
        pickType(type, {dyn_cast_if_present<ShapedType>(preferredType)});
    // A shaped type's last parameter is its element type.
    if (!target && type && type->kind == Constraint::Kind::Base &&
        !type->children.empty())
      target = pickType(type->children.back().get(), {});
    Attribute elements = toElements(value, target);
    if (!target && contents == Contents::FloatElements &&
        isa_and_present<DenseIntElementsAttr>(elements))
      return toElements(value, b.getF64Type());
    return elements;
  }
  case Contents::IntegerArray:
    return toDenseArray(value, b.getIntegerType(constraint.family->width));
  case Contents::FloatArray:
    return toDenseArray(value, constraint.family->width == 32 ? b.getF32Type()
                                                              : b.getF64Type());
  case Contents::Bool:
    return isBool(value) ? toNatural(value) : Attribute();
  case Contents::String:
  case Contents::Other:
    break;
  }
  Attribute natural = toNatural(value);
  Solutions solutions;
  return natural && constraint.check(natural, solutions) ? natural
                                                         : Attribute();
}

Attribute AttributeConverter::toUnion(nb::handle value,
                                      const Constraint &constraint) const {
  // The first alternative that holds the value as its own kind: 1 prefers
  // IntegerAttr to FloatAttr, and True prefers BoolAttr to both.
  auto rank = [&](Attribute attr) {
    Solutions solutions;
    solutions.front() = bindings;
    if (!constraint.check(toEntity(attr), solutions))
      return 1;
    if (isPlain && isa<ArrayAttr>(attr) && isPlainlyKept(value, attr))
      return 4;
    bool changesKind =
        (isa<FloatAttr>(attr) && isInteger(value)) ||
        (isa<IntegerAttr>(attr) && isa<BoolAttr>(attr) != isBool(value));
    auto integer = dyn_cast<IntegerAttr>(attr);
    bool wraps = isPlain && integer &&
                 toPythonInt(signedValue(integer), true).not_equal(value);
    return changesKind || wraps ? 2 : 3;
  };
  Attribute best;
  int bestRank = 0;
  std::exception_ptr tooWide;
  Type lastType;
  bool triedString = false;
  for (const ConstraintRef &child : constraint.children) {
    // The members of an enum would all give the same.
    auto member = dyn_cast_if_present<Attribute>(child->value);
    auto integer = dyn_cast_if_present<IntegerAttr>(member);
    if (child->kind == Constraint::Kind::Is &&
        (integer
             ? std::exchange(lastType, integer.getType()) == integer.getType()
             : isa_and_present<StringAttr>(member) &&
                   std::exchange(triedString, true)))
      continue;
    try {
      Attribute attr = tryConvert(value, *child);
      if (int attrRank = attr ? rank(attr) : 0; attrRank > bestRank)
        std::tie(best, bestRank) = std::pair(attr, attrRank);
    } catch (std::invalid_argument &) {
      tooWide = std::current_exception();
    } catch (nb::python_error &error) {
      if (!error.matches(PyExc_TypeError))
        throw;
    }
  }
  if (!best && tooWide)
    std::rethrow_exception(tooWide);
  return best;
}

Attribute AttributeConverter::tryConvert(nb::handle value,
                                         const Constraint &constraint) const {
  auto like = [&](Entity model) {
    return isa<Attribute>(model) ? toSameKind(value, cast<Attribute>(model))
                                 : Attribute();
  };
  switch (constraint.kind) {
  case Constraint::Kind::Is:
    return like(constraint.value);
  case Constraint::Kind::Base:
    return toFamily(value, constraint);
  case Constraint::Kind::Each:
    return toArray(value, &constraint);
  case Constraint::Kind::AnyOf:
    return toUnion(value, constraint);
  case Constraint::Kind::Variable:
    if (Entity bound = bindings.lookup(constraint.variable))
      return like(bound);
    [[fallthrough]];
  case Constraint::Kind::AllOf:
    return tryConvert(value, *constraint.children.front());
  case Constraint::Kind::Any:
  case Constraint::Kind::Predicate:
    return toNatural(value);
  }
  llvm_unreachable("unknown kind of constraint");
}

Attribute AttributeConverter::convert(nb::handle value,
                                      const Constraint &constraint) const {
  if (nb::inst_check(value)) {
    if (Entity entity = peekEntity(value, unwrapContext(context), what))
      return toAttribute(entity);
    if (Choice *choice; nb::try_cast(value, choice))
      return convert(choice->value, findChoice(constraint, choice->index));
  }
  // A list may hold itself.
  if (Py_EnterRecursiveCall(" while converting a value to an attribute"))
    throw nb::python_error();
  llvm::scope_exit leave(Py_LeaveRecursiveCall);
  Attribute attr = tryConvert(value, constraint);
  if (!attr && isEnumMember(value) &&
      constraint.family != &ParametricDefinition::family)
    return convert(value.attr("value"), constraint);
  if (!attr)
    raiseWrongType(what,
                   constraint.kind == Constraint::Kind::Any
                       ? "an attribute"
                       : constraint.describe(bindings),
                   value);
  return attr;
}

Attribute AttributeConverter::convert(nb::handle value, const FieldSpec &spec,
                                      const Field &field) const {
  const Constraint &constraint = *field.constraint;
  bool isUnit = constraint.kind == Constraint::Kind::Is &&
                isa<UnitAttr>(toAttribute(constraint.value));
  if (field.arity == Arity::Optional &&
      (value.is_none() || (isUnit && value.is(Py_False))))
    return {};
  if (!spec.codec.decode || nb::inst_check(value))
    return convert(value, constraint);
  Attribute attr =
      AttributeConverter{context, bindings, what, preferredType, true}.convert(
          spec.codec.encode ? spec.codec.encode(value, what())
                            : nb::borrow(value),
          constraint);
  checkReadsBack(context, value, attr, spec, what);
  return attr;
}

Attribute AttributeConverter::convertToType(nb::handle value, Type type) const {
  if (nb::inst_check(value) ||
      !(isa<ShapedType>(type) || type.isIntOrIndexOrFloat()))
    return convert(value, {Constraint::Kind::Any});
  Attribute attr =
      isa<ShapedType>(type) ? toElements(value, type) : toNumber(value, type);
  if (!attr)
    raiseWrongType(what, "a constant of type " + toString(type), value);
  return attr;
}

static Exports exports([](nb::module_ &m) {
  m.def("is_sequence", isSequence, "value"_a.none());
  nb::class_<Choice>(m, "Choice")
      .def(nb::init<size_t, nb::object>())
      .def_ro("index", &Choice::index)
      .def_ro("value", &Choice::value);
});

} // namespace ext
