// Keeps a rule from changing the order or the number of memory effects.
#include "core/rules/regions.h"

#include "core/traits/effects.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "mlir/Interfaces/LoopLikeInterface.h"

namespace ext {
namespace {

/// How many ops are looked at between a matched op and the root. With no limit,
/// a long block would take quadratic time.
constexpr unsigned maxDistance = 1000;

struct Access {
  /// What running `op` does. Its regions count even if it declares itself free
  /// of effects, since `tensor.pad` does so and runs its region all the same.
  static Access of(Operation *op) {
    Access access = declaredBy(op), inner;
    for (Region &region : op->getRegions())
      inner |= of(region);
    access |= inner;
    return inner ? access.assumeWorst() : access;
  }

  /// The rule does not show the ops in a region, so its author cannot vouch for
  /// one that declares nothing.
  static Access of(Region &region) {
    Access access;
    for (Operation &op : region.getOps())
      access |= of(&op);
    return access.assumeWorst();
  }

  Access assumeWorst() const {
    return {reads || isUnknown, writes || isUnknown, false, allocates};
  }

  /// What the op itself declares. Freeing counts as writing.
  static Access declaredBy(Operation *op) {
    auto declared = dyn_cast<MemoryEffectOpInterface>(op);
    Access access;
    if (!declared) {
      access.isUnknown = !op->hasTrait<OpTrait::HasRecursiveMemoryEffects>();
      return access;
    }
    SmallVector<MemoryEffects::EffectInstance> effects;
    declared.getEffects(effects);
    for (const MemoryEffects::EffectInstance &effect : effects) {
      access.reads |= isa<MemoryEffects::Read>(effect.getEffect());
      access.allocates |= isa<MemoryEffects::Allocate>(effect.getEffect());
      access.writes |=
          isa<MemoryEffects::Write, MemoryEffects::Free>(effect.getEffect());
    }
    return access;
  }

  void operator|=(Access other) {
    reads |= other.reads;
    writes |= other.writes;
    isUnknown |= other.isUnknown;
    allocates |= other.allocates;
  }
  explicit operator bool() const { return reads || mayWrite(); }
  bool isFree() const { return !*this && !allocates; }
  bool mayWrite() const { return writes || isUnknown; }

  /// Whether it matters which goes first. Two ops that both declare nothing are
  /// left to the rule's author, or no rule would match ops without traits.
  bool conflictsWith(Access other) const {
    if (isUnknown)
      return other.writes;
    return writes ? bool(other) : other.mayWrite();
  }

  bool reads = false, writes = false, isUnknown = false;
  /// It conflicts with nothing, but doing it twice gives two memories.
  bool allocates = false;
};

/// Whether its regions run while it does, unlike the body of a closure.
bool runsInPlace(Operation *op) {
  return isa<RegionBranchOpInterface, LoopLikeOpInterface>(op) &&
         op->getName().getDialectNamespace() != "async";
}

/// Whether `user` must come after `op`, through those in `among`.
bool dependsOn(Operation *user, Operation *op, ArrayRef<Operation *> among) {
  return llvm::any_of(user->getOperands(), [&](Value operand) {
    Operation *producer = operand.getDefiningOp();
    return producer == op ||
           (llvm::is_contained(among, producer) &&
            producer->getBlock() == user->getBlock() &&
            producer->isBeforeInBlock(user) && dependsOn(producer, op, among));
  });
}

class EffectCheck {
public:
  EffectCheck(Match &match, ArrayRef<Value> values,
              SmallVectorImpl<Operation *> &absorbed)
      : match(match), root(match.root()),
        matched(ArrayRef(match.ops).take_front(match.rule.matchers.size())),
        made(ArrayRef(match.ops).drop_front(matched.size())), values(values),
        absorbed(absorbed) {}

  bool run() {
    if (hasOnlyOneSuspect())
      return true;
    struct Entry {
      Operation *op;
      Access access;
      bool isKept, isLent;
    };
    SmallVector<Entry, 2> entries;
    SmallVector<Operation *, 1> allocations;
    for (size_t i = 1; i < matched.size(); ++i) {
      Access access = Access::of(matched[i]);
      bool isLent = false;
      if (!access.isFree() && !followRegions(matched[i], isLent))
        return false;
      bool isKept = match.rule.matchers[i].isKept && !isLent;
      if (access)
        entries.push_back({matched[i], access, isKept, isLent});
      if (access.allocates && !isKept)
        allocations.push_back(matched[i]);
    }
    if (entries.empty() && allocations.empty())
      return true;
    for (Operation *op : made) {
      ofMade |= Access::of(op);
      declaredByMade |= Access::declaredBy(op);
    }
    for (Operation *op : allocations)
      if (ofMade.allocates && !takeOver(op))
        return match.decline(
            "'{0}' allocates memory that is used outside the match",
            op->getName());
    Access ofRoot = Access::of(root);
    if (llvm::all_of(entries, [](Entry entry) { return entry.isKept; }) &&
        !ofRoot.reads && !ofRoot.writes)
      return true;
    // Then nothing is moved, and no two accesses are taken to agree.
    if (entries.size() == 1 && !ofMade && !ofRoot)
      return true;

    for (auto [op, access, isKept, isLent] : entries)
      if (access.writes && !isKept &&
          !(isLent ? takeOver(op) : settleWrite(op)))
        return match.decline(
            "'{0}' writes to memory, and the rule can neither keep nor move it",
            op->getName());
    return llvm::all_of(entries, [&](Entry entry) {
      return (entry.access.isUnknown && !ofMade) ||
             reachesRoot(entry.op, entry.access);
    });
  }

private:
  /// Whether all is free of effects but one op with regions, which so need not
  /// be searched again for each of its users.
  bool hasOnlyOneSuspect() {
    auto hasRegions = [](Operation *op) { return op->getNumRegions() != 0; };
    auto isPlain = [&](Operation *op) {
      return !hasRegions(op) && Access::declaredBy(op).isFree();
    };
    return llvm::any_of(matched, hasRegions) &&
           llvm::count_if(match.ops, std::not_fn(isPlain)) == 1;
  }

