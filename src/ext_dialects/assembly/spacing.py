"""Decides where the printer puts spaces, by the rules that ODS has, and to keep tokens apart."""

from __future__ import annotations

import enum
import re
from typing import NamedTuple

from mlir import ir

from ..definition.fields import Kind
from .elements import DICTIONARIES, Element, Form, can_be_empty, start_of
from .starts import DIGIT, KEYWORD, Start
from .styles import Style, Way


class _Previous(NamedTuple):
    wants_space: bool = True
    is_punctuation: bool = False


class _Fuses(enum.Flag):
    """What the lexer would join to the last token, if it came with no space between."""

    LETTER = enum.auto()
    DIGIT = enum.auto()
    HEX = enum.auto()
    MINUS = enum.auto()
    LESS = enum.auto()
    GREATER = enum.auto()
    SLASH = enum.auto()


_NOTHING = _Fuses(0)
_WORD = _Fuses.LETTER | _Fuses.DIGIT
_VALUE_NAME = _WORD | _Fuses.MINUS
# `!a.b<` begins the parameters of `!a.b`.
_DIALECT_NAME = _VALUE_NAME | _Fuses.LESS
_BY_TOKEN = {
    DIGIT: _Fuses.DIGIT,
    "...": _Fuses.DIGIT,
    "-": _Fuses.MINUS,
    "->": _Fuses.MINUS,
    "<": _Fuses.LESS,
    ">": _Fuses.GREATER,
    "/": _Fuses.SLASH,
}


def add_spaces(elements: list[Element]) -> None:
    _space(elements, _Previous())
    _keep_apart(elements, _WORD)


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


def _keep_apart(elements: list[Element], fuses: _Fuses) -> _Fuses:
    for element in elements:
        if element.kind is Form.GROUP:
            fuses = _keep_apart(element.children, fuses) | _keep_apart(element.otherwise, fuses)
        elif element.kind is Form.OILIST:
            fuses = _keep_apart(element.children, fuses)
        elif element.kind is Form.CUSTOM:
            # It may print nothing. How it ends is its author's to see to.
            element.follows_word = _Fuses.LETTER in fuses
        elif element.kind is Form.NEWLINE or element.text == " ":
            fuses = _NOTHING
        elif (start := start_of(element)) and element.kind not in DICTIONARIES:
            element.space = element.space or bool(fuses & _first(start))
            fuses = _last(element) | (fuses if can_be_empty(element) else _NOTHING)
    return fuses


def _first(start: Start) -> _Fuses:
    first = _Fuses.LETTER if start.has_words() else _NOTHING
    for token in start.tokens:
        first |= _Fuses.HEX if re.match("x[0-9a-fA-F]", token) else _BY_TOKEN.get(token, _NOTHING)
    return first


def _last(element: Element) -> _Fuses:
    match element.kind:
        case Form.LITERAL if KEYWORD.fullmatch(element.text):
            return _WORD
        case Form.LITERAL:
            return {"-": _Fuses.GREATER, "/": _Fuses.SLASH}.get(element.text, _NOTHING)
        case Form.VALUES:
            return _NOTHING if element.field_kind is Kind.REGION else _VALUE_NAME
        case Form.ATTRIBUTE:
            return _last_of_style(element.style)
    return _DIALECT_NAME


def _last_of_style(style: Style) -> _Fuses:
    if style.element and style.kind is Way.BARE_LIST:
        return _last_of_style(style.element)
    if style.kind in (Way.LIST, Way.DENSE_ARRAY):
        return _NOTHING
    tokens = style.start.tokens - {"#"}
    if style.kind is Way.TYPED and tokens == {'"'}:
        return _NOTHING
    is_integer = getattr(style.type, "cls", None) in (ir.IntegerType, ir.IndexType)
    if style.kind is Way.TYPED and is_integer and not style.start.prefixes:
        return _Fuses.DIGIT | _Fuses.HEX
    is_builtin = style.kind in (Way.SYMBOL, Way.KEYWORD, Way.FLAGS) or (
        tokens and tokens <= {"-", DIGIT, "@", "[", "{", "true", "false", "unit", "array"}
    )
    return _WORD if is_builtin else _DIALECT_NAME
