// Calling an op class, and `get` on a type or attribute class.
#include "bindings/definition/classes.h"
#include "bindings/definition/values.h"
#include "bindings/runtime/insertion.h"
#include "bindings/runtime/python_run.h"
#include "bindings/runtime/tracing.h"
#include "core/ir/inference.h"

namespace ext {
namespace {

using Slots = SmallVector<PyObject *, 12>;

PyObject *locKey, *ipKey, *contextKey, *initKey;
/// `Operation.__init__`. A class that has another is called the ordinary way.
PyObject *fieldConstructor;

Schema &requireSchema(PyTypeObject *cls) {
  Schema *schema = Schema::of(cls);
  if (schema)
    return *schema;
  // A class with forward references has none until they are resolved.
  nb::handle(cls).attr("_description").attr("require_concrete")();
  return *Schema::of(cls);
}

/// The argument for a field, or its default; null if it has neither.
nb::object argumentFor(const FieldSpec &spec, const Field &field,
                       PyObject *given) {
  if (given &&
      (given != Py_None || spec.required || field.arity == Arity::Optional))
    return nb::borrow(given);
  return spec.factory ? spec.factory() : nb::borrow(spec.defaultValue);
}

/// The stock bindings do not export how they make these, but they give one to
/// an op.
Location tracebackLocation() {
  nb::object op =
      nb::handle(stock.operation)
          .attr("create")("builtin.unrealized_conversion_cast", "ip"_a = false);
  return live(*peekOperation(op))->getLoc();
}

/// Gathers the parts of one op, and changes no IR until all are known.
class OpBuilderCall : OpParts {
public:
  OpBuilderCall(Schema &schema, ContextRef &context, Location location,
                ArrayRef<PyObject *> slots)
      : schema(schema), context(context), definition(schema.getOp(context)),
        location(location), slots(slots) {}

  Operation *create() {
    readAll(FieldKind::Result, &OpBuilderCall::readResults);
    readAll(FieldKind::Region, &OpBuilderCall::readRegions);
    readAll(FieldKind::Operand, &OpBuilderCall::readOperands);
    readAll(FieldKind::Successor, &OpBuilderCall::readSuccessors);
    addSegmentSizes(FieldKind::Operand, operandSizes);
    if (!definition.getFields(FieldKind::Attribute).empty()) {
      bindForAttributes();
      readAll(FieldKind::Attribute, &OpBuilderCall::readAttribute);
    }
    if (needsInference()) {
      PythonRun run;
      std::string error = infer(definition, location);
      run.raiseOwnException();
      if (!error.empty())
        refuse(format("'{0}' op {1}", schema.name, error));
    }
    addSegmentSizes(FieldKind::Result, resultSizes);
    Operation *op = Operation::create(
        location, definition.getOperationName(), resultTypes, operands,
        attributes.getDictionary(definition.getContext()), nullptr, successors,
        numRegions);
    if (definition.completeFn)
      definition.completeFn(op);
    return op;
  }

private:
  using Reader = void (OpBuilderCall::*)(const FieldSpec &, const Field &,
                                         PyObject *);

  void readAll(FieldKind kind, Reader read) {
    for (const Field *field : definition.getFields(kind)) {
      size_t index = field - definition.getFields().data();
      (this->*read)(schema.specs[index], *field, slots[index]);
    }
  }

  auto nameOf(const Field &field) const {
    return [&field, this]() -> std::string {
      return format("{0} of '{1}'", field.label(), schema.name);
    };
  }
  static bool isAbsent(nb::handle value, const Field &field) {
    return !value || (value.is_none() && field.arity != Arity::Single);
  }

  /// Calls `read` on the one item or on each item, as the field's arity says.
  void readItems(const FieldSpec &spec, const Field &field, PyObject *given,
                 function_ref<void(nb::handle)> read) {
    nb::object value = argumentFor(spec, field, given);
    if (isAbsent(value, field))
      return;
    if (field.arity == Arity::Variadic)
      forEachItem(value, nameOf(field), "a sequence", read);
    else
      read(value);
  }

