// Where the control flow that an op declares is not what MLIR's analyses
// assume.
#pragma once

#include "core/support.h"

namespace ext {

/// Whether control goes through the regions of this RegionBranchOpInterface op
/// by a way that MLIR cannot follow: a terminator that does not say where it
/// goes, or an edge into a region with no block.
bool hasOpaqueEdges(Operation *op);

/// Whether some way out of such an op gives only some of its results.
bool makesOwnResults(Operation *op);

} // namespace ext
