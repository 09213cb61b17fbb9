"""The analyses that MLIR ships. Each answers for the IR as it is when it is asked."""

from __future__ import annotations

from typing import TypeAlias

from mlir import ir

from .._native._module import analysis as native

Root: TypeAlias = ir.Module | ir.Operation | ir.OpView


class _Rooted:
    def __init__(self, root: Root) -> None:
        super().__init__(root)  # type: ignore[call-arg]
        self.root = root


class DominanceInfo(_Rooted, native.DominanceInfo):
    """What must run before what."""


class PostDominanceInfo(_Rooted, native.PostDominanceInfo):
    """What must run after what."""


class Liveness(_Rooted, native.Liveness):
    """Which values are still to be used."""


class AliasAnalysis(_Rooted, native.AliasAnalysis):
    """Which values may be the same memory."""


class CallGraph(_Rooted, native.CallGraph):
    """Which functions in the root call which."""
