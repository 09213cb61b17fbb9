// Checks placed in front of functions of the stock bindings.
//
// Those change and free IR without telling a driver, and abort on a mistake.
// A guard turns the mistake into an exception, or reports the change; a correct
// call outside a callback behaves as it did.
#pragma once

#include "bindings/stock/classes.h"

namespace ext {

/// A call to a guarded function.
struct Call {
  PyObject *function;
  PyObject *const *args;
  size_t flags;
  PyObject *keywords;
  vectorcallfunc original;

  /// Calls the stock function. Null, with the error set, if that raises.
  nb::object proceed() const {
    return nb::steal(original(function, args, flags, keywords));
  }

  size_t numPositional() const {
    // nanobind uses the two top bits.
    return flags & (~size_t(0) >> 2);
  }
  /// Positional and keyword arguments alike.
  ArrayRef<PyObject *> all() const {
    return {args,
            numPositional() + (keywords ? PyTuple_GET_SIZE(keywords) : 0)};
  }
  /// The argument at `position`, or named `name`; None if there is none.
  nb::handle get(size_t position, const char *name = nullptr) const;
};

/// Returns the call's result; null if the error is set.
using Guard = nb::object (*)(const Call &);

/// Guards those functions, methods or properties of a class or module. The
/// function objects stay the same, so references taken earlier are guarded too.
void guard(nb::handle owner, std::initializer_list<const char *> names,
           Guard guard);
/// The same for a class of `mlir.ir`.
void guard(const char *className, std::initializer_list<const char *> names,
           Guard guard);
void guardSetter(const char *className, const char *name, Guard guard);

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

/// Raises if an argument, or an item of one, has been erased. Returns the
/// InsertionPoint among them, if any.
py::PyInsertionPoint *checkArguments(const Call &call);
/// The op of a list of operands. Raises if it has lost some of them since.
Operation *checkedOwner(py::PyOpOperandList &list);
/// Tracks the op handles in a result, and returns it.
nb::object tracked(nb::object result);

void guardReads();
void guardIterators();
void guardMutations();
void guardRuns();

} // namespace ext
