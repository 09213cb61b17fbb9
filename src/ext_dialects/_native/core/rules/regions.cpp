#include "core/rules/regions.h"

#include "core/compat/drivers.h"
#include "core/ir/op_definition.h"
#include "core/traits/effects.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/RegionKindInterface.h"
#include "mlir/Interfaces/LoopLikeInterface.h"

namespace ext {
namespace {

/// Whether the region itself can go to the new op, since its owner is erased.
bool canMove(Match &match, const RegionUse &use,
             ArrayRef<Operation *> absorbed = {}) {
  return use.source && !use.isRepeated &&
         (use.source->index == 0 ||
          llvm::is_contained(absorbed, match.ops[use.source->index]));
}

/// The terminators that leave the region.
SmallVector<Operation *, 1> findExits(Region &region, RewriterBase &rewriter) {
  SmallVector<Operation *, 1> exits;
  for (Block &block : region)
    for (Operation &op : llvm::reverse(block)) {
      if (isGone(op, rewriter))
        continue;
      if (op.hasTrait<OpTrait::IsTerminator>() && op.getNumSuccessors() == 0)
        exits.push_back(&op);
      break;
    }
  return exits;
}

void replaceExit(Operation *exit, OperationName name, RewriterBase &rewriter) {
  if (exit->getName() == name)
    return;
  OpBuilder::InsertionGuard guard(rewriter);
  // Where patterns look for a terminator while the old one is still there.
  rewriter.setInsertionPointAfter(exit);
  rewriter.create(
      OperationState(exit->getLoc(), name, exit->getOperands(), {}));
  rewriter.eraseOp(exit);
}

class RegionCopier {
public:
  RegionCopier(Match &match, PatternRewriter &rewriter)
      : match(match), rewriter(rewriter), silent(rewriter.getContext()) {}

  bool copy(const RegionUse &use, Region &copy) {
    Region &source = match.region(*use.source);
    if (source.isAncestor(match.root()->getParentRegion()))
      return match.decline("the root is inside a region that the rule moves");
    // A copy would miss the replacements that are pending in it.
    if (isConverting() && !canMove(match, use))
      return match.decline(
          "a conversion can move only the regions of its root, each once");
    IRMapping mapping;
    source.cloneInto(&copy, mapping);
    for (Operation &op : source.getOps())
      if (op.hasTrait<OpTrait::IsTerminator>() && isGone(op, rewriter))
        mapping.lookup(&op)->erase();
    return suitsKind(source, copy) &&
           (!use.terminator || replaceExits(copy, *use.terminator)) &&
           (!match.converted || convertTypes(copy));
  }

private:
  /// Values from above dominate the root, so only the kind of region can
  /// differ.
  bool suitsKind(Region &source, Region &copy) {
    if (mayBeGraphRegion(copy))
      return !llvm::hasNItemsOrMore(copy, 2) ||
             match.decline("a graph region cannot have several blocks");
    if (!mayBeGraphRegion(source))
      return true;
    for (Operation &op : copy.getOps())
      for (Operation *user : op.getUsers())
        if (Operation *outer = op.getBlock()->findAncestorOpInBlock(*user);
            outer && !op.isBeforeInBlock(outer))
          return match.decline("'{0}' does not dominate its uses, so it must "
                               "stay in a graph region",
                               op.getName());
    return true;
  }

  bool replaceExits(Region &copy, OperationName name) {
    for (Operation *exit : findExits(copy, rewriter)) {
      if (exit->getName() != name &&
          (!exit->getAttrDictionary().empty() || exit->getNumResults() != 0 ||
           declaresEffects(exit)))
        return match.decline("'{0}' has attributes, results or effects that "
                             "'{1}' would drop",
                             exit->getName(), name);
      replaceExit(exit, name, silent);
    }
    return true;
  }

  /// Shows the new op its region as the conversion will leave it, with casts in
  /// place of the ops that are still to be converted.
  bool convertTypes(Region &copy) {
    const TypeConverter &converter = match.converted->converter;
    for (Block &block : copy) {
      auto signature = converter.convertBlockSignature(&block);
      if (!signature)
        return match.decline("the TypeConverter has no conversion for an "
                             "argument of a region");
      if (block.isEntryBlock())
        convertArguments(block, *signature);
    }
    return llvm::all_of(findExits(copy, rewriter),
                        [&](Operation *exit) { return convertOperands(exit); });
  }

