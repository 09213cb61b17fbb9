// Uses of IR by ops that are not in it. MLIR aborts if it frees what they use.
#pragma once

#include "core/support.h"

namespace ext {

/// An op outside `root` that uses a result of it, or a value or a block in it.
Operation *findOutsideUser(Operation *root);

/// Whether such an op uses the results, blocks or arguments of `op` itself.
bool isUsedOutside(Operation *op, Operation *root);

/// Whether a pass has erased what such an op used. MLIR leaves it null there.
inline bool hasLostOperand(Operation *op) {
  return llvm::any_of(op->getOpOperands(),
                      [](OpOperand &operand) { return !operand.get(); });
}
/// Refuses to `verb` a tree that has such an op, since MLIR would crash.
void requireOperands(StringRef verb, Operation *root);

/// Why a pass must not run on `root`, if it could delete such a value along
/// with the function, block or region that holds it.
std::string explainEndangeredUse(Operation *root);

} // namespace ext
