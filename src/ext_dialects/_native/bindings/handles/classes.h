// The classes of the stock bindings, and cheap access to their instances.
#pragma once

#include "bindings/compat/slots.h"

namespace ext {

using ContextRef = py::PyMlirContextRef;

struct StockClasses {
  PyTypeObject *context, *module, *location, *insertionPoint;
  PyTypeObject *operation, *opView, *value, *opResult, *blockArgument;
  PyTypeObject *block, *region, *type, *attribute;
};
extern StockClasses stock;
/// Fills in `stock`, and begins to track the handles of those classes.
void findStockClasses();

/// The native part of `mlir.ir`.
nb::handle irModule();

/// The C++ object in `object` if that is a constructed `type`, or null.
template <typename T> T *peek(nb::handle object, PyTypeObject *type) {
  return PyObject_TypeCheck(object.ptr(), type) && nb::inst_ready(object)
             ? nb::inst_ptr<T>(object)
             : nullptr;
}

/// The handle in an Operation or an OpView, valid or not; else null.
inline py::PyOperation *peekOperation(nb::handle object) {
  if (Py_TYPE(object.ptr()) == stock.operation)
    return peek<py::PyOperation>(object, stock.operation);
  auto *view = peek<py::PyOpView>(object, stock.opView);
  return view ? &view->getOperation() : nullptr;
}

inline bool isTypeClass(nb::handle cls) {
  return PyType_IsSubtype(asType(cls), stock.type);
}

/// A new instance of `type`, whose C++ object is a `T`.
template <typename T, typename... Args>
nb::object instantiate(PyTypeObject *type, Args &&...args) {
  nb::object instance = nb::inst_alloc(type);
  new (nb::inst_ptr<T>(instance)) T(std::forward<Args>(args)...);
  nb::inst_mark_ready(instance);
  return instance;
}

template <typename T> PyTypeObject *classOf() { return asType(nb::type<T>()); }

/// Stock classes cannot be assigned to.
template <typename T, typename... Args>
void reconstruct(T &object, Args &&...args) {
  T replacement(std::forward<Args>(args)...);
  object.~T();
  new (&object) T(std::move(replacement));
}

inline MLIRContext *unwrapContext(ContextRef &context) {
  return unwrap(context->get());
}

inline MLIRContext *contextOf(py::PyOperationRef &op) {
  return unwrapContext(op->getContext());
}

} // namespace ext
