// The order in which a dataflow analysis goes back to what it has visited.
#pragma once

#include "core/support.h"
#include "mlir/Analysis/DataFlowFramework.h"
#include "llvm/Support/SaveAndRestore.h"

#include <set>

namespace ext {

/// MLIR's solver visits a point again for each change to one of its inputs, and
/// reads them all each time. That is quadratic in the calls of a function. This
/// goes over the IR in sweeps instead, each of which visits a point once.
template <typename Analysis, bool isBackward = false>
class InSweeps : public Analysis {
public:
  template <typename... Args>
  InSweeps(DataFlowSolver &solver, Args &&...arguments)
      : Analysis(solver, std::forward<Args>(arguments)...), solver(solver) {}

  LogicalResult initialize(Operation *top) override {
    // The solver initializes all its analyses again when it gets another.
    if (std::exchange(isInitialized, true))
      return success();
    root = top;
    llvm::SaveAndRestore notYet(defers, false);
    return Analysis::initialize(top);
  }

  /// A null point stands for the next that is pending.
  LogicalResult visit(ProgramPoint *point) override {
    if (point && !(defers && canBeCostly(point)))
      return Analysis::visit(point);
    if (point) {
      if (pending.empty())
        solver.enqueue({nullptr, this});
      pending.emplace(positionOf(point), point);
      return success();
    }
    auto next = pending.upper_bound(current);
    if (next == pending.end())
      next = pending.begin();
    current = *next;
    pending.erase(next);
    ++numVisits;
    LogicalResult result = Analysis::visit(current.second);
    if (!pending.empty())
      solver.enqueue({nullptr, this});
    return result;
  }

protected:
  virtual bool canBeCostly(ProgramPoint *) const { return true; }

  DataFlowSolver &solver;
  Operation *root = nullptr;
  size_t numVisits = 0;

private:
  int64_t positionOf(ProgramPoint *point) {
    // Forwards, an op gets its results after its regions have run.
    if (positions.empty())
      root->walk(
          [&](Operation *op) { positions.try_emplace(op, positions.size()); });
    Block *block = point->getBlock();
    int64_t position = !point->isBlockStart()
                           ? 2 * positions.lookup(point->getPrevOp()) + 1
                           : 2 * positions.lookup(firstLeafOf(block));
    return isBackward ? -position : position;
  }

  static Operation *firstLeafOf(Block *block) {
    Operation *first = nullptr;
    block->walk([&](Operation *op) {
      first = op;
      return WalkResult::interrupt();
    });
    return first;
  }

  using Item = std::pair<int64_t, ProgramPoint *>;
  bool isInitialized = false, defers = true;
  DenseMap<Operation *, int64_t> positions;
  std::set<Item> pending;
  Item current{INT64_MIN, nullptr};
};

} // namespace ext