  void convertArguments(Block &block,
                        TypeConverter::SignatureConversion &signature) {
    unsigned count = block.getNumArguments();
    Location location = block.getParent()->getLoc();
    for (Type type : signature.getConvertedTypes())
      block.addArgument(type, location);
    silent.setInsertionPointToStart(&block);
    for (unsigned i = 0; i < count; ++i) {
      Value old = block.getArgument(i);
      ValueRange parts;
      if (auto mapped = signature.getInputMapping(i))
        parts =
            block.getArguments().slice(count + mapped->inputNo, mapped->size);
      old.replaceAllUsesWith(castTo(old.getType(), parts, location).front());
    }
    block.eraseArguments(0, count);
  }

  bool convertOperands(Operation *exit) {
    SmallVector<Value> operands;
    silent.setInsertionPoint(exit);
    for (Value operand : exit->getOperands()) {
      SmallVector<Type, 2> types;
      if (failed(match.converted->converter.convertType(operand, types)))
        return match.decline("the TypeConverter has no conversion for {0}",
                             operand.getType());
      llvm::append_range(operands, castTo(types, operand, exit->getLoc()));
    }
    ConversionTarget *target = DriverScope::current()->conversionTarget;
    if (!llvm::equal(operands, exit->getOperands()) && target &&
        target->isLegal(exit))
      return match.decline("the target calls '{0}' legal, so its operands "
                           "would not be converted with its region",
                           exit->getName());
    exit->setOperands(operands);
    return true;
  }

  SmallVector<Value, 2> castTo(TypeRange types, ValueRange values,
                               Location location) {
    if (llvm::equal(types, values.getTypes()))
      return values;
    return ValueRange(
        UnrealizedConversionCastOp::create(silent, location, types, values)
            .getResults());
  }

