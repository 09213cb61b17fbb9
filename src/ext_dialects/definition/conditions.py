"""Constraints that narrow another by a test."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from .._native._module import conditions as native
from .constraints import Constraint, IrdlWriter, Native, NativeConstraints


class Condition(Constraint):
    """In `Annotated[C, condition]` it is tested after `C`, which says how the field is stored."""

    summary: str
    """Completes "must be ..." in an error."""
    only_narrows = True

    def to_irdl(self, writer: IrdlWriter) -> str:
        writer.lose(f"the condition '{self.summary}' is left out")
        return ""


@dataclass(eq=False)
class Predicate(Condition):
    fn: Callable[[Any], object]
    summary: str

    def to_native(self, table: NativeConstraints, children: list[Native]) -> Native:
        return native.predicate(table.context, self.fn, self.summary)


@dataclass(eq=False)
class Bits(Condition):
    """An IntegerAttr with no bit set outside `mask`."""

    mask: int
    summary: str
    can_be_type = False

    def to_native(self, table: NativeConstraints, children: list[Native]) -> Native:
        return native.bits(self.mask, self.summary)
