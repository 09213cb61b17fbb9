"""Fields that are annotated with an enum."""

from __future__ import annotations

import enum
import functools
import operator
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, TypeVar

from mlir import ir

from .. import _native
from .codec import Codec
from .conditions import Bits
from .constraints import AllOf, AnyOf, Base, Constraint, Enumeration, Exact, Plain

STRING = Base.of(ir.StringAttr)
_Class = TypeVar("_Class", bound=type)


@dataclass(frozen=True)
class EnumInfo:
    """Decorates an enum of ints, to say how the IR stores and spells its members.

    `keywords` has the spellings that differ from the names. A combination of flags is written with
    `separator`, and with the members that stand for several only if `prints_groups`.
    """

    width: int | None = None
    _: KW_ONLY
    keywords: Mapping[str, str] = field(default_factory=dict)
    separator: str = " | "
    prints_groups: bool = True

    def __call__(self, cls: _Class) -> _Class:
        if not isinstance(cls, enum.EnumType):
            raise TypeError(f"EnumInfo is for an enum, but got {cls!r}")
        if self.separator.strip(" ") not in ("|", ","):
            raise ValueError(f"the separator must be a bar or a comma, but is {self.separator!r}")
        if unknown := self.keywords.keys() - cls.__members__.keys():
            raise ValueError(f"the enum {cls.__name__} has no member {min(unknown)!r}")
        if len({self.keywords.get(name, name) for name in cls.__members__}) < len(cls.__members__):
            raise ValueError(f"two members of the enum {cls.__name__} have one keyword")
        cls._enum_info = self  # type: ignore[attr-defined]
        return cls


def info_of(cls: type) -> EnumInfo:
    return getattr(cls, "_enum_info", _USUAL)


_USUAL = EnumInfo()


def integer_attr(width: int) -> Base:
    return Base.of(ir.IntegerAttr, Exact(ir.IntegerType, (width, "signless")))


def stored_value(member: enum.Enum) -> int | str:
    """What the IR holds for a member: its value if all are ints or all strings, else its name."""
    return _signed(type(member), member.value) if _stores_values(type(member)) else str(member.name)


def storage_of(enumeration: Constraint) -> Constraint:
    """The kind of attribute that holds the members of an enum."""
    return next(node for node in enumeration.walk() if isinstance(node, Base))


@functools.lru_cache(maxsize=8)
def _stores_values(cls: type[enum.Enum]) -> bool:
    return {type(member.value) for member in cls.__members__.values()} in ({int}, {str})


def _signed(cls: type, value: int | str) -> int | str:
    """The top bit is the sign of the stored integer."""
    width = info_of(cls).width or 64
    return value - (1 << width) if isinstance(value, int) and value >= 1 << (width - 1) else value


def _width(cls: type[enum.Enum], numbers: list[int]) -> int:
    low, high, width = min(numbers), max(numbers), info_of(cls).width
    most = width or 64
    if not 1 < most <= 64 or low < -(1 << (most - 1)) or high >= 1 << (most - (low < 0)):
        raise TypeError(f"the values of the enum {cls.__name__} do not fit in {most} bits")
    return width or (32 if low >= -(1 << 31) and high < 1 << 31 else 64)


def read_enum(cls: type[enum.Enum]) -> tuple[Enumeration, Codec]:
    members = {stored_value(member): member for member in cls.__members__.values()}
    if not members:
        raise TypeError(f"the enum {cls.__name__} has no members")
    by_value = _stores_values(cls)
    numbers = [member.value for key, member in members.items() if isinstance(key, int)]
    guide = integer_attr(_width(cls, numbers)) if numbers else STRING
    mask = functools.reduce(operator.or_, numbers, 0) if issubclass(cls, enum.Flag) else None

    stored: Constraint
    if mask is None:
        stored = AnyOf(tuple(Plain(key, guide) for key in members))
    else:
        summary = f"a combination of {cls.__name__}'s flags"
        stored = AllOf((guide, Bits(int(_signed(cls, mask)), summary)))

    def encode(given: Any, what: str) -> object:
        member = given if isinstance(given, cls) else _member_of(cls, given)
        if member is None or (mask is not None and member.value & ~mask):
            raise ValueError(f"{what} must be a {cls.__name__}, but got {given!r}")
        return _signed(cls, member.value) if by_value else member.name

    def decode(attribute: Any) -> object:
        value = _native.read_scalar(attribute)
        if value in members:
            return members[value]
        return cls(
            value % (1 << (info_of(cls).width or 64)) if mask is not None and mask > 0 else value
        )

    return Enumeration(cls, (stored,)), Codec(encode, decode, takes=lambda v: isinstance(v, cls))


def _member_of(cls: type[enum.Enum], value: object) -> enum.Enum | None:
    """A plain value stands for the member that has it, but another enum's member does not."""
    try:
        return None if isinstance(value, enum.Enum) else cls(value)
    except ValueError:
        return None
