#include "core/analysis/liveness.h"

#include "core/analysis/validity.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"

namespace ext {
namespace {

void requireUsersWithin(Region &region, ValueRange values) {
  for (Value value : values)
    for (Operation *user : value.getUsers())
      if (!region.findAncestorOpInRegion(*user))
        refuse(format("cannot compute liveness: {0} uses a value of {1}, but "
                      "is not in its region",
                      describe(user), describe(ownerOf(value))));
}

/// Whether `user` may run after `op` while the op around both is still running.
bool mayFollowInParent(Operation *user, Operation *op) {
  Operation *parent = op->getParentOp();
  if (!parent->isProperAncestor(user))
    return false;
  auto branch = dyn_cast<RegionBranchOpInterface>(parent);
  if (!branch)
    return true;
  requireAskable(parent);
  // The regions that control can get to from that of `op`.
  llvm::SmallSetVector<Region *, 4> reached;
  auto leave = [&](Region *region) {
    for (Block &block : *region) {
      if (block.empty() || block.getNumSuccessors())
        continue;
      auto exit = dyn_cast<RegionBranchTerminatorOpInterface>(block.back());
      if (!exit) {
        reached.insert_range(llvm::make_pointer_range(parent->getRegions()));
        continue;
      }
      SmallVector<RegionSuccessor> successors;
      branch.getSuccessorRegions(exit, successors);
      for (RegionSuccessor &successor : successors)
        if (!successor.isParent())
          reached.insert(successor.getSuccessor());
    }
  };
  leave(op->getParentRegion());
  for (size_t i = 0; i < reached.size(); ++i)
    leave(reached[i]);
  return llvm::any_of(reached, [&](Region *region) {
    return region->isAncestor(user->getParentRegion());
  });
}

/// Whether the use has no place in the order of the value's block: it is in
/// asynchronous code, or comes first in a graph region.
bool mayRunLater(Operation *user, Value value) {
  for (; user && user->getParentRegion() != value.getParentRegion();
       user = user->getParentOp())
    if (Operation *around = user->getParentOp();
        around && around->getName().getDialectNamespace() == "async")
      return true;
  Operation *source = value.getDefiningOp();
  return user && source && source->getBlock() &&
         user->getBlock() == source->getBlock() &&
         !source->isBeforeInBlock(user);
}

} // namespace

const LivenessBlockInfo &LazyLiveness::of(Block *block) {
  if (!liveness) {
    forEachOp(scope, [](Operation *op) {
      for (Region &region : op->getRegions()) {
        requireClosedEdges(region);
        for (Block &each : region) {
          requireUsersWithin(region, each.getArguments());
          for (Operation &inner : each)
            requireUsersWithin(region, inner.getResults());
        }
      }
    });
    liveness.emplace(scope);
  }
  return *liveness->getLiveness(block);
}

SmallVector<Value> LazyLiveness::sorted(const Liveness::ValueSetT &values) {
  auto number = [&](ValueRange each) {
    for (Value value : each)
      positions.try_emplace(value, positions.size());
  };
  if (values.size() > 1 && positions.empty())
    scope->walk<WalkOrder::PreOrder>([&](Operation *op) {
      if (op != scope && !op->getPrevNode())
        number(op->getBlock()->getArguments());
      number(op->getOperands());
      number(op->getResults());
    });
  auto list = llvm::to_vector_of<Value>(values);
  llvm::sort(list, [&](Value a, Value b) {
    return positions.lookup(a) < positions.lookup(b);
  });
  return list;
}

LazyLiveness::Uses::Uses(Value value) {
  for (Operation *user : value.getUsers()) {
    mayRunLater = mayRunLater || ext::mayRunLater(user, value);
    for (; user && user->getBlock(); user = user->getParentOp()) {
      auto [entry, isNew] = last.try_emplace(user->getBlock(), user);
      if (!isNew && entry->second->isBeforeInBlock(user))
        entry->second = user;
      if (!isNew)
        break;
    }
  }
}

bool LazyLiveness::isDeadAfter(Value value, Operation *op) {
  if (auto known = manyUses.find(value); known != manyUses.end())
    return isDeadAfter(value, *known->second, op);
  Uses uses(value);
  // Only a change inside the scope would make us forget.
  if (value.hasNUsesOrMore(16) &&
      llvm::all_of(value.getUsers(), [&](Operation *user) {
        return scope->isProperAncestor(user);
      }))
    manyUses[value] = std::make_shared<Uses>(uses);
  return isDeadAfter(value, uses, op);
}

bool LazyLiveness::isDeadAfter(Value value, const Uses &uses, Operation *op) {
  if (uses.mayRunLater)
    return false;
  for (;;) {
    Block *block = op->getBlock();
    if (Operation *last = uses.last.lookup(block);
        last && op->isBeforeInBlock(last))
      return false;
    if (block->getNumSuccessors() && of(block).isLiveOut(value))
      return false;
    Operation *parent = block->getParentOp();
    if (parent == scope || !value.getParentRegion() ||
        !value.getParentRegion()->isProperAncestor(block->getParent()))
      return true;
    for (Region &region : parent->getRegions())
      for (Block &each : region)
        if (Operation *user = uses.last.lookup(&each);
            user && mayFollowInParent(user, op))
          return false;
    op = parent;
  }
}

} // namespace ext
