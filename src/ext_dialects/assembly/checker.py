"""What checking the format of an op and that of a type or attribute have in common."""

from __future__ import annotations

import difflib
from collections.abc import Iterable, Sequence
from typing import ClassVar, NamedTuple

from .._native._module.assembly import TypeOrigin
from ..definition.description import Description
from ..definition.fields import Field, TypeCopy
from ..definition.operation import OpDescription
from .ambiguity import END, Ambiguity
from .elements import Element, add_space, analyze, keep_apart, mark_trailing
from .grammar import DirectiveSyntax, FormatError, Node, parse_format
from .groups import Group
from .literals import read_literal
from .spacing import WORD, Previous
from .variables import variables_in

_DIRECTIVES: list[tuple[type[Description], str, type[Directive]]] = []


class TypeSource(NamedTuple):
    origin: TypeOrigin
    model: str = ""
    copy: TypeCopy | None = None


class Format(NamedTuple):
    """The native `Format` says what each member means. Those with defaults are for ops."""

    elements: list[Element]
    ambiguity: Ambiguity
    type_sources: Sequence[TypeSource] = ()
    checks_inference: bool = False
    single_block: bool = False
    terminator: str = ""


class Directive(DirectiveSyntax):
    """A word of a format. Its class keywords say which `names` it has, and `of` which classes.

    One with syntax of its own is an `Element` too.
    """

    def __init_subclass__(
        cls, of: type[Description] = Description, names: Iterable[str] = ()
    ) -> None:
        _DIRECTIVES.extend((of, name, cls) for name in names)

    @classmethod
    def read(cls, node: Node, checker: Checker) -> list[Element]:
        """Checks it, and returns what it stands for. Each variable in that must be bound."""
        return [checker.bind(cls.read_argument(node, checker))]

    @classmethod
    def read_argument(cls, node: Node, checker: Checker) -> Element:
        """The same with nothing bound, for one that a custom directive can take."""
        raise node.error(checker.expected_argument)


def _suggestion(word: str, choices: Iterable[str], prefix: str = "") -> str:
    close = difflib.get_close_matches(word, list(choices), n=1)
    return f"; did you mean '{prefix}{close[0]}'?" if close else ""


class Checker:
    """Turns a format into elements. A subclass knows what variables mean."""

    expected_argument: ClassVar[str]

    def __init__(self, description: Description) -> None:
        self.description = description
        self.fields = {field.name: field for field in description.fields}
        self.directives = {
            name: cls for of, name, cls in _DIRECTIVES if isinstance(description, of)
        }
        self.bound: set[object] = set()
        """What has been parsed so far; see `Element.binds`."""
        self.ambiguity = Ambiguity(is_op=isinstance(description, OpDescription))

    def variable(self, node: Node, qualified: bool = False) -> Element:
        raise NotImplementedError

    def check_group(self, group: Group) -> None:
        """Raises unless what is in the group can be left out."""
        raise NotImplementedError

    def check(self, text: str) -> list[Element]:
        elements = self.sequence(parse_format(text, {name: cls for _, name, cls in _DIRECTIVES}))
        _refuse_unreadable([each for each in elements if not each.is_whitespace])
        analyze(elements, self.ambiguity, {END})
        mark_trailing(elements, self.ambiguity)
        add_space(elements, Previous())
        keep_apart(elements, WORD)
        return elements

    def sequence(self, nodes: list[Node], anchors: list[Element] | None = None) -> list[Element]:
        elements: list[Element] = []
        for node in nodes:
            elements += (made := self.elements(node))
            if node.anchor is None:
                continue
            if anchors is None:
                raise FormatError(
                    "'^' belongs in the first branch of an optional group", node.anchor
                )
            if anchors:
                raise FormatError("an optional group can have only one anchor", node.anchor)
            if not variables_in(made):
                raise node.error("an anchor must be a variable, or a directive that has one")
            anchors += made
        return elements

    def elements(self, node: Node) -> list[Element]:
        if node.kind == "literal":
            return [read_literal(node)]
        if node.kind == "variable":
            return [self.bind(self.variable(node))]
        if node.kind == "group":
            return [self.group(node)]
        if node.text not in self.directives:
            hint = (
                f"; did you mean '${node.text}'?"
                if node.text in self.fields
                else _suggestion(node.text, self.directives) or "; write a keyword in backquotes"
            )
            raise node.error(f"the format of {self.description.noun} has no '{node.text}'{hint}")
        return self.directives[node.text].read(node, self)

    def argument(self, node: Node) -> Element:
        """An argument of a custom directive."""
        if node.kind == "variable":
            return self.variable(node)
        directive = (
            self.directives.get(node.text, Directive) if node.kind == "directive" else Directive
        )
        return directive.read_argument(node, self)

    def field(self, node: Node) -> Field:
        if node.text not in self.fields:
            hint = _suggestion(node.text, self.fields, "$")
            raise node.error(f"there is no field '{node.text}'{hint}")
        return self.fields[node.text]

    def bind(self, element: Element) -> Element:
        keys = element.binds(self.description)
        if keys & self.bound:
            raise element.error(f"'{element.text}' repeats what the format already has")
        self.bound |= keys
        return element

    def group(self, node: Node) -> Element:
        group = Group("", node.position)
        group.children = self.sequence(node.children, group.anchors)
        group.otherwise = self.sequence(node.otherwise)
        if not group.anchors:
            raise node.error(
                "an optional group needs an anchor; put '^' after one of its variables"
            )
        first = group.tokens()[0]
        if not first.can_begin_group:
            raise first.error(
                "an optional group must begin with a literal, a variable, a type or a custom "
                "directive"
            )
        self.check_group(group)
        return group


def _refuse_unreadable(elements: list[Element]) -> None:
    """Raises for a clash between parts that are always written, whose text could not be read."""
    for index, element in enumerate(elements):
        rest = elements[index + 1 :]
        while rest and rest[0].can_be_empty():
            rest = rest[1:]
        if rest:
            element.check_before(*rest[:2])
