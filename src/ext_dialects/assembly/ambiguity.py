"""Finds where an element could read text that is not its own.

The parser decides whether something optional is there by its *key*: the next token or, if what
follows can begin alike, the next few. Where no key will do, the format is *ambiguous*, and the
printer makes sure of each op, type or attribute that its text would be read back.
"""

from __future__ import annotations

import dataclasses

from ..definition.fields import Arity, Kind
from .elements import (
    DICTIONARIES,
    VARIABLES,
    WHITESPACE,
    Element,
    Form,
    Key,
    can_be_empty,
    start_of,
)
from .starts import Start
from .styles import Style, Way

_MAX_KEY = 5
_COLON, _COMMA = Start.of(":"), Start.of(",")
_BRACKETS = {"<": ">", "(": ")", "[": "]", "{": "}"}

_Path = tuple[Start | None, ...]
"""The first tokens of one way in which the text can go on. None is any, and `()` is the end."""


@dataclasses.dataclass
class Ambiguity:
    is_op: bool
    is_ambiguous: bool = False
    end_starts: set[Start] = dataclasses.field(default_factory=set)
    """What the parser may look for where the op has ended, and take the next op's name for."""

    def analyze(self, elements: list[Element]) -> None:
        """Gives the elements their keys."""
        _refuse_unreadable(elements)
        self._sequence(elements, {()})
        self._mark_trailing(elements, any(map(_has_newline, elements)))
        if not self.is_op and not _is_enclosed(elements):
            self.is_ambiguous = True

    def _sequence(self, elements: list[Element], following: set[_Path]) -> set[_Path]:
        """Returns how the text can begin, given how it can go on after `elements`."""
        for element in reversed(elements):
            if element.kind is Form.GROUP:
                absent = self._sequence(element.otherwise, following)
                following = self._group(element, following, absent) | absent
            elif element.kind is Form.OILIST:
                for clause in element.children:
                    others = {_full_key(each) for each in element.children if each is not clause}
                    self._group(clause, following | others, following | others)
                following = following | set(map(_full_key, element.children))
            elif element.kind is Form.LITERAL:
                following = {(start_of(element), *path)[:_MAX_KEY] for path in following}
            elif element.kind not in WHITESPACE and element.style.kind is not Way.IMPLIED:
                following = self._variable(element, following)
        return following

    def _group(self, group: Element, following: set[_Path], absent: set[_Path]) -> set[_Path]:
        if key := _full_key(group):
            group.key = self._choose(key, absent)
        first, *rest = [child for child in group.children if child.kind not in WHITESPACE]
        after = self._sequence(rest, following)
        if first.kind is Form.LITERAL:
            return self._sequence([first], after)
        # The group is printed only if this is.
        return self._variable(first, after, is_certain=True)

    def _variable(
        self, element: Element, after: set[_Path], is_certain: bool = False
    ) -> set[_Path]:
        start = start_of(element)
        if start is None:
            return {(None,)}
        if element.kind is Form.STRUCT:
            element.more = self._choose((_COMMA, start, Start.of("=")), after)
            firsts = [path[0] for path in after if path]
            element.may_precede_word = any(each is None or each.has_words() for each in firsts)
        elif _is_list(element):
            element.more = self._choose((_COMMA, start), after)
        members = element.children if element.kind is Form.STRUCT else [element]
        for member in members:
            member.tails = [self._choose(key, after, whole=True) for key in _tails(member)]
            if _takes_colon(member):
                self._choose((_COLON,), after)
        if is_certain or not can_be_empty(element):
            return {(start,)}
        element.key = self._choose((start,), after)
        return {(start,), *after}

    def _choose(self, key: Key, others: set[_Path], whole: bool = False) -> Key:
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
                return key if whole else key[: length + 1]
        self.is_ambiguous = True
        return key

    def _mark_trailing(self, elements: list[Element], has_newline: bool) -> None:
        """Marks the elements before which the text can end, so that they read no further."""
        for element in reversed(elements):
            for branch in (element.children, element.otherwise):
                if element.kind is Form.GROUP:
                    self._mark_trailing(branch, has_newline)
            for clause in element.children if element.kind is Form.OILIST else ():
                self._mark_trailing([clause], has_newline)
            if not can_be_empty(element):
                return
            if element.kind in (*WHITESPACE, *DICTIONARIES) or element.style.kind is Way.IMPLIED:
                continue
            element.is_trailing = True
            # Its own text could be taken for the op's location, or for the next line.
            start = element.key[0] if element.key else start_of(element)
            if self.is_op and (has_newline or (start and "loc" in start.tokens)):
                self.is_ambiguous = True


