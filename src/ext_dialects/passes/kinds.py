"""The types that a pass's option can have, and their text in a pipeline."""

from __future__ import annotations

import enum
import itertools
import numbers
import types
import typing
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

_CLOSERS = {"{": "}", "(": ")", "[": "]", '"': '"', "'": "'"}


def _outside_groups(text: str) -> Iterator[int]:
    """The position of each character that is not in brackets or quotes, or that opens them."""
    expected: list[str] = []
    for position, character in enumerate(text):
        if not expected:
            yield position
        if expected and character == expected[-1]:
            expected.pop()
        elif character in _CLOSERS and not (expected and expected[-1] in "\"'"):
            expected.append(_CLOSERS[character])
    if expected:
        raise ValueError(f"a closing {expected[-1]} is missing in: {text}")


def split(text: str, separators: str) -> list[str]:
    cuts = [-1, *(at for at in _outside_groups(text) if text[at] in separators), len(text)]
    return [text[start + 1 : end].strip() for start, end in itertools.pairwise(cuts)]


def _unwrapped(text: str) -> str:
    """Without the quotes or braces that are around all of it."""
    return text[1:-1] if text[:1] in tuple("{\"'") and [*_outside_groups(text)] == [0] else text


def _quoted(text: str) -> str:
    if text and not any(each.isspace() or each in "{}()[]\"'," for each in text):
        return text
    return next((mark + text + mark for mark in "\"'" if mark not in text), f"{{{text}}}")


class Kind:
    """`read` and `check` raise ValueError for what is not of this kind."""

    name: str

    def read(self, text: str) -> object:
        raise NotImplementedError

    def check(self, value: Any) -> object:
        """The same for a value from Python."""
        raise NotImplementedError

    def write(self, value: Any) -> str:
        return _quoted(str(value))


@dataclass
class Scalar(Kind):
    cls: type
    accepts: type

    def __post_init__(self) -> None:
        self.name = self.cls.__name__

    def read(self, text: str) -> object:
        text = _unwrapped(text)
        is_hexadecimal = self.cls is int and "x" in text.lower()
        return int(text, 16) if is_hexadecimal else self.cls(text)

    def check(self, value: Any) -> object:
        if isinstance(value, bool) or not isinstance(value, self.accepts):
            raise ValueError
        return self.cls(value)


@dataclass
class Choice(Kind):
    choices: dict[str, object]
    """By the spelling that is shown."""
    aliases: dict[str, object]

    def __post_init__(self) -> None:
        self.name = "|".join(self.choices)

    def read(self, text: str) -> object:
        text = _unwrapped(text)
        for spellings in (self.choices, self.aliases):
            if text in spellings:
                return spellings[text]
        raise ValueError

    def _spelling(self, value: object) -> str | None:
        same = (k for k, v in self.choices.items() if type(v) is type(value) and v == value)
        return next(same, None)

    def check(self, value: Any) -> object:
        if self._spelling(value) is None:
            raise ValueError
        return value

    def write(self, value: Any) -> str:
        return super().write(self._spelling(value) or value)


@dataclass
class Many(Kind):
    item: Kind
    cls: type

    def __post_init__(self) -> None:
        self.name = f"{self.item.name},..."

    def read(self, text: str) -> object:
        text = _unwrapped(text).strip()
        return self.cls(map(self.item.read, split(text, ",") if text else ()))

    def check(self, value: Any) -> object:
        if not isinstance(value, list | tuple):
            raise ValueError
        return self.cls(map(self.item.check, value))

    def write(self, value: Any) -> str:
        return f"{{{','.join(map(self.item.write, value))}}}"


@dataclass
class OrNone(Kind):
    """No text at all stands for None."""

    kind: Kind

    def __post_init__(self) -> None:
        self.name = self.kind.name

    def read(self, text: str) -> object:
        return self.kind.read(text) if text else None

    def check(self, value: Any) -> object:
        return None if value is None else self.kind.check(value)

    def write(self, value: Any) -> str:
        return "" if value is None else self.kind.write(value)


BOOL = Choice(
    {"true": True, "false": False},
    {"1": True, "True": True, "TRUE": True, "0": False, "False": False, "FALSE": False},
)
_PLAIN: dict[type, Kind] = {
    bool: BOOL,
    int: Scalar(int, numbers.Integral),
    float: Scalar(float, numbers.Real),
    str: Scalar(str, str),
}


def dashed(name: str) -> str:
    return name.strip("_").replace("_", "-")


def _enum_kind(cls: type[enum.Enum]) -> Kind:
    members: dict[str, object] = dict(cls.__members__)
    choices = {dashed(name).lower(): member for name, member in members.items()}
    aliases = {member.value: member for member in cls if isinstance(member.value, str)}
    aliases |= {name.lower(): member for name, member in cls.__members__.items()}
    return Choice(choices if len(choices) == len(members) else members, {**aliases, **members})


def kind_of(annotation: Any) -> Kind | None:
    """None if an option cannot have that type."""
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if origin is typing.Annotated:
        return kind_of(arguments[0])
    if origin is Literal:
        return Choice({str(each): each for each in arguments}, {})
    if origin in (typing.Union, types.UnionType):
        others = [each for each in arguments if each is not types.NoneType]
        kind = kind_of(others[0]) if len(others) == 1 else None
        return kind and OrNone(kind)
    if origin in (list, Sequence) or (origin is tuple and arguments[1:] == (...,)):
        item = kind_of(arguments[0]) if arguments else None
        return item and Many(item, tuple if origin is tuple else list)
    if isinstance(annotation, enum.EnumType):
        return _enum_kind(annotation)  # type: ignore[arg-type]
    return _PLAIN.get(annotation) if isinstance(annotation, type) else None
