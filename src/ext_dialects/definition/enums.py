"""Fields that are annotated with an enum."""

from __future__ import annotations

import enum
import functools
import operator
from typing import Any

from mlir import ir

from .. import _native
from .codec import Codec
from .conditions import Bits
from .constraints import AllOf, AnyOf, Base, Constraint, Enumeration, Exact, Plain

STRING = Base.of(ir.StringAttr)


def integer_attr(width: int) -> Base:
    return Base.of(ir.IntegerAttr, Exact(ir.IntegerType, (width, "signless")))


def stored_value(member: enum.Enum) -> int | str:
    """What the IR holds for a member: its value if all are ints or all strings, else its name."""
    return _signed(member.value) if _stores_values(type(member)) else str(member.name)


def storage_of(enumeration: Constraint) -> Constraint:
    """The kind of attribute that holds the members of an enum."""
    return next(node for node in enumeration.walk() if isinstance(node, Base))


def _stores_values(cls: type[enum.Enum]) -> bool:
    return {type(member.value) for member in cls.__members__.values()} in ({int}, {str})


def _signed(value: int | str) -> int | str:
    """The top bit of 64 is the sign of an `i64`."""
    return value - (1 << 64) if isinstance(value, int) and value >= 1 << 63 else value


def _width(cls: type[enum.Enum], numbers: list[int]) -> int:
    low, high = min(numbers), max(numbers)
    if low < -(1 << 63) or high >= 1 << (63 if low < 0 else 64):
        raise TypeError(f"the values of the enum {cls.__name__} do not fit in 64 bits")
    return 32 if low >= -(1 << 31) and high < 1 << 31 else 64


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
        stored = AllOf((guide, Bits(int(_signed(mask)), summary)))

    def encode(given: Any, what: str) -> object:
        member = given if isinstance(given, cls) else _member_of(cls, given)
        if member is None or (mask is not None and member.value & ~mask):
            raise ValueError(f"{what} must be a {cls.__name__}, but got {given!r}")
        return _signed(member.value) if by_value else member.name

    def decode(attribute: Any) -> object:
        value = _native.read_scalar(attribute)
        if value in members:
            return members[value]
        return cls(value % (1 << 64) if mask is not None and mask > 0 else value)

    return Enumeration(cls, (stored,)), Codec(encode, decode, takes=lambda v: isinstance(v, cls))


def _member_of(cls: type[enum.Enum], value: object) -> enum.Enum | None:
    """A plain value stands for the member that has it, but another enum's member does not."""
    try:
        return None if isinstance(value, enum.Enum) else cls(value)
    except ValueError:
        return None
