// A thread pool under which MLIR can call Python.
//
// Native work runs in parallel. A thread that needs Python first waits until
// the others have finished or need it too, and then goes on alone. So Python
// code never sees IR that another thread is changing, and threads never trade
// the GIL at every callback.
#pragma once

#include "core/runtime/run.h"

namespace ext {

/// The interpreter's side of the pool, supplied by the bindings.
struct InterpreterHooks {
  /// Calls `body` with the GIL released.
  void (*withoutLock)(function_ref<void()> body);
  /// Takes the GIL on a worker, and returns the thread's id for `poll`.
  unsigned long (*attach)();
  void (*detach)();
  /// Called now and then by the waiting caller, without the GIL. On Ctrl-C it
  /// fails the run and interrupts the worker that is in Python, if any.
  void (*poll)(Run &run, const std::atomic<unsigned long> &worker);
};
void setInterpreterHooks(InterpreterHooks hooks);

/// Makes the context use the pool, leaving multithreading on or off as it is.
/// No pass may be running in it.
void installThreadPool(MLIRContext *context);

/// Call before touching Python. Returns at once outside parallel work.
void awaitTurnForPython();

} // namespace ext
