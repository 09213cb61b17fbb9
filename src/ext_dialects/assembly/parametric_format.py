"""Checks the format of a type or an attribute against its parameters."""

from __future__ import annotations

from ..definition.parametric import ParametricDescription
from ..traits.type_interfaces import written_fields
from .checker import Checker, Format
from .directives.parameters import read_parameter
from .elements import Element
from .grammar import FormatError, Node
from .groups import Group
from .variables import Attribute, has_default, variables_in

_BRACKETS = {"<": ">", "(": ")", "[": "]", "{": "}"}


class _ParametricChecker(Checker):
    expected_argument = "expected a $parameter"

    def variable(self, node: Node, qualified: bool = False) -> Element:
        return read_parameter(node, self, qualified)

    def check_group(self, group: Group) -> None:
        for element in variables_in(group.otherwise):
            raise element.error("the else branch of a type or attribute cannot have parameters")
        # Any of them brings the group in, since there is no generic form to fall back on.
        group.anchors = list(variables_in(group.children))
        for anchor in group.anchors:
            if not has_default(anchor.field):
                raise anchor.error(
                    f"'{anchor.text}' needs a plain Python default or `| None` to be in a group"
                )


def _is_enclosed(elements: list[Element]) -> bool:
    """Whether all text is in one `<...>` whose brackets match, which is how MLIR finds its end."""
    if len(elements) == 1 and isinstance(elements[0], Group):
        return _is_enclosed(elements[0].children) and _is_enclosed(elements[0].otherwise)
    ends = [each.literal() for each in (*elements[:1], *elements[-1:])]
    return not elements or (ends == ["<", ">"] and _is_balanced(elements[1:-1]))


def _is_balanced(elements: list[Element]) -> bool:
    closers: list[str] = []
    for element in elements:
        if isinstance(element, Group):
            if not (_is_balanced(element.children) and _is_balanced(element.otherwise)):
                return False
        elif element.literal() in _BRACKETS:
            closers.append(_BRACKETS[element.text])
        elif element.literal() in _BRACKETS.values():
            if closers[-1:] != [element.text]:
                return False
            closers.pop()
    return not closers


def check_parametric_format(entity: ParametricDescription, text: str) -> Format:
    checker = _ParametricChecker(entity)
    elements = checker.check(text)
    checker.ambiguity.is_ambiguous |= not _is_enclosed(elements)
    for field in written_fields(entity):
        if (Attribute.form, field.name) not in checker.bound:
            raise FormatError(f"the parameter '{field.name}' is missing; add '${field.name}'")
    return Format(elements, checker.ambiguity)
