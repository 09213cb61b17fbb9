#include "bindings/handles/classes.h"

#include "bindings/handles/ownership.h"

namespace ext {

StockClasses stock;

nb::handle irModule() {
  static nb::handle module =
      nb::module_::import_("mlir._mlir_libs._mlir.ir").release();
  return module;
}

void findStockClasses() {
  auto find = [](const char *name) {
    return asType(nb::getattr(irModule(), name).release());
  };
  stock = {find("_Context"),       find("Module"),    find("Location"),
           find("InsertionPoint"), find("Operation"), find("OpView"),
           find("Value"),          find("OpResult"),  find("BlockArgument"),
           find("Block"),          find("Region"),    find("Type"),
           find("Attribute")};
  for (PyTypeObject *type : {stock.operation, stock.opResult,
                             stock.blockArgument, find("IntegerAttr")})
    enablePooling(type);
  trackHandles();
  trackModules();
}

static Exports exports([](nb::module_ &m) {
  m.def("dialect_names", [](py::PyDialectRegistry &registry) {
    std::vector<std::string> names{"builtin"};
    for (StringRef name : unwrap(registry.get())->getDialectNames())
      names.push_back(name.str());
    return names;
  });
});

} // namespace ext
