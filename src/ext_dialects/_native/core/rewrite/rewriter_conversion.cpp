// What the checked rewriter does only in a dialect conversion, where replaced
// ops and converted blocks stay in the IR until the end.
#include "core/rewrite/conversion.h"
#include "core/rewrite/rewriter.h"
#include "mlir/IR/BuiltinOps.h"

namespace ext {

void CheckedRewriter::checkNotReplaced(StringRef action, Operation *op) const {
  if (isConverting() && isReplaced(rewriter, op))
    refuseTo(action, op, "the conversion has already replaced or erased it");
}

bool CheckedRewriter::isGone(Operation *op) const {
  return isConverting() && isReplaced(rewriter, op);
}

void CheckedRewriter::checkConvertible(StringRef action, Operation *op) const {
  checkNotReplaced(action, op);
  if (isIgnored(rewriter, op))
    refuseTo(action, op, "it is inside an op that is recursively legal");
  if (op != matched && !created.contains(op) &&
      isa<UnrealizedConversionCastOp>(op))
    refuseTo(action, op,
             "the conversion may have made that cast, and removes its own");
}

void CheckedRewriter::replaceOpWithMultiple(
    Operation *op, SmallVector<SmallVector<Value>> groups) {
  if (!isConverting())
    refuseTo("replace", op,
             "only a conversion can replace one value with several");
  checkErasable("replace", op);
  if (groups.size() != op->getNumResults())
    refuseTo("replace", op,
             format("it has {0}, but got {1}",
                    counted(op->getNumResults(), "result"),
                    counted(groups.size(), "replacement")));
  for (auto [result, group] : llvm::zip(op->getResults(), groups))
    for (Value value : group) {
      checkReplacement(op, result, value);
      for (Value next = value; next; next = driver.replacements.lookup(next))
        if (next == result)
          refuseTo("replace", op,
                   "the new value has itself been replaced with the op");
    }

  for (auto [result, group] : llvm::zip(op->getResults(), groups))
    if (group.size() == 1 && !created.contains(group.front().getDefiningOp()))
      driver.replacements[result] = group.front();
  forget(op);
  static_cast<ConversionPatternRewriter &>(rewriter).replaceOpWithMultiple(
      op, std::move(groups));
}

void CheckedRewriter::eraseInConversion(Operation *op) {
  SmallVector<SmallVector<Value>> groups(op->getNumResults());
  for (auto [result, group] : llvm::zip(op->getResults(), groups))
    if (Value replacement = pendingUses.lookup(result))
      group.push_back(replacement);
  replaceOpWithMultiple(op, std::move(groups));
  for (Value result : op->getResults())
    pendingUses.erase(result);
}

void CheckedRewriter::replacePendingUses() {
  for (auto [from, to] : pendingUses.takeVector())
    replaceUses(from, to, [](OpOperand &) { return true; });
}

Block *CheckedRewriter::convertRegionTypes(
    Region &region, std::shared_ptr<const TypeConverter> converter) {
  StringRef action = "convert the block arguments of";
  Operation *owner = region.getParentOp();
  if (!isConverting())
    refuseTo(action, owner, "this pattern is not part of a conversion");
  checkBlocksRemovable(action, &region);
  for (Block &block : region)
    for (Type type : block.getArgumentTypes())
      if (SmallVector<Type> converted;
          failed(converter->convertType(type, converted)))
        refuseTo(action, owner,
                 format("the TypeConverter has no conversion for {0}", type));
  for (Block &block : region)
    touchedBlocks.erase(&block);
  changed = true;
  driver.converters.push_back(converter);
  FailureOr<Block *> entry =
      static_cast<ConversionPatternRewriter &>(rewriter).convertRegionTypes(
          &region, *converter);
  return succeeded(entry) ? *entry : nullptr;
}

} // namespace ext
