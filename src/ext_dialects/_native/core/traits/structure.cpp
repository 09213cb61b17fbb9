#include "core/traits/structure.h"

#include "core/traits/preflight.h"
#include "core/traits/traits.h"
#include "mlir/IR/RegionKindInterface.h"

namespace ext {
namespace {

using Names = SmallVector<StringAttr, 1>;

struct ParentState {
  /// The parent must be in each of these.
  SmallVector<Names, 1> choices;
};

bool isOneOf(Operation *op, const Names &names) {
  return op && llvm::is_contained(names, op->getName().getIdentifier());
}

void attachHasParent(DynamicOpDefinition &op, TraitArguments parents) {
  Names names;
  for (StringRef name : parents)
    names.push_back(StringAttr::get(op.getContext(), name));
  op.getState<ParentState>().choices.push_back(names);
  op.verifiers.push_back([names, expected = llvm::join(parents, "' or '")](
                             Operation *op) -> LogicalResult {
    Operation *parent = op->getParentOp();
    if (isOneOf(parent, names))
      return success();
    return op->emitOpError(
        format("expects parent op '{0}', but {1}", expected,
               parent ? format("is in '{0}'", parent->getName()) : "has none"));
  });
}

LogicalResult verifySingleBlock(Operation *op) {
  for (Region &region : op->getRegions())
    if (!region.empty() && !region.hasOneBlock())
      return op->emitOpError() << "expects region #" << region.getRegionNumber()
                               << " to have 0 or 1 blocks";
  return success();
}

void attachImplicitTerminator(DynamicOpDefinition &op, TraitArguments name) {
  op.regionVerifiers.push_back(
      [name = name.front()](Operation *op) -> LogicalResult {
        for (Region &region : op->getRegions()) {
          if (region.empty())
            continue;
          Block &block = region.front();
          if (block.empty() || block.back().getName().getStringRef() != name)
            return op->emitOpError(format(
                "expects region #{0} to end with '{1}', but found {2}",
                region.getRegionNumber(), name,
                block.empty() ? "an empty block"
                              : format("'{0}'", block.back().getName())));
        }
        return success();
      });
}

struct GraphModel : RegionKindInterface::FallbackModel<GraphModel> {
  static RegionKind getRegionKind(unsigned) { return RegionKind::Graph; }
  static bool hasSSADominance(unsigned) { return false; }
};

NativeTrait traits[] = {
    {"IsTerminator",
     attachVerified<OpTrait::IsTerminator, OpTrait::impl::verifyIsTerminator>},
    {"NoTerminator", attachMarker<OpTrait::NoTerminator>},
    {"IsolatedFromAbove",
     [](DynamicOpDefinition &op, TraitArguments) {
       op.addTrait<OpTrait::IsIsolatedFromAbove>();
       op.regionVerifiers.push_back(OpTrait::impl::verifyIsIsolatedFromAbove);
     }},
    {"HasParent", attachHasParent},
    {"SingleBlock",
     [](DynamicOpDefinition &op, TraitArguments) {
       op.addTrait<OpTrait::SingleBlock>();
       addStructuralVerifier(op, verifySingleBlock);
     }},
    {"SingleBlockImplicitTerminator", attachImplicitTerminator},
    {"NoRegionArguments",
     attachVerified<OpTrait::NoRegionArguments,
                    OpTrait::impl::verifyNoRegionArguments>},
    {"HasOnlyGraphRegion", [](DynamicOpDefinition &op, TraitArguments) {
       op.addTrait<OpTrait::HasOnlyGraphRegion>();
       op.addInterface<GraphModel>();
     }}};

} // namespace

bool allowsParent(Operation *op, Operation *parent) {
  const auto *state = findState<ParentState>(op);
  return !state || llvm::all_of(state->choices, [&](const Names &names) {
    return isOneOf(parent, names);
  });
}

} // namespace ext
