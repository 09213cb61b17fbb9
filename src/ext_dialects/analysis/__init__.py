"""MLIR's analyses, for any op, and the bases of a dataflow analysis of your own."""

from .._native._module import analysis as _native
from .._native._module.analysis import (
    AliasAnalysis,
    AliasResult,
    CallGraph,
    DominanceInfo,
    Liveness,
    ModRefResult,
    PostDominanceInfo,
    backward_slice,
    forward_slice,
    is_pure,
    symbol_uses,
)
from .dataflow import ConvergenceError, SparseBackwardAnalysis, SparseForwardAnalysis, States

__all__ = [
    "AliasAnalysis",
    "AliasResult",
    "CallGraph",
    "ConvergenceError",
    "DominanceInfo",
    "Liveness",
    "ModRefResult",
    "PostDominanceInfo",
    "SparseBackwardAnalysis",
    "SparseForwardAnalysis",
    "States",
    "backward_slice",
    "forward_slice",
    "is_pure",
    "symbol_uses",
]

_native.watch_stock_functions()
