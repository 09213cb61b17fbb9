"""Writes a checked assembly format in the narrower language that ODS has."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping

from ...assembly.directives.custom import Custom
from ...assembly.directives.functional_type import FunctionalType
from ...assembly.directives.oilist import OIList
from ...assembly.directives.parameters import Struct
from ...assembly.elements import Element, walk
from ...assembly.groups import Group
from ...assembly.literals import Literal, Whitespace
from ...assembly.styles import Style, Way
from ...assembly.syntax import format_of
from ...assembly.variables import Types, Values, Variable
from ...definition import constraints as c
from ...definition.description import Description
from ..formats import wrap
from .output import Output
from .text import WIDTH, block, quoted


class NeedsCpp(Exception):
    """Says why `mlir-tblgen` would refuse the format, or get it wrong."""


class FormatWriter:
    """`names` has those that ODS knows the fields by."""

    def __init__(self, out: Output, description: Description, names: Mapping[str, str]) -> None:
        self._out, self._description, self._names = out, description, names
        self.declarations: list[str] = []
        """Of the functions of its custom directives."""

    def write(self, elements: list[Element]) -> dict[str, str]:
        """The fields of the record that give the syntax."""
        count = len(self._out.losses)
        try:
            self._check(elements)
            text = self._sequence(elements, [], None)
        except NeedsCpp as reason:
            del self._out.losses[count:]
            self.declarations.clear()
            original = " ".join(str(format_of(self._description)).split())
            self._out.lose(None, f"syntax: write parse and print for {original}, since {reason}")
            return {"hasCustomAssemblyFormat": "1"}
        if len(text) < WIDTH - 26 and "\\" not in text:
            return {"assemblyFormat": quoted(text)}
        return {"assemblyFormat": block("\n".join(wrap(text, WIDTH - 4)))}

    def _check(self, elements: list[Element]) -> None:
        """Raises NeedsCpp for what is wrong with the whole."""

    def _check_group(self, group: Group) -> None:
        """The same, for an optional group."""

    def _variable(self, element: Variable, parent: Element | None) -> str:
        raise NotImplementedError

    def _declare(self, custom: Custom, result: str) -> list[str]:
        raise NotImplementedError

    def _name(self, element: Element) -> str:
        assert element.field
        if element.field.name not in self._names:
            raise NeedsCpp(f"'{element.field.name}' is left out")
        return f"${self._names[element.field.name]}"

    def _differs(self, element: Element, how: str) -> None:
        self._out.lose(element.field and element.field.name, f"syntax: {how}", True)

    def _compare_list(self, element: Element, style: Style) -> None:
        """C++ writes an array as MLIR does any."""
        item = style.element if style.kind is Way.LIST else None
        known = item and item.type and str(self._out.native.build(item.type))
        is_keyword = item and item.cases and item.cases[0].keyword != "true"
        if is_keyword or (item and item.kind is Way.TYPED and known not in ("i64", "f64", "none")):
            self._differs(element, "C++ writes each item as a whole attribute")
        elif item:
            self._compare_list(element, item)

    def _sequence(
        self, items: list[Element], anchors: list[Element], parent: Element | None
    ) -> str:
        return " ".join(self._element(x, parent) + "^" * (x in anchors[:1]) for x in items)

    def _element(self, element: Element, parent: Element | None) -> str:
        if isinstance(element, Literal | Whitespace):
            if element.text in ("/", "|"):
                raise NeedsCpp(f"ODS has no literal `{element.text}`")
            return "`" + element.text.replace("\n", "\\n") + "`"
        if isinstance(element, Group):
            self._check_group(element)
            anchors = [x for x in element.children if any(y in element.anchors for y in walk([x]))]
            text = f"({self._sequence(element.children, anchors, element)})"
            otherwise = self._sequence(element.otherwise, [], element)
            return f"{text} : ({otherwise})?" if otherwise else f"{text}?"
        if isinstance(element, OIList):
            clauses = (self._sequence(each.children, [], element) for each in element.children)
            return f"oilist({' | '.join(clauses)})"
        if isinstance(element, Variable):
            text = self._variable(element, parent) if element.field else element.text
            return f"ref({text})" if element.is_ref else text
        arguments = ", ".join(self._element(each, element) for each in element.children)
        if isinstance(element, Custom):
            if not element.text.isascii():
                raise NeedsCpp(f"the name {element.text} is not ASCII")
            is_first = isinstance(parent, Group) and parent.tokens()[0] is element
            result = f"::mlir::{'Optional' * is_first}ParseResult"
            self.declarations += [
                x for x in self._declare(element, result) if x not in self.declarations
            ]
            self._out.lose(None, f"syntax: write parse{element.text} and print{element.text}")
            return f"custom<{element.text}>({arguments})"
        is_call = isinstance(element, FunctionalType | Struct)
        if isinstance(element, FunctionalType):
            arguments = re.sub(r"type\((\$?\w+)\)", r"\1", arguments)
        return f"{element.text}({arguments})" if is_call else element.text


def signature(result: str, name: str, arguments: list[str]) -> str:
    return f"static {result} {name}(" + ",".join(f"\n    {each}" for each in arguments) + ");"


def is_own_class(out: Output, constraint: c.Constraint) -> bool:
    """Whether it is a class of the dialect with parameters, whose name C++ would leave out."""
    core = constraint.core
    return isinstance(core, c.Parametric) and bool(
        out.cpp_class(core.cls) and core.cls._description.fields
    )


def followers(
    elements: list[Element], after: list[Element]
) -> Iterator[tuple[Element, list[Element]]]:
    """Each element, with those that can come next."""
    for element in reversed(elements):
        if isinstance(element, Group | OIList):
            yield from followers(element.children, after)
            yield from followers(element.otherwise, after)
            firsts = [element.tokens(), element.otherwise] if isinstance(element, Group) else []
            after = [*(x for each in firsts for x in each[:1]), *after]
        elif not element.is_whitespace:
            yield element, after
            is_skipped = element.can_be_empty() and not isinstance(element, Types | Values)
            after = [element, *(after if is_skipped else ())]
