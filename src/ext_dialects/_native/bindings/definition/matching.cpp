// `Cls.match` and `Cls.walk`.
#include "bindings/definition/schema.h"

namespace ext {
namespace {

bool isInstance(Operation *op, PyTypeObject *cls, const Schema *schema) {
  DynamicOpDefinition *definition = DynamicOpDefinition::lookup(op);
  if (!definition)
    return false;
  auto *own =
      reinterpret_cast<PyTypeObject *>(definition->pythonClass->get().ptr());
  return own == cls || PyType_IsSubtype(own, cls) ||
         (schema && schema->standsFor(definition->pythonClass->schema));
}

nb::object match(nb::type_object cls, nb::handle subject) {
  auto *type = reinterpret_cast<PyTypeObject *>(cls.ptr());
  py::PyOperation *handle;
  if (auto *value = peek<py::PyValue>(subject, stock.value)) {
    if (!isa<OpResult>(live(*value)))
      return nb::none();
    handle = value->getParentOperation().get();
  } else if (subject.is_none()) {
    return nb::none();
  } else if (!(handle = peekOperation(subject))) {
    raiseWrongType(Named{"the argument of match"}, "a Value, an op or None",
                   subject);
  }
  return isInstance(live(*handle), type, Schema::of(type))
             ? wrapOp(handle->getRef())
             : nb::none();
}

nb::list walk(nb::type_object cls, nb::handle rootObject) {
  auto *type = reinterpret_cast<PyTypeObject *>(cls.ptr());
  const Schema *schema = Schema::of(type);
  auto *block = peek<py::PyBlock>(rootObject, stock.block);
  auto *region = peek<py::PyRegion>(rootObject, stock.region);
  py::PyOperationRef owner =
      block    ? block->getParentOperation()
      : region ? region->getParentOperation()
               : toHandle(rootObject, Named{"the root of walk"});
  nb::object keepAlive = owner.getObject();

  // None of the new objects is garbage, so collecting among them is wasted.
  llvm::scope_exit resume([wasEnabled = PyGC_Disable()] {
    if (wasEnabled)
      PyGC_Enable();
  });
  nb::list found;
  auto visitBlock = [&](Block &nested) {
    for (Operation &top : nested)
      forEachOp(&top, [&](Operation *op) {
        if (isInstance(op, type, schema))
          found.append(wrapOp(owner->getContext(), op, keepAlive));
      });
  };
  if (block)
    visitBlock(*live(*block));
  else
    for (Region &each : region ? MutableArrayRef(*live(*region))
                               : live(*owner.get())->getRegions())
      llvm::for_each(each, visitBlock);
  return found;
}

} // namespace

void bindMatching(nb::module_ &m) {
  m.def("match", match, "cls"_a, "value"_a.none(),
        "The op that defines `value` if it is of this class, else None.");
  m.def("walk", walk, "cls"_a, "root"_a,
        "Every op of this class nested in `root`, in the order they print.");
}

} // namespace ext
