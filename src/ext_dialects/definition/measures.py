"""Conditions on the size, the value or the class of a type or an attribute. All are native."""

from __future__ import annotations

import operator
import re
from dataclasses import dataclass
from typing import Any, ClassVar

from .._native._module import conditions as native
from .annotations import AnnotationReader
from .conditions import Condition
from .constraints import Constraint, Native, NativeConstraints, Printed

_LOWEST, _HIGHEST = -(2**63), 2**63 - 1
_NAME = re.compile(r"[!#][A-Za-z_][\w$]*\.[\w$.]+", re.ASCII)


class Measured(Condition):
    """The measure is one of `among` if any are given, within `min` and `max`, and not `but`."""

    measure: ClassVar[native.Measure]
    _noun: ClassVar[str]

    def __init__(
        self, *among: int, min: int | None = None, max: int | None = None, but: int | None = None
    ) -> None:
        self.among, self.min, self.max, self.but = among, min, max, but
        limits = {"at least": min, "at most": max, "other than": but}
        given = [*among, *(each for each in limits.values() if each is not None)]
        if not given or not all(_LOWEST <= operator.index(each) <= _HIGHEST for each in given):
            raise ValueError(f"{type(self).__name__}() needs values or limits that fit in 64 bits")
        words = [f"{word} {limit}" for word, limit in limits.items() if limit is not None]
        parts = filter(None, [" or ".join(map(str, among)), *words])
        self.summary = f"{self._noun} {' and '.join(parts)}"

    def __repr__(self) -> str:
        return f"<{self.summary}>"

    def to_native(self, table: NativeConstraints, children: list[Native]) -> Native:
        low = _LOWEST if self.min is None else self.min
        high = _HIGHEST if self.max is None else self.max
        return native.measured(self.measure, self.among, low, high, self.but, self.summary)


class Rank(Measured):
    """Of a shaped type that has one, or of an attribute of such a type."""

    measure, _noun = native.Measure.RANK, "of rank"


class NumElements(Measured):
    """Of a static shape, or of an array attribute."""

    measure, _noun = native.Measure.NUM_ELEMENTS, "of size"


class Dimensions(Measured):
    """Each of those of a ranked shape. A dynamic one is negative."""

    measure, _noun = native.Measure.DIMENSIONS, "with each dimension"


class Width(Measured):
    """The bits of an integer or float type, or those that store a quantized type."""

    measure, _noun = native.Measure.WIDTH, "of width"


class Number(Measured):
    """The value of an integer attribute, or each of a dense array of integers."""

    measure, _noun = native.Measure.NUMBER, "of value"
    can_be_type = False


class Scalable(Condition):
    """A vector type with a scalable dimension."""

    summary = "scalable"
    can_be_attribute = False

    def to_native(self, table: NativeConstraints, children: list[Native]) -> Native:
        return native.scalable(self.summary)


class Not(Condition):
    """What does not satisfy the constraint."""

    summary = "not another constraint"

    def __init__(self, constraint: Any) -> None:
        self.children = (AnnotationReader(_refuse_text, is_final=True).constraint(constraint),)
        if self.children[0].variables():
            raise TypeError("Not(...) cannot hold a TypeVar")

    def to_native(self, table: NativeConstraints, children: list[Native]) -> Native:
        return native.negated(children[0], f"not ({children[0]})")


def _refuse_text(text: str) -> object:
    raise TypeError(f"Not(...) needs a constraint, but got the string {text!r}")


@dataclass(eq=False)
class IsA(Constraint):
    """A member of the class that MLIR has under a name, such as `!llvm.ptr`."""

    name: str

    def __post_init__(self) -> None:
        if not (isinstance(self.name, str) and _NAME.fullmatch(self.name)):
            raise ValueError(f"IsA needs a name like '!d.type' or '#d.attr', but got {self.name!r}")
        self.can_be_type = self.name[0] == "!"
        self.can_be_attribute = not self.can_be_type

    def to_native(self, table: NativeConstraints, children: list[Native]) -> Native:
        return native.named(self.can_be_type, self.name[1:], self.name)


def Is(text: str) -> Any:
    """The one type or attribute of another dialect that is written so, such as `!pdl.value`."""
    if not (isinstance(text, str) and text[:1] in ("!", "#")):
        raise ValueError(f"Is needs text that begins with ! or #, but got {text!r}")
    return Printed(text, text[0] == "!")
