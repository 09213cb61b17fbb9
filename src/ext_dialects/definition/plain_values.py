"""Attribute fields that are annotated with, and read as, plain Python types."""

from __future__ import annotations

import contextlib
import enum
import functools
import operator
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, get_args

from mlir import ir

from .constraints import AllOf, AnyOf, Base, Bits, Constraint, Each, Enumeration, Exact, Plain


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
_ARRAY = Codec(decode=_to_array)
_STRING = Base(ir.StringAttr, "StringAttr")
_SCALARS: dict[type, tuple[Constraint, Codec]] = {
    bool: (Base(ir.BoolAttr, "BoolAttr"), _VALUE),
    int: (_integer_attr(64), _VALUE),
    float: (Base(ir.FloatAttr, "FloatAttr", (Exact(ir.F64Type, ()),)), _VALUE),
    str: (_STRING, _VALUE),
    bytes: (_STRING, Codec(decode=operator.attrgetter("value_bytes"))),
}


def read_plain_type(cls: type, arguments: tuple[Any, ...] = ()) -> tuple[Constraint, Codec] | None:
    """How a field of that Python type is stored; None if it is not such a type."""
    if issubclass(cls, enum.Enum):
        return _read_enum(cls)
    if (cls.__module__, cls.__name__) == ("numpy", "ndarray"):
        return _read_array(arguments), _ARRAY
    return _SCALARS.get(cls)


def _read_array(arguments: tuple[Any, ...]) -> Constraint:
    """`NDArray[scalar]` is `ndarray[shape, dtype[scalar]]`."""
    import numpy

    scalar = next(iter(get_args(arguments[1])), Any) if len(arguments) == 2 else Any
    if not (isinstance(scalar, type) and issubclass(scalar, numpy.generic)):
        return Base(ir.DenseElementsAttr, "DenseElementsAttr")
    if scalar not in numpy.sctypeDict.values():
        raise TypeError(f"NDArray[...] takes one dtype, but {scalar.__name__} is abstract")
    dtype = numpy.dtype(scalar)
    width = 1 if dtype.kind == "b" else 8 * dtype.itemsize
    if dtype.kind in "biu":
        element = Exact(ir.IntegerType, (width, "unsigned" if dtype.kind == "u" else "signless"))
    elif dtype.kind == "f" and width <= 64:
        element = Exact(getattr(ir, f"F{width}Type"), ())
    else:
        raise TypeError(f"an array attribute cannot hold {dtype}")
    shaped = Base(ir.ShapedType, "ShapedType", (element,))
    return Base(ir.DenseElementsAttr, "DenseElementsAttr", (shaped,))


def read_literal(values: tuple[Any, ...]) -> tuple[Constraint, Codec]:
    if len({type(value) for value in values}) == 1 and isinstance(values[0], enum.Enum):
        members, codec = _read_enum(type(values[0]))
        guide = _integer_or_string(members)
        allowed = AnyOf(tuple(Plain(stored_value(value), guide) for value in values))
        return Enumeration(type(values[0]), (allowed,)), codec
    if not all(type(value) in (bool, int, str) for value in values):
        raise TypeError(
            f"a Literal may hold bools, ints and strings, or members of one enum, but got {values}"
        )
    return AnyOf(tuple(Plain(value, _SCALARS[type(value)][0]) for value in values)), _VALUE


def _integer_or_string(enumeration: Constraint) -> Constraint:
    """The kind of attribute that holds the members of an enum."""
    return next(node for node in enumeration.walk() if isinstance(node, Base))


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


def list_codec(element: Codec, container: Callable[[Iterable[Any]], object] = list) -> Codec:
    encode_one, decode_one = element

    def encode(values: Any, what: str) -> object:
        if encode_one is None or not isinstance(values, list | tuple):
            return values
        return [v if isinstance(v, ir.Attribute) else encode_one(v, what) for v in values]

    def decode(array: Any) -> object:
        return container(map(decode_one, array) if decode_one else array)

    return Codec(encode if encode_one else None, decode)


def _stored_classes(constraint: Constraint) -> tuple[type, ...]:
    """The classes of the attributes that a plain Python type is stored as."""
    if isinstance(constraint, Base):
        return (constraint.cls,)
    if isinstance(constraint, Each):
        return (ir.ArrayAttr,)
    return tuple(cls for child in constraint.children for cls in _stored_classes(child))


def union_codec(choices: list[tuple[Constraint, Codec]]) -> Codec:
    """Each value goes by the first choice that it fits."""
    if len({codec for _, codec in choices}) == 1:
        return choices[0][1]
    encoders = [codec.encode for _, codec in choices if codec.encode]
    decoders = [(_stored_classes(each), codec.decode) for each, codec in choices if codec.decode]

    def encode(value: Any, what: str) -> object:
        if isinstance(value, enum.Enum | list | tuple):
            for encode_choice in encoders:
                with contextlib.suppress(ValueError):
                    if (encoded := encode_choice(value, what)) is not value:
                        return encoded
        return value

    def decode(attribute: Any) -> object:
        for classes, decode_choice in decoders:
            if isinstance(attribute, classes):
                # A number or a string need not be a member of an enum that is stored like it.
                with contextlib.suppress(ValueError):
                    return decode_choice(attribute)
        return attribute

    return Codec(encode if encoders else None, decode if decoders else None)