  Match &match;
  PatternRewriter &rewriter;
  IRRewriter silent;
};

/// The verifiers of stock loops read their induction variables unchecked.
LogicalResult verifyInductionVars(Operation *op) {
  auto loop = dyn_cast<LoopLikeOpInterface>(op);
  if (!loop || DynamicOpDefinition::lookup(op))
    return success();
  auto steps = loop.getLoopSteps();
  if (steps && op->getRegion(0).getNumArguments() < steps->size())
    return op->emitOpError("needs a region with an argument for each "
                           "induction variable");
  return success();
}

/// MLIR checks an implicit terminator only after the op's own verifier, which
/// may cast it, and has no way to ask which it is. One of the op's dialect that
/// accepts the op as its parent is taken to be it.
LogicalResult verifyTerminatorsFirst(Operation *op) {
  if (!op->hasTrait<OpTrait::SingleBlock>() ||
      op->hasTrait<OpTrait::NoTerminator>() || DynamicOpDefinition::lookup(op))
    return success();
  for (Region &region : op->getRegions())
    for (Block &block : region) {
      Operation *last = block.mightHaveTerminator() ? &block.back() : nullptr;
      if (!last || last->getDialect() != op->getDialect())
        return emitError(op->getLoc())
               << "'" << op->getName()
               << "' op needs a terminator of its own dialect";
      // One with regions may count on its parent's block arguments.
      if (last->getNumRegions() == 0 &&
          failed(last->getName().verifyInvariants(last)))
        return failure();
    }
  return success();
}

LogicalResult verifyBlock(Block &block);

LogicalResult verifyOp(Operation *op) {
  OperationName name = op->getName();
  if (failed(name.verifyInvariants(op)))
    return failure();
  if (op->getNumRegions() != 0 && failed(verifyInductionVars(op)))
    return failure();
  for (Region &region : op->getRegions())
    for (Block &block : region)
      if (failed(verifyBlock(block)))
        return failure();
  return name.verifyRegionInvariants(op);
}

LogicalResult verifyBlock(Block &block) {
  for (Operation &op : block)
    // Nothing inside an isolated op can tell that it has moved.
    if (failed(op.hasTrait<OpTrait::IsIsolatedFromAbove>()
                   ? op.getName().verifyInvariants(&op)
                   : verifyOp(&op)))
      return failure();
  Operation *parent = block.getParentOp();
  if (block.mightHaveTerminator() ||
      (block.getParent()->hasOneBlock() &&
       parent->mightHaveTrait<OpTrait::NoTerminator>()))
    return success();
  return parent->emitOpError("needs a terminator in each block");
}

/// Some ops keep their own attributes among the discardable ones.
bool defines(Operation *op, StringAttr name) {
  if (name == "operandSegmentSizes" || name == "resultSegmentSizes")
    return true;
  if (auto *definition = DynamicOpDefinition::lookup(op))
    return llvm::any_of(
        definition->getFields(FieldKind::Attribute),
        [&](const Field *field) { return field->attrName == name; });
  return llvm::is_contained(op->getName().getAttributeNames(), name);
}

/// The matched ops whose regions `maker` takes, and the one that it rebuilds.
SmallVector<Operation *, 2> findForebears(Match &match, const OpMaker &maker) {
  SmallVector<Operation *, 2> found;
  for (auto [matcher, op] : llvm::zip(match.rule.matchers, match.ops))
    if (matcher.name == maker.name && !matcher.isKept &&
        !llvm::is_contained(found, op))
      found.push_back(op);
  if (found.size() > 1)
    found.clear();
  for (const RegionUse &use : maker.regions)
    if (use.source)
      found.push_back(match.ops[use.source->index]);
  return found;
}

void announceContents(Operation *op, OpBuilder::Listener &listener) {
  for (Region &region : op->getRegions())
    for (Block &block : region) {
      listener.notifyBlockInserted(&block, nullptr, {});
      for (Operation &inner : block) {
        listener.notifyOperationInserted(&inner, {});
        announceContents(&inner, listener);
      }
    }
}

void moveRegion(Match &match, const RegionUse &use, Region &region,
                PatternRewriter &rewriter) {
  rewriter.inlineRegionBefore(match.region(*use.source), region, region.end());
  if (match.converted) {
    DriverScope::current()->hasConvertedBlocks |=
        llvm::hasNItemsOrMore(region, 2);
    // It cannot fail, since the copy's types converted.
    (void)static_cast<ConversionPatternRewriter &>(rewriter).convertRegionTypes(
        &region, match.converted->converter);
  }
  if (use.terminator)
    for (Operation *exit : findExits(region, rewriter))
      replaceExit(exit, *use.terminator, rewriter);
}

} // namespace

bool isConverting() {
  DriverScope *driver = DriverScope::current();
  return driver && driver->kind == DriverScope::Kind::Conversion;
}

bool isGone(Operation &op, RewriterBase &rewriter) {
  return isConverting() && isReplaced(rewriter, &op);
}

bool copyRegions(Match &match, const OpMaker &maker, Operation *op,
                 PatternRewriter &rewriter) {
  for (auto [use, region] : llvm::zip(maker.regions, op->getRegions()))
    if (use.source && !RegionCopier(match, rewriter).copy(use, region))
      return false;
  return true;
}

bool inheritAttributes(Match &match, const OpMaker &maker, Operation *op) {
  if (op->getNumRegions() == 0)
    return true;
  for (Operation *old : findForebears(match, maker))
    for (NamedAttribute each : old->getDiscardableAttrs()) {
      StringAttr name = each.getName();
      if (defines(old, name) || name == "linalg.memoized_indexing_maps")
        continue;
      if (Attribute other = op->getDiscardableAttr(name);
          defines(op, name) || (other && other != each.getValue()))
        return match.decline("'{0}' has another '{1}', so that of '{2}' would "
                             "be dropped",
                             op->getName(), name.strref(), old->getName());
      op->setDiscardableAttr(name, each.getValue());
    }
  return true;
}

void discard(Region &copy) {
  copy.dropAllReferences();
  copy.walk([](Operation *op) { op->erase(); });
  copy.getBlocks().clear();
}

LogicalResult verifyNew(Operation *op) {
  if (op->getNumRegions() == 0)
    return verifyOp(op);
  if (failed(verifyTerminatorsFirst(op)) || failed(verifyOp(op)))
    return failure();
  for (NamedAttribute each : op->getDiscardableAttrs())
    if (Dialect *dialect = each.getNameDialect();
        dialect && failed(dialect->verifyOperationAttribute(op, each)))
      return failure();
  return success();
}

void insertWithRegions(Match &match, ArrayRef<Operation *> made,
                       ArrayRef<Operation *> absorbed,
                       PatternRewriter &rewriter) {
  rewriter.setInsertionPoint(match.root());
  for (auto [op, maker] : llvm::zip(made, match.rule.makers)) {
    if (op->getNumRegions() == 0) {
      rewriter.insert(op);
      continue;
    }
    SmallVector<std::pair<const RegionUse *, Region *>, 2> moves;
    for (auto [use, region] : llvm::zip(maker.regions, op->getRegions())) {
      if (!canMove(match, use, absorbed))
        continue;
      discard(region);
      moves.emplace_back(&use, &region);
    }
    rewriter.insert(op);
    if (OpBuilder::Listener *listener = rewriter.getListener())
      announceContents(op, *listener);
    for (auto [use, region] : moves)
      moveRegion(match, *use, *region, rewriter);
  }
}

} // namespace ext
