#include "core/analysis/dataflow.h"

#include "core/analysis/reachability.h"
#include "core/analysis/regions.h"
#include "core/analysis/sweeps.h"
#include "core/runtime/run.h"
#include "mlir/Analysis/DataFlow/DeadCodeAnalysis.h"
#include "mlir/Analysis/DataFlow/SparseAnalysis.h"
#include "mlir/IR/RegionKindInterface.h"

#include <ctime>

namespace ext {
namespace {

using namespace dataflow;
using Lattices = ArrayRef<AbstractSparseLattice *>;
using ConstLattices = ArrayRef<const AbstractSparseLattice *>;

struct Cell;

/// The solver's own table takes a kilobyte for each value.
struct Cells {
  const Domain &domain;
  const size_t *numVisits = nullptr;
  std::clock_t start = std::clock();
  llvm::SpecificBumpPtrAllocator<Cell> storage;
  DenseMap<Value, Cell *> byValue = DenseMap<Value, Cell *>();
};

struct Cell final : AbstractSparseLattice {
  Cell(Value value, Cells &cells)
      : AbstractSparseLattice(value), cells(cells) {}

  static const State &stateOf(const AbstractSparseLattice *lattice) {
    return static_cast<const Cell *>(lattice)->state;
  }

  ChangeResult join(const AbstractSparseLattice &other) override {
    return add(stateOf(&other));
  }
  ChangeResult meet(const AbstractSparseLattice &other) override {
    return join(other);
  }
  void print(raw_ostream &) const override {}

  ChangeResult add(State next) {
    if (!next || next == lastAdded || Run::currentHasFailed())
      return ChangeResult::NoChange;
    lastAdded = next;
    if (state && !(next = cells.domain.join(getAnchor(), state, next)))
      return ChangeResult::NoChange;
    // One visit may join the states of any number of predecessors.
    bool isNewVisit = lastVisit != *cells.numVisits;
    lastVisit = *cells.numVisits;
    if (isNewVisit && (++numChanges > cells.domain.maxChanges || explodes()) &&
        state)
      cells.domain.diverge(getAnchor(), state, next);
    state = std::move(next);
    return ChangeResult::Change;
  }

  /// A state that doubles in size would fill the memory long before it had
  /// changed too often. Each change then takes far longer than the last.
  bool explodes() {
    if (numChanges < 8)
      return false;
    float now = float(std::clock() - cells.start) / CLOCKS_PER_SEC,
          interval = now - lastTime;
    numSlowdowns = interval > 1.5f * lastInterval ? numSlowdowns + 1 : 0;
    lastTime = now;
    lastInterval = interval;
    return numSlowdowns > 5 && interval > 0.25f;
  }

  Cells &cells;
  float lastTime = 0, lastInterval = 0;
  unsigned numSlowdowns = 0;
  State state, lastAdded;
  size_t lastVisit = 0, numChanges = 0;
  bool isAtBoundary = false;
};

/// What both directions share.
template <typename Base, bool isBackward>
class Sparse : public InSweeps<Base, isBackward> {
public:
  template <typename... Args>
  Sparse(DataFlowSolver &solver, Cells &cells, Args &...arguments)
      : InSweeps<Base, isBackward>(solver, arguments...), cells(cells) {
    cells.numVisits = &this->numVisits;
  }

protected:
  AbstractSparseLattice *getLatticeElement(Value value) override {
    Cell *&known = cells.byValue[value];
    if (known)
      return known;
    Cell *cell = known = new (cells.storage.Allocate()) Cell(value, cells);
    if (!this->root->isAncestor(value.getParentRegion()
                                    ? value.getParentRegion()->getParentOp()
                                    : nullptr))
      setToBoundary(cell);
    return cell;
  }

  void setToBoundary(AbstractSparseLattice *lattice) {
    auto *cell = static_cast<Cell *>(lattice);
    if (!std::exchange(cell->isAtBoundary, true))
      add(cell, cells.domain.boundary(cell->getAnchor()));
  }

  LogicalResult transfer(Operation *op, ConstLattices from, Lattices to) {
    SmallVector<State, 4> states;
    cells.domain.transfer(op, llvm::map_to_vector<4>(from, Cell::stateOf),
                          states);
    for (auto [lattice, state] : llvm::zip(to, states))
      add(static_cast<Cell *>(lattice), std::move(state));
    return failure(Run::currentHasFailed());
  }

private:
  void add(Cell *cell, State state) {
    this->propagateIfChanged(cell, cell->add(std::move(state)));
  }

