// Makes users' classes work as subclasses of nanobind's, and makes the stock
// bindings return them.
#pragma once

#include "bindings/handles/classes.h"

namespace ext {

/// Calling an op class; the `tp_vectorcall` of each.
PyObject *callOpClass(PyObject *cls, PyObject *const *args, size_t flags,
                      PyObject *keywords);

// The stock tables are process-wide and keep what is in them, while a name may
// have another class in each context. So they get stand-ins, which pick the
// class from the definition.
void registerDialectName(StringRef name);
void registerOpName(StringRef name);
void registerParametricCaster(TypeID typeID);

} // namespace ext
