// Offsets and sizes, each of which is an int or an index value in Python.
#pragma once

#include "bindings/traits/scratch.h"
#include "core/traits/tiles.h"

namespace ext {

nb::object wrapIndices(ContextRef &context, ArrayRef<OpFoldResult> indices);

/// From what a method has returned, which must have `count` of them.
SmallVector<OpFoldResult> toIndices(Scratch &scratch, nb::handle object,
                                    size_t count, const char *what);
/// From a pair of those, the offsets and the sizes.
Tile toTile(Scratch &scratch, nb::handle object, size_t count);

SmallVector<OpFoldResult> subtract(OpBuilder &builder, Location location,
                                   ArrayRef<OpFoldResult> lhs,
                                   ArrayRef<OpFoldResult> rhs);

} // namespace ext