  void readOperands(const FieldSpec &spec, const Field &field,
                    PyObject *given) {
    size_t before = operands.size();
    if (field.arity == Arity::Variadic && !isAbsent(given, field))
      appendValues(given, definition.getContext(), nameOf(field), operands);
    else if (!isAbsent(given, field))
      operands.push_back(
          toValue(given, definition.getContext(), nameOf(field)));
    operandSizes.push_back(operands.size() - before);
  }

  void readResults(const FieldSpec &spec, const Field &field, PyObject *given) {
    if (field.inferred && (!given || given == Py_None))
      return resultSizes.push_back(toInfer);
    size_t before = resultTypes.size();
    readItems(spec, field, given, [&](nb::handle item) {
      Type type = resultTypes.emplace_back(
          toType(item, definition.getContext(), nameOf(field)));
      if (field.constraint->hasVariables)
        bind(field, type);
    });
    resultSizes.push_back(resultTypes.size() - before);
  }

  void readSuccessors(const FieldSpec &spec, const Field &field,
                      PyObject *given) {
    readItems(spec, field, given, [&](nb::handle item) {
      successors.push_back(
          toBlock(item, definition.getContext(), nameOf(field)));
    });
  }

  void readRegions(const FieldSpec &, const Field &field, PyObject *given) {
    long count = field.arity == Arity::Single,
         limit = field.arity == Arity::Variadic ? 1 << 20 : 1;
    if (given && (!nb::try_cast(nb::int_(given), count) || count > limit ||
                  count < (field.arity == Arity::Single)))
      refuse(format("{0} cannot be {1} regions", nameOf(field)(),
                    nb::repr(given).c_str()));
    numRegions += count;
  }

  void readAttribute(const FieldSpec &spec, const Field &field,
                     PyObject *given) {
    Attribute attr = field.defaultValue;
    if (given || !attr) {
      nb::object value = argumentFor(spec, field, given);
      attr = value ? AttributeConverter{context, solutions.front(),
                                        nameOf(field), constantType()}
                         .convert(value, spec, field)
                   : Attribute();
    }
    if (attr)
      attributes.append(field.attrName, attr);
  }

  /// The result type of a constant, which a plain number should take.
  Type constantType() {
    if (!definition.hasTrait(TypeID::get<OpTrait::ConstantLike>()))
      return {};
    if (!resultTypes.empty())
      return resultTypes.front();
    const Field &result = *definition.getFields(FieldKind::Result).front();
    return result.constraint->buildType(definition.getContext(), solutions);
  }

  /// A mismatch is left for the verifier, unless inference runs into it.
  void bind(const Field &field, Type type) {
    PythonRun run;
    field.constraint->check(type, solutions);
    run.raiseOwnException();
  }

  void bindForAttributes() {
    if (llvm::none_of(
            definition.getFields(FieldKind::Attribute),
            [](const Field *field) { return field->constraint->hasVariables; }))
      return;
    const Value *next = operands.begin();
    for (auto [field, size] :
         llvm::zip(definition.getFields(FieldKind::Operand), operandSizes))
      for (Value operand : ArrayRef(std::exchange(next, next + size), size))
        if (field->constraint->hasVariables)
          bind(*field, operand.getType());
  }

  void addSegmentSizes(FieldKind kind, ArrayRef<int32_t> sizes) {
    if (std::string error = definition.explainSizes(kind, sizes);
        !error.empty())
      refuse(format("'{0}' op {1}", schema.name, error));
    if (StringAttr name = definition.getSegmentSizesName(kind))
      attributes.append(name,
                        DenseI32ArrayAttr::get(definition.getContext(), sizes));
  }

