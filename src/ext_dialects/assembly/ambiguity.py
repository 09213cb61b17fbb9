"""Finds where an element could read text that is not its own.

The parser decides whether something optional is there by its *key*: the next token or, if what
follows can begin alike, the next few. Where no key will do, the format is *ambiguous*, and the
printer makes sure of each op, type or attribute that its text would be read back.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Set

from .starts import Start

MAX_KEY = 5

Key = tuple[Start, ...]


class Path:
    """One way in which the text can go on: a token, or any if None, and the ways after that.

    Paths share their rests. Spelled out, those through optional groups would multiply.
    """

    def __init__(self, start: Start | None, rest: Set[Path] = frozenset()) -> None:
        self.start, self.rest = start, rest

    @staticmethod
    def of(key: Key) -> Path:
        return Path(key[0], {Path.of(key[1:])} if key[1:] else frozenset())


Paths = set[Path]
END = Path(None)
"""The end of the format. Past the last token that is known, anything may come."""


@dataclasses.dataclass
class Ambiguity:
    is_op: bool
    is_ambiguous: bool = False
    end_starts: set[Start] = dataclasses.field(default_factory=set)
    """What the parser may look for where the op has ended, and take the next op's name for."""
    has_newline: bool = False

    def choose(self, key: Key, others: Paths) -> Key:
        """As little of `key` as tells it from `others`."""
        rivals = others - {END}
        if END in others and self.is_op:
            rivals.add(Path(Start.of("}")))
            if key[0].has_words():
                self.end_starts.add(key[0])
        for length, start in enumerate(key):
            alike = [path for path in rivals if path.start is None or path.start.overlaps(start)]
            if not alike:
                return key[: length + 1]
            rivals = set().union(*(path.rest or {END} for path in alike))
        self.is_ambiguous = True
        return key

    def note_trailing(self, start: Start | None) -> None:
        """Optional text at the end could be taken for the op's location, or for the next line."""
        if self.is_op and (self.has_newline or (start and "loc" in start.tokens)):
            self.is_ambiguous = True
