// What the traits share.
#pragma once

#include "core/ir/op_definition.h"

namespace ext {

/// The state that a trait of `op` keeps, or null.
template <typename T> const T *findState(Operation *op) {
  DynamicOpDefinition *definition = DynamicOpDefinition::lookup(op);
  return definition ? definition->findState<T>() : nullptr;
}

/// The operands of `field`, with the segment sizes kept in step. Empty if the
/// field is null or the op is malformed.
MutableOperandRange getOperands(Operation *op, const Field *field);

/// "operand 'lhs'", for an op of ours whose layout is right.
std::string labelOf(OpOperand &operand);

/// Whether one of the op's attribute fields, other than those with these names,
/// is present and not its default. False of stock ops.
bool hasOtherAttributes(Operation *op, ArrayRef<StringRef> names = {});

/// Whether any of its regions has a block.
bool hasContents(Operation *op);

/// Whether it has nothing that a fold would drop but operands and results.
inline bool hasOnlyValues(Operation *op) {
  return !op->hasTrait<OpTrait::IsTerminator>() && !hasContents(op);
}

/// What `constants` says of the single operand `field`, if it is an integer.
std::optional<bool> getCondition(Operation *op, const Field *field,
                                 ArrayRef<Attribute> constants);

/// The op that ends `block`, or null if that is no terminator.
inline Operation *findTerminator(Block &block) {
  return block.mightHaveTerminator() ? &block.back() : nullptr;
}

/// Tells the builder's listener of an op, and all in it, that is already in
/// place.
void notifyInserted(OpBuilder &builder, Operation *root);

/// From now on, the fold of each stock op that `context` has loaded gets our
/// constants as numbers that fit their types, or as unknown. No pass may be
/// running. Repeating it is harmless.
void guardStockFolds(MLIRContext *context);

/// Every type of ours gets the interface, since MLIR aborts if it asks one that
/// has none. The run fails instead if the type's definition has no `layoutFn`.
void addDataLayoutInterface(detail::InterfaceMap &interfaces);

} // namespace ext