  /// The new ops that get `region`, once for each time.
  SmallVector<Operation *, 1> findTakers(Region &region) {
    SmallVector<Operation *, 1> takers;
    for (auto [op, maker] : llvm::zip(made, match.rule.makers))
      for (const RegionUse &use : maker.regions)
        if (use.source && &match.region(*use.source) == &region)
          takers.push_back(op);
    return takers;
  }

  /// Sets `isLent` if a new op gets a region with effects from `lender`.
  bool followRegions(Operation *lender, bool &isLent) {
    for (Region &region : lender->getRegions())
      for (Operation *op : findTakers(region)) {
        Access access = Access::of(region);
        isLent |= !access.isFree();
        if (access && op->getName() != lender->getName() && !runsInPlace(op) &&
            !op->hasTrait<OpTrait::HasRecursiveMemoryEffects>())
          return match.decline("a region of '{0}' has effects, and '{1}' may "
                               "run it later",
                               lender->getName(), op->getName());
      }
    return true;
  }

  /// A write that the replacement does not use stays, unless the new ops must
  /// have taken it over. If the root writes as well, there is no telling. What
  /// a moved region does stands for no other write.
  bool settleWrite(Operation *writer) {
    if (Access::of(root).mayWrite())
      return false;
    if (!declaredByMade.mayWrite())
      return true;
    return declaredByMade.writes && takeOver(writer);
  }

  /// Whether the new ops do all that `op` does, and do it once.
  bool isRedone(Operation *op) {
    return !Access::of(op).isUnknown &&
           (declaredByMade.writes || !Access::declaredBy(op).writes) &&
           llvm::all_of(op->getRegions(), [&](Region &region) {
             return findTakers(region).size() == 1 ||
                    Access::of(region).isFree();
           });
  }

  /// The new ops do once what the left side says, so an op that matched in two
  /// places will not do.
  bool takeOver(Operation *op) {
    return op->getBlock() == root->getBlock() &&
           llvm::count(matched, op) == 1 && !isConverting() && absorb(op);
  }

  /// Whether `op` can go with the root, as can all that use it.
  bool absorb(Operation *op) {
    if (op == root || llvm::is_contained(absorbed, op))
      return true;
    if (!llvm::is_contained(matched, op) ||
        llvm::any_of(
            values, [&](Value value) { return value.getDefiningOp() == op; }) ||
        !isRedone(op) || !absorbing.insert(op).second ||
        !llvm::all_of(op->getUsers(),
                      [&](Operation *user) { return absorb(user); }))
      return false;
    absorbed.push_back(op);
    return true;
  }

  /// Whether nothing that may run between `op` and the root conflicts with it.
  bool reachesRoot(Operation *op, Access access) {
    Operation *obstacle = nullptr;
    unsigned distance = 0;
    auto isClear = [&](Operation &top) {
      return !top.walk<WalkOrder::PreOrder>([&](Operation *other) {
                   if (other == op || llvm::is_contained(made, other) ||
                       // The left side says nothing of their order but this.
                       (llvm::is_contained(absorbed, other) &&
                        dependsOn(other, op, absorbed)))
                     return WalkResult::skip();
                   if (access.conflictsWith(Access::declaredBy(other)))
                     obstacle = other;
                   return obstacle || ++distance > maxDistance
                              ? WalkResult::interrupt()
                              : WalkResult::advance();
                 })
                  .wasInterrupted();
    };
    // An op around the root may be a loop, so all of it counts.
    Operation *last = op->getBlock()->findAncestorOpInBlock(*root);
    for (Operation *inner = root;
         !access.isUnknown &&
         inner->getParentRegion() != op->getParentRegion();) {
      inner = inner->getParentOp();
      if (!inner || !runsInPlace(inner))
        return match.decline(
            "'{0}' cannot be moved into a region that may run later",
            op->getName());
    }
    Operation *next = last ? op->getNextNode() : nullptr;
    while (next && next != last && isClear(*next))
      next = next->getNextNode();
    if (next ? next == last && (last == root || isClear(*last))
             : llvm::all_of(op->getParentRegion()->getOps(), isClear))
      return true;
    if (obstacle)
      return match.decline("'{0}' cannot be moved past {1}", op->getName(),
                           describe(obstacle));
    return match.decline("'{0}' may access memory over {1} ops from the root",
                         op->getName(), maxDistance);
  }

  Match &match;
  Operation *const root;
  const ArrayRef<Operation *> matched, made;
  const ArrayRef<Value> values;
  SmallVectorImpl<Operation *> &absorbed;
  SmallPtrSet<Operation *, 4> absorbing;
  /// With their regions, and without.
  Access ofMade, declaredByMade;
};

} // namespace

bool keepsEffects(Match &match, ArrayRef<Value> values,
                  SmallVectorImpl<Operation *> &absorbed) {
  ArrayRef<OpMatcher> matchers = match.rule.matchers;
  for (size_t i = 1; i < matchers.size(); ++i)
    if (Operation *op = match.ops[i];
        op->getNumRegions() != 0 ||
        !(isa<arith::ConstantOp>(op) || neverDeclaresEffects(op)))
      return EffectCheck(match, values, absorbed).run();
  return true;
}

} // namespace ext
