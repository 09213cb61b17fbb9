#include "core/rewrite/rewriter.h"

#include "mlir/IR/IRMapping.h"

namespace ext {

CheckedRewriter::CheckedRewriter(RewriterBase &rewriter, DriverScope &driver,
                                 Operation *matched)
    : rewriter(rewriter), driver(driver), top(topLevelOp(matched)),
      matched(matched), anchor(matched), anchorBlock(matched->getBlock()) {}

OpBuilder::InsertPoint CheckedRewriter::getInsertionPoint() const {
  if (anchor && anchor->getBlock())
    return {anchor->getBlock(), anchor->getIterator()};
  return anchorBlock ? OpBuilder::InsertPoint(anchorBlock, anchorBlock->end())
                     : OpBuilder::InsertPoint();
}

void CheckedRewriter::announce(Operation *root) {
  changed = true;
  if (root == &root->getBlock()->back())
    touchedBlocks.insert(root->getBlock());
  if (root->getNumRegions())
    sunk.insert(root);
  OpBuilder::Listener *listener = rewriter.getListener();
  forEachOp(root, [&](Operation *op) {
    created.insert(op);
    listener->notifyOperationInserted(op, {});
    for (Region &region : op->getRegions())
      for (Block &block : region)
        announce(&block);
  });
}

void CheckedRewriter::announce(Block *block) {
  changed = true;
  touchedBlocks.insert(block);
  rewriter.getListener()->notifyBlockInserted(block, nullptr, {});
}

void CheckedRewriter::modify(Operation *op, function_ref<bool()> change) {
  if (llvm::is_contained(beingModified, op)) {
    change();
    return;
  }
  rewriter.startOpModification(op);
  beingModified.push_back(op);
  // If `change` throws, it may have changed the op first.
  bool didChange = true;
  llvm::scope_exit finish([&] {
    beingModified.pop_back();
    if (!didChange)
      return rewriter.cancelOpModification(op);
    changed = true;
    modified.insert(op);
    rewriter.finalizeOpModification(op);
  });
  didChange = change();
}

/// Users stay valid when a value is swapped for another of its type.
void CheckedRewriter::noteRetyped(Value from, Value to) {
  if (from.getType() == to.getType())
    return;
  // A detached user may be destroyed before it would be checked.
  for (Operation *user : from.getUsers())
    if (covers(user))
      modified.insert(user);
}

/// Those ops of a block are about to go into a block of `to`.
void CheckedRewriter::noteMove(Block::iterator begin, Block::iterator end,
                               Operation *to) {
  if (begin == end || depthOf(to) < depthOf(&*begin))
    return;
  for (Operation &op : llvm::make_range(begin, end))
    if (op.getNumRegions())
      sunk.insert(&op);
}

/// `op` is about to leave its place.
void CheckedRewriter::leave(Operation *op) {
  changed = true;
  if (op == &op->getBlock()->back())
    touchedBlocks.insert(op->getBlock());
  Operation *around = anchor        ? anchor
                      : anchorBlock ? anchorBlock->getParentOp()
                                    : nullptr;
  if (around && op->isAncestor(around)) {
    anchor = op->getNextNode();
    anchorBlock = op->getBlock();
  }
}

/// `root` is about to leave the IR.
void CheckedRewriter::forget(Operation *root) {
  changed = true;
  if (!isConverting())
    leave(root);
  forEachOp(root, [&](Operation *op) {
    if (op == matched)
      matched = nullptr;
    created.erase(op);
    modified.erase(op);
    sunk.erase(op);
    for (Region &region : op->getRegions())
      for (Block &block : region)
        touchedBlocks.erase(&block);
  });
}

/// Unlike MLIR's, this does not assert that uses come after definitions.
void CheckedRewriter::eraseTree(Operation *op) {
  for (Region &region : llvm::reverse(op->getRegions())) {
    for (Block &block : llvm::reverse(region))
      while (!block.empty())
        eraseTree(&block.back());
    while (!region.empty()) {
      region.back().dropAllDefinedValueUses();
      rewriter.eraseBlock(&region.back());
    }
  }
  op->dropAllUses();
  rewriter.eraseOp(op);
}

void CheckedRewriter::replaceOp(Operation *op, ValueRange values) {
  if (isConverting())
    return replaceOpWithMultiple(op,
                                 llvm::map_to_vector(values, [](Value value) {
                                   return SmallVector<Value>{value};
                                 }));
  checkErasable("replace", op);
  if (values.size() != op->getNumResults())
    refuseTo("replace", op,
             format("it has {0}, but got {1}",
                    counted(op->getNumResults(), "result"),
                    counted(values.size(), "value")));
  for (auto [result, value] : llvm::zip(op->getResults(), values))
    checkReplacement(op, result, value);

  for (auto [result, value] : llvm::zip(op->getResults(), values))
    noteRetyped(result, value);
  forget(op);
  rewriter.replaceAllOpUsesWith(op, values);
  eraseTree(op);
}

void CheckedRewriter::eraseOp(Operation *op) {
  checkErasable("erase", op);
  // A conversion may yet replace the users, and fails at the end if it does
  // not.
  if (!op->use_empty() && !isConverting())
    refuseTo("erase", op,
             format("{0} still uses it", describe(*op->user_begin())));
  if (isConverting())
    return eraseInConversion(op);
  forget(op);
  eraseTree(op);
}

void CheckedRewriter::prepareToDetach(Operation *root) {
  if (isConverting())
    refuseTo("detach", root,
             "a conversion could not undo that; move or clone it");
  checkErasable("detach", root);
  if (!root->use_empty())
    refuseTo(
        "detach", root,
        format("{0} still uses it; use move_before or move_after to move it",
               describe(*root->user_begin())));
  forget(root);
  DriverScope::notifyDetached(rewriter, root);
}

void CheckedRewriter::replaceUses(ValueRange olds, ValueRange news,
                                  function_ref<bool(OpOperand &)> select) {
  StringRef action = "replace the uses of a value of";
  SmallVector<std::pair<OpOperand *, Value>> changes;
  SmallVector<std::pair<Value, Value>> pending;
  for (auto [from, to] : llvm::zip(olds, news)) {
    checkUsable(action, owner(from), to);
    bool canWait =
        isConverting() && !select && isa<OpResult>(from) && from != to;
    for (OpOperand &use : from.getUses()) {
      if (from == to || isGone(use.getOwner()) || (select && !select(use)))
        continue;
      if (use.getOwner() == to.getDefiningOp())
        refuseTo(
            action, owner(from),
            format("{0} would use its own result; use replace_all_uses_except",
                   describe(use.getOwner())));
      if (!canWait)
        changes.emplace_back(&use, to);
    }
    if (canWait)
      pending.emplace_back(from, to);
  }

  for (auto [from, to] : pending)
    pendingUses[from] = to;
  for (auto &change : changes) {
    OpOperand *use = change.first;
    Operation *user = use->getOwner();
    auto set = [&] { use->set(change.second); };
    if (!covers(user)) {
      set();
      continue;
    }
    changed = true;
    if (use->get().getType() != change.second.getType())
      modified.insert(user);
    rewriter.modifyOpInPlace(user, set);
  }
}

void CheckedRewriter::moveOp(Operation *op, Block *block,
                             Block::iterator before) {
  checkRemovable("move", op);
  checkTarget("move", op, block->getParentOp());
  if (op->isAncestor(block->getParentOp()))
    refuseTo("move", op, "the destination is inside it");
  if (block == op->getBlock() &&
      (before == op->getIterator() || before == std::next(op->getIterator())))
    return;
  leave(op);
  if (before == block->end())
    touchedBlocks.insert(block);
  modified.insert(op);
  noteMove(op->getIterator(), std::next(op->getIterator()),
           block->getParentOp());
  rewriter.moveOpBefore(op, block, before);
}

void CheckedRewriter::eraseBlock(Block *block) {
  StringRef action = "erase a block of";
  Operation *owner = block->getParentOp();
  checkBlocksRemovable(action, block->getParent());
  if (!block->use_empty())
    refuseTo(
        action, owner,
        format("{0} still branches to it", describe(*block->user_begin())));
  checkNoOutsideUses(action, owner, *block, [&](Operation *user) {
    return block->findAncestorOpInBlock(*user) != nullptr;
  });

  if (isConverting())
    for (Operation &op : *block)
      forget(&op);
  while (!isConverting() && !block->empty()) {
    Operation *op = &block->back();
    forget(op);
    eraseTree(op);
  }
  if (!anchor && anchorBlock == block)
    anchorBlock = nullptr;
  changed = true;
  touchedBlocks.erase(block);
  modified.insert(owner);
  rewriter.eraseBlock(block);
}

Block *CheckedRewriter::splitBlock(Operation *before) {
  checkRemovable("split the block at", before);
  Block *block = before->getBlock();
  checkBlocksRemovable("split a block of", block->getParent());
  changed = true;
  modified.insert(block->getParentOp());
  Block *rest = rewriter.splitBlock(block, before->getIterator());
  touchedBlocks.insert_range(ArrayRef{block, rest});
  if (!anchor && anchorBlock == block)
    anchorBlock = rest;
  return rest;
}

void CheckedRewriter::moveBlock(Block *block, Region *region,
                                Region::iterator before) {
  StringRef action = "move a block of";
  Operation *owner = block->getParentOp(), *target = region->getParentOp();
  checkBlocksRemovable(action, block->getParent());
  checkTarget(action, owner, target);
  if (block->findAncestorOpInBlock(*target))
    refuseTo(action, owner, "the destination is inside it");
  if (before == block->getIterator())
    return;
  changed = true;
  touchedBlocks.insert(block);
  modified.insert_range(ArrayRef{owner, target});
  noteMove(block->begin(), block->end(), target);
  rewriter.moveBlockBefore(block, region, before);
}

void CheckedRewriter::inlineBlock(Block *source, Block *target,
                                  Block::iterator before,
                                  ValueRange arguments) {
  StringRef action = "inline a block of";
  Operation *owner = source->getParentOp();
  checkBlocksRemovable(action, source->getParent());
  checkTarget(action, owner, target->getParentOp());
  if (source == target || source->findAncestorOpInBlock(*target->getParentOp()))
    refuseTo(action, owner, "the destination is inside it");
  if (!source->use_empty())
    refuseTo(
        action, owner,
        format("{0} still branches to it", describe(*source->user_begin())));
  if (arguments.size() != source->getNumArguments())
    refuseTo(action, owner,
             format("it has {0}, but got {1}",
                    counted(source->getNumArguments(), "argument"),
                    counted(arguments.size(), "value")));
  for (Value value : arguments) {
    checkUsable(action, owner, value);
    if (value.getParentBlock() == source ||
        source->findAncestorOpInBlock(*this->owner(value)))
      refuseTo(action, owner,
               "a value for its arguments is defined in the block itself");
  }
  bool atEnd = before == target->end();
  if (Block *branching = atEnd ? target : source;
      branching->getNumSuccessors() != 0 && !isGone(&branching->back()))
    refuseTo(action, owner,
             format("{0} would end up in the middle of a block; erase it first",
                    describe(&branching->back())));

  for (auto [argument, value] : llvm::zip(source->getArguments(), arguments))
    noteRetyped(argument, value);
  changed = true;
  touchedBlocks.erase(source);
  touchedBlocks.insert(target);
  modified.insert(owner);
  if (!source->empty())
    modified.insert(&source->back());
  if (!anchor && anchorBlock == source) {
    anchor = atEnd ? nullptr : &*before;
    anchorBlock = target;
  }
  noteMove(source->begin(), source->end(), target->getParentOp());
  // MLIR moves the rewriter's own insertion point if it is in the source.
  rewriter.clearInsertionPoint();
  rewriter.inlineBlockBefore(source, target, before, arguments);
}

void CheckedRewriter::inlineRegion(Region &source, Region &target,
                                   Region::iterator before) {
  StringRef action = "inline a region of";
  checkBlocksRemovable(action, &source);
  checkTarget(action, source.getParentOp(), target.getParentOp());
  if (source.isAncestor(&target))
    refuseTo(action, source.getParentOp(), "the destination is inside it");
  while (!source.empty())
    moveBlock(&source.front(), &target, before);
}

void CheckedRewriter::cloneRegion(Region &source, Region &target,
                                  Region::iterator before, IRMapping &mapping) {
  bool isCovered = covers(target.getParentOp());
  if (isCovered)
    checkNotReplaced("add to", target.getParentOp());
  // Through a copy, since the target may be inside the source.
  Region copy;
  source.cloneInto(&copy, mapping);
  SmallVector<Block *> blocks(llvm::make_pointer_range(copy));
  target.getBlocks().splice(before, copy.getBlocks());
  if (!isCovered)
    return;
  for (Block *block : blocks) {
    modified.insert(target.getParentOp());
    announce(block);
    for (Operation &op : *block)
      announce(&op);
  }
}

} // namespace ext
