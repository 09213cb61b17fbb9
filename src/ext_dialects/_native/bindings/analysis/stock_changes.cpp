// Stock functions that change IR in passing, which only an analysis must know.
#include "bindings/guards/guards.h"
#include "bindings/runtime/changes.h"

namespace ext {

static Exports exports("analysis", [](nb::module_ &m) {
  // Not at import, which would then have to load their modules.
  m.def("watch_stock_functions", [] {
    Guard changing = [](const Call &call) {
      UnseenChanges changes;
      return call.proceed();
    };
    auto library = [](const std::string &name) {
      return nb::module_::import_(("mlir._mlir_libs._mlir" + name).c_str());
    };
    guard(library("DialectsLinalg"), {"fill_builtin_region"}, changing);
    // Translation adds blocks where a branch has the same successor twice.
    guard(library("DialectsLLVM"), {"translate_module_to_llvmir"}, changing);
    guard(library("ExecutionEngine").attr("ExecutionEngine"), {"__init__"},
          changing);
  });
});

} // namespace ext