  Cells &cells;
};

class Forward final
    : public Sparse<AbstractSparseForwardDataFlowAnalysis, false> {
public:
  Forward(DataFlowSolver &solver, Cells &cells, SymbolsWithin &symbols)
      : Sparse(solver, cells), symbols(symbols) {}

  LogicalResult initialize(Operation *top) override {
    root = top;
    forEachOp(root, [&](Operation *op) {
      if (op != root && isLive(op->getBlock()))
        seed(op);
    });
    return Sparse::initialize(root);
  }

private:
  bool isLive(Block *block) {
    if (block != lastBlock.first)
      lastBlock = {
          block,
          getOrCreate<Executable>(getProgramPointBefore(block))->isLive()};
    return lastBlock.second;
  }

  /// Gives an entry state to what would otherwise wait for ever.
  void seed(Operation *op) {
    if (isa<RegionBranchOpInterface>(op) && hasOpaqueEdges(op)) {
      setAllToEntryStates(latticesOf(op->getResults()));
      for (Region &region : op->getRegions())
        if (!region.empty() && isLive(&region.front()))
          setAllToEntryStates(latticesOf(region.getArguments()));
    }
    // In a graph region, such a use may close a cycle.
    for (Value operand : op->getOperands())
      if (Operation *source = operand.getDefiningOp();
          source && source->getBlock())
        if (Operation *user = source->getBlock()->findAncestorOpInBlock(*op);
            user && !source->isBeforeInBlock(user))
          setToEntryState(getLatticeElement(operand));
  }

  SmallVector<AbstractSparseLattice *> latticesOf(ValueRange values) {
    return llvm::map_to_vector(
        values, [&](Value value) { return getLatticeElement(value); });
  }

  LogicalResult visitOperationImpl(Operation *op, ConstLattices operands,
                                   Lattices results) override {
    if (op == root || !llvm::all_of(operands, [](auto *operand) {
          return bool(Cell::stateOf(operand));
        }))
      return success();
    return transfer(op, operands, results);
  }

  /// MLIR's own searches the module for the callee each time.
  LogicalResult visitCallOperation(CallOpInterface call, ConstLattices,
                                   Lattices results) override {
    auto callee = dyn_cast_if_present<CallableOpInterface>(
        call.resolveCallableInTable(&symbols));
    ProgramPoint *point = getProgramPointAfter(call);
    const auto *returns = getOrCreateFor<PredecessorState>(point, point);
    if (!callee || !returns->allPredecessorsKnown())
      setAllToEntryStates(results);
    else
      for (Operation *exit : returns->getKnownPredecessors())
        for (auto [result, operand] : llvm::zip(results, exit->getOperands()))
          join(result, *getLatticeElementFor(point, operand));
    return success();
  }

  void visitExternalCallImpl(CallOpInterface, ConstLattices,
                             Lattices results) override {
    setAllToEntryStates(results);
  }

  void visitNonControlFlowArgumentsImpl(Operation *,
                                        const RegionSuccessor &successor,
                                        Lattices lattices,
                                        unsigned firstIndex) override {
    setAllToEntryStates(lattices.take_front(firstIndex));
    setAllToEntryStates(lattices.drop_front(
        firstIndex + successor.getSuccessorInputs().size()));
  }

  void setToEntryState(AbstractSparseLattice *lattice) override {
    setToBoundary(lattice);
  }

  SymbolsWithin &symbols;
  std::pair<Block *, bool> lastBlock;
};

class Backward final
    : public Sparse<AbstractSparseBackwardDataFlowAnalysis, true> {
public:
  using Sparse::Sparse;

private:
  LogicalResult visitOperationImpl(Operation *op, Lattices operands,
                                   ConstLattices results) override {
    if (op == root || operands.empty())
      return success();
    // MLIR comes here with these only if it cannot tell where the operands go.
    if (!isa<CallOpInterface>(op) && !op->hasTrait<OpTrait::IsTerminator>() &&
        !op->getNumSuccessors())
      return transfer(op, results, operands);
    setAllToExitStates(operands);
    return success();
  }

  void visitExternalCallImpl(CallOpInterface, Lattices operands,
                             ConstLattices) override {
    setAllToExitStates(operands);
  }
  void visitBranchOperand(OpOperand &operand) override {
    setToBoundary(getLatticeElement(operand.get()));
  }
  void visitCallOperand(OpOperand &operand) override {
    visitBranchOperand(operand);
  }
  void visitNonControlFlowArguments(RegionSuccessor &,
                                    ArrayRef<BlockArgument>) override {}
  void setToExitState(AbstractSparseLattice *lattice) override {
    setToBoundary(lattice);
  }
};

} // namespace

std::vector<std::pair<Value, State>>
solveDataflow(Operation *root, const Domain &domain, bool isBackward) {
  DataFlowSolver solver;
  SymbolsWithin symbols(root);
  solveReachability(solver, root, symbols);
  Cells cells{domain};
  if (isBackward)
    solver.load<Backward>(cells, symbols);
  else
    solver.load<Forward>(cells, symbols);
  (void)solver.initializeAndRun(root);

  std::vector<std::pair<Value, State>> states;
  auto collect = [&](ValueRange values) {
    for (Value value : values)
      if (Cell *cell = cells.byValue.lookup(value); cell && cell->state)
        states.emplace_back(value, std::move(cell->state));
  };
  forEachOp(root, [&](Operation *op) {
    if (op == root)
      return;
    if (!op->getPrevNode())
      collect(op->getBlock()->getArguments());
    collect(op->getResults());
  });
  return states;
}

} // namespace ext
