"""Finds where an element would read text that is not its own."""

from __future__ import annotations

from ..definition.fields import Arity, Kind
from .elements import DICTIONARIES, VARIABLES, WHITESPACE, Element, Form
from .styles import Way


def check_ambiguity(elements: list[Element]) -> None:
    _check(elements, [])


def mark_trailing(elements: list[Element]) -> None:
    """Marks the elements before which an op can end, and that might read on into the next op."""
    for element in reversed(elements):
        if not _can_be_empty(element):
            return
        element.is_trailing = element.kind not in (*WHITESPACE, *DICTIONARIES)


def _check(elements: list[Element], following: list[Element]) -> list[Element]:
    """Returns what can be printed first, given what can be printed after `elements`."""
    for element in reversed(elements):
        if element.kind is Form.GROUP:
            following = [
                *_check(element.children, following),
                *_check(element.otherwise, following),
            ]
        elif element.kind is Form.OILIST:
            keywords = [clause.children[0] for clause in element.children]
            for clause in element.children:
                _check(clause.children, following)
            following = [*keywords, *following]
        elif element.kind not in WHITESPACE:
            for successor in following:
                _check_pair(element, successor)
            following = [element, *following] if _can_be_empty(element) else [element]
        # An element is reached by many paths through nested groups.
        following = list(dict.fromkeys(following))
    return following


def _can_be_empty(element: Element) -> bool:
    if element.kind in VARIABLES:
        return element.arity is not Arity.SINGLE
    if element.kind is Form.GROUP:
        return all(child.kind in WHITESPACE for child in element.otherwise)
    return element.kind in (*WHITESPACE, *DICTIONARIES, Form.OILIST)


def _check_pair(element: Element, successor: Element) -> None:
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
    is_list = element.kind in VARIABLES and element.arity is Arity.VARIADIC
    if literal == "," and (is_list or element.style.kind is Way.BARE_LIST):
        raise successor.error(
            f"this comma would be read as part of the list '{element.text}'; put the list in "
            "brackets"
        )
