#include "bindings/definition/accessors.h"

#include "bindings/definition/values.h"
#include "bindings/runtime/changes.h"

namespace ext {
namespace {

/// A descriptor for the field of that name, in whichever class it stands.
struct Accessor {
  PyObject_HEAD PyObject *name;
};

[[noreturn]] void raiseMalformed(const DynamicOpDefinition &definition,
                                 const OpInputs &inputs, const Field &field,
                                 unsigned total) {
  refuse(format("cannot find {0} of '{1}': {2}", field.label(),
                definition.getName().strref(),
                definition.explainLayout(inputs, field.kind, total)));
}

/// A field of one op.
struct OpField {
  OpField(py::PyOperation &handle, PyObject *name)
      : handle(handle), op(live(handle)),
        definition(DynamicOpDefinition::lookup(op)) {
    Schema *schema = definition ? &schemaOf(definition->pythonClass) : nullptr;
    int index = schema ? schema->find(name) : -1;
    if (index < 0)
      raise(PyExc_AttributeError,
            format("'{0}' has no field '{1}'{2}", op->getName(),
                   nb::str(name).c_str(),
                   op->isRegistered() ? ""
                                      : ": it is unregistered; call load() on "
                                        "its dialect before making the op"));
    spec = &schema->specs[index];
    field = &definition->getFields()[index];
  }

  Segment segment() const {
    std::optional<Segment> found = definition->getSegment(op, *field);
    if (!found)
      raiseMalformed(*definition, OpInputs::of(op), *field,
                     DynamicOpDefinition::countOf(op, field->kind));
    return *found;
  }
  std::string what() const {
    return format("{0} of '{1}'", field->label(), op->getName());
  }

  nb::object get() const;
  /// The same, but a long list of operands stays with `view` for the next read.
  nb::object getThrough(nb::handle view) const;
  void set(nb::handle value) const;
  void setOperands(nb::handle value) const;
  void setAttribute(nb::handle value) const;

