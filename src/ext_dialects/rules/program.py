"""A rule as the native module reads it; `core/rules/rule.h` says what the parts mean."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from .._native._module.rules import Destination, ExprKind, Operator


class Expr(NamedTuple):
    kind: ExprKind
    arguments: tuple[Expr, ...] = ()
    number: int = 0
    position: int | None = None
    operator: Operator = Operator.EQ
    entity: object = None
    literal: object = None
    constraints: Sequence[object] = ()
    function: Function | None = None


class Function(NamedTuple):
    function: Callable[..., object]
    is_condition: bool
    destination: Destination


class Capture(NamedTuple):
    slots: list[int]
    spread: int | None
    parts: list[Capture]
    position: int = 0


class OpMatcher(NamedTuple):
    name: str | None
    source: int
    position: int | None
    operands: list[Capture]
    results: list[Capture]
    attributes: dict[str, int]
    checks: list[Expr]
    regions: list[bool]
    is_kept: bool = False


class RegionUse(NamedTuple):
    source: Expr | None = None
    terminator: str | None = None
    is_repeated: bool = False


class OpMaker(NamedTuple):
    name: str | None
    operands: list[list[Expr]]
    results: list[list[Expr] | None]
    has_operand_sizes: bool
    has_result_sizes: bool
    attributes: dict[str, Expr]
    hint: Expr
    regions: list[RegionUse]


class Test(NamedTuple):
    test: Expr
    text: str


class Program(NamedTuple):
    benefit: int
    num_slots: int
    matchers: list[OpMatcher]
    conditions: list[Test]
    makers: list[OpMaker]
    replacement: list[Expr]
