// What MLIR's drivers take for granted when they fuse a producer into loops.
#pragma once

#include "core/traits/tiles.h"

namespace ext {

/// Whether the op must stay where it is. Fails the run if that is too late: the
/// driver has copied it into the loop by now, and leaves the copy there.
bool hasEffectsInTheWay(Operation *producer);

/// A driver may have put what its loops carry in the place of the init of
/// `result`. Whether a tile at `offsets` in `body` would then overwrite what
/// another iteration has written or has yet to read.
bool wouldClobberCarried(Operation *producer, unsigned result, Block *body,
                         ArrayRef<OpFoldResult> offsets);

/// Whether `made` has all of `part`, both being parts of `whole`. Nothing if
/// there is no telling.
std::optional<bool> covers(const Tile &made, const Tile &part, Value whole);

} // namespace ext
