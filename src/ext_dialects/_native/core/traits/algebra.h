// Algebraic laws, relations between an op's types, and casts.
#pragma once

#include "core/support.h"

namespace ext {

/// Whether the operands that `op` has now may change places.
bool commutes(Operation *op);

/// Whether such operands may take that order. Of three or more, one whose type
/// differs may be something else, such as a mask, and keeps its place.
bool canReorder(ValueRange before, ValueRange after);

} // namespace ext
