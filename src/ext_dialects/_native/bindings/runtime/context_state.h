// What the bindings keep for a context, until it dies.
#pragma once

#include "bindings/handles/classes.h"
#include "core/runtime/runtime.h"

namespace ext {

/// Guarded by the GIL.
class ContextState {
public:
  static ContextState &of(ContextRef &context);
  static ContextState *find(MLIRContext *context);
  static SmallVector<ContextState *> all();
  static bool hasAny();
  /// Whether the context has been activated.
  static bool isActive(MLIRContext *context) {
    ContextState *state = find(context);
    return state && state->runtime;
  }

  ContextRef getRef() const { return {wrapper, nb::borrow(object)}; }

  /// Makes the context ready for Python dialects and patterns.
  Runtime &activate();
  void reinstallThreadPool();
  void prepareForPasses();

  /// Raises if a pass, a driver or a callback is running in the context.
  void checkIdle(StringRef action) const;
  void releaseCallbacks();
  bool hasVersions() const { return runtime && runtime->hasVersions; }

  MLIRContext *const context;
  /// The Python Context. Borrowed: it owns this state, not the reverse.
  PyObject *const object;
  /// Differs from that of every earlier context, unlike the address.
  const uint64_t id;
  unsigned busy = 0;
  DenseSet<Callback *> callbacks;

private:
  explicit ContextState(ContextRef &context);

  py::PyMlirContext *const wrapper;
  std::shared_ptr<Runtime> runtime;
  bool loadedAllDialects = false;
  size_t numGuardedOps = 0;
};

/// See PythonOps.
void notePythonOp(ContextRef &context, StringRef name, PythonOps::Asked when);

} // namespace ext
