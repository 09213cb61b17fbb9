// What a conversion pattern reads the converted operands from.
#include "bindings/compat/stock_members.h"
#include "bindings/definition/accessors.h"
#include "bindings/rewrite/conversion.h"

namespace ext {
namespace {

struct Adaptor {
  nb::object op;
  /// For each operand, its one converted value, or a list of them.
  nb::list operands;
  /// The long lists that its fields have read as.
  SmallVector<std::pair<const Field *, nb::object>, 0> kept = {};
};

nb::object getOwnField(Adaptor &adaptor, Operation *op,
                       const DynamicOpDefinition &definition, PyObject *name) {
  int index = schemaOf(definition.pythonClass).find(name);
  if (index < 0 || definition.getFields()[index].kind != FieldKind::Operand)
    return nb::getattr(adaptor.op, name);
  const Field &field = definition.getFields()[index];
  std::optional<Segment> segment =
      definition.getSegment(OpInputs::of(op), field, adaptor.operands.size());
  if (!segment)
    refuse(format("cannot find {0} of {1}", field.label(), describe(op)));
  auto read = [&] {
    return readGroup(field, *segment, [&](unsigned i) -> nb::object {
      return adaptor.operands[i];
    });
  };
  if (segment->size <= longestUnkept)
    return read();
  auto kept = llvm::find_if(adaptor.kept,
                            [&](auto &entry) { return entry.first == &field; });
  if (kept == adaptor.kept.end())
    kept = &adaptor.kept.emplace_back(&field, nb::object());
  if (!watchOfUnused(kept->second, segment->size))
    kept->second = makeLongList(read(), nb::bool_(true));
  return kept->second;
}

PyObject *getMember(PyObject *self, PyObject *name) {
  return slotResult([&]() -> nb::object {
    static PyObject *operands = PyUnicode_InternFromString("operands"),
                    *operation = PyUnicode_InternFromString("operation");
    static auto *base = classOf<Adaptor>();
    if (!nb::inst_ready(self) ||
        (Py_TYPE(self) != base && lookUpInClass(Py_TYPE(self), name)))
      return checked(PyObject_GenericGetAttr(self, name));
    Adaptor &adaptor = *nb::inst_ptr<Adaptor>(self);
    PyObject *key = Py_NewRef(name);
    PyUnicode_InternInPlace(&key);
    nb::object owned = nb::steal(key);
    if (key == operands)
      return adaptor.operands;
    if (key == operation)
      return nb::borrow(self);
    if (PyUnicode_GET_LENGTH(key) > 0 && PyUnicode_READ_CHAR(key, 0) == '_')
      return checked(PyObject_GenericGetAttr(self, key));
    Operation *op = live(*peekOperation(adaptor.op));
    if (DynamicOpDefinition *definition = DynamicOpDefinition::lookup(op))
      return getOwnField(adaptor, op, *definition, key);
    // The fields of a stock class are Python properties that read
    // `self.operation.operands`, so they work on the adaptor too.
    nb::object getter = nb::getattr(
        nb::getattr(adaptor.op.type(), key, nb::none()), "fget", nb::none());
    return PyFunction_Check(getter.ptr()) ? getter(nb::handle(self))
                                          : nb::getattr(adaptor.op, key);
  });
}

EXT_ANNOTATED(Values, EXT_ITERABLE(EXT_VALUE))
EXT_ANNOTATED(Source, EXT_OP " | mlir.ir.OpAttributeMap")

void initAdaptor(Adaptor *self, Values operands, Source source) {
  py::PyOperationRef handle =
      nb::isinstance<py::PyOpAttributeMap>(source)
          ? holderOf(nb::cast<py::PyOpAttributeMap &>(source))
          : toHandle(source, Named{"the op of an adaptor"});
  MLIRContext *context = live(*handle.get())->getContext();
  nb::list values;
  forEachItem(
      operands, Named{"the operands of an adaptor"}, "a sequence of values",
      [&](nb::handle item) {
        Value value = toValue(item, context, Named{"an operand of an adaptor"});
        values.append(peek<py::PyValue>(item, stock.value)
                          ? nb::borrow(item)
                          : wrapValue(handle->getContext(), value, item));
      });
  Operation *op = live(*handle.get());
  if (DynamicOpDefinition *definition = DynamicOpDefinition::lookup(op))
    if (std::string reason = definition->explainLayout(
            OpInputs::of(op), FieldKind::Operand, values.size());
        !reason.empty())
      refuse(
          format("cannot make an adaptor of {0}: {1}", describe(op), reason));
  new (self) Adaptor{wrapOp(handle), std::move(values)};
}

} // namespace

nb::object makeConversionAdaptor(ContextRef &context, nb::handle op,
                                 ArrayRef<ValueRange> operands) {
  static auto *base = classOf<Adaptor>();
  static PyObject *key = PyUnicode_InternFromString("Adaptor");
  PyObject *own = lookUpInClass(Py_TYPE(op.ptr()), key);
  PyTypeObject *type =
      own && PyType_Check(own) && PyType_IsSubtype(asType(own), base)
          ? asType(own)
          : base;
  nb::list items;
  for (ValueRange values : operands)
    items.append(values.size() == 1 ? wrapValue(context, values.front())
                                    : wrapValues(context, values));
  return instantiate<Adaptor>(type, Adaptor{nb::borrow(op), std::move(items)});
}

static Exports exports("conversion", [](nb::module_ &m) {
  static PyType_Slot slots[] = {
      {Py_tp_getattro, reinterpret_cast<void *>(getMember)}, {0, nullptr}};
  nb::class_<Adaptor>(m, "OpAdaptor", nb::type_slots(slots), nb::pooled(),
                      "The fields of an op, with other values as its operands.")
      .def("__init__", initAdaptor, "operands"_a, "opview"_a);
});

} // namespace ext
