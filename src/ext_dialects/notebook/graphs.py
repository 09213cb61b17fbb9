"""Draws an op as a graph."""

from __future__ import annotations

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from .._native._module import notebook as native
from ..runtime.stock import ir
from .control_flow import control_flow_dot
from .dataflow import dataflow_dot
from .dot import to_svg
from .extra import require
from .walking import Op, blocks_of, ops_of, to_operation

MAX_SIZE = 2000
MAX_DEPTH = 50
# A label has room for no more.
_MAX_ELEMENTS = 16


@dataclass(frozen=True)
class Graph:
    """A notebook shows it as SVG."""

    dot: str
    """The source, in Graphviz's language."""

    @functools.cached_property
    def svg(self) -> str:
        return to_svg(self.dot)

    def __str__(self) -> str:
        return self.dot

    def __repr__(self) -> str:
        return "<Graph: the picture is in .svg, and its source in .dot>"

    def _repr_svg_(self) -> str:
        return self.svg


def _dataflow_size(op: Any) -> int:
    arguments = sum(1 + len(block.arguments) for block in blocks_of(op))
    return 1 + len(op.operands) + len(op.results) + arguments


def _control_flow_size(op: Any) -> int:
    return len(op.successors) + len(op.regions) + len(blocks_of(op))


def _check_size(root: ir.Operation, size_of: Callable[[Any], int], parts: str) -> None:
    size, pending = 0, [(root, 0)]
    while pending:
        op, depth = pending.pop()
        size += size_of(op)
        if size > MAX_SIZE:
            raise ValueError(f"cannot draw more than {MAX_SIZE:,} {parts}; draw a smaller op")
        if depth > MAX_DEPTH:
            raise ValueError(f"cannot draw regions more than {MAX_DEPTH} deep; draw an inner op")
        pending += [(inner, depth + 1) for block in blocks_of(op) for inner in ops_of(block)]


def graph(op: Op, kind: Literal["data", "control"] = "data") -> Graph:
    """The dataflow or the control-flow graph of a module or an op, as it is now."""
    require("pygraphviz")
    root = to_operation(op)
    if kind == "data":
        _check_size(root, _dataflow_size, "ops, blocks, values and uses")
        return Graph(dataflow_dot(root, native.Labels(root, _MAX_ELEMENTS)))
    if kind == "control":
        _check_size(root, _control_flow_size, "regions, blocks and branches")
        return Graph(control_flow_dot(root, native.Labels(root, _MAX_ELEMENTS)))
    raise ValueError(f"a graph's kind is 'data' or 'control', but got {kind!r}")