  py::PyOperation &handle;
  Operation *op;
  DynamicOpDefinition *definition;
  const FieldSpec *spec;
  const Field *field;
};

nb::object OpField::get() const {
  ContextRef &context = handle.getContext();
  switch (field->kind) {
  case FieldKind::Operand:
    return readGroup(*field, segment(), [&](unsigned i) {
      return wrapValue(context, op->getOperand(i), keepAliveOf(handle));
    });
  case FieldKind::Result:
    if (Segment results = segment(); field->arity == Arity::Variadic)
      return nb::cast(
          py::PyOpResultList(handle.getRef(), results.start, results.size));
    else
      return readGroup(*field, results, [&](unsigned i) {
        return wrapValue(handle.getRef(), op->getResult(i));
      });
  case FieldKind::Region:
    return readGroup(*field, segment(), [&](unsigned i) {
      return instantiate<py::PyRegion>(stock.region, handle.getRef(),
                                       wrap(&op->getRegion(i)));
    });
  case FieldKind::Successor:
    return readGroup(*field, segment(), [&](unsigned i) {
      return wrapBlock(context, op->getSuccessor(i));
    });
  case FieldKind::Attribute:
    Attribute attr = definition->getAttr(OpInputs::of(op), *field);
    if (!attr && field->arity == Arity::Single)
      refuse(what() + " is missing");
    return readAttribute(context, attr ? attr : field->impliedValue, *spec);
  }
  llvm_unreachable("unknown kind of field");
}

/// `LongOperandList`, which drops its `_watch` when it is changed.
nb::handle longListClass;

nb::handle watchName() {
  static nb::handle name = PyUnicode_InternFromString("_watch");
  return name;
}

nb::object OpField::getThrough(nb::handle view) const {
  if (field->arity != Arity::Variadic || field->kind != FieldKind::Operand ||
      segment().size <= longestUnkept)
    return get();
  nb::dict members = nb::steal<nb::dict>(
      checked(PyObject_GenericGetDict(view.ptr(), nullptr)).release());
  // The field is a data descriptor, so this does not hide it.
  PyObject *kept = PyDict_GetItem(members.ptr(), spec->name.ptr());
  nb::object watcher = watchOfUnused(kept, segment().size);
  if (Watch *watch; watcher && nb::try_cast(watcher, watch) &&
                    watch->get() == op && !watch->sawChange())
    return nb::borrow(kept);
  nb::object items = get();
  nb::object list =
      makeLongList(items, nb::cast(new Watch(op, Extent::Labels),
                                   nb::rv_policy::take_ownership));
  members[spec->name] = list;
  return list;
}

void OpField::setOperands(nb::handle value) const {
  auto name = [&] { return what(); };
  SmallVector<Value> values;
  if (field->arity == Arity::Variadic)
    appendValues(value, op->getContext(), name, values);
  else if (field->arity == Arity::Single || !value.is_none())
    values.push_back(toValue(value, op->getContext(), name));
  live(handle);
  Segment old = segment();
  if (field->hasSameSize && values.size() != old.size)
    refuse(what() +
           " must keep its size, which other fields share; build a new op");
  if (llvm::equal(values, op->getOperands().slice(old.start, old.size)))
    return;
  modifyInPlace(
      op,
      [&] {
        definition->setOperands(op, *field, old, values);
        return true;
      },
      Change::EditInputs);
}

void OpField::setAttribute(nb::handle value) const {
  Attribute old = definition->getAttr(OpInputs::of(op), *field);
  auto typed = dyn_cast_if_present<TypedAttr>(old);
  // A NumPy array brings its own, unless other fields depend on it.
  if (spec->codec.decode && isa_and_present<ElementsAttr>(old) &&
      !field->constraint->hasVariables &&
      !op->hasTrait<OpTrait::ConstantLike>())
    typed = {};
  // A number keeps the type that it had, unless the constraint fixes another.
  Attribute attr = AttributeConverter{handle.getContext(),
                                      {},
                                      [&] { return what(); },
                                      typed ? typed.getType() : Type()}
                       .convert(value, *spec, *field);
  live(handle);
  if (attr != old)
    modifyInPlace(
        op,
        [&] {
          definition->setInherentAttr(op, field->attrName, attr);
          return true;
        },
        Change::EditAttributes);
}

void OpField::set(nb::handle value) const {
  if (field->kind == FieldKind::Operand)
    return setOperands(value);
  if (field->kind == FieldKind::Attribute)
    return setAttribute(value);
  if (field->kind != FieldKind::Successor || field->arity != Arity::Single)
    raise(PyExc_AttributeError, what() + " cannot be assigned; build a new op");
  Block *block = toBlock(value, op->getContext(), [&] { return what(); });
  unsigned index = segment().start;
  modifyInPlace(op, [&] {
    op->setSuccessor(block, index);
    return true;
  });
}

nb::object getParameter(nb::handle object, PyObject *name) {
  Entity entity = peekEntity(object, nullptr, Named{"it"});
  ParametricDefinition *definition =
      entity ? ParametricDefinition::lookup(entity) : nullptr;
  int index = definition ? schemaOf(definition->pythonClass).find(name) : -1;
  if (index < 0)
    raise(PyExc_AttributeError,
          format("this {0} has no field '{1}'; did its __init__ call "
                 "super().__init__()?",
                 typeNameOf(object), nb::str(name).c_str()));
  // Old bytecode may have fewer, until it has been upgraded.
  if (size_t(index) >= ParametricDefinition::getParameters(entity).size())
    raise(PyExc_AttributeError,
          format("this {0} was saved with no parameter for '{1}'",
                 typeNameOf(object), nb::str(name).c_str()));
  return readAttribute(
      nb::inst_ptr<py::BaseContextObject>(object)->getContext(),
      ParametricDefinition::getParameters(entity)[index],
      schemaOf(definition->pythonClass).specs[index]);
}

PyObject *getField(PyObject *self, PyObject *object, PyObject *) {
  if (!object || object == Py_None)
    return Py_NewRef(self);
  return slotResult([&] {
    PyObject *name = reinterpret_cast<Accessor *>(self)->name;
    py::PyOperation *handle = peekOperation(object);
    return handle ? OpField(*handle, name).getThrough(object)
                  : getParameter(object, name);
  });
}

int setField(PyObject *self, PyObject *object, PyObject *value) {
  nb::object done = nb::steal(slotResult([&] {
    PyObject *name = reinterpret_cast<Accessor *>(self)->name;
    py::PyOperation *handle = peekOperation(object);
    if (!handle)
      raise(PyExc_AttributeError, format("cannot assign '{0}': only the fields "
                                         "of a constructed op can change",
                                         nb::str(name).c_str()));
    OpField(*handle, name).set(value ? value : Py_None);
    return nb::none();
  }));
  return done ? 0 : -1;
}

void deallocAccessor(PyObject *self) {
  PyTypeObject *type = Py_TYPE(self);
  Py_DECREF(reinterpret_cast<Accessor *>(self)->name);
  type->tp_free(self);
  Py_DECREF(type);
}

} // namespace

nb::object makeLongList(nb::handle items, nb::handle watch) {
  nb::object list = longListClass(items);
  nb::setattr(list, watchName(), watch);
  return list;
}

nb::object watchOfUnused(nb::handle kept, size_t size) {
  if (!kept || Py_REFCNT(kept.ptr()) != 1 || !kept.type().is(longListClass) ||
      size_t(PyList_GET_SIZE(kept.ptr())) != size)
    return {};
  nb::object watch = nb::getattr(kept, watchName());
  return watch.is_none() ? nb::object() : watch;
}

nb::object readGroup(const Field &field, Segment segment,
                     function_ref<nb::object(unsigned)> item) {
  if (field.arity != Arity::Variadic)
    return segment.size ? item(segment.start) : nb::none();
  nb::list items;
  for (unsigned i = 0; i < segment.size; ++i)
    items.append(item(segment.start + i));
  return items;
}

nb::object makeAdaptor(ContextRef &context,
                       const DynamicOpDefinition &definition,
                       const OpInputs &inputs,
                       function_ref<nb::object(unsigned)> operand,
                       bool withAttributes) {
  static nb::handle namespaceClass =
      nb::getattr(nb::module_::import_("types"), "SimpleNamespace").release();
  nb::object adaptor = namespaceClass();
  for (auto [spec, field] : llvm::zip(schemaOf(definition.pythonClass).specs,
                                      definition.getFields())) {
    if (field.kind == FieldKind::Attribute && withAttributes)
      nb::setattr(
          adaptor, spec.name,
          readAttribute(context, definition.getAttr(inputs, field), spec));
    if (field.kind != FieldKind::Operand)
      continue;
    std::optional<Segment> segment =
        definition.getSegment(inputs, field, inputs.operands.size());
    if (!segment)
      raiseMalformed(definition, inputs, field, inputs.operands.size());
    nb::setattr(adaptor, spec.name, readGroup(field, *segment, operand));
  }
  return adaptor;
}

static Exports exports([](nb::module_ &m) {
  static PyType_Slot slots[] = {
      {Py_tp_descr_get, reinterpret_cast<void *>(getField)},
      {Py_tp_descr_set, reinterpret_cast<void *>(setField)},
      {Py_tp_dealloc, reinterpret_cast<void *>(deallocAccessor)},
      {0, nullptr}};
  static PyType_Spec spec = {"ext_dialects.Accessor", sizeof(Accessor), 0,
                             Py_TPFLAGS_DEFAULT | Py_TPFLAGS_IMMUTABLETYPE |
                                 Py_TPFLAGS_DISALLOW_INSTANTIATION,
                             slots};
  static auto *type = asType(checked(PyType_FromSpec(&spec)).release());

  nb::class_<Watch>(m, "Watch");
  m.def("set_long_list_class",
        [](nb::handle cls) { longListClass = cls.inc_ref(); });
  m.def("add_accessors", [](nb::handle cls, nb::handle names) {
    for (nb::handle name : names) {
      nb::object accessor = checked(type->tp_alloc(type, 0));
      PyObject *&interned = reinterpret_cast<Accessor *>(accessor.ptr())->name;
      interned = name.inc_ref().ptr();
      PyUnicode_InternInPlace(&interned);
      nb::setattr(cls, name, accessor);
    }
  });
  m.def("parameters_of", [](nb::handle object) {
    nb::list parameters;
    Entity entity = peekEntity(object, nullptr, Named{"it"});
    if (entity && ParametricDefinition::lookup(entity))
      for (Attribute parameter : ParametricDefinition::getParameters(entity))
        parameters.append(
            wrapAttr(nb::inst_ptr<py::BaseContextObject>(object)->getContext(),
                     isAbsent(parameter) ? Attribute() : parameter));
    return parameters;
  });
});

} // namespace ext
