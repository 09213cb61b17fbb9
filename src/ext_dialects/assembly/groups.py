"""An optional group: `children` if one of the `anchors` is present, and else `otherwise`."""

from __future__ import annotations

from .._native._module.assembly import Form
from .ambiguity import MAX_KEY, Ambiguity, Key, Paths
from .elements import Element, add_space, analyze, keep_apart, mark_trailing
from .spacing import Fuses, Previous
from .starts import Start
from .styles import Way


class Group(Element):
    form = Form.GROUP

    def tokens(self) -> list[Element]:
        """Its children but for whitespace."""
        return [child for child in self.children if not child.is_whitespace]

    def can_be_empty(self) -> bool:
        return all(each.can_be_empty() for each in self.otherwise)

    def full_key(self) -> Key:
        """The tokens that it always begins with, as far as they are known."""
        key: list[Start] = []
        for child in self.tokens():
            is_there = not key or self.anchors == [child] or not child.can_be_empty()
            start = child.start()
            if start is None or not is_there or (key and child.style.kind is Way.BARE_LIST):
                break
            key.append(start)
            if child.literal() is None:
                break
        return tuple(key[:MAX_KEY])

    def analyze(self, ambiguity: Ambiguity, after: Paths, is_certain: bool = False) -> Paths:
        absent = analyze(self.otherwise, ambiguity, after)
        if key := self.full_key():
            self.key = ambiguity.choose(key, absent)
        first = self.tokens()[0]
        rest = analyze([each for each in self.children if each is not first], ambiguity, after)
        # The group is printed only if its first element is.
        return first.analyze(ambiguity, rest, is_certain=True) | absent

    def mark_trailing(self, ambiguity: Ambiguity) -> None:
        mark_trailing(self.children, ambiguity)
        mark_trailing(self.otherwise, ambiguity)
        super().mark_trailing(ambiguity)

    def add_space(self, previous: Previous) -> Previous:
        after = add_space(self.children, previous)
        # As in ODS, the else branch is spaced as if it came after the other.
        return add_space(self.otherwise, after)

    def keep_apart(self, fuses: Fuses) -> Fuses:
        return keep_apart(self.children, fuses) | keep_apart(self.otherwise, fuses)
