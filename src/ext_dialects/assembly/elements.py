"""A part of a checked format, which the native parser and printer follow."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable, Iterator
from typing import ClassVar

from .._native._module.assembly import Form
from ..definition.description import Description
from ..definition.fields import Field, Kind
from .ambiguity import Ambiguity, Key, Path, Paths
from .grammar import FormatError
from .spacing import DIALECT_NAME, NOTHING, Fuses, Previous, first_of
from .starts import Start
from .styles import Style


@dataclasses.dataclass(eq=False)
class Element:
    """The defaults suit one that always has some text. The native `Element` explains the data."""

    form: ClassVar[Form]
    can_begin_group: ClassVar[bool] = False
    can_be_in_group: ClassVar[bool] = True
    is_whitespace: ClassVar[bool] = False

    text: str
    """A literal's text, or what messages call the element."""
    position: int
    field: Field | None = None
    field_kind: Kind = Kind.ATTRIBUTE
    style: Style = dataclasses.field(default_factory=Style)
    children: list[Element] = dataclasses.field(default_factory=list)
    anchors: list[Element] = dataclasses.field(default_factory=list)
    otherwise: list[Element] = dataclasses.field(default_factory=list)
    space: bool = False
    follows_word: bool = False
    is_ref: bool = False
    is_trailing: bool = False
    may_precede_word: bool = False
    key: Key = ()
    more: Key = ()
    tails: list[Key] = dataclasses.field(default_factory=list)

    def error(self, message: str) -> FormatError:
        return FormatError(message, self.position)

    def binds(self, description: Description) -> set[object]:
        """What it parses, which nothing else in the format may."""
        return set()

    # What its text is like.

    def start(self) -> Start | None:
        """How it begins; None if that is not known."""
        return None

    def end(self) -> Fuses:
        """What the lexer would join to its last token."""
        return DIALECT_NAME

    def can_be_empty(self) -> bool:
        return False

    def literal(self) -> str | None:
        """Its text, if that is always the same token."""
        return None

    # Ambiguity.

    def check_before(self, successor: Element, after: Element | None = None) -> None:
        """Raises if it would always read part of the two elements that come next."""

    def analyze(self, ambiguity: Ambiguity, after: Paths, is_certain: bool = False) -> Paths:
        """Chooses its keys, given how the text can go on. Returns how the text can begin."""
        if (start := self.start()) is None:
            return {Path(None)}
        if is_certain or not self.can_be_empty():
            return {Path(start)}
        self.key = ambiguity.choose((start,), after)
        return {Path(start), *after}

    def mark_trailing(self, ambiguity: Ambiguity) -> None:
        """Called if all that comes after it can be empty."""
        if self.can_be_empty():
            self.is_trailing = True
            ambiguity.note_trailing(self.key[0] if self.key else self.start())

    # Spacing.

    def add_space(self, previous: Previous) -> Previous:
        """Decides by the rules of ODS whether a space comes before it."""
        self.space = previous.wants_space or not previous.is_punctuation
        return Previous()

    def keep_apart(self, fuses: Fuses) -> Fuses:
        """Adds a space where it would otherwise become part of the last token."""
        if (start := self.start()) is None:
            return fuses
        self.space = self.space or bool(fuses & first_of(start))
        return self.end() | (fuses if self.can_be_empty() else NOTHING)


def walk(elements: Iterable[Element]) -> Iterator[Element]:
    for element in elements:
        yield element
        yield from walk([*element.children, *element.otherwise])


# Each applies the method of its name along a sequence.


def analyze(elements: list[Element], ambiguity: Ambiguity, after: Paths) -> Paths:
    for element in reversed(elements):
        after = element.analyze(ambiguity, after)
    return after


def mark_trailing(elements: list[Element], ambiguity: Ambiguity) -> None:
    for element in reversed(elements):
        element.mark_trailing(ambiguity)
        if not element.can_be_empty():
            return


def add_space(elements: list[Element], previous: Previous) -> Previous:
    for element in elements:
        previous = element.add_space(previous)
    return previous


def keep_apart(elements: list[Element], fuses: Fuses) -> Fuses:
    for element in elements:
        fuses = element.keep_apart(fuses)
    return fuses
