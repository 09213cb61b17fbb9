// Puts our code in the slots of classes and functions that nanobind has made.
// It has no hooks for another module's, and subclasses would not be used.
#pragma once

#include "bindings/support.h"

#ifdef Py_GIL_DISABLED
#error "slots, pins and counts of references are changed under the GIL"
#endif

namespace ext {

/// Calls `hook` before each constructed instance of a stock class is destroyed.
template <typename T, void (*hook)(T &)>
void beforeDealloc(PyTypeObject *type) {
  static destructor original = type->tp_dealloc;
  type->tp_dealloc = [](PyObject *object) {
    if (nb::inst_ready(object))
      hook(*nb::inst_ptr<T>(object));
    original(object);
  };
}

/// Has `obj[key]` run `subscript`, and the C API's access by index `item`.
/// Returns what they were. The stock lists fill these slots themselves, with no
/// method to guard.
std::pair<ssizeargfunc, binaryfunc>
replaceIndexing(PyTypeObject *type, ssizeargfunc item, binaryfunc subscript);

/// Has calling any class of nanobind's run `call`, and returns what it ran. The
/// metaclass cannot be subclassed.
ternaryfunc replaceClassCall(PyTypeObject *anyClass, ternaryfunc call);

/// Where a function keeps the code that calling it runs. The function object
/// stays the same, so references that were taken earlier see the change.
vectorcallfunc &vectorcallOf(nb::handle function);

/// Of a vectorcall. nanobind uses one more flag than CPython does.
inline size_t countPositional(size_t flags) {
  return flags & (~size_t(0) >> 2);
}

/// Calls `hook` on each instance that the stock bindings construct in place, as
/// they do every handle on an op. Returns whether it will.
bool afterStockConstruction(void (*hook)(PyObject *));

/// Does for `cls` what nanobind's metaclass does for a new class, but allows it
/// several bases. The metaclass cannot be subclassed, since nanobind knows its
/// classes by it. Returns false if that had been done.
bool initClassEarly(nb::handle cls);

/// What `nb::pooled()` does for a new class: short-lived instances are reused.
void enablePooling(PyTypeObject *type);

/// A member of a class or its bases, borrowed, or null. The public calls would
/// bind it, and raise if there is none, on each read of a field.
inline PyObject *lookUpInClass(PyTypeObject *cls, PyObject *name) {
  return _PyType_Lookup(cls, name);
}

} // namespace ext
