"""The dataflow graph, which MLIR's `view-op-graph` draws.

That pass does not escape what it prints, and has no node for a value from outside its op. So it
is given a stand-in, which has the op's structure but none of its text, and we fill in the labels.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any

from .._native._module import notebook as native
from ..runtime.stock import ir
from .dot import STYLE, escape
from .walking import ops_of

# Where the pass writes the label of a cluster, the name of a value or the name of an op.
_SLOT = re.compile(r'label = "[\w.]*";|%[\w#]+|op\.\d+')


def _frame(title: str) -> str:
    return f'label = "{escape(title)}"; peripheries = {int(bool(title))};'


def _listed(names: Iterable[str]) -> str:
    return ", ".join(names)


def _distinct(values: Iterable[Any]) -> list[Any]:
    """As plain values, since the class that a value caster gives may overload `==`."""
    return list(dict.fromkeys(map(ir.Value, values)))


class _StandIn:
    """Each method gives IR, and adds to `slots` in the order in which the pass draws that IR."""

    def __init__(self, labels: native.Labels) -> None:
        self.labels = labels
        self.slots: list[str] = []
        self.names: dict[Any, str] = {}
        self.defined: set[Any] = set()
        self.kinds: dict[str, int] = {}

    def name(self, value: Any) -> str:
        return self.names.setdefault(value, f"%v{len(self.names)}")

    def arguments(self, values: list[Any]) -> str:
        self.defined.update(values)
        self.slots += [escape(f"{self.labels.value(v)}: {self.labels.type(v)}") for v in values]
        return _listed(f"{self.name(value)}: i1" for value in values)

    def op(self, op: Any) -> str:
        # The pass has one port for each value, however often the op uses it.
        operands, results = _distinct(op.operands), _distinct(op.results)
        self.defined.update(results)
        text, regions = self.labels.op(op), []
        if len(op.regions):
            self.slots.append(_frame(text))
            for region in op.regions:
                blocks = []
                for index, block in enumerate(region):
                    self.slots.append(_frame(self.title(op, region, block)))
                    blocks.append(f"^b{index}({self.arguments(_distinct(block.arguments))}):")
                    blocks += map(self.op, ops_of(block))
                regions.append("{" + "\n".join(blocks) + "}")
        else:
            self.slots += [escape(self.labels.value(value)) for value in operands]
            self.slots.append(escape(text.partition(" = ")[2] if results else text))
            self.slots += [escape(self.labels.value(value)) for value in results]
        # Ops of one name get one colour.
        kind = self.kinds.setdefault(self.labels.name(op), len(self.kinds))
        return (
            (f"{_listed(map(self.name, results))} = " if results else "")
            + f'"op.{kind}"({_listed(map(self.name, operands))})'
            + (f"({_listed(regions)})" if regions else "")
            + f" : ({_listed(['i1'] * len(operands))}) -> ({_listed(['i1'] * len(results))})"
        )

    def title(self, op: Any, region: Any, block: Any) -> str:
        parts = [f"region {list(op.regions).index(region)}"] if len(op.regions) > 1 else []
        return " ".join(parts + [self.labels.block(block)] * (len(region.blocks) > 1))


def dataflow_dot(op: Any, labels: native.Labels) -> str:
    stand_in = _StandIn(labels)
    body = stand_in.op(op)
    inner, stand_in.slots = stand_in.slots, [_frame(""), _frame("")]
    outside = stand_in.arguments([each for each in stand_in.names if each not in stand_in.defined])
    dot = native.view_op_graph(f'"builtin.module"() ({{^b({outside}): {body}}}) : () -> ()')
    if dot is None:
        raise ValueError("cannot draw IR that uses a value outside the region that defines it")
    slots = iter(stand_in.slots + inner)
    return _SLOT.sub(lambda _: next(slots), dot).replace("{\n", "{\n" + STYLE, 1)
