// What importing IRDL needs from MLIR.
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

Exports exports("irdl", [](nb::module_ &m) { m.def("find_base", findBase); });

} // namespace
} // namespace ext
