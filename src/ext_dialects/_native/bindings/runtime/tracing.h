// While a rule's function runs, calls of op classes go to its tracer.
#pragma once

#include "bindings/support.h"

namespace ext {

/// The tracer of this thread, if any. It is called with the class, or with the
/// `self` of a base `__init__`, and then the arguments. Borrowed.
inline thread_local PyObject *tracer = nullptr;

/// Returns the tracer's result; null if the error is set.
PyObject *trace(PyObject *subject, PyObject *const *args, size_t numArgs,
                PyObject *keywords);

} // namespace ext
