#include "core/traits/preflight.h"

#include "core/runtime/outside_uses.h"
#include "core/traits/traits.h"

namespace ext {
namespace {

struct StructureState {
  std::vector<DynamicOpDefinition::VerifyFn> verifiers;
};

bool hasSoundBlocks(Operation *op) {
  if (op->getNumSuccessors() == 0 && op->getNumRegions() == 0)
    return true;
  for (Block *successor : op->getSuccessors())
    if (!op->getBlock() || op != &op->getBlock()->back() ||
        successor->getParent() != op->getParentRegion() ||
        successor->isEntryBlock())
      return false;
  return llvm::all_of(op->getRegions(), [&](Region &region) {
    return (region.hasOneBlock() && op->hasTrait<OpTrait::NoTerminator>()) ||
           llvm::all_of(region, findTerminator);
  });
}

} // namespace

void addStructuralVerifier(DynamicOpDefinition &definition,
                           DynamicOpDefinition::VerifyFn verify,
                           bool afterRegions) {
  (afterRegions ? definition.regionVerifiers : definition.verifiers)
      .push_back(verify);
  definition.getState<StructureState>().verifiers.push_back(std::move(verify));
}

void requireSoundLayout(DynamicOpDefinition &definition) {
  definition.getState<StructureState>();
}

bool hasSoundStructure(Operation *root,
                       function_ref<void(Operation *)> alsoVisit) {
  SmallVector<Operation *> checked;
  bool isSound = true;
  forEachOp(root, [&](Operation *op) {
    if (alsoVisit)
      alsoVisit(op);
    isSound = isSound && !hasLostOperand(op);
    DynamicOpDefinition *definition = DynamicOpDefinition::lookup(op);
    if (!definition)
      return;
    isSound = isSound && hasSoundBlocks(op);
    if (definition->findState<StructureState>()) {
      isSound = isSound && definition->explainLayout(op).empty();
      checked.push_back(op);
    }
  });
  ScopedDiagnosticHandler silence(root->getContext(),
                                  [](Diagnostic &) { return success(); });
  // Inner ops first, since the verifier of a parent may ask them questions.
  return isSound && llvm::all_of(llvm::reverse(checked), [](Operation *op) {
           return llvm::all_of(
               findState<StructureState>(op)->verifiers,
               [&](const auto &verify) { return succeeded(verify(op)); });
         });
}

} // namespace ext
