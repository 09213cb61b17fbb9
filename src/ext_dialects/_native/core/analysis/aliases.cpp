#include "core/analysis/aliases.h"

#include "core/analysis/regions.h"
#include "core/analysis/validity.h"
#include "core/traits/traits.h"
#include "mlir/Analysis/AliasAnalysis/LocalAliasAnalysis.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "mlir/Interfaces/ViewLikeInterface.h"

namespace ext {
namespace {

/// One more than the steps that MLIR takes back from a value.
constexpr unsigned searchDepth = 11;

/// Checks each op that MLIR could meet on its way back from `values`.
/// Returns whether it can follow them all.
bool canFollowBack(SmallVector<Value> values) {
  llvm::SmallPtrSet<void *, 16> seen;
  for (unsigned depth = 0; depth < searchDepth; ++depth)
    for (Value value : std::exchange(values, {})) {
      Block *block =
          isa<BlockArgument>(value) ? value.getParentBlock() : nullptr;
      Operation *owner = ownerOf(value);
      if (!owner)
        refuse("the conversion has replaced the block of a value");
      if (block && !block->isEntryBlock()) {
        if (seen.insert(block).second)
          for (Operation *branch : block->getUsers()) {
            if (!branch->getBlock() ||
                branch != findTerminator(*branch->getBlock()))
              requireClosedEdges(*block->getParent());
            requireAskable(branch);
            llvm::append_range(values, branch->getOperands());
          }
        continue;
      }
      bool forwards = isa<RegionBranchOpInterface, ViewLikeOpInterface>(owner);
      if (!(forwards || isa<MemoryEffectOpInterface>(owner)) ||
          !seen.insert(owner).second)
        continue;
      requireAskable(owner);
      if (!forwards)
        continue;
      if (isa<RegionBranchOpInterface>(owner) && owner->getNumResults() &&
          makesOwnResults(owner))
        return false;
      llvm::append_range(values, owner->getOperands());
      for (Region &region : owner->getRegions())
        for (Block &inner : region)
          if (Operation *last = findTerminator(inner))
            llvm::append_range(values, last->getOperands());
    }
  return true;
}

} // namespace

Aliasing findAliasing(Value a, Value b) {
  if (!canFollowBack({a, b}) && a != b)
    return Aliasing::MayAlias;
  AliasResult result = LocalAliasAnalysis().alias(a, b);
  return result.isNo()        ? Aliasing::NoAlias
         : result.isMust()    ? Aliasing::MustAlias
         : result.isPartial() ? Aliasing::PartialAlias
                              : Aliasing::MayAlias;
}

/// MLIR's own ignores a free, and gives up on any op with regions.
ModRef findModRef(Operation *root, Value location) {
  bool writes = false, reads = false;
  root->walk<WalkOrder::PreOrder>([&](Operation *op) {
    bool isRecursive = op->hasTrait<OpTrait::HasRecursiveMemoryEffects>();
    SmallVector<MemoryEffects::EffectInstance> effects;
    if (auto declared = dyn_cast<MemoryEffectOpInterface>(op)) {
      requireAskable(op);
      declared.getEffects(effects);
    } else if (!isRecursive) {
      writes = reads = true;
    }
    for (const MemoryEffects::EffectInstance &each : effects)
      if (!isa<MemoryEffects::Allocate>(each.getEffect()) &&
          (!each.getValue() ||
           findAliasing(each.getValue(), location) != Aliasing::NoAlias))
        (isa<MemoryEffects::Read>(each.getEffect()) ? reads : writes) = true;
    return isRecursive ? WalkResult::advance() : WalkResult::skip();
  });
  return ModRef(2 * writes + reads);
}

} // namespace ext
