#include "core/ir/visibility.h"

#include "mlir/IR/Dominance.h"
#include "mlir/IR/RegionKindInterface.h"

namespace ext {

bool isVisibleAt(Value value, Block *block, Block::iterator point) {
  Block *home = value.getParentBlock();
  Region *region = home ? home->getParent() : nullptr;
  Operation *user = point == block->end() ? nullptr : &*point;
  while (block && block->getParent() != region) {
    user = block->getParentOp();
    block = user ? user->getBlock() : nullptr;
  }
  if (!region || !block)
    return false;
  // A dominator tree is the one costly part, so it comes last.
  if (block != home)
    return home->isEntryBlock() || DominanceInfo().dominates(home, block);
  Operation *definition = value.getDefiningOp();
  return !definition || !user ||
         (definition != user &&
          (mayBeGraphRegion(*region) || definition->isBeforeInBlock(user)));
}

} // namespace ext
