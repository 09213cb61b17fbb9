"""What decides where the printer puts spaces: the rules that ODS has, and the lexer's."""

from __future__ import annotations

import enum
import re
from typing import NamedTuple

from mlir import ir

from .starts import DIGIT, Start
from .styles import Style, Way


class Previous(NamedTuple):
    wants_space: bool = True
    is_punctuation: bool = False


class Fuses(enum.Flag):
    """What the lexer would join to the last token, if it came with no space between."""

    LETTER = enum.auto()
    DIGIT = enum.auto()
    HEX = enum.auto()
    MINUS = enum.auto()
    LESS = enum.auto()
    GREATER = enum.auto()
    SLASH = enum.auto()


NOTHING = Fuses(0)
WORD = Fuses.LETTER | Fuses.DIGIT
VALUE_NAME = WORD | Fuses.MINUS
# `!a.b<` begins the parameters of `!a.b`.
DIALECT_NAME = VALUE_NAME | Fuses.LESS
_BY_TOKEN = {
    DIGIT: Fuses.DIGIT,
    "...": Fuses.DIGIT,
    "-": Fuses.MINUS,
    "->": Fuses.MINUS,
    "<": Fuses.LESS,
    ">": Fuses.GREATER,
    "/": Fuses.SLASH,
}


def first_of(start: Start) -> Fuses:
    first = Fuses.LETTER if start.has_words() else NOTHING
    for token in start.tokens:
        first |= Fuses.HEX if re.match("x[0-9a-fA-F]", token) else _BY_TOKEN.get(token, NOTHING)
    return first


def end_of_style(style: Style) -> Fuses:
    if style.kind in (Way.LIST, Way.DENSE_ARRAY):
        return NOTHING
    tokens = style.start.tokens - {"#"}
    if style.kind is Way.TYPED and tokens == {'"'}:
        return NOTHING
    is_integer = getattr(style.type, "cls", None) in (ir.IntegerType, ir.IndexType)
    # Any typed attribute of a dialect can have such a type too, and ends with a name.
    if style.kind is Way.TYPED and is_integer and tokens <= {"-", DIGIT, "true", "false"}:
        return Fuses.DIGIT | Fuses.HEX
    is_builtin = style.kind in (Way.SYMBOL, Way.KEYWORD, Way.FLAGS) or (
        tokens and tokens <= {"-", DIGIT, "@", "[", "{", "true", "false", "unit", "array"}
    )
    return WORD if is_builtin else DIALECT_NAME
