#include "core/runtime/outside_uses.h"

#include "mlir/IR/SymbolTable.h"

namespace ext {
namespace {

/// An op outside `root` that uses `definition`, which belongs to `home`.
template <typename Definition>
Operation *findUser(Definition &&definition, Block *home, Operation *root) {
  for (Operation *user : definition.getUsers())
    if ((!home || user->getBlock() != home) && !root->isAncestor(user))
      return user;
  return nullptr;
}

/// The same for what `op` defines, in the blocks that `select` picks.
template <typename Select>
Operation *findUserOfOp(Operation *op, Operation *root, Select select) {
  Block *home = op == root ? nullptr : op->getBlock();
  if (select(home))
    for (Value result : op->getResults())
      if (Operation *user = findUser(result, home, root))
        return user;
  for (Region &region : op->getRegions())
    for (Block &block : region) {
      if (!select(&block))
        continue;
      if (Operation *user = findUser(block, &block, root))
        return user;
      for (Value argument : block.getArguments())
        if (Operation *user = findUser(argument, &block, root))
          return user;
    }
  return nullptr;
}

template <typename Select>
Operation *findUserOfTree(Operation *root, Select select) {
  Operation *found = nullptr;
  forEachOp(root, [&](Operation *op) {
    if (!found)
      found = findUserOfOp(op, root, select);
  });
  return found;
}

constexpr auto anyBlock = [](Block *) { return true; };

/// Whether passes leave the block in place, whatever they do to its ops.
bool isLasting(Block &block, Operation *root) {
  Operation *owner = block.getParentOp();
  auto symbol = dyn_cast<SymbolOpInterface>(owner);
  return block.isEntryBlock() &&
         (owner == root ||
          (symbol && symbol.isPublic() && isLasting(*owner->getBlock(), root)));
}

} // namespace

Operation *findOutsideUser(Operation *root) {
  return root->getNumRegions() ? findUserOfTree(root, anyBlock)
                               : findUserOfOp(root, root, anyBlock);
}

bool isUsedOutside(Operation *op, Operation *root) {
  return findUserOfOp(op, root, anyBlock);
}

void requireOperands(StringRef verb, Operation *root) {
  forEachOp(root, [&](Operation *op) {
    if (hasLostOperand(op))
      refuse(format("cannot {0} {1}: a pass has erased one of its operands",
                    verb, describe(op)));
  });
}

std::string explainEndangeredUse(Operation *root) {
  Operation *user = findUserOfTree(
      root, [&](Block *block) { return block && !isLasting(*block, root); });
  return user ? format(
                    "{0} is not in the IR, but uses a value of it that may be "
                    "deleted; insert or erase that op first",
                    describe(user))
              : "";
}

} // namespace ext
