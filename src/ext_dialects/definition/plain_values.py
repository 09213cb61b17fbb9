"""Attribute fields that are annotated with, and read as, plain Python types."""

from __future__ import annotations

import enum
import numbers
import operator
from collections.abc import Callable, Iterable
from typing import Any

from mlir import ir

from .. import _native
from .arrays import is_array_class, read_array
from .codec import Codec
from .constraints import AnyOf, Base, Constraint, Enumeration, Exact, Plain
from .enums import STRING, integer_attr, read_enum, storage_of, stored_value


def _keeps_scalar(given: Any, read: Any) -> bool:
    # A float is rounded to its format, and conversion has refused one that overflows.
    return not isinstance(given, enum.Enum) if type(read) is float else bool(given == read)


def _scalar(*classes: type) -> Codec:
    def takes(value: object) -> bool:
        is_bool = isinstance(value, bool)
        return isinstance(value, classes) and (not is_bool or bool in classes)

    return Codec(decode=_native.read_scalar, keeps=_keeps_scalar, takes=takes, is_scalar=True)


_BYTES = _scalar(bytes)._replace(decode=operator.attrgetter("value_bytes"), is_scalar=False)
_SCALARS: dict[type, tuple[Constraint, Codec]] = {
    bool: (Base.of(ir.BoolAttr), _scalar(bool)),
    int: (integer_attr(64), _scalar(numbers.Integral)),
    float: (Base.of(ir.FloatAttr, Exact(ir.F64Type, ())), _scalar(float)),
    str: (STRING, _scalar(str)),
    bytes: (STRING, _BYTES),
}


def read_plain_type(cls: type, arguments: tuple[Any, ...] = ()) -> tuple[Constraint, Codec] | None:
    """How a field of that Python type is stored; None if it is not such a type."""
    if issubclass(cls, enum.Enum):
        return read_enum(cls)
    return read_array(arguments) if is_array_class(cls) else _SCALARS.get(cls)


def read_literal(values: tuple[Any, ...]) -> tuple[Constraint, Codec]:
    if len({type(value) for value in values}) == 1 and isinstance(values[0], enum.Enum):
        members, codec = read_enum(type(values[0]))
        allowed = AnyOf(tuple(Plain(stored_value(each), storage_of(members)) for each in values))
        return Enumeration(type(values[0]), (allowed,)), codec
    if not all(type(value) in (bool, int, str) for value in values):
        raise TypeError(
            f"a Literal may hold bools, ints and strings, or members of one enum, but got {values}"
        )
    choices = tuple(Plain(value, _SCALARS[type(value)][0]) for value in values)
    return AnyOf(choices), _scalar()._replace(
        takes=lambda given: any(type(given) is type(each) and given == each for each in values)
    )


def list_codec(element: Codec, container: Callable[[Iterable[Any]], object] = list) -> Codec:
    encode_one, decode_one, keeps_one, takes_one, _ = element

    def encode(values: Any, what: str) -> object:
        if encode_one is None or not _native.is_sequence(values):
            return values
        return [v if isinstance(v, ir.Attribute) else encode_one(v, what) for v in values]

    def decode(array: Any) -> object:
        items = _native.read_items(array)
        return container(map(decode_one, items) if decode_one else items)

    def keeps(given: Any, read: Any) -> bool:
        if element.is_scalar and hasattr(given, "tolist") and given.tolist() == read:
            return True
        return all(
            keeps_one is None or isinstance(old, ir.Attribute) or keeps_one(old, new)
            for old, new in zip(given, read, strict=True)
        )

    def takes(values: Any) -> bool:
        return isinstance(values, list | tuple) and (not takes_one or all(map(takes_one, values)))

    return Codec(
        encode if encode_one else None,
        decode_one if decode_one is _native.read_scalar and container is list else decode,
        keeps if keeps_one else None,
        takes,
        element.is_scalar,
    )
