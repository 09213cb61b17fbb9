"""The tokens that a piece of text can begin with."""

from __future__ import annotations

import re
from typing import NamedTuple

from mlir import ir

from ..definition import constraints as c
from ..definition.families import FAMILIES
from ..definition.measures import IsA

KEYWORD = re.compile(r"[A-Za-z_][A-Za-z0-9_$.]*")
DIGIT = "0"


class Start(NamedTuple):
    """A name, string or number is known by its first character."""

    tokens: frozenset[str]
    prefixes: frozenset[str] = frozenset()
    """It is also any word that has one of these, and then a digit."""

    @staticmethod
    def of(*tokens: str) -> Start:
        return Start(frozenset(tokens))

    def union(self, *others: Start) -> Start:
        return Start(*(frozenset().union(*sets) for sets in zip(self, *others, strict=True)))

    def overlaps(self, other: Start) -> bool:
        return (
            not self.tokens.isdisjoint(other.tokens)
            or not self.prefixes.isdisjoint(other.prefixes)
            or self._has_prefix_of(other)
            or other._has_prefix_of(self)
        )

    def has_words(self) -> bool:
        return bool(self.prefixes) or any(map(KEYWORD.fullmatch, self.tokens))

    def _has_prefix_of(self, other: Start) -> bool:
        return any(
            token.startswith(prefix) and token[len(prefix) :][:1].isdigit()
            for prefix in self.prefixes
            for token in other.tokens
        )


COLON, COMMA = Start.of(":"), Start.of(",")
# Any attribute may be written as an alias.
ALIAS = Start.of("#")
TYPE = Start(
    frozenset(("(", "!", "complex", "index", "memref", "none", "tensor", "tuple", "vector")),
    frozenset(("bf", "f", "i", "si", "tf", "ui")),
)
ATTRIBUTE = ALIAS.union(
    TYPE,
    *(Start.of(*family.starts) for family in FAMILIES.values()),
    Start.of("affine_map", "affine_set", "distinct", "loc", "strided", "unit"),
)


def start_in_full(constraint: c.Constraint) -> Start:
    """For a member of `constraint`, as MLIR prints it."""
    core = constraint.core
    if isinstance(core, c.Wrapped) or not (constraint.can_be_attribute and core.can_be_attribute):
        return TYPE
    if isinstance(core, c.AnyOf | c.Enumeration):
        return Start.of().union(*map(start_in_full, core.children))
    if isinstance(core, c.Parametric | IsA):
        return ALIAS
    if isinstance(core, c.Exact) and core.cls is ir.UnitAttr:
        return ALIAS.union(Start.of("unit"))
    family = FAMILIES["ArrayAttr"] if isinstance(core, c.Each) else getattr(core, "family", None)
    return ALIAS.union(Start.of(*family.starts)) if family and family.starts else ATTRIBUTE
