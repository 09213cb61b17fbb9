// Ops that write into some of their operands, the inits.
#pragma once

#include "core/ir/op_definition.h"

namespace mlir::tracing {
class Action;
}

namespace ext {

struct DestinationStyle {
  /// The inits are these operand fields and those between them.
  const Field *first, *last;
  /// False if the op overwrites all of each init.
  bool readsInits;
};

/// Empty if the op, which is one of ours, is malformed or has another style.
Segment findInits(Operation *op);
MutableOperandRange getInits(Operation *op);

inline bool isInit(OpOperand &operand) {
  Segment inits = findInits(operand.getOwner());
  return operand.getOperandNumber() - inits.start < inits.size;
}

/// Inserts an op like `op` on other operands, with a result for each init that
/// is a tensor. If that is not valid, gives null and says why in `error`.
Operation *remake(OpBuilder &builder, Operation *op, ValueRange operands,
                  std::string &error);

/// Whether `action` is the stock pattern that folds casts into any
/// destination-style op, and would leave `op`, one of ours, invalid.
bool wouldFoldCastBadly(const tracing::Action &action, Operation *op);

} // namespace ext
