// What MLIR's analyses assert of the IR, which a pass may have left invalid.
// Each function refuses IR that does not have it.
#pragma once

#include "core/support.h"

namespace ext {

/// The verifier accepts `root`.
void requireValid(Operation *root);

/// The interfaces of `op` and of its terminators can be asked questions. Takes
/// no longer for all that is in its regions.
void requireAskable(Operation *op);

/// Each edge of the region's blocks is from the end of one of them to another.
void requireClosedEdges(Region &region);

} // namespace ext
