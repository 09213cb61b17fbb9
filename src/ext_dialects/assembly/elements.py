"""A checked format, as the native parser and printer follow it."""

from __future__ import annotations

import dataclasses
import enum
from collections.abc import Callable, Iterable, Iterator

from ..definition.fields import Arity, Field, Kind
from .grammar import FormatError
from .starts import TYPE, Start
from .styles import Style, Way


class Form(enum.IntEnum):
    """Mirrors the native `Element::Kind`."""

    LITERAL = 0
    SPACE = enum.auto()
    NEWLINE = enum.auto()
    ATTRIBUTE = enum.auto()
    VALUES = enum.auto()
    TYPES = enum.auto()
    FUNCTIONAL_TYPE = enum.auto()
    ATTR_DICT = enum.auto()
    ATTR_DICT_WITH_KEYWORD = enum.auto()
    PROP_DICT = enum.auto()
    GROUP = enum.auto()
    OILIST = enum.auto()
    STRUCT = enum.auto()
    CUSTOM = enum.auto()


WHITESPACE = (Form.SPACE, Form.NEWLINE)
VARIABLES = (Form.ATTRIBUTE, Form.VALUES, Form.TYPES)
DICTIONARIES = (Form.ATTR_DICT, Form.ATTR_DICT_WITH_KEYWORD, Form.PROP_DICT)

Key = tuple[Start, ...]
_SIGILS = {Kind.OPERAND: "%", Kind.REGION: "{", Kind.SUCCESSOR: "^"}
_FIRST_TOKENS = {
    Form.FUNCTIONAL_TYPE: "(",
    Form.ATTR_DICT: "{",
    Form.ATTR_DICT_WITH_KEYWORD: "attributes",
    Form.PROP_DICT: "<",
}


@dataclasses.dataclass(eq=False)
class Element:
    kind: Form
    text: str
    """A literal's text, or what messages call the element."""
    position: int
    field: Field | None = None
    """None if it stands for all fields of `field_kind`."""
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
    parser: Callable[..., object] | None = None
    printer: Callable[..., object] | None = None

    @property
    def arity(self) -> Arity:
        return self.field.arity if self.field else Arity.VARIADIC

    def error(self, message: str) -> FormatError:
        return FormatError(message, self.position)


def variables_in(elements: Iterable[Element]) -> Iterator[Element]:
    """The elements that parse something of a field, at any depth."""
    for element in elements:
        if element.kind in VARIABLES and not element.is_ref:
            yield element
        yield from variables_in([*element.children, *element.otherwise])


def start_of(element: Element) -> Start | None:
    """How its text begins. None for a group, a custom directive, and what has no text."""
    match element.kind:
        case Form.LITERAL:
            return Start.of(element.text)
        case Form.ATTRIBUTE if element.style.kind is not Way.IMPLIED:
            return element.style.start
        case Form.VALUES:
            return Start.of(_SIGILS[element.field_kind])
        case Form.TYPES:
            return element.style.start if element.style.stripped else TYPE
        case Form.STRUCT:
            return Start.of(*(member.text[1:] for member in element.children))
    return Start.of(_FIRST_TOKENS[element.kind]) if element.kind in _FIRST_TOKENS else None


def can_be_empty(element: Element) -> bool:
    if element.kind in VARIABLES:
        return element.arity is not Arity.SINGLE or element.style.kind is Way.BARE_LIST
    if element.kind is Form.GROUP:
        return all(map(can_be_empty, element.otherwise))
    if element.kind is Form.STRUCT:
        return all(member.field and has_default(member.field) for member in element.children)
    return element.kind in (*WHITESPACE, *DICTIONARIES, Form.OILIST)


def has_default(field: Field) -> bool:
    """Whether the IR itself has a value for the attribute, not only the constructor."""
    return (
        field.kind is Kind.ATTRIBUTE
        and field.default is not None
        and not field.constraint.variables()
    )
