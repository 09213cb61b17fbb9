// Which blocks, edges and calls can be reached, for a sparse analysis to
// follow.
#pragma once

#include "core/analysis/symbols_within.h"
#include "mlir/Analysis/DataFlowFramework.h"

namespace ext {

/// Solves MLIR's dead code analysis of `root`, and hides in `symbols` the calls
/// that do more than run their callee. Unlike `sccp` it folds nothing, since a
/// fold may change the IR: a condition is known only if a constant defines it.
void solveReachability(DataFlowSolver &solver, Operation *root,
                       SymbolsWithin &symbols);

} // namespace ext
