// Ops whose operands may change places.
#pragma once

#include "core/ir/op_definition.h"

namespace ext {

void addCommutative(DynamicOpDefinition &op);

/// Whether the operands that `op` has now may change places.
bool commutes(Operation *op);

/// Whether such operands may take that order. Of three or more, one whose type
/// differs may be something else, such as a mask, and keeps its place.
bool canReorder(ValueRange before, ValueRange after);

} // namespace ext