  Schema &schema;
  ContextRef &context;
  DynamicOpDefinition &definition;
  Location location;
  ArrayRef<PyObject *> slots;
  SmallVector<Block *, 2> successors;
  unsigned numRegions = 0;
};

/// The one given, or the default unless `given` is False.
py::PyInsertionPoint *insertionPointFor(PyObject *given, const Schema &schema) {
  if (!given || given == Py_None)
    return py::PyThreadContextEntry::getDefaultInsertionPoint();
  auto *point = peek<py::PyInsertionPoint>(given, stock.insertionPoint);
  if (!point && given != Py_False)
    raiseWrongType([&] { return "ip of '" + schema.name + "'"; },
                   "an InsertionPoint or False", given);
  return point;
}

/// Builds the op, and constructs `self` as its view.
void construct(nb::handle self, ArrayRef<PyObject *> args,
               PyObject *const *keywordArgs, PyObject *keywords) {
  Schema &schema = requireSchema(Py_TYPE(self.ptr()));
  Slots slots(schema.specs.size() + 2);
  schema.bind(args, keywordArgs, keywords, {locKey, ipKey}, slots);
  py::PyInsertionPoint *point = insertionPointFor(slots.back(), schema);

  PyObject *givenLocation = slots[schema.specs.size()];
  bool hasLocation = givenLocation && givenLocation != Py_None;
  auto *pyLocation = hasLocation
                         ? peek<py::PyLocation>(givenLocation, stock.location)
                         : py::PyThreadContextEntry::getDefaultLocation();
  if (hasLocation && !pyLocation)
    raiseWrongType([&] { return "loc of '" + schema.name + "'"; }, "a Location",
                   givenLocation);
  py::PyMlirContext *current =
      pyLocation ? nullptr : py::PyThreadContextEntry::getDefaultContext();
  if (!pyLocation && !current && !point)
    schema.raiseNotLoaded(false);
  ContextRef context =
      pyLocation ? pyLocation->getContext()
      : current  ? current->getRef()
                 : point->getBlock().getParentOperation()->getContext();
  Location location = pyLocation ? unwrap(pyLocation->get())
                                 : UnknownLoc::get(unwrapContext(context));
  if (!hasLocation && (pyLocation || current) &&
      py::PyGlobals::get().getTracebackLoc().locTracebacksEnabled())
    location = tracebackLocation();

  Operation *op = OpBuilderCall(schema, context, location, slots).create();
  if (point) {
    try {
      insertAt(*point, op);
    } catch (...) {
      op->destroy();
      throw;
    }
  }
  py::PyOperationRef handle =
      point ? handleFor(
                  context, op,
                  keepAliveOf(*point->getBlock().getParentOperation().get()))
            : adopt(context, op);
  new (nb::inst_ptr<py::PyOpView>(self)) py::PyOpView(handle.releaseObject());
  nb::inst_mark_ready(self);
  announceInserted(op);
}

PyObject *initOp(PyObject *, PyObject *const *args, Py_ssize_t numArgs,
                 PyObject *keywords) {
  if (tracer && numArgs != 0)
    return trace(args[0], args + 1, numArgs - 1, keywords);
  return slotResult([&] {
    if (numArgs == 0 || !PyObject_TypeCheck(args[0], stock.opView) ||
        nb::inst_ready(args[0]))
      raise(PyExc_TypeError,
            "__init__ needs a new op, and can be called only once");
    construct(args[0], {args + 1, args + numArgs}, args + numArgs, keywords);
    return nb::none();
  });
}

/// The context of the first type or attribute among the arguments.
std::optional<ContextRef> contextAmong(ArrayRef<PyObject *> slots) {
  for (PyObject *slot : slots)
    if (slot && peekEntity(slot, nullptr, Named{"it"}))
      return nb::inst_ptr<py::BaseContextObject>(slot)->getContext();
  return std::nullopt;
}

nb::object getParametric(PyTypeObject *cls, ArrayRef<PyObject *> args,
                         PyObject *const *keywordArgs, PyObject *keywords) {
  Schema &schema = requireSchema(cls);
  Slots slots(schema.specs.size() + 1);
  schema.bind(args, keywordArgs, keywords, contextKey, slots);

  PyObject *givenContext = slots.pop_back_val();
  bool hasContext = givenContext && givenContext != Py_None;
  auto *wrapper = hasContext
                      ? peek<py::PyMlirContext>(givenContext, stock.context)
                      : nullptr;
  if (hasContext && !wrapper)
    raiseWrongType(Named{"context"}, "a Context", givenContext);
  std::optional<ContextRef> context =
      wrapper ? ContextRef(wrapper, nb::borrow(givenContext))
              : contextAmong(slots);
  if (!context && !(wrapper = py::PyThreadContextEntry::getDefaultContext()))
    schema.raiseNotLoaded(false);
  if (!context)
    context.emplace(wrapper->getRef());

  ParametricDefinition &definition =
      schema.getParametric(*context, PyType_IsSubtype(cls, stock.type));
  PythonRun run;
  Solutions solutions;
  SmallVector<Attribute, 4> parameters;
  for (auto [spec, field, slot] :
       llvm::zip(schema.specs, *definition.fields, slots)) {
    auto what = [&, &field = field] {
      return format("parameter '{0}' of '{1}'", field.name, definition.label());
    };
    nb::object value = argumentFor(spec, field, slot);
    Attribute attr =
        value ? AttributeConverter{*context, solutions.front(), what}.convert(
                    value, spec, field)
              : Attribute();
    parameters.push_back(attr ? attr : field.defaultValue);
    if (attr && field.constraint->hasVariables)
      field.constraint->check(toEntity(parameters.back()), solutions);
  }
  std::string error;
  Entity entity = definition.get(parameters, error);
  run.raiseOwnException();
  if (!entity)
    refuse(error);
  return wrapEntity(*context, entity);
}

PyObject *getEntity(PyObject *, PyObject *const *args, Py_ssize_t numArgs,
                    PyObject *keywords) {
  return slotResult([&] {
    return getParametric(asType(args[0]), {args + 1, args + numArgs},
                         args + numArgs, keywords);
  });
}

/// `Cls.get`. Written in Python, this would be a seventh of making a type.
struct GetDescriptor {
  static PyObject *read(PyObject *, PyObject *object, PyObject *cls) {
    static nb::handle description = PyUnicode_InternFromString("_description"),
                      get = PyUnicode_InternFromString("get");
    return slotResult([&] {
      nb::handle owner = cls ? nb::handle(cls) : nb::handle(object).type();
      return nb::getattr(nb::getattr(owner, description), get);
    });
  }
};

} // namespace

PyObject *callOpClass(PyObject *cls, PyObject *const *args, size_t flags,
                      PyObject *keywords) {
  if (tracer)
    return trace(cls, args, PyVectorcall_NARGS(flags), keywords);
  return slotResult([&] {
    auto *type = asType(cls);
    ArrayRef<PyObject *> positional(args, PyVectorcall_NARGS(flags));
    if (lookUpInClass(type, initKey) == fieldConstructor &&
        type->tp_new == stock.opView->tp_new) {
      nb::object self = nb::inst_alloc(cls);
      construct(self, positional, positional.end(), keywords);
      return self;
    }
    nb::list list;
    for (PyObject *argument : positional)
      list.append(nb::handle(argument));
    nb::dict dict;
    for (Py_ssize_t i = 0; keywords && i < PyTuple_GET_SIZE(keywords); ++i)
      dict[nb::handle(PyTuple_GET_ITEM(keywords, i))] =
          nb::handle(positional.end()[i]);
    nb::object self =
        checked(PyType_Type.tp_call(cls, nb::tuple(list).ptr(), dict.ptr()));
    if (PyObject_TypeCheck(self.ptr(), type) && !nb::inst_ready(self))
      raise(PyExc_TypeError,
            format("{0}.__init__ must call super().__init__() to build the op",
                   type->tp_name));
    return self;
  });
}

static Exports exports([](nb::module_ &m) {
  locKey = PyUnicode_InternFromString("loc");
  ipKey = PyUnicode_InternFromString("ip");
  contextKey = PyUnicode_InternFromString("context");
  initKey = PyUnicode_InternFromString("__init__");

  auto fastcall = [](auto *function) {
    return reinterpret_cast<PyCFunction>(reinterpret_cast<void *>(function));
  };
  static PyMethodDef methods[] = {
      {"init_op", fastcall(initOp), METH_FASTCALL | METH_KEYWORDS, nullptr},
      {"get_entity", fastcall(getEntity), METH_FASTCALL | METH_KEYWORDS,
       nullptr},
      {}};
  if (PyModule_AddFunctions(m.ptr(), methods) < 0)
    throw nb::python_error();
  static PyType_Slot slots[] = {
      {Py_tp_descr_get, reinterpret_cast<void *>(GetDescriptor::read)},
      {0, nullptr}};
  nb::class_<GetDescriptor>(m, "GetDescriptor", nb::type_slots(slots))
      .def(nb::init<>());
  m.def("set_field_constructor", [](nb::handle descriptor) {
    fieldConstructor = descriptor.inc_ref().ptr();
  });
});

} // namespace ext
