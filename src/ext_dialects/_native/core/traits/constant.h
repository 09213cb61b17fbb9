// ConstantLike ops: no operands, one result, and an attribute as their value.
#pragma once

#include "core/ir/op_definition.h"

namespace ext {

/// The attribute field that a ConstantLike op folds to.
const Field &getConstantField(const DynamicOpDefinition &definition);

/// A detached op of that ConstantLike definition, or null if its constraints do
/// not allow `value` and `type`.
Operation *createConstant(DynamicOpDefinition &definition, Attribute value,
                          Type type, Location location);

} // namespace ext
