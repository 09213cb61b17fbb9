"""Checks the format of an op against its fields."""

from __future__ import annotations

import dataclasses

from ..definition.fields import Arity, Kind
from ..definition.operation import OpDescription
from ..traits import SingleBlock, SingleBlockImplicitTerminator
from .ambiguity import Ambiguity
from .checker import Checker
from .elements import DICTIONARIES, WHITESPACE, Element, Form, has_default, variables_in
from .grammar import FormatError, Node
from .inference import find_type_sources, may_infer_otherwise
from .styles import Style, Way, attribute_style, is_unit, type_style

_ALL_OF_KIND = {
    "operands": Kind.OPERAND,
    "results": Kind.RESULT,
    "regions": Kind.REGION,
    "successors": Kind.SUCCESSOR,
}
_DICTIONARIES = dict(
    zip(("attr-dict", "attr-dict-with-keyword", "prop-dict"), DICTIONARIES, strict=True)
)


@dataclasses.dataclass
class OpFormat:
    """The native `Format` says what each member means."""

    elements: list[Element]
    ambiguity: Ambiguity
    type_sources: list[int]
    checks_inference: bool
    single_block: bool
    terminator: str


class _OpChecker(Checker):
    directives = (
        *_ALL_OF_KIND,
        *_DICTIONARIES,
        *("custom", "functional-type", "oilist", "qualified", "type"),
    )

    def __init__(self, op: OpDescription) -> None:
        super().__init__(op)
        self.has_attr_dict = self.has_prop_dict = False

    def variable(self, node: Node, qualified: bool = False) -> Element:
        field = self.field(node)
        text = f"${field.name}"
        if field.kind is Kind.RESULT:
            raise node.error(f"only the type of a result can be written, as 'type({text})'")
        if field.kind is Kind.ATTRIBUTE:
            style = attribute_style(field, qualified)
            return Element(Form.ATTRIBUTE, text, node.position, field, style=style)
        return Element(Form.VALUES, text, node.position, field, field.kind)

    def argument(self, node: Node) -> Element:
        if node.kind == "variable":
            return self.variable(node)
        if node.is_directive("type"):
            return self._types(node.arguments(1)[0], node.position)
        if node.is_directive("qualified"):
            return self._qualified(node.arguments(1)[0])
        if node.is_directive(*_DICTIONARIES):
            return self._dictionary(node)
        if node.is_directive("results"):
            raise node.error("only the types of results can be written, as 'type(results)'")
        if not node.is_directive(*_ALL_OF_KIND):
            raise node.error("expected a $variable, 'type(...)', 'ref(...)' or 'attr-dict'")
        kind = _ALL_OF_KIND[node.text]
        if kind is not Kind.OPERAND and not self.description.fields_of(kind):
            raise node.error(f"the op has no {node.text}")
        return Element(Form.VALUES, node.text, node.position, None, kind)

    def directive(self, node: Node) -> list[Element]:
        if node.text == "functional-type":
            sides = [self.bind(self._types(side, side.position)) for side in node.arguments(2)]
            return [Element(Form.FUNCTIONAL_TYPE, node.text, node.position, children=sides)]
        if node.text == "oilist":
            clauses = [self._clause(clause) for clause in node.children]
            return [Element(Form.OILIST, node.text, node.position, children=clauses)]
        return [self.bind(self.argument(node))]

    def bind(self, element: Element) -> Element:
        return element if element.kind in DICTIONARIES else super().bind(element)

    def custom(self, node: Node) -> Element:
        element = super().custom(node)
        for argument in element.children:
            if argument.is_ref and argument.field_kind > Kind.ATTRIBUTE:
                raise argument.error("'ref' cannot pass a region or a successor")
        return element

    def _types(self, node: Node, position: int) -> Element:
        if node.is_directive("operands", "results"):
            kind = _ALL_OF_KIND[node.text]
            return Element(Form.TYPES, f"type({node.text})", position, None, kind)
        if node.kind != "variable" or (field := self.field(node)).kind > Kind.RESULT:
            raise node.error("expected an operand, a result, 'operands' or 'results'")
        style = Style() if field.arity is Arity.VARIADIC else type_style(field)
        return Element(Form.TYPES, f"type(${field.name})", position, field, field.kind, style)

    def _qualified(self, node: Node) -> Element:
        if node.is_directive("type"):
            return dataclasses.replace(self.argument(node), style=Style())
        if node.kind != "variable" or self.field(node).kind is not Kind.ATTRIBUTE:
            raise node.error("expected an attribute or 'type(...)'")
        return self.variable(node, qualified=True)

    def _dictionary(self, node: Node) -> Element:
        if node.text == "prop-dict":
            assert self.description.dialect
            if not self.description.dialect._properties:
                raise node.error("'prop-dict' needs a dialect with properties=True")
            is_repeated, self.has_prop_dict = self.has_prop_dict, True
        else:
            is_repeated, self.has_attr_dict = self.has_attr_dict, True
        if is_repeated:
            raise node.error(f"'{node.text}' repeats what the format already has")
        return Element(_DICTIONARIES[node.text], node.text, node.position)

    def _clause(self, node: Node) -> Element:
        clause = Element(Form.GROUP, "", node.position, children=self.sequence(node.children))
        clause.anchors = list(variables_in(clause.children))
        if not clause.anchors or clause.children[0].kind is not Form.LITERAL:
            raise node.error("a clause of 'oilist' must begin with a literal, and have a variable")
        self.check_group(clause)
        return clause

    def check_group(self, group: Element) -> None:
        inside = [*group.children, *group.otherwise]
        for element in (each for child in inside for each in (child, *child.children)):
            if element.kind in DICTIONARIES:
                raise element.error(f"'{element.text}' cannot be in an optional group")
        for element in variables_in(inside):
            for field in self.fields_of(element):
                can_lack = has_default(field) or (field.kind is Kind.REGION and element.field)
                if field.arity is Arity.SINGLE and not can_lack:
                    raise element.error(
                        f"'{field.name}' cannot be in an optional group: it is not optional or "
                        "variadic, and has no plain Python default"
                    )
        first = next(child for child in group.children if child.kind not in WHITESPACE)
        anchor = group.anchors[0]
        is_flag = (
            anchor.kind is Form.ATTRIBUTE and anchor.field and is_unit(anchor.field.constraint)
        )
        if is_flag and anchor is not first and len(group.anchors) == 1:
            anchor.style = Style(Way.IMPLIED)


def _implicit_blocks(op: OpDescription) -> tuple[bool, str]:
    """Whether each region has one block, and the name of the terminator that may be left out."""
    names = [t.terminator for t in op.traits if isinstance(t, SingleBlockImplicitTerminator)]
    return bool(names) or op.has_trait(SingleBlock), names[0] if names else ""


def check_op_format(op: OpDescription, nodes: list[Node]) -> OpFormat:
    checker = _OpChecker(op)
    elements = checker.check(nodes)
    for field in op.fields:
        is_written = field.kind in (Kind.OPERAND, Kind.REGION, Kind.SUCCESSOR)
        if is_written and (Form.VALUES, field.name) not in checker.bound:
            raise FormatError(
                f"the {field.kind.name.lower()} '{field.name}' is missing; add '${field.name}'"
            )
    if not checker.has_attr_dict:
        raise FormatError("'attr-dict' is missing, which would lose the op's other attributes")
    written = {name for kind, name in checker.bound if kind is Form.TYPES}
    sources = find_type_sources(op, written)
    may_differ = may_infer_otherwise(op, written, sources)
    return OpFormat(elements, checker.ambiguity, sources, may_differ, *_implicit_blocks(op))
