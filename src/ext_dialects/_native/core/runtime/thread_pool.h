// A thread pool under which MLIR can call Python.
//
// Native work runs in parallel. Python runs only on the thread that began the
// run, and only while no other is working. So a callback has its caller's locks
// and thread-local state, and never sees IR that is being changed.
#pragma once

#include "core/runtime/run.h"

#include <thread>

namespace ext {

/// Makes the context use the pool, leaving multithreading on or off as it is.
/// No pass may be running in it.
void installThreadPool(MLIRContext *context);

/// Calls `body` where it may touch Python. A worker hands it to the thread that
/// began the run, with its own ThreadState, and waits. `body` must not throw.
void onCallingThread(function_ref<void()> body);

/// Whether `onCallingThread` would have to hand its work over.
bool isWorker();

/// This thread, or the worker whose work it has been handed.
std::thread::id workingFor();

} // namespace ext
