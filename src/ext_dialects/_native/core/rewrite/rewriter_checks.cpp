// What must hold before a change to the IR, and after a pattern.
#include "core/rewrite/rewriter.h"
#include "core/runtime/diagnostics.h"

#include "core/ir/op_definition.h"
#include "mlir/IR/Verifier.h"

namespace ext {

void CheckedRewriter::refuseTo(StringRef action, Operation *op,
                               const std::string &reason) const {
  refuse(format("cannot {0} {1}: {2}", action, describe(op), reason));
}

void CheckedRewriter::checkRemovable(StringRef action, Operation *op) const {
  if (!op->getBlock())
    refuseTo(action, op, "it is not in a block");
  bool inScope = driver.region
                     ? driver.region->isAncestor(op->getParentRegion())
                     : driver.root->isProperAncestor(op);
  if (!inScope)
    refuseTo(action, op,
             format("the driver rewrites only what is inside {0}",
                    describe(driver.root)));
  if (isConverting())
    checkConvertible(action, op);
  auto isInside = [&](Operation *other) { return op->isAncestor(other); };
  if (llvm::any_of(beingModified, isInside))
    refuseTo(action, op, "modify_op_in_place is still changing it");
  if (llvm::any_of(script, isInside))
    refuseTo(action, op, "it is in the running script");
  if (driver.kind != DriverScope::Kind::Walk &&
      driver.kind != DriverScope::Kind::Unknown)
    return;
  // The walk holds iterators to the ops around the matched one and after it.
  if (created.contains(op) || (matched && matched->isAncestor(op)))
    return;
  Operation *position =
      anchor ? op->getBlock()->findAncestorOpInBlock(*anchor) : nullptr;
  if (!anchor && anchorBlock)
    position =
        op->getBlock()->findAncestorOpInBlock(*anchorBlock->getParentOp());
  if (position ? !op->isBeforeInBlock(position) : op->getBlock() != anchorBlock)
    refuseTo(action, op,
             "the walk driver lets a pattern remove only the matched op, what "
             "is in it, and ops before it");
}

void CheckedRewriter::checkBlocksRemovable(StringRef action,
                                           Region *region) const {
  Operation *owner = region->getParentOp();
  if (!covers(owner))
    refuseTo(action, owner,
             "it is not in the IR being rewritten; clone it instead");
  bool isOwnRegion =
      driver.region ? region == driver.region : owner == driver.root;
  if (!isOwnRegion)
    return checkRemovable(action, owner);
  if (driver.kind == DriverScope::Kind::Walk ||
      driver.kind == DriverScope::Kind::Unknown)
    refuseTo(action, owner, "the walk driver is still visiting its blocks");
}

void CheckedRewriter::checkUsable(StringRef action, Operation *subject,
                                  Value value) const {
  Operation *owner = ownerOf(value);
  if (!covers(owner))
    refuseTo(action, subject,
             format("the new value comes from {0}, which is not in the IR "
                    "being rewritten",
                    describe(owner)));
}

void CheckedRewriter::checkReplacement(Operation *op, Value result,
                                       Value value) const {
  checkUsable("replace", op, value);
  if (op->isAncestor(owner(value)))
    refuseTo("replace", op, "the new value comes from the op itself");
  if (Operation *producer = value.getDefiningOp();
      producer && llvm::is_contained(producer->getOperands(), result))
    refuseTo("replace", op,
             format("the new value comes from {0}, which uses the op",
                    describe(producer)));
}

void CheckedRewriter::checkTarget(StringRef action, Operation *subject,
                                  Operation *target) const {
  if (!covers(target))
    refuseTo(
        action, subject,
        format(
            "the destination is in {0}, which is not in the IR being rewritten",
            describe(target)));
  checkNotReplaced("add to", target);
}

void CheckedRewriter::checkNoOutsideUses(
    StringRef action, Operation *subject, Block &block,
    function_ref<bool(Operation *)> isInside) const {
  auto check = [&](auto &&users) {
    for (Operation *user : users)
      if (!isInside(user) && !isGone(user))
        refuseTo(
            action, subject,
            format("{0} still uses something defined in it", describe(user)));
  };
  auto checkBlock = [&](Block &nested) {
    check(nested.getUsers());
    for (BlockArgument argument : nested.getArguments())
      check(argument.getUsers());
  };
  checkBlock(block);
  for (Operation &outermost : block)
    forEachOp(&outermost, [&](Operation *op) {
      check(op->getUsers());
      for (Region &region : op->getRegions())
        llvm::for_each(region, checkBlock);
    });
}

void CheckedRewriter::checkErasable(StringRef action, Operation *op) const {
  checkRemovable(action, op);
  for (Region &region : op->getRegions())
    for (Block &block : region)
      checkNoOutsideUses(action, op, block, [&](Operation *user) {
        return op->isProperAncestor(user);
      });
}

namespace {

bool lacksTerminator(Block *block) {
  if (block->mightHaveTerminator())
    return false;
  return !block->getParent()->hasOneBlock() ||
         !block->getParentOp()->mightHaveTrait<OpTrait::NoTerminator>();
}

/// Ops defined in Python are safe to fold and match even when invalid, so they
/// are left to the verifier; but the driver itself follows branches.
bool mustBeValid(Operation *op) {
  return op->isRegistered() &&
         (!DynamicOpDefinition::lookup(op) || op->getNumSuccessors());
}

/// MLIR walks, prints and destroys ops by recursion.
constexpr size_t nestingLimit = 2'000;

bool isNestedTooDeeply(Operation *root) {
  SmallVector<std::pair<Operation *, size_t>> pending{{root, depthOf(root)}};
  while (!pending.empty()) {
    auto [op, depth] = pending.pop_back_val();
    if (depth > nestingLimit)
      return true;
    for (Region &region : op->getRegions())
      for (Operation &nested : region.getOps())
        if (nested.getNumRegions())
          pending.emplace_back(&nested, depth + 1);
  }
  return false;
}

} // namespace

void CheckedRewriter::forgetChanges() {
  created.clear();
  modified.clear();
  touchedBlocks.clear();
  sunk.clear();
}

std::string CheckedRewriter::checkReach() {
  if (llvm::any_of(sunk, isNestedTooDeeply))
    return format("nested ops more than {0} deep; it may be matching what it "
                  "has just wrapped",
                  nestingLimit);
  for (auto *ops : {&created, &modified})
    for (Operation *op : *ops)
      for (Value operand : op->getOperands())
        if (!covers(ownerOf(operand)))
          return format("left {0} with an operand from {1}, which is not in "
                        "the IR being rewritten",
                        describe(op), describe(ownerOf(operand)));
  return {};
}

std::string CheckedRewriter::checkValidity() {
  for (Block *block : touchedBlocks)
    if (!isConverting() && lacksTerminator(block))
      return format("left a block of {0} without a terminator",
                    describe(block->getParentOp()));

  SmallVector<Operation *> suspects;
  for (auto *ops : {&created, &modified})
    for (Operation *op : *ops) {
      // A conversion brings the types of regions and branches into line later.
      bool isComplete = !isConverting() ||
                        (created.contains(op) && op->getNumRegions() == 0 &&
                         !op->hasTrait<OpTrait::IsTerminator>());
      if (isComplete && mustBeValid(op))
        suspects.push_back(op);
    }
  if (suspects.empty())
    return {};

  FirstError error(top->getContext());
  for (Operation *op : suspects)
    if (failed(op->getName().verifyInvariants(op)))
      return "left an invalid op: " + error.text();
  // Region verifiers assume that the ops inside are valid.
  for (Operation *op : suspects)
    if ((op->getNumRegions() == 0 || created.contains(op)) &&
        failed(op->getName().verifyRegionInvariants(op)))
      return "left an invalid op: " + error.text();
  return {};
}

} // namespace ext
