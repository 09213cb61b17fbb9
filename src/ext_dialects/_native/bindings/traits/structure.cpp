// Traits about where an op stands and what its regions hold.
#include "bindings/traits/trait.h"
#include "core/traits/parents.h"
#include "mlir/IR/RegionKindInterface.h"

namespace ext {
namespace {

void addHasParent(OpDefinitionHandle &op,
                  const std::vector<std::string> &parents) {
  ParentState::Names names;
  for (StringRef name : parents)
    names.push_back(StringAttr::get(op->getContext(), name));
  op->getState<ParentState>().choices.push_back(names);
  op->verifiers.push_back([names, expected = llvm::join(parents, "' or '")](
                              Operation *op) -> LogicalResult {
    Operation *parent = op->getParentOp();
    if (ParentState::isOneOf(parent, names))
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

void addImplicitTerminator(OpDefinitionHandle &op, std::string name) {
  op->regionVerifiers.push_back([name](Operation *op) -> LogicalResult {
    for (Region &region : op->getRegions()) {
      if (region.empty())
        continue;
      Block &block = region.front();
      if (block.empty() || block.back().getName().getStringRef() != name)
        return op->emitOpError(
            format("expects region #{0} to end with '{1}', but found {2}",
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

Exports exports("traits", [](nb::module_ &m) {
  using namespace OpTrait;
  using namespace OpTrait::impl;
  m.def("is_terminator", addMarker<IsTerminator, verifyIsTerminator>);
  m.def("no_terminator", addMarker<NoTerminator>);
  m.def("no_region_arguments",
        addMarker<NoRegionArguments, verifyNoRegionArguments>);
  m.def("has_parent", addHasParent);
  m.def("implicit_terminator", addImplicitTerminator);
  m.def("isolated_from_above", [](OpDefinitionHandle &op) {
    op->addTrait<IsIsolatedFromAbove>();
    op->regionVerifiers.push_back(verifyIsIsolatedFromAbove);
  });
  m.def("single_block", [](OpDefinitionHandle &op) {
    op->addTrait<SingleBlock>();
    addStructuralVerifier(*op, verifySingleBlock);
  });
  m.def("graph_regions", [](OpDefinitionHandle &op) {
    op->addTrait<HasOnlyGraphRegion>();
    op->addInterface<GraphModel>();
  });
});

} // namespace
} // namespace ext
