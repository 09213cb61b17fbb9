#include "core/analysis/reachability.h"

#include "core/analysis/sweeps.h"
#include "core/traits/calls.h"
#include "mlir/Analysis/DataFlow/ConstantPropagationAnalysis.h"
#include "mlir/Analysis/DataFlow/DeadCodeAnalysis.h"
#include "mlir/IR/Matchers.h"

namespace ext {
namespace {

using namespace dataflow;

/// States what the dead code analysis takes as given.
class Premises : public DataFlowAnalysis {
public:
  Premises(DataFlowSolver &solver, SymbolsWithin &symbols)
      : DataFlowAnalysis(solver), symbols(symbols) {}

  LogicalResult initialize(Operation *root) override {
    if (std::exchange(isDone, true))
      return success();
    markCallersUnknown(root);
    auto isNested = [&](Operation *op) {
      Operation *table = tableAround(op->getParentOp());
      return table && root->isProperAncestor(table);
    };
    forEachOp(root, [&](Operation *op) {
      if (op->getNumRegions() || !op->getBlock() || !op->getNextNode())
        for (Value operand : op->getOperands())
          stateConstant(operand);
      // MLIR misses the references in a nested symbol table.
      if (op != root && (isa<CallOpInterface>(op) ? symbols.hidden.contains(op)
                                                  : isNested(op)))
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
  if (!root->hasTrait<OpTrait::SymbolTable>())
    forEachOp(root, [&](Operation *op) {
      if (op->hasTrait<OpTrait::SymbolTable>())
        refuse(format("cannot analyze {0}, which has a symbol table in it but "
                      "is none; analyze the module around it",
                      describe(root)));
    });
  else
    symbols.hidden = findOpaqueCalls(root);
  solver.load<Premises>(symbols);
  solver.load<Reachability>();
  (void)solver.initializeAndRun(root);
}

} // namespace ext
