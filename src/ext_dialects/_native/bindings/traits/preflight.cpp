// Keeps `PassManager.run` from ops so malformed that a stock pass would abort.
#include "core/traits/preflight.h"

#include "bindings/runtime/context_state.h"
#include "bindings/stock/convert.h"
#include "bindings/stock/guards.h"
#include "bindings/traits/preflight.h"

namespace ext {
namespace {

vectorcallfunc guardedRun;

PyObject *run(PyObject *function, PyObject *const *args, size_t flags,
              PyObject *keywords) {
  return slotResult([&] {
    Call call{function, args, flags, keywords, guardedRun};
    py::PyOperationRef root =
        toHandle(call.get(1, "operation"), Named{"the op to run on"});
    Operation *op = live(*root.get());
    // The verifier raises, and says what is wrong.
    if (ContextState::find(op->getContext()) && !hasSoundStructure(op))
      root.getObject().attr("verify")();
    return call.proceed();
  });
}

} // namespace

void installPreflight() {
  nb::object function = nb::module_::import_("mlir.passmanager")
                            .attr("PassManager")
                            .attr("__dict__")["run"];
  // It has a guard already, which this goes in front of.
  auto &slot = *reinterpret_cast<vectorcallfunc *>(
      reinterpret_cast<char *>(function.ptr()) +
      Py_TYPE(function.ptr())->tp_vectorcall_offset);
  guardedRun = std::exchange(slot, run);
}

} // namespace ext
