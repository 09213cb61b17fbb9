// Keeps Python's handles on ops, values and blocks from dangling.
//
// A stock handle is a bare pointer. Each handle on an op pins it from the
// moment that it is made, and is invalidated when the op is destroyed. A handle
// on a block or an argument holds one on the op around it, and is pinned
// through that.
#pragma once

#include "bindings/handles/classes.h"
#include "core/compat/pin.h"

namespace ext {

void trackHandles();

/// A new handle on `op`, which keeps `keepAlive` alive.
py::PyOperationRef newHandle(ContextRef &context, Operation *op,
                             nb::handle keepAlive = {});
/// The same, unless the op has a handle already.
py::PyOperationRef handleFor(ContextRef &context, Operation *op,
                             nb::handle keepAlive = {});
/// A handle that owns `op` until it is inserted somewhere.
py::PyOperationRef adopt(ContextRef &context, Operation *op);

/// Call on each new handle. Keeps its address from being reused for as long as
/// the op that it holds has a handle.
void pin(py::PyValue &value);
void pin(py::PyBlock &block);

/// What keeps the IR around the handle's op alive, if anything.
nb::handle keepAliveOf(py::PyOperation &handle);
/// What a handle on an op inside that of `parent` should keep alive.
nb::handle keepAliveWithin(py::PyOperation &parent);

/// Calls `visit` on the valid handles on `op`.
void forEachHandle(Operation *op, function_ref<void(py::PyOperation &)> visit);

/// Invalidates the handles on ops that were destroyed without the GIL. Call
/// between such work and the next Python code.
void catchUpWithErasures();

/// What the handle points to, or did. It must not be read.
Operation *addressOf(py::PyOperation &handle);
bool isValid(py::PyOperation &handle);

[[noreturn]] void raiseErased(StringRef what);

// What a handle points to. Each raises if that has been erased.
Operation *live(py::PyOperation &handle);
Value live(py::PyValue &value);
Block *live(py::PyBlock &block);
Region *live(py::PyRegion &region);
/// For whatever else holds a block with the op around it.
Block *live(py::PyOperationRef &parent, MlirBlock block);

} // namespace ext
