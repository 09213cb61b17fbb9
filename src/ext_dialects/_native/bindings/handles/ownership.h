// Destroying IR only when nothing else needs it.
//
// A Module owns its op, and a handle owns an op that it has made or detached.
// If other IR still uses something in it when the last owner goes, the op is
// kept as an orphan.
#pragma once

#include "bindings/handles/handles.h"

namespace ext {

void trackModules();
/// Call on each new Module.
void pin(py::PyModule &module);
/// Raises if its op has been erased.
Operation *live(py::PyModule &module);

/// Call when an owner of `op` has gone.
void disown(ContextRef &context, Operation *op);
/// Makes `handle` the owner of its op, if that is an orphan.
void adoptIfOrphan(py::PyOperation &handle);

/// Call before `op` is destroyed. MLIR would abort on a use inside it too.
void dropInnerUses(Operation *op);
/// Refuses if an op that would remain uses a value or a block of `op`.
void checkErasable(ContextRef &context, Operation *op);
/// Whether there is such an op.
bool hasOutsideUsers(ContextRef &context, Operation *root);

} // namespace ext
