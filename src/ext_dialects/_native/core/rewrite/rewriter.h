// The rewriter that Python patterns use.
#pragma once

#include "core/rewrite/driver_scope.h"
#include "llvm/ADT/MapVector.h"

namespace ext {

/// Wraps a driver's rewriter for one application of a pattern. Each method
/// checks what MLIR would assert, and refuses before it touches the IR.
class CheckedRewriter {
public:
  CheckedRewriter(RewriterBase &rewriter, DriverScope &driver,
                  Operation *matched);

  /// Whether `op` is in the IR that is being rewritten. Null stands for the
  /// owner of a block that a conversion has replaced.
  bool covers(Operation *op) const { return !op || topLevelOp(op) == top; }
  bool isConverting() const {
    return driver.kind == DriverScope::Kind::Conversion;
  }
  /// Refuses `action` on an op that the conversion has replaced.
  void checkNotReplaced(StringRef action, Operation *op) const;
  /// Whether the driver should take the pattern to have applied.
  bool hasMatched() const {
    return isConverting() ? !matched || modified.contains(matched) : changed;
  }
  bool hasChanged() const { return changed; }
  bool hasCreated(Operation *op) const { return created.contains(op); }
  bool hasRemovedMatched() const { return !matched; }
  /// Where new ops go: before the matched op, or where that was. The block is
  /// null if it is gone too.
  OpBuilder::InsertPoint getInsertionPoint() const;

  /// Tells the driver of an op, with all in it, or a block that was inserted
  /// behind its back.
  void announce(Operation *op);
  void announce(Block *block);

  /// Changes `op` in place; `change` returns whether it did.
  void modify(Operation *op, function_ref<bool()> change);

  void replaceOp(Operation *op, ValueRange values);
  void replaceOpWithMultiple(Operation *op,
                             SmallVector<SmallVector<Value>> groups);
  void eraseOp(Operation *op);
  /// Takes an unused op out of the IR without destroying it.
  void prepareToDetach(Operation *op);
  /// Replaces the uses of `olds` that `select` picks. All are asked first.
  void replaceUses(ValueRange olds, ValueRange news,
                   function_ref<bool(OpOperand &)> select = nullptr);
  void moveOp(Operation *op, Block *block, Block::iterator before);

  void eraseBlock(Block *block);
  Block *splitBlock(Operation *before);
  void moveBlock(Block *block, Region *region, Region::iterator before);
  void inlineBlock(Block *source, Block *target, Block::iterator before,
                   ValueRange arguments);
  void inlineRegion(Region &source, Region &target, Region::iterator before);
  void cloneRegion(Region &source, Region &target, Region::iterator before,
                   IRMapping &mapping);

  /// Returns the new entry block, if there is one.
  Block *convertRegionTypes(Region &region,
                            std::shared_ptr<const TypeConverter> converter);

  /// Makes the replacements that a conversion has put off. Call when the
  /// pattern returns.
  void replacePendingUses();

  /// What is wrong with the IR that the pattern leaves, if anything. MLIR's own
  /// folders and patterns assert on ops that do not verify.
  std::string checkResult() {
    std::string problem = checkReach();
    return problem.empty() ? checkValidity() : problem;
  }
  /// The part of that without which the IR cannot even be verified.
  std::string checkReach();
  std::string checkValidity();
  /// Lets go of all that those would look at, which MLIR may then erase.
  void forgetChanges();
  bool isModifying() const { return !beingModified.empty(); }

  RewriterBase &rewriter;
  DriverScope &driver;
  /// The ops of a transform script that is running inside its own payload.
  SmallVector<Operation *, 0> script;

private:
  [[noreturn]] void refuseTo(StringRef action, Operation *op,
                             const std::string &reason) const;
  void checkRemovable(StringRef action, Operation *op) const;
  void checkBlocksRemovable(StringRef action, Region *region) const;
  void checkUsable(StringRef action, Operation *subject, Value value) const;
  void checkTarget(StringRef action, Operation *subject,
                   Operation *target) const;
  void checkNoOutsideUses(StringRef action, Operation *subject, Block &block,
                          function_ref<bool(Operation *)> isInside) const;
  void checkErasable(StringRef action, Operation *op) const;
  void checkReplacement(Operation *op, Value result, Value value) const;
  void checkConvertible(StringRef action, Operation *op) const;
  void eraseInConversion(Operation *op);
  bool isGone(Operation *op) const;
  Operation *owner(Value value) const {
    Operation *op = ownerOf(value);
    return op ? op : driver.root;
  }
  void noteRetyped(Value from, Value to);
  void noteMove(Block::iterator begin, Block::iterator end, Operation *to);
  void leave(Operation *op);
  void forget(Operation *op);
  void eraseTree(Operation *op);

  Operation *const top;
  Operation *matched;
  Operation *anchor;
  Block *anchorBlock;
  bool changed = false;
  /// Results whose uses are all to be replaced, in a conversion. Modifying the
  /// users would make the driver convert them at once, while the pattern is
  /// barred; so if the op is erased next, it is replaced instead.
  llvm::SmallMapVector<Value, Value, 1> pendingUses;
  SmallVector<Operation *, 2> beingModified;
  /// What `checkResult` must look at.
  llvm::SmallPtrSet<Operation *, 8> created, modified;
  llvm::SmallPtrSet<Block *, 4> touchedBlocks;
  /// The ops with regions that are new, or deeper than they were.
  llvm::SmallPtrSet<Operation *, 2> sunk;
};

} // namespace ext