def _full_key(group: Element) -> Key:
    """The tokens that the group always begins with, as far as they are known."""
    key: list[Start] = []
    for child in group.children:
        if child.kind in WHITESPACE:
            continue
        is_there = not key or group.anchors == [child] or not can_be_empty(child)
        start = start_of(child)
        if start is None or not is_there or (key and child.style.kind is Way.BARE_LIST):
            break
        key.append(start)
        if child.kind is not Form.LITERAL:
            break
    return tuple(key[:_MAX_KEY])


def _is_list(element: Element) -> bool:
    is_variadic = element.kind in VARIABLES and element.arity is Arity.VARIADIC
    return is_variadic or element.style.kind is Way.BARE_LIST


def _last_style(element: Element) -> Style:
    style = element.style
    return style.element if style.element and style.kind is Way.BARE_LIST else style


def _takes_colon(element: Element) -> bool:
    return element.kind is Form.ATTRIBUTE and _last_style(element).takes_colon


def _tails(element: Element) -> list[Key]:
    """What MLIR or a style would read as part of the element, if it came next."""
    style = _last_style(element)
    if element.kind is Form.VALUES and element.field_kind is Kind.OPERAND:
        return [(Start.of("#"),)]
    if style.kind is Way.FLAGS:
        return [(Start.of("|"),)]
    is_symbol = element.kind is Form.ATTRIBUTE and "@" in style.start.tokens
    return [(_COLON, _COLON)] if is_symbol and style.kind is Way.PLAIN else []


def _has_newline(element: Element) -> bool:
    nested = (*element.children, *element.otherwise)
    return element.kind is Form.NEWLINE or any(map(_has_newline, nested))


def _is_enclosed(elements: list[Element]) -> bool:
    """Whether all text is in one `<...>` whose brackets match, which is how MLIR finds its end."""
    if len(elements) == 1 and elements[0].kind is Form.GROUP:
        return _is_enclosed(elements[0].children) and _is_enclosed(elements[0].otherwise)
    ends = [(each.kind, each.text) for each in (*elements[:1], *elements[-1:])]
    return not elements or (
        ends == [(Form.LITERAL, "<"), (Form.LITERAL, ">")] and _is_balanced(elements[1:-1])
    )


def _is_balanced(elements: list[Element]) -> bool:
    closers: list[str] = []
    for element in elements:
        if element.kind is Form.GROUP:
            if not (_is_balanced(element.children) and _is_balanced(element.otherwise)):
                return False
        elif element.kind is Form.LITERAL and element.text in _BRACKETS:
            closers.append(_BRACKETS[element.text])
        elif element.kind is Form.LITERAL and element.text in _BRACKETS.values():
            if closers[-1:] != [element.text]:
                return False
            closers.pop()
    return not closers


def _refuse_unreadable(elements: list[Element]) -> None:
    """Raises for a clash between parts that are always written, whose text could not be read."""
    printed = [each for each in elements if each.kind not in WHITESPACE]
    for index, element in enumerate(printed):
        rest = printed[index + 1 :]
        while rest and can_be_empty(rest[0]):
            rest = rest[1:]
        if rest:
            _check_pair(element, *rest[:2])


def _check_pair(element: Element, successor: Element, after: Element | None = None) -> None:
    literal = successor.text if successor.kind is Form.LITERAL else None
    is_region = successor.kind is Form.VALUES and successor.field_kind is Kind.REGION
    if element.kind is Form.ATTR_DICT and (is_region or literal == "{"):
        raise element.error(
            "'attr-dict' would read the braces that follow it; use 'attr-dict-with-keyword', or "
            "move it"
        )
    if element.kind is Form.ATTRIBUTE and literal == ":" and element.style.takes_colon:
        raise successor.error(
            f"this colon would be read as the start of the type of '{element.text}'; narrow the "
            "field's constraint, or put something else between them"
        )
    item, other = start_of(element), after and start_of(after)
    if literal == "," and _is_list(element) and item and other and other.tokens <= item.tokens:
        raise successor.error(
            f"this comma would be read as part of the list '{element.text}'; put the list in "
            "brackets"
        )
