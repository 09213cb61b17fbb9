// What uses an op or a symbol, and what an op uses.
//
// MLIR's slices recurse once for each op of a chain, and so overflow the stack.
// Its search for a symbol's uses gives up at an unregistered op.
#pragma once

#include "core/support.h"
#include "mlir/IR/SymbolTable.h"

namespace ext {

/// `starts`, the ops in them and those that use them, and so on. Each comes
/// before its users.
std::vector<Operation *> forwardSlice(ArrayRef<Operation *> starts);

/// The op that defines `value`, or whose block it is an argument of; null for a
/// function's argument.
Operation *sourceOf(Value value);

/// `start` and the sources of all that it or an op in it uses, and so on. Each
/// comes before its users.
std::vector<Operation *> backwardSlice(Operation *start);

/// Calls `visit` on each outermost reference in the attributes of `op`.
void forEachSymbolRef(Operation *op, function_ref<void(SymbolRefAttr)> visit);

/// The ops in `root`, or `root` itself, that refer to the symbol `name` of
/// `table` or to one inside that.
std::vector<Operation *> findSymbolUsers(Operation *table, StringAttr name,
                                         Operation *root);

/// The nearest op that is a symbol table, from `op` outwards; else null.
inline Operation *tableAround(Operation *op) {
  while (op && !op->hasTrait<OpTrait::SymbolTable>())
    op = op->getParentOp();
  return op;
}

} // namespace ext
