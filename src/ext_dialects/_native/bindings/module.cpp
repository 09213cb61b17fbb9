#include "bindings/handles/classes.h"

#include "llvm-c/Core.h"
#include "llvm/Config/llvm-config.h"

namespace {

using namespace ext;

auto &allExports() {
  static std::vector<std::pair<const char *, Exports::Bind>> all;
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
  if (!sharesTraitsWithMLIR())
    raise(PyExc_ImportError, "MLIR was built by a compiler that names traits "
                             "differently; build with the same one");
  nb::handle operation = nb::type<py::PyOperation>();
  if (!operation.is_valid() ||
      nb::type_size(operation) != sizeof(py::PyOperation))
    raise(PyExc_ImportError, format("MLIR's bindings were not built with a "
                                    "nanobind compatible with {0}.{1}",
                                    NB_VERSION_MAJOR, NB_VERSION_MINOR));
}

} // namespace

ext::Exports::Exports(const char *submodule, Bind bind) {
  allExports().emplace_back(submodule, bind);
}

NB_MODULE(_module, m) {
  checkCompatibility();
  findStockClasses();
  m.def("ran", ran, "result"_a.none());
  for (auto [name, bind] : allExports()) {
    nb::module_ scope = name ? m.def_submodule(name) : m;
    bind(scope);
  }
}
