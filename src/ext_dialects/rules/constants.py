"""Makes the types and attributes that are written out in a rule, in one context."""

from __future__ import annotations

import contextlib
from typing import Any, get_origin

from mlir import ir

from .._native._module import rules as native
from ..definition.annotations import AnnotationReader, Readings
from ..definition.constraints import Constraint, NativeConstraints
from ..definition.fields import Field
from .symbols import Symbol
from .terms import Default

Place = tuple[str, Field] | None
"""The op of ours, and its field, that an attribute is for."""


def _refuse_text(text: str) -> object:
    raise TypeError(f"expected a type, but got the string {text!r}")


def check_plain(value: object) -> None:
    if isinstance(value, Symbol):
        raise TypeError(f"{value!r} cannot be part of a list or dict attribute; use call()")
    if isinstance(value, list | tuple | dict) and not isinstance(value, Default):
        for item in value.values() if isinstance(value, dict) else value:
            check_plain(item)


class Constants:
    """Without a context it makes nothing, so that a rule can be checked where it is defined."""

    def __init__(self, context: ir.Context | None, known: Readings) -> None:
        self.context = context
        self._reader = AnnotationReader(_refuse_text, is_final=True, known=known)
        self.lowered = NativeConstraints(context) if context else None
        self.dialects: list[Any] = []
        """The Python dialects whose types and attributes have been asked for."""

    def as_constraint(self, value: object) -> Constraint | None:
        """Reads a type, an attribute or an annotation. None for a plain value."""
        is_class = isinstance(value, (type, ir.Type, ir.Attribute, Constraint))
        if is_class or get_origin(value) or type(value).__name__ == "TypeAliasType":
            return self._reader.constraint(value)
        return None

    def lower(self, constraint: Constraint) -> object:
        self.dialects += constraint._dialects
        return None if self.lowered is None else self.lowered[constraint]

    def build(self, constraint: Constraint) -> object:
        self.lower(constraint)
        return None if self.lowered is None else self.lowered.build(constraint)

    def default(self, value: object) -> object:
        return value.factory() if self.context and isinstance(value, Default) else value

    def destination(self, place: Place) -> native.Destination:
        if self.context and place:
            return native.Destination(self.context, op=place[0], field=place[1].name)
        return native.Destination()

    def convert(self, value: object, place: Place) -> object:
        """The attribute that a constructor makes of a plain value; None if that means absent."""
        check_plain(value)
        return self.context and self.destination(place).convert(self.context, value)

    def convert_number(self, value: float, place: Place) -> object:
        """The same, or None if the number may fit only a type that a match will give."""
        if place and not place[1].constraint.variables() and abs(value) < 2**63:
            return self.convert(value, place)
        with contextlib.suppress(ValueError):
            return self.convert(value, place)
        return None
