// The handles among the arguments and results of a guarded function.
#pragma once

#include "bindings/handles/handles.h"

namespace ext {

struct Arguments {
  /// Raises if `object`, or an item of it, has been erased or belongs to
  /// another context than what came before.
  void add(nb::handle object, unsigned depth = 0);
  /// The same for something that the function would use by default.
  void join(MLIRContext *other, const char *what);

  MLIRContext *context = nullptr;
  py::PyInsertionPoint *insertionPoint = nullptr;
  bool hasLocation = false, hasType = false;
};

/// Pins `object`, or the items of a list.
void pinHandles(nb::handle object);

/// What the guards must do for a stock class and its subclasses.
struct HandleClass {
  /// Raises if the handle is stale; else returns its context.
  MLIRContext *(*check)(nb::handle, Arguments &);
  void (*pin)(nb::handle) = nullptr;
};
void addHandleClass(PyTypeObject *type, HandleClass handleClass);

} // namespace ext
