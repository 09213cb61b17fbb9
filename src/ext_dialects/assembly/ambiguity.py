"""Finds where an element could read text that is not its own.

The parser decides whether something optional is there by its *key*: the next token or, if what
follows can begin alike, the next few. Where no key will do, the format is *ambiguous*, and the
printer makes sure of each op, type or attribute that its text would be read back.
"""

from __future__ import annotations

import dataclasses

from .starts import Start

MAX_KEY = 5

Key = tuple[Start, ...]
Paths = set[tuple[Start | None, ...]]
"""The first tokens of each way in which the text can go on. None is any, and `()` is the end."""


@dataclasses.dataclass
class Ambiguity:
    is_op: bool
    is_ambiguous: bool = False
    end_starts: set[Start] = dataclasses.field(default_factory=set)
    """What the parser may look for where the op has ended, and take the next op's name for."""
    has_newline: bool = False

    def choose(self, key: Key, others: Paths) -> Key:
        """As little of `key` as tells it from `others`."""
        if () in others and self.is_op:
            others = others | {(Start.of("}"),)}
            if key[0].has_words():
                self.end_starts.add(key[0])
        rivals = [path for path in others if path]
        for length, start in enumerate(key):
            rivals = [
                path
                for path in rivals
                if len(path) <= length or (token := path[length]) is None or token.overlaps(start)
            ]
            if not rivals:
                return key[: length + 1]
        self.is_ambiguous = True
        return key

    def note_trailing(self, start: Start | None) -> None:
        """Optional text at the end could be taken for the op's location, or for the next line."""
        if self.is_op and (self.has_newline or (start and "loc" in start.tokens)):
            self.is_ambiguous = True
