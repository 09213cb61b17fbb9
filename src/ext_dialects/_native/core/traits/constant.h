// ConstantLike ops: no operands, one result, and an attribute as their value.
#pragma once

#include "core/ir/op_definition.h"

namespace ext {

void addConstantLike(DynamicOpDefinition &op, const Field &value);

/// The detached op that `dialect` makes of a folded attribute, or null.
Operation *createConstant(PythonDialect &dialect, Attribute folded, Type type,
                          Location location);

/// Whether it is ConstantLike. Asking a stock op for a trait is slow.
bool isConstant(Operation *op);

/// What any ConstantLike op stands for. Null if there is no telling, or if `op`
/// is no constant.
Attribute getConstantValue(Operation *op);

/// Whether a rewrite has given the stock op `op` an index that is a constant
/// but no number. The verifier rejects that, but MLIR's patterns would abort.
bool usesMisfitIndex(Operation *op);

} // namespace ext
