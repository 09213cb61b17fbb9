#include "bindings/runtime/tracing.h"

#include "bindings/handles/classes.h"
#include "llvm/Support/SaveAndRestore.h"

namespace ext {
namespace {

ternaryfunc stockCall;

nb::object tracerOf(PyObject *subject) {
  return checked(PyMethod_New(tracer, subject));
}

/// Calls a class of the stock bindings.
PyObject *callClass(PyObject *cls, PyObject *args, PyObject *keywords) {
  if (!tracer || !PyType_IsSubtype(asType(cls), stock.opView))
    return stockCall(cls, args, keywords);
  return slotResult([&] {
    return checked(PyObject_Call(tracerOf(cls).ptr(), args, keywords));
  });
}

} // namespace

PyObject *trace(PyObject *subject, PyObject *const *args, size_t numArgs,
                PyObject *keywords) {
  return slotResult([&] {
    return checked(
        PyObject_Vectorcall(tracerOf(subject).ptr(), args, numArgs, keywords));
  });
}

static Exports exports("rules", [](nb::module_ &m) {
  stockCall = replaceClassCall(stock.opView, callClass);
  m.def("run_traced", [](nb::handle newTracer, nb::handle fn) {
    llvm::SaveAndRestore tracing(tracer, newTracer.ptr());
    return AnyObject(fn());
  });
});

} // namespace ext
