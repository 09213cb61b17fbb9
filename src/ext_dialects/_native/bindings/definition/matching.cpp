// `Cls.match` and `Cls.walk`.
#include "bindings/definition/schema.h"

namespace ext {
namespace {

bool isInstance(Operation *op, PyTypeObject *cls, const Schema *schema) {
  DynamicOpDefinition *definition = DynamicOpDefinition::lookup(op);
  if (!definition)
    return false;
  auto *own = asType(definition->pythonClass->get());
  if (own == cls || PyType_IsSubtype(own, cls))
    return true;
  const Schema &loaded = *definition->pythonClass->schema;
  if (!schema || schema == &loaded || schema->name != loaded.name)
    return schema == &loaded;
  schema->checkStandsFor(loaded);
  return true;
}

nb::object match(nb::type_object cls, nb::handle subject) {
  auto *type = asType(cls);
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

/// What `walk` returns. Keeping thousands of handles alive is slow, so each is
/// made when it is asked for.
struct Found {
  Found(py::PyOperationRef root, std::vector<Pinned<Operation>> ops)
      : root(std::move(root)), ops(std::move(ops)) {}

  nb::object get(size_t index) {
    return wrapOp(root->getContext(), ops[index].address(), root.getObject());
  }

  py::PyOperationRef root;
  std::vector<Pinned<Operation>> ops;
};

struct FoundIterator {
  nb::object found;
  size_t next = 0;
};

PyObject *nextFound(PyObject *self) {
  FoundIterator &iterator = *nb::inst_ptr<FoundIterator>(self);
  Found &found = *nb::inst_ptr<Found>(iterator.found);
  while (iterator.next < found.ops.size() &&
         found.ops[iterator.next].isErased())
    ++iterator.next;
  if (iterator.next == found.ops.size())
    return nullptr;
  return slotResult([&] { return found.get(iterator.next++); });
}

int traverseFound(PyObject *self, visitproc visit, void *arg) {
  Py_VISIT(Py_TYPE(self));
  if (!nb::inst_ready(self))
    return 0;
  Py_VISIT(nb::inst_ptr<Found>(self)->root.getObject().ptr());
  return 0;
}

nb::object getFound(nb::handle self, nb::handle key) {
  Found &found = nb::cast<Found &>(self);
  // A range does Python's arithmetic on indices and slices.
  nb::object indices = nb::handle(&PyRange_Type)(found.ops.size())[key];
  auto at = [&](nb::handle index) {
    return found.get(nb::cast<size_t>(index));
  };
  if (PyLong_Check(indices.ptr()))
    return at(indices);
  nb::list items;
  for (nb::handle index : indices)
    items.append(at(index));
  return items;
}

nb::object walk(nb::type_object cls, nb::handle rootObject) {
  auto *type = asType(cls);
  const Schema *schema = Schema::of(type);
  auto *block = peek<py::PyBlock>(rootObject, stock.block);
  auto *region = peek<py::PyRegion>(rootObject, stock.region);
  if (block)
    live(*block);
  py::PyOperationRef owner =
      block    ? block->getParentOperation()
      : region ? region->getParentOperation()
               : toHandle(rootObject, Named{"the root of walk"});

  std::vector<Pinned<Operation>> found;
  auto visitBlock = [&](Block &nested) {
    for (Operation &top : nested)
      forEachOp(&top, [&](Operation *op) {
        if (isInstance(op, type, schema))
          found.emplace_back(op);
      });
  };
  if (block)
    visitBlock(*live(*block));
  else
    for (Region &each : region ? MutableArrayRef(*live(*region))
                               : live(*owner.get())->getRegions())
      llvm::for_each(each, visitBlock);
  return instantiate<Found>(classOf<Found>(), owner, std::move(found));
}

} // namespace

static Exports exports([](nb::module_ &m) {
  static PyType_Slot iteratorSlots[] = {
      {Py_tp_iter, reinterpret_cast<void *>(PyObject_SelfIter)},
      {Py_tp_iternext, reinterpret_cast<void *>(nextFound)},
      {0, nullptr}};
  nb::class_<FoundIterator>(m, "FoundOpsIterator",
                            nb::type_slots(iteratorSlots));
  static PyType_Slot slots[] = {
      {Py_tp_traverse, reinterpret_cast<void *>(traverseFound)}, {0, nullptr}};
  auto found = nb::class_<Found>(m, "FoundOps", nb::type_slots(slots),
                                 "A sequence of ops. Iterating skips those "
                                 "that have been erased since.")
                   .def("__len__", [](Found &self) { return self.ops.size(); })
                   .def("__getitem__", getFound)
                   .def("__iter__",
                        [](nb::pointer_and_handle<Found> self) {
                          return FoundIterator{nb::borrow(self.h)};
                        })
                   .def(
                       "__eq__",
                       [](nb::handle self, nb::handle other) {
                         return (nb::isinstance<nb::list>(other) ||
                                 nb::isinstance<Found>(other)) &&
                                nb::list(self).equal(nb::list(other));
                       },
                       "other"_a.none())
                   .def("__add__",
                        [](nb::handle self, nb::iterable other) {
                          return nb::list(self) + nb::list(other);
                        })
                   .def("__radd__",
                        [](nb::handle self, nb::iterable other) {
                          return nb::list(other) + nb::list(self);
                        })
                   .def("__repr__", [](nb::handle self) {
                     return nb::repr(nb::list(self));
                   });
  found.attr("__hash__") = nb::none();
  nb::object sequence =
      nb::module_::import_("collections.abc").attr("Sequence");
  for (const char *mixin : {"__contains__", "__reversed__", "count", "index"})
    found.attr(mixin) = sequence.attr(mixin);
  sequence.attr("register")(found);

  m.def("match", match, "cls"_a, "value"_a.none(),
        "The op that defines `value` if it is of this class, else None.");
  m.def("walk", walk, "cls"_a, "root"_a,
        "Every op of this class nested in `root`, in the order they print.");
});

} // namespace ext
