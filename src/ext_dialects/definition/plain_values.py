"""Attribute fields that are annotated with, and read as, plain Python types."""

from __future__ import annotations

import enum
import functools
import operator
from collections.abc import Callable
from typing import Any, NamedTuple

from mlir import ir

from .constraints import AllOf, AnyOf, Base, Bits, Constraint, Enumeration, Exact, Plain


class Codec(NamedTuple):
    """`encode(value, what)` prepares a value for conversion; `decode(attribute)` reads it back."""

    encode: Callable[[Any, str], object] | None = None
    decode: Callable[[Any], object] | None = None


def _integer_attr(width: int) -> Base:
    return Base(ir.IntegerAttr, "IntegerAttr", (Exact(ir.IntegerType, (width, "signless")),))


def _to_array(attribute: Any) -> object:
    import numpy

    return numpy.array(attribute)


_VALUE = Codec(decode=operator.attrgetter("value"))
_STRING = Base(ir.StringAttr, "StringAttr")
_SCALARS: dict[type, tuple[Constraint, Codec]] = {
    bool: (Base(ir.BoolAttr, "BoolAttr"), _VALUE),
    int: (_integer_attr(64), _VALUE),
    float: (Base(ir.FloatAttr, "FloatAttr", (Exact(ir.F64Type, ()),)), _VALUE),
    str: (_STRING, _VALUE),
    bytes: (_STRING, Codec(decode=operator.attrgetter("value_bytes"))),
}


def read_plain_type(cls: type) -> tuple[Constraint, Codec] | None:
    """How a field of that Python type is stored; None if it is not such a type."""
    if issubclass(cls, enum.Enum):
        return _read_enum(cls)
    if (cls.__module__, cls.__name__) == ("numpy", "ndarray"):
        return Base(ir.DenseElementsAttr, "DenseElementsAttr"), Codec(decode=_to_array)
    return _SCALARS.get(cls)


def read_literal(values: tuple[Any, ...]) -> tuple[Constraint, Codec]:
    if not all(type(value) in (bool, int, str) for value in values):
        raise TypeError(f"a Literal may hold only bools, ints and strings, but got {values}")
    return AnyOf(tuple(Plain(value, _SCALARS[type(value)][0]) for value in values)), _VALUE


def stored_value(member: enum.Enum) -> int | str:
    """What the IR holds for a member: its value if all are ints or all strings, else its name."""
    return member.value if _stores_values(type(member)) else str(member.name)


def _stores_values(cls: type[enum.Enum]) -> bool:
    return {type(member.value) for member in cls.__members__.values()} in ({int}, {str})


def _read_enum(cls: type[enum.Enum]) -> tuple[Constraint, Codec]:
    members = {stored_value(member): member for member in cls.__members__.values()}
    if not members:
        raise TypeError(f"the enum {cls.__name__} has no members")
    numbers = [key for key in members if isinstance(key, int)]
    if any(not -(1 << 63) <= number < (1 << 63) for number in numbers):
        raise TypeError(f"the values of the enum {cls.__name__} do not fit in 64 bits")
    is_narrow = all(-(1 << 31) <= number < (1 << 31) for number in numbers)
    guide = _integer_attr(32 if is_narrow else 64) if numbers else _STRING
    by_value = _stores_values(cls)

    stored: Constraint
    if issubclass(cls, enum.Flag):
        mask = functools.reduce(operator.or_, numbers)
        stored = AllOf((guide, Bits(mask, f"a combination of {cls.__name__}'s flags")))
    else:
        stored = AnyOf(tuple(Plain(key, guide) for key in members))

    def encode(value: Any, what: str) -> object:
        if not isinstance(value, cls):
            try:
                value = cls(value)
            except ValueError:
                raise ValueError(f"{what} must be a {cls.__name__}, but got {value!r}") from None
        return value.value if by_value else value.name

    def decode(attribute: Any) -> object:
        return members[attribute.value] if attribute.value in members else cls(attribute.value)

    return Enumeration(cls, (stored,)), Codec(encode, decode)


def list_codec(element: Codec) -> Codec:
    encode_one, decode_one = element

    def encode(values: Any, what: str) -> object:
        if encode_one is None or not isinstance(values, list | tuple):
            return values
        return [v if isinstance(v, ir.Attribute) else encode_one(v, what) for v in values]

    def decode(array: Any) -> object:
        return [decode_one(item) for item in array] if decode_one else list(array)

    return Codec(encode if encode_one else None, decode)
