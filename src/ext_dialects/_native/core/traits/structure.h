// Traits about where an op stands and what its regions hold.
#pragma once

#include "core/ir/op_definition.h"

namespace ext {

/// Whether the op's HasParent traits, if any, let it stand in `parent`.
bool allowsParent(Operation *op, Operation *parent);

} // namespace ext
