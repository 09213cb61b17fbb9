"""The tokens that a piece of text can begin with."""

from __future__ import annotations

import re
from typing import NamedTuple

from mlir import ir

from ..definition import constraints as c

KEYWORD = re.compile(r"[A-Za-z_][A-Za-z0-9_$.]*")
DIGIT = "0"


class Start(NamedTuple):
    """Mirrors the native `Start`. A name, string or number is known by its first character."""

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


# Any attribute may be written as an alias.
ALIAS = Start.of("#")
TYPE = Start(
    frozenset(("(", "!", "complex", "index", "memref", "none", "tensor", "tuple", "vector")),
    frozenset(("bf", "f", "i", "si", "tf", "ui")),
)
_NUMBER = Start.of("-", DIGIT)
_BY_FAMILY = {
    "ArrayAttr": Start.of("["),
    "BoolAttr": Start.of("true", "false"),
    "DictAttr": Start.of("{"),
    "ElementsAttr": Start.of("dense", "dense_resource", "sparse"),
    "FloatAttr": _NUMBER,
    "IntegerAttr": _NUMBER.union(Start.of("true", "false")),
    "StringAttr": Start.of('"'),
    "SymbolRefAttr": Start.of("@"),
    "TypedAttr": _NUMBER.union(Start.of("true", "false", '"', "dense", "dense_resource", "sparse")),
}
ATTRIBUTE = ALIAS.union(
    TYPE,
    *_BY_FAMILY.values(),
    Start.of("affine_map", "affine_set", "array", "distinct", "loc", "strided", "unit"),
)


def start_in_full(constraint: c.Constraint) -> Start:
    """For a member of `constraint`, as MLIR prints it."""
    if isinstance(constraint, c.Wrapped) or not constraint.can_be_attribute:
        return TYPE
    if isinstance(constraint, c.AllOf | c.Variable | c.Plain | c.Enumeration):
        return start_in_full(constraint.children[0])
    if isinstance(constraint, c.AnyOf):
        return Start.of().union(*map(start_in_full, constraint.children))
    if isinstance(constraint, c.Parametric):
        return ALIAS
    if isinstance(constraint, c.Exact) and constraint.cls is ir.UnitAttr:
        return ALIAS.union(Start.of("unit"))
    family = "ArrayAttr" if isinstance(constraint, c.Each) else getattr(constraint, "family", "")
    if re.fullmatch(r"Dense\w+ArrayAttr", family or ""):
        return ALIAS.union(Start.of("array"))
    found = [start for name, start in _BY_FAMILY.items() if (family or "").endswith(name)]
    return ALIAS.union(*found) if found else ATTRIBUTE
