// MLIR's alias analysis. It refuses invalid ops among those that it would ask.
#pragma once

#include "core/support.h"

namespace ext {

EXT_ENUM(Aliasing, NoAlias, MayAlias, PartialAlias, MustAlias)
/// `Ref` and `Mod` are also bits.
EXT_ENUM(ModRef, NoModRef, Ref, Mod, ModRef)

Aliasing findAliasing(Value a, Value b);
/// Freeing counts as writing.
ModRef findModRef(Operation *op, Value location);

} // namespace ext
