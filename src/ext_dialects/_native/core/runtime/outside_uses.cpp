#include "core/runtime/outside_uses.h"

#include "mlir/IR/SymbolTable.h"

namespace ext {
namespace {

/// An op outside `root` that uses a value or a block in it, of the blocks that
/// `select` picks. Null if there is none.
Operation *findUserOfContents(Operation *root,
                              function_ref<bool(Block &)> select = nullptr) {
  Operation *found = nullptr;
  forEachOp(root, [&](Operation *owner) {
    for (Region &region : owner->getRegions())
      for (Block &block : region) {
        if (found || (select && !select(block)))
          continue;
        auto check = [&](auto &&definition) {
          for (Operation *user : definition.getUsers())
            if (user->getBlock() != &block && !root->isAncestor(user))
              found = user;
        };
        check(block);
        llvm::for_each(block.getArguments(), check);
        for (Operation &op : block)
          llvm::for_each(op.getResults(), check);
      }
  });
  return found;
}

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
  for (Operation *user : root->getUsers())
    if (!root->isAncestor(user))
      return user;
  return root->getNumRegions() ? findUserOfContents(root) : nullptr;
}

std::string explainEndangeredUse(Operation *root) {
  Operation *user = findUserOfContents(
      root, [&](Block &block) { return !isLasting(block, root); });
  return user ? format(
                    "{0} is not in the IR, but uses a value of it that may be "
                    "deleted; insert or erase that op first",
                    describe(user))
              : "";
}

} // namespace ext
