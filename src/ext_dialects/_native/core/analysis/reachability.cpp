#include "core/analysis/reachability.h"

#include "core/analysis/regions.h"
#include "core/analysis/sweeps.h"
#include "core/traits/calls.h"
#include "mlir/Analysis/DataFlow/ConstantPropagationAnalysis.h"
#include "mlir/Analysis/DataFlow/DeadCodeAnalysis.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"

namespace ext {
namespace {

using namespace dataflow;

bool hasInnerTable(Operation *root) {
  bool found = false;
  forEachOp(root, [&](Operation *op) {
    found |= op != root && op->getNumRegions() &&
             op->hasTrait<OpTrait::SymbolTable>();
  });
  return found;
}

/// Whether each of its calls gets just what one of its returns gives.
bool returnsToCalls(CallableOpInterface function) {
  // The linker may put another body in the place of such an `llvm.func`.
  if (Attribute linkage = function->getAttr("linkage"))
    if (std::string text = printed(linkage);
        StringRef(text).ends_with("<weak>") ||
        StringRef(text).ends_with("<linkonce>"))
      return false;
  Region *body = function.getCallableRegion();
  return !body || llvm::all_of(*body, [&](Block &block) {
    return block.empty() || !block.back().hasTrait<OpTrait::ReturnLike>() ||
           llvm::equal(block.back().getOperandTypes(),
                       function.getResultTypes());
  });
}

void hideOpaqueCalls(Operation *root, SymbolsWithin &symbols) {
  DenseSet<Operation *> hidden = findOpaqueCalls(root);
  DenseMap<Operation *, bool> returns;
  forEachOp(root, [&](Operation *op) {
    auto call = dyn_cast<CallOpInterface>(op);
    auto callee = dyn_cast_if_present<CallableOpInterface>(
        call ? call.resolveCallableInTable(&symbols) : nullptr);
    if (!callee)
      return;
    auto [known, isNew] = returns.try_emplace(callee);
    if (isNew)
      known->second = returnsToCalls(callee);
    if (!known->second)
      hidden.insert(op);
  });
  symbols.hidden = std::move(hidden);
}

/// States what the dead code analysis takes as given.
class Premises : public DataFlowAnalysis {
public:
  Premises(DataFlowSolver &solver, SymbolsWithin &symbols)
      : DataFlowAnalysis(solver), symbols(symbols) {}

  LogicalResult initialize(Operation *root) override {
    if (std::exchange(isDone, true))
      return success();
    markCallersUnknown(root);
    // MLIR misses some references to and in a nested symbol table.
    bool hasTables = hasInnerTable(root);
    forEachOp(root, [&](Operation *op) {
      if (op->getNumRegions() || !op->getBlock() || !op->getNextNode())
        for (Value operand : op->getOperands())
          stateConstant(operand);
      if (op != root &&
          (isa<CallOpInterface>(op) ? symbols.hidden.contains(op) : hasTables))
        forEachSymbolRef(op, [&](SymbolRefAttr name) {
          markCallersUnknown(symbols.find(op->getParentOp(), name));
        });
    });
    return success();
  }
  LogicalResult visit(ProgramPoint *) override { return success(); }

private:
  void stateConstant(Value value) {
    Attribute constant;
    (void)getOrCreate<Lattice<ConstantValue>>(value)->join(
        matchPattern(value, m_Constant(&constant))
            ? ConstantValue(constant, value.getDefiningOp()->getDialect())
            : ConstantValue::getUnknownConstant());
  }

  void markCallersUnknown(Operation *op) {
    if (isa_and_present<CallableOpInterface>(op))
      (void)getOrCreate<PredecessorState>(getProgramPointAfter(op))
          ->setHasUnknownPredecessors();
  }

  SymbolsWithin &symbols;
  bool isDone = false;
};

struct Reachability : InSweeps<DeadCodeAnalysis> {
  using InSweeps::InSweeps;

  /// All regions of an op with opaque edges may run.
  LogicalResult visit(ProgramPoint *point) override {
    Operation *op =
        point && !point->isBlockStart() ? point->getPrevOp() : nullptr;
    if (op && op != root && op->hasTrait<OpTrait::IsTerminator>() &&
        !op->getNumSuccessors() && isOpaque(op->getParentOp()))
      return success();
    if (!op || !isOpaque(op))
      return InSweeps::visit(point);
    if (op != root &&
        getOrCreate<Executable>(getProgramPointBefore(op->getBlock()))
            ->isLive())
      for (Region &region : op->getRegions())
        if (!region.empty()) {
          auto *entry =
              getOrCreate<Executable>(getProgramPointBefore(&region.front()));
          propagateIfChanged(entry, entry->setToLive());
        }
    return success();
  }
  static bool isOpaque(Operation *op) {
    return op->getNumRegions() && isa<RegionBranchOpInterface>(op) &&
           hasOpaqueEdges(op);
  }

  /// A return goes over all the calls of its function.
  bool canBeCostly(ProgramPoint *point) const override {
    return !point->isBlockStart() &&
           point->getPrevOp()->hasTrait<OpTrait::IsTerminator>() &&
           isa<CallableOpInterface>(point->getPrevOp()->getParentOp());
  }
};

} // namespace

void solveReachability(DataFlowSolver &solver, Operation *root,
                       SymbolsWithin &symbols) {
  if (root->hasTrait<OpTrait::SymbolTable>())
    hideOpaqueCalls(root, symbols);
  else if (hasInnerTable(root))
    refuse(format("cannot analyze {0}, which has a symbol table in it but is "
                  "none; analyze the module around it",
                  describe(root)));
  solver.load<Premises>(symbols);
  solver.load<Reachability>();
  (void)solver.initializeAndRun(root);
}

} // namespace ext
