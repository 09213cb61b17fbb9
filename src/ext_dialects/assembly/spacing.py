"""Decides where the printer puts spaces, by the rules that ODS has."""

from __future__ import annotations

from typing import NamedTuple

from .elements import DICTIONARIES, Element, Form
from .styles import KEYWORD, Way


class _Previous(NamedTuple):
    wants_space: bool = True
    is_punctuation: bool = False


def add_spaces(elements: list[Element]) -> None:
    _space(elements, _Previous())


def _space(elements: list[Element], previous: _Previous) -> _Previous:
    for element in elements:
        if element.kind is Form.LITERAL:
            tight = set(">)}]," if previous.is_punctuation else "<>(){}[],")
            element.space = previous.wants_space and element.text not in tight
            previous = _Previous(
                element.text not in set("<({["), not KEYWORD.fullmatch(element.text)
            )
        elif element.kind is Form.SPACE:
            previous = _Previous(False, True)
        elif element.kind in DICTIONARIES:
            previous = previous._replace(is_punctuation=False)
        elif element.kind is Form.OILIST:
            for clause in element.children:
                _space(clause.children, previous)
            previous = _Previous()
        elif element.kind is Form.GROUP:
            after = _space(element.children, previous)
            previous = _space(element.otherwise, previous) if element.otherwise else after
        elif element.kind is not Form.NEWLINE and element.style.kind is not Way.IMPLIED:
            element.space = previous.wants_space or not previous.is_punctuation
            previous = _Previous()
    return previous
