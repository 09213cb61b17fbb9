"""Checks the format of a type or an attribute against its parameters."""

from __future__ import annotations

import dataclasses

from ..definition.fields import Field
from ..definition.parametric import ParametricDescription
from .ambiguity import Ambiguity
from .checker import Checker
from .elements import Element, Form, has_default, variables_in
from .grammar import FormatError, Node
from .starts import KEYWORD
from .styles import Way, attribute_style


@dataclasses.dataclass
class ParametricFormat:
    elements: list[Element]
    ambiguity: Ambiguity


def _parameter(field: Field, position: int, qualified: bool, bracketed: bool) -> Element:
    style = attribute_style(field, qualified)
    if style.element and not (qualified or bracketed):
        style = dataclasses.replace(style, kind=Way.BARE_LIST, start=style.element.start)
    return Element(Form.ATTRIBUTE, f"${field.name}", position, field, style=style)


class _ParametricChecker(Checker):
    directives = ("custom", "params", "qualified", "struct")

    def variable(self, node: Node, qualified: bool = False, bracketed: bool = False) -> Element:
        if node.is_directive("qualified"):
            return self.variable(node.arguments(1)[0], True, bracketed)
        if node.kind != "variable":
            raise node.error("expected a $parameter")
        return _parameter(self.field(node), node.position, qualified, bracketed)

    def argument(self, node: Node) -> Element:
        return self.variable(node)

    def directive(self, node: Node) -> list[Element]:
        if node.text == "qualified":
            return [self.bind(self.variable(node))]
        if node.text == "params":
            return _with_commas(self._all(node, last_is_bare=True))
        if len(node.children) == 1 and node.children[0].is_directive("params"):
            members = self._all(node.children[0], last_is_bare=False)
        else:
            members = [self.bind(self.variable(child, bracketed=True)) for child in node.children]
        if not members:
            raise node.error("'struct' needs at least one parameter")
        for member in members:
            if not KEYWORD.fullmatch(member.text[1:]):
                raise member.error(f"'struct' needs the name '{member.text[1:]}' to be ASCII")
        return [Element(Form.STRUCT, "struct", node.position, children=members)]

    def _all(self, node: Node, last_is_bare: bool) -> list[Element]:
        fields = self.description.fields
        return [
            self.bind(
                _parameter(field, node.position, False, not (last_is_bare and field is fields[-1]))
            )
            for field in fields
        ]

    def check_group(self, group: Element) -> None:
        for element in variables_in(group.otherwise):
            raise element.error("the else branch of a type or attribute cannot have parameters")
        # Any of them brings the group in, since there is no generic form to fall back on.
        group.anchors = list(variables_in(group.children))
        for element in group.anchors:
            if not (element.field and has_default(element.field)):
                raise element.error(
                    f"'{element.text}' needs a plain Python default to be in an optional group"
                )


def _with_commas(parameters: list[Element]) -> list[Element]:
    """Parameters at the end are left out while they have their defaults."""
    elements: list[Element] = []
    can_omit = True
    for parameter in reversed(parameters[1:]):
        elements = [Element(Form.LITERAL, ",", parameter.position), parameter, *elements]
        if can_omit := can_omit and bool(parameter.field and has_default(parameter.field)):
            anchors = list(variables_in(elements))
            elements = [
                Element(Form.GROUP, "", parameter.position, children=elements, anchors=anchors)
            ]
    return [*parameters[:1], *elements]


def check_parametric_format(entity: ParametricDescription, nodes: list[Node]) -> ParametricFormat:
    checker = _ParametricChecker(entity)
    elements = checker.check(nodes)
    for field in entity.fields:
        if (Form.ATTRIBUTE, field.name) not in checker.bound:
            raise FormatError(f"the parameter '{field.name}' is missing; add '${field.name}'")
    return ParametricFormat(elements, checker.ambiguity)
