"""Fields that are annotated with a union, whose choices may be stored alike."""

from __future__ import annotations

import enum
import weakref
from typing import Any

from mlir import ir

from .. import _native
from . import constraints as c
from .codec import Codec
from .enums import STRING, storage_of, stored_value

_Choice = tuple[c.Constraint, Codec]


def read_union(choices: list[_Choice]) -> tuple[c.Constraint, Codec]:
    """A value is stored as the first choice of its type, and read as the first that holds it."""
    choices = _with_shadowed_members(choices)
    constraint = c.AnyOf(tuple(each for each, _ in choices))
    codecs = [codec for _, codec in choices]
    if not any(codec.decode for codec in codecs):
        return constraint, Codec()

    # Enums come first, since a member of an `IntEnum` is an `int` too.
    order = sorted(enumerate(codecs), key=lambda item: not item[1].encode)

    def find(value: object) -> int | None:
        return next((index for index, each in order if each.takes and each.takes(value)), None)

    def encode(value: Any, what: str) -> object:
        if (index := find(value)) is None:
            return value
        encode_choice = codecs[index].encode
        return _native.Choice(index, encode_choice(value, what) if encode_choice else value)

    readers = [(each, codec.decode) for each, codec in choices if codec.decode]
    tests = weakref.WeakKeyDictionary[ir.Context, list[c.Native]]()

    def decode(attribute: Any) -> object:
        context = attribute.context
        if (natives := tests.get(context)) is None:
            with context, ir.Location.unknown():
                table = c.NativeConstraints(context)
                natives = tests[context] = [table[each] for each, _ in readers]
        for native, (_, read) in zip(natives, readers, strict=True):
            if native.accepts(attribute):
                return read(attribute)
        return attribute

    def keeps(given: Any, read: Any) -> bool:
        if (index := find(given)) is None:
            # Such as a plain value for a member, or for a choice that reads as its attribute.
            index = find(read)
            if index is None or codecs[index].encode:
                return not isinstance(given, enum.Enum) or isinstance(read, ir.Attribute)
        codec = codecs[index]
        if not (codec.takes and codec.takes(read)):
            return isinstance(given, enum.StrEnum) and given == read
        if codec.keeps:
            return codec.keeps(given, read)
        return not codec.encode or codec.encode(given, "") == codec.encode(read, "")

    def takes(value: object) -> bool:
        return find(value) is not None

    if all(codec.decode is _native.read_scalar for codec in codecs):
        return constraint, Codec(None, _native.read_scalar, keeps, takes, is_scalar=True)
    return constraint, Codec(encode, decode, keeps, takes)


def _with_shadowed_members(choices: list[_Choice]) -> list[_Choice]:
    """A member that is stored like one of an earlier enum is kept as "Enum.NAME" instead."""
    taken: set[tuple[str, object]] = set()
    shadowed: dict[str, enum.Enum] = {}
    for constraint, _ in choices:
        if isinstance(constraint, c.Enumeration) and not issubclass(constraint.cls, enum.Flag):
            storage = repr(storage_of(constraint))
            keys = {(storage, stored_value(each)): each for each in constraint.cls}
            shadowed |= {
                f"{constraint.cls.__name__}.{member.name}": member
                for key, member in keys.items()
                if key in taken
            }
            taken |= keys.keys()
    if not shadowed:
        return choices
    codec = Codec(
        encode=lambda member, _: next(key for key, each in shadowed.items() if each is member),
        decode=lambda attribute: shadowed[attribute.value],
        takes=lambda value: any(value is each for each in shadowed.values()),
    )
    return [(c.AnyOf(tuple(c.Plain(key, STRING) for key in shadowed)), codec), *choices]
