"""The directives of types and attributes."""

import dataclasses

from ..._native._module.assembly import Form
from ...definition.fields import Arity, Field
from ...definition.parametric import ParametricDescription
from ...traits.type_interfaces import written_fields
from ..ambiguity import END, Ambiguity, Paths
from ..checker import Checker, Directive
from ..elements import Element
from ..grammar import Node
from ..groups import Group
from ..literals import Literal
from ..starts import COMMA, KEYWORD, Start
from ..styles import Way, attribute_style
from ..variables import Attribute, has_default, variables_in


def read_parameter(
    node: Node, checker: Checker, qualified: bool = False, is_bare: bool = True
) -> Attribute:
    if node.is_directive("qualified"):
        return read_parameter(node.arguments(1)[0], checker, qualified=True)
    if node.kind != "variable":
        raise node.error("expected a $parameter")
    field = checker.field(node)
    if field.name not in (each.name for each in written_fields(checker.description)):
        raise node.error("the type of a typed attribute comes after a colon; leave it out here")
    return _parameter(field, node.position, is_bare and not qualified, qualified)


def _parameter(field: Field, position: int, is_bare: bool, qualified: bool = False) -> Attribute:
    """`is_bare` leaves out the brackets of a list."""
    style = attribute_style(field, qualified)
    # With no brackets, an empty list would look like none.
    if style.element and is_bare and field.arity is Arity.SINGLE:
        style = dataclasses.replace(style, kind=Way.BARE_LIST, start=style.element.start)
    return Attribute(f"${field.name}", position, field, style=style)


class Qualified(Directive, of=ParametricDescription, names=["qualified"]):
    separator = ","

    @classmethod
    def read_argument(cls, node: Node, checker: Checker) -> Element:
        return read_parameter(node, checker)


class Params(Directive, of=ParametricDescription, names=["params"]):
    @classmethod
    def read(cls, node: Node, checker: Checker) -> list[Element]:
        """Parameters at the end are left out while they have their defaults."""
        fields = written_fields(checker.description)
        parameters = [checker.bind(_parameter(x, node.position, x is fields[-1])) for x in fields]
        rest: list[Element] = []
        can_omit = True
        for parameter in reversed(parameters[1:]):
            rest = [Literal(",", node.position), parameter, *rest]
            if can_omit := can_omit and has_default(parameter.field):
                rest = [Group("", node.position, children=rest, anchors=list(variables_in(rest)))]
        return [*parameters[:1], *rest]


class Struct(Element, Directive, of=ParametricDescription, names=["struct"]):
    form = Form.STRUCT
    separator = ","
    can_begin_group = True

    @classmethod
    def read(cls, node: Node, checker: Checker) -> list[Element]:
        if len(node.children) == 1 and node.children[0].is_directive("params"):
            position = node.children[0].position
            members = [
                _parameter(each, position, False) for each in written_fields(checker.description)
            ]
        else:
            members = [read_parameter(child, checker, is_bare=False) for child in node.children]
        if not members:
            raise node.error("'struct' needs at least one parameter")
        for member in members:
            if not KEYWORD.fullmatch(member.text[1:]):
                raise member.error(f"'struct' needs the name '{member.text[1:]}' to be ASCII")
        return [cls(node.text, node.position, children=list(map(checker.bind, members)))]

    def start(self) -> Start:
        return Start.of(*(member.text[1:] for member in self.children))

    def can_be_empty(self) -> bool:
        return all(has_default(member.field) for member in self.children)

    def analyze(self, ambiguity: Ambiguity, after: Paths, is_certain: bool = False) -> Paths:
        self.more = ambiguity.choose((COMMA, self.start(), Start.of("=")), after)
        firsts = [path.start for path in after - {END}]
        self.may_precede_word = any(each is None or each.has_words() for each in firsts)
        for member in self.children:
            assert isinstance(member, Attribute)
            member.choose_tails(ambiguity, after)
        return super().analyze(ambiguity, after, is_certain)
