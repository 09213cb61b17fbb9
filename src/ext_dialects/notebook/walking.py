"""Finding the parts of an op."""

from __future__ import annotations

from typing import Any, TypeAlias

from ..runtime.stock import ir

Op: TypeAlias = "ir.Module | ir.Operation | ir.OpView"


def to_operation(op: Op) -> ir.Operation:
    if not isinstance(op, ir.Module | ir.Operation | ir.OpView):
        raise TypeError(f"expected a module or an op, but got {type(op).__name__}")
    return op.operation


def blocks_of(op: Any) -> list[Any]:
    return [block for region in op.regions for block in region]


def ops_of(block: Any) -> list[Any]:
    """Not as their own classes, whose fields may hide members such as `results`."""
    return [op.operation for op in block]
