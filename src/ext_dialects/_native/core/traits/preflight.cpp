#include "core/traits/preflight.h"

namespace ext {
namespace {

struct StructureState {
  std::vector<DynamicOpDefinition::VerifyFn> verifiers;
};

LogicalResult verifyLayout(const DynamicOpDefinition &definition,
                           Operation *op) {
  for (FieldKind kind : {FieldKind::Operand, FieldKind::Result,
                         FieldKind::Region, FieldKind::Successor}) {
    std::string error = definition.explainLayout(
        OpInputs::of(op), kind, DynamicOpDefinition::countOf(op, kind));
    if (!error.empty())
      return op->emitOpError(error);
  }
  return success();
}

LogicalResult verifyBlocks(Operation *op) {
  for (Block *successor : op->getSuccessors()) {
    if (successor->getParent() != op->getParentRegion())
      return op->emitOpError("branches to a block of another region");
    if (successor->isEntryBlock())
      return op->emitOpError("branches to the entry block of its region");
  }
  for (Region &region : op->getRegions()) {
    if (region.hasOneBlock() && op->hasTrait<OpTrait::NoTerminator>())
      continue;
    for (Block &block : region)
      if (!block.mightHaveTerminator())
        return op->emitOpError() << "has a block with no terminator in region #"
                                 << region.getRegionNumber();
  }
  return success();
}

} // namespace

void addStructuralVerifier(DynamicOpDefinition &definition,
                           DynamicOpDefinition::VerifyFn verify,
                           bool afterRegions) {
  (afterRegions ? definition.regionVerifiers : definition.verifiers)
      .push_back(verify);
  definition.getState<StructureState>().verifiers.push_back(std::move(verify));
}

LogicalResult verifyStructure(Operation *root) {
  SmallVector<Operation *> ops;
  forEachOp(root, [&](Operation *op) {
    DynamicOpDefinition *definition = DynamicOpDefinition::lookup(op);
    if (definition && (op->getNumRegions() || op->getNumSuccessors() ||
                       definition->findState<StructureState>()))
      ops.push_back(op);
  });
  // Inner ops first, since the verifier of a parent may ask them questions.
  for (Operation *op : llvm::reverse(ops)) {
    const DynamicOpDefinition &definition = *DynamicOpDefinition::lookup(op);
    if (failed(verifyLayout(definition, op)) || failed(verifyBlocks(op)))
      return failure();
    if (auto *state = definition.findState<StructureState>())
      for (const auto &verify : state->verifiers)
        if (failed(verify(op)))
          return failure();
  }
  return success();
}

} // namespace ext
