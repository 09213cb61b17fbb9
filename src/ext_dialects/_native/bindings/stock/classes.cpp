#include "bindings/stock/classes.h"

#include "bindings/stock/guards.h"
#include "bindings/stock/handles.h"

namespace ext {

StockClasses stock;

nb::handle irModule() {
  static nb::handle module =
      nb::module_::import_("mlir._mlir_libs._mlir.ir").release();
  return module;
}

void bindStock(nb::module_ &m) {
  auto find = [](const char *name) {
    return reinterpret_cast<PyTypeObject *>(
        nb::getattr(irModule(), name).release().ptr());
  };
  stock = {find("_Context"),       find("Module"),    find("Location"),
           find("InsertionPoint"), find("Operation"), find("OpView"),
           find("Value"),          find("OpResult"),  find("BlockArgument"),
           find("Block"),          find("Region"),    find("Type"),
           find("Attribute")};
  trackHandles();
  guardReads();
  guardMutations();
  guardRuns();

  m.def("dialect_names", [](py::PyDialectRegistry &registry) {
    std::vector<std::string> names{"builtin"};
    for (StringRef name : unwrap(registry.get())->getDialectNames())
      names.push_back(name.str());
    return names;
  });
}

} // namespace ext
