#include "bindings/stock/classes.h"

#include "bindings/stock/guards.h"
#include "bindings/stock/ownership.h"

namespace ext {

StockClasses stock;

nb::handle irModule() {
  static nb::handle module =
      nb::module_::import_("mlir._mlir_libs._mlir.ir").release();
  return module;
}

/// What `nb::pooled()` does for a new class: short-lived instances are reused.
static void enablePooling(PyTypeObject *type) {
  auto &data = *reinterpret_cast<nb::detail::type_data *>(
      reinterpret_cast<char *>(type) + sizeof(PyHeapTypeObject));
  if (data.type_py != type)
    raise(PyExc_ImportError, "MLIR's bindings were built with a nanobind that "
                             "lays out classes differently");
  data.flags |= uint32_t(nb::detail::type_flags::pooled);
  data.pool_capacity = nb::pooled().capacity;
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
  for (PyTypeObject *type : {stock.operation, stock.opResult,
                             stock.blockArgument, find("IntegerAttr")})
    enablePooling(type);
  trackHandles();
  trackModules();
  addHandleClasses();
  guardReads();
  guardLists();
  guardIterators();
  guardWalks();
  guardMutations();
  guardSymbolTables();
  guardRuns();

  m.def("dialect_names", [](py::PyDialectRegistry &registry) {
    std::vector<std::string> names{"builtin"};
    for (StringRef name : unwrap(registry.get())->getDialectNames())
      names.push_back(name.str());
    return names;
  });
}

} // namespace ext
