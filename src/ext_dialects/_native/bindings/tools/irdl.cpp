// What importing IRDL needs from MLIR and from the constraint checker.
#include "bindings/definition/constraints.h"
#include "bindings/runtime/convert.h"

#include <nanobind/stl/tuple.h>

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

using Check = std::tuple<std::string, ConstraintHandle, nb::object>;

std::string explainMismatch(const std::vector<Check> &checks) {
  Solutions solutions;
  for (const auto &[label, handle, object] : checks) {
    Entity entity = peekEntity(object, nullptr, Named{label.c_str()});
    if (!entity)
      raiseWrongType(Named{label.c_str()}, "a type or an attribute", object);
    if (!handle.constraint->check(entity, solutions))
      return label + " " +
             handle.constraint->explain(entity, solutions.front());
  }
  return {};
}

Exports exports("irdl", [](nb::module_ &m) {
  m.def("find_base", findBase);
  m.def("explain_mismatch", explainMismatch);
});

} // namespace
} // namespace ext
