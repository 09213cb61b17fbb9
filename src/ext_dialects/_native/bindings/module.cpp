#include "bindings/support.h"

#include "llvm-c/Core.h"
#include "llvm/Config/llvm-config.h"

namespace {

using namespace ext;

auto &submodules() {
  static std::vector<std::pair<const char *, void (*)(nb::module_ &)>> all;
  return all;
}

void checkCompatibility() {
  unsigned major, minor, patch;
  LLVMGetVersion(&major, &minor, &patch);
  if (major != LLVM_VERSION_MAJOR || minor != LLVM_VERSION_MINOR ||
      patch != LLVM_VERSION_PATCH)
    raise(PyExc_ImportError,
          format("found MLIR {0}.{1}.{2}, not " LLVM_VERSION_STRING, major,
                 minor, patch));
  nb::handle operation = nb::type<py::PyOperation>();
  if (!operation.is_valid() ||
      nb::type_size(operation) != sizeof(py::PyOperation))
    raise(PyExc_ImportError, format("MLIR's bindings were not built with a "
                                    "nanobind compatible with {0}.{1}",
                                    NB_VERSION_MAJOR, NB_VERSION_MINOR));
}

} // namespace

ext::Submodule::Submodule(const char *name, void (*bind)(nb::module_ &)) {
  submodules().emplace_back(name, bind);
}

NB_MODULE(_module, m) {
  checkCompatibility();
  bindHandles(m);
  bindGuards(m);
  bindContexts(m);
  bindCallbacks(m);
  bindCollector(m);
  bindSchema(m);
  bindConstraints(m);
  bindAccessors(m);
  bindConstructors(m);
  bindMatching(m);
  bindDialect(m);
  bindOpDefinition(m);
  bindPatterns(m);
  bindRewriter(m);
  bindDrivers(m);
  m.def("ran", ran, "result"_a.none());
  for (auto [name, bind] : submodules()) {
    nb::module_ submodule = m.def_submodule(name);
    bind(submodule);
  }
}
