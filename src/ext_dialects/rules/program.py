"""A rule as the native module reads it; `core/rules/rule.h` says what the parts mean."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple


class Expr(NamedTuple):
    kind: str
    arguments: tuple[Expr, ...] = ()
    number: int = 0
    position: int | None = None
    payload: Any = None


class Function(NamedTuple):
    """The payload of a call."""

    function: Callable[..., object]
    is_condition: bool
    place: tuple[str, str] | None
    """The op of ours, and its field, that the result is for."""


class Capture(NamedTuple):
    slots: list[int]
    spread: int | None


class OpMatcher(NamedTuple):
    name: str | None
    source: int
    position: int | None
    operands: list[Capture]
    results: list[Capture]
    attributes: list[tuple[str, int]]
    checks: list[Expr]
    is_kept: bool = False


class OpMaker(NamedTuple):
    name: str | None
    operands: list[list[Expr]]
    results: list[list[Expr] | None]
    has_operand_sizes: bool
    has_result_sizes: bool
    attributes: list[tuple[str, Expr]]
    hint: Expr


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
