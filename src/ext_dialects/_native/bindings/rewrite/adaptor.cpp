// What a conversion pattern reads the converted operands from.
#include "bindings/definition/accessors.h"
#include "bindings/rewrite/conversion.h"

namespace ext {
namespace {

struct Adaptor {
  nb::object op;
  /// For each operand, its one converted value, or a list of them.
  nb::list operands;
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
  return readGroup(field, *segment, [&](unsigned i) -> nb::object {
    return adaptor.operands[i];
  });
}

PyObject *getMember(PyObject *self, PyObject *name) {
  return slotResult([&]() -> nb::object {
    static PyObject *operands = PyUnicode_InternFromString("operands"),
                    *operation = PyUnicode_InternFromString("operation");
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

} // namespace

nb::object makeConversionAdaptor(ContextRef &context, nb::handle op,
                                 ArrayRef<ValueRange> operands) {
  static auto *type = classOf<Adaptor>();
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
                      "The fields of the op being converted, with the "
                      "converted values as its operands.");
});

} // namespace ext
