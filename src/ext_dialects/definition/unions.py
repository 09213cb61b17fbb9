"""Fields that are annotated with a union, whose choices may be stored alike."""

from __future__ import annotations

import enum
from typing import Any

from mlir import ir

from .. import _native
from . import constraints as c
from .codec import Codec
from .conditions import Bits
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

    # An enum's own codec is the quickest to tell its members.
    readers = [
        (storage_of(each) if isinstance(each, c.Enumeration) else each, codec.decode)
        for each, codec in choices
        if codec.decode
    ]

    def decode(attribute: Any) -> object:
        for each, read in readers:
            if _holds(each, attribute):
                try:
                    return read(attribute)
                except ValueError:
                    continue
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


def _holds(constraint: c.Constraint, entity: Any) -> bool:
    """Whether it may satisfy the constraint, as far as that can be told without lowering it."""
    match constraint:
        case c.Plain(value, guide):
            return _holds(guide, entity) and _native.read_scalar(entity) == value
        case c.Exact(ir.IntegerType, (width, signedness)):
            return _is_a(entity, ir.IntegerType) and (
                entity.width == width and getattr(entity, f"is_{signedness}")
            )
        case c.Exact(cls, _) | c.Base(cls, _, ()):
            return _is_a(entity, cls)
        case c.Base(ir.ShapedType, _, (element,)):
            return _is_a(entity, ir.ShapedType) and _holds(element, entity.element_type)
        case c.Base(cls, _, children):
            is_typed = cls is not ir.ArrayAttr and issubclass(cls, ir.Attribute)
            return _is_a(entity, cls) and (not is_typed or _holds(children[0], entity.type))
        case c.Each((element,)):
            return isinstance(entity, ir.ArrayAttr) and all(
                _holds(element, each) for each in _native.read_items(entity)
            )
        case c.AnyOf(children):
            return any(_holds(child, entity) for child in children)
        case c.AllOf(children) | c.Enumeration(_, children):
            return all(_holds(child, entity) for child in children)
        case Bits(mask, _):
            return not entity.value & ~mask
    return True


def _is_a(entity: Any, cls: type) -> bool:
    if isinstance(entity, ir.TypeAttr) and issubclass(cls, ir.Type):
        entity = entity.value
    return isinstance(entity, (cls, ir.BoolAttr) if cls is ir.IntegerAttr else cls)
