#include "core/analysis/calls.h"

#include "core/analysis/symbols_within.h"
#include "mlir/Analysis/CallGraph.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Interfaces/CallInterfaces.h"
#include "llvm/ADT/SCCIterator.h"

namespace ext {

Calls::Calls(Operation *root) {
  // MLIR would leave out declarations, and calls in the regions of a call. So
  // its graph begins empty.
  OwningOpRef<ModuleOp> nothing = ModuleOp::create(root->getLoc());
  CallGraph graph(*nothing);
  auto nodeOf = [&](Operation *function) {
    return graph.getOrAddNode(&function->getRegion(0), nullptr);
  };
  forEachOp(root, [&](Operation *op) {
    if (isa<CallableOpInterface>(op) && op->getNumRegions()) {
      functions[op];
      nodeOf(op);
    }
  });
  SymbolsWithin symbols(root);
  forEachOp(root, [&](Operation *op) {
    auto call = dyn_cast<CallOpInterface>(op);
    Operation *caller =
        call ? op->getParentOfType<CallableOpInterface>() : nullptr;
    if (!functions.contains(caller))
      return;
    Operation *callee = call.resolveCallableInTable(&symbols);
    bool isKnown = functions.contains(callee);
    functions[caller].callsUnknown |=
        !isKnown || !cast<CallableOpInterface>(callee).getCallableRegion();
    if (!isKnown)
      return;
    functions[caller].callees.insert(callee);
    functions[callee].callers.insert(caller);
    nodeOf(caller)->addCallEdge(nodeOf(callee));
  });
  for (auto it = llvm::scc_begin(&std::as_const(graph)); !it.isAtEnd(); ++it) {
    if (it->front()->isExternal())
      continue;
    components.emplace_back();
    for (const CallGraphNode *node : llvm::reverse(*it))
      components.back().push_back(node->getCallableRegion()->getParentOp());
  }
}

} // namespace ext
