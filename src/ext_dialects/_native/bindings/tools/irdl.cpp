// What importing IRDL needs from MLIR and from the constraint checker.
#include "bindings/definition/constraints.h"
#include "bindings/runtime/convert.h"

namespace ext {
namespace {

std::optional<py::PyTypeID> findBase(py::PyMlirContext &wrapper, bool isType,
                                     const std::string &name) {
  MLIRContext *context = unwrap(wrapper.get());
  if (isType) {
    if (auto type = AbstractType::lookup(name, context))
      return py::PyTypeID(wrap(type->get().getTypeID()));
  } else if (auto attr = AbstractAttribute::lookup(name, context)) {
    return py::PyTypeID(wrap(attr->get().getTypeID()));
  }
  return std::nullopt;
}

/// Empty if `object` satisfies the constraint, whose variables it then binds.
std::string explain(Solutions &self, ConstraintHandle &handle,
                    nb::handle object) {
  Entity entity = peekEntity(object, nullptr, Named{"it"});
  if (!entity)
    raiseWrongType(Named{"it"}, "a type or an attribute", object);
  return handle.constraint->whyNot(entity, self);
}

Exports exports("irdl", [](nb::module_ &m) {
  m.def("find_base", findBase);
  nb::class_<Solutions>(m, "Solutions")
      .def(nb::init<>())
      .def("why_not", explain);
});

} // namespace
} // namespace ext
