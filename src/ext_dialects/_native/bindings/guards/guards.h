// Checks placed in front of functions of the stock bindings.
//
// Those change and free IR without telling a driver, and abort on a mistake.
// A guard turns the mistake into an exception, or reports the change; a correct
// call outside a callback behaves as it did.
#pragma once

#include "bindings/guards/arguments.h"
#include "bindings/runtime/callback.h"

namespace ext {

/// A call to a guarded function.
struct Call {
  PyObject *function;
  PyObject *const *args;
  size_t flags;
  PyObject *keywords;
  vectorcallfunc original;
  /// What checking the arguments found.
  Arguments found = {};

  void checkArguments(size_t from = 0) {
    for (PyObject *argument : all().drop_front(from))
      found.add(argument);
  }

  /// Calls the stock function. Null, with the error set, if that raises.
  nb::object proceed() const {
    return nb::steal(original(function, args, flags, keywords));
  }

  /// The same with `replacement` in place of `argument`.
  nb::object proceedWith(nb::handle argument, nb::handle replacement) const;

  size_t numPositional() const { return countPositional(flags); }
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
using Names = std::initializer_list<const char *>;

/// Guards those functions, methods or properties of a class or module. Each
/// call's arguments are checked before `guard` has it, and the handle that it
/// returns is pinned. A function can have only one `guard` that is not null.
void guard(nb::handle owner, Names names, Guard guard = nullptr);
/// The same for a class of `mlir.ir`.
void guard(const char *className, Names names, Guard guard = nullptr);
void guardSetter(const char *className, const char *name, Guard guard);
/// The same, but leaves the arguments and the result to `guard`.
void intercept(const char *className, Names names, Guard guard);

/// The guard of the `OpView.__init__` that builds an op.
nb::object buildOpView(Call call);
/// Proceeds with a call that changes `op` in place.
nb::object modify(const Call &call, Operation *op,
                  Change::Kind kind = Change::Edit);
/// Erases `op` as its `erase` method does; `erase` is the unchecked way.
void eraseChecked(py::PyOperation &op, function_ref<void()> erase);

} // namespace ext
