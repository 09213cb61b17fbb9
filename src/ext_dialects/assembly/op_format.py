"""Checks the format of an op against its fields."""

from __future__ import annotations

from ..definition.fields import Arity, Kind
from ..definition.operation import OpDescription
from ..traits.structure import SingleBlock, SingleBlockImplicitTerminator
from .checker import Checker, Format
from .directives.dictionaries import AttrDict
from .elements import Element, walk
from .grammar import FormatError, Node
from .groups import Group
from .inference import find_type_sources, may_infer_otherwise
from .styles import Style, Way, attribute_style, is_unit
from .variables import Attribute, Types, Values, has_default, variables_in


class _OpChecker(Checker):
    expected_argument = "expected a $variable, 'type(...)', 'ref(...)' or 'attr-dict'"

    def variable(self, node: Node, qualified: bool = False) -> Element:
        field = self.field(node)
        text = f"${field.name}"
        if field.kind is Kind.RESULT:
            raise node.error(f"only the type of a result can be written, as 'type({text})'")
        if field.kind is Kind.ATTRIBUTE:
            style = attribute_style(field, qualified)
            return Attribute(text, node.position, field, style=style)
        return Values(text, node.position, field, field.kind)

    def check_group(self, group: Group) -> None:
        inside = [*group.children, *group.otherwise]
        for element in walk(inside):
            if not element.can_be_in_group:
                raise element.error(f"'{element.text}' cannot be in an optional group")
        for element in variables_in(inside):
            for field in element.fields_in(self.description):
                can_lack = has_default(field) or (field.kind is Kind.REGION and element.field)
                if field.arity is Arity.SINGLE and not can_lack:
                    raise element.error(
                        f"'{field.name}' cannot be in an optional group: it is not optional or "
                        "variadic, and has no plain Python default"
                    )
        anchor = group.anchors[0]
        is_flag = (
            isinstance(anchor, Attribute) and anchor.field and is_unit(anchor.field.constraint)
        )
        if is_flag and anchor is not group.tokens()[0] and len(group.anchors) == 1:
            anchor.style = Style(Way.IMPLIED)


def _implicit_blocks(op: OpDescription) -> tuple[bool, str]:
    """Whether each region has one block, and the name of the terminator that may be left out."""
    names = [t.terminator for t in op.traits if isinstance(t, SingleBlockImplicitTerminator)]
    return bool(names) or op.has_trait(SingleBlock), names[0] if names else ""


def check_op_format(op: OpDescription, text: str) -> Format:
    checker = _OpChecker(op)
    elements = checker.check(text)
    for field in op.fields:
        is_written = field.kind in (Kind.OPERAND, Kind.REGION, Kind.SUCCESSOR)
        if is_written and (Values.form, field.name) not in checker.bound:
            raise FormatError(
                f"the {field.kind.name.lower()} '{field.name}' is missing; add '${field.name}'"
            )
    if AttrDict not in checker.bound:
        raise FormatError("'attr-dict' is missing, which would lose the op's other attributes")
    written = {name for name in checker.fields if (Types.form, name) in checker.bound}
    sources = find_type_sources(op, written)
    may_differ = may_infer_otherwise(op, written, sources)
    return Format(elements, checker.ambiguity, sources, may_differ, *_implicit_blocks(op))
