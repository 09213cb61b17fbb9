#include "core/analysis/regions.h"

#include "mlir/Interfaces/ControlFlowInterfaces.h"

namespace ext {
namespace {

/// Also true if there is an edge that the op does not declare.
bool anyEdge(Operation *op, function_ref<bool(RegionSuccessor &)> test) {
  auto branch = cast<RegionBranchOpInterface>(op);
  SmallVector<RegionSuccessor> edges;
  branch.getSuccessorRegions(RegionBranchPoint::parent(), edges);
  for (Region &region : op->getRegions())
    for (Block &block : region) {
      if (block.getNumSuccessors())
        continue;
      auto exit =
          block.empty()
              ? nullptr
              : dyn_cast<RegionBranchTerminatorOpInterface>(block.back());
      if (!exit)
        return true;
      SmallVector<RegionSuccessor> next;
      branch.getSuccessorRegions(exit, next);
      edges.append(next);
    }
  return llvm::any_of(edges, test);
}

} // namespace

bool hasOpaqueEdges(Operation *op) {
  return anyEdge(op, [](RegionSuccessor &edge) {
    return !edge.isParent() && edge.getSuccessor()->empty();
  });
}

bool makesOwnResults(Operation *op) {
  return anyEdge(op, [&](RegionSuccessor &edge) {
    return edge.isParent() &&
           edge.getSuccessorInputs().size() != op->getNumResults();
  });
}

} // namespace ext
