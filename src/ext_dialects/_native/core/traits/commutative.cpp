#include "core/traits/commutative.h"

#include "core/runtime/diagnostics.h"
#include "core/traits/traits.h"

namespace ext {
namespace {

using OpTrait::IsCommutative;

struct CommutativeState {};

/// Operands are alike if each is a field, or if all are in one. Beside others,
/// an optional or variadic field is something else, such as a mask.
bool areOneGroup(ArrayRef<const Field *> fields) {
  return fields.size() == 1 || llvm::all_of(fields, [](const Field *field) {
           return field->arity == Arity::Single;
         });
}

LogicalResult foldCommutative(Operation *op, ArrayRef<Attribute> constants,
                              SmallVectorImpl<OpFoldResult> &) {
  // The constants come last, and stay in order.
  if (std::is_partitioned(constants.begin(), constants.end(),
                          [](Attribute constant) { return !constant; }) ||
      !commutes(op))
    return failure();
  SmallVector<Value, 4> before(op->getOperands()), after;
  for (bool wantsConstants : {false, true})
    for (auto [operand, constant] : llvm::zip(before, constants))
      if (bool(constant) == wantsConstants)
        after.push_back(operand);
  if (!canReorder(before, after))
    return failure();
  op->setOperands(after);
  if (llvm::all_equal(op->getOperandTypes()))
    return success();
  FirstError ignored(op->getContext());
  if (succeeded(op->getName().verifyInvariants(op)))
    return success();
  op->setOperands(before);
  return failure();
}

} // namespace

void addCommutative(DynamicOpDefinition &op) {
  op.getState<CommutativeState>();
  op.folders.push_back(foldCommutative);
  // With MLIR's own trait, `cse` ignores the order of any operands.
  if (areOneGroup(op.getFields(FieldKind::Operand)) &&
      op.getFields(FieldKind::Region).empty() &&
      op.getFields(FieldKind::Successor).empty())
    op.addTrait<IsCommutative>();
}

bool commutes(Operation *op) {
  if (op->hasTrait<IsCommutative>())
    return true;
  if (!findState<CommutativeState>(op) || !hasOnlyValues(op))
    return false;
  SmallVector<const Field *, 4> present;
  for (const Field *field :
       DynamicOpDefinition::lookup(op)->getFields(FieldKind::Operand))
    if (!getOperands(op, field).empty())
      present.push_back(field);
  return areOneGroup(present);
}

bool canReorder(ValueRange before, ValueRange after) {
  return before.size() == 2 || llvm::equal(before.getTypes(), after.getTypes());
}

} // namespace ext
