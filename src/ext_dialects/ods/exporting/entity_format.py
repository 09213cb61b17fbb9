"""Writes the assembly format of a type or an attribute."""

from __future__ import annotations

import itertools
import re

from ...assembly.directives.custom import Custom
from ...assembly.directives.parameters import Struct
from ...assembly.elements import Element, walk
from ...assembly.groups import Group
from ...assembly.starts import KEYWORD
from ...assembly.styles import Way
from ...assembly.variables import Variable, variables_in
from ...definition.description import Description
from ...definition.fields import Arity
from .formats import FormatWriter, NeedsCpp, signature
from .output import Output
from .storage import FLOAT, Parameter, Sort


def omissible(elements: list[Element]) -> set[str]:
    """The parameters in places where ODS can leave them out."""
    holders = [each for each in walk(elements) if isinstance(each, Group | Struct | Custom)]
    return {each.field.name for each in variables_in(holders) if each.field}


class EntityFormatWriter(FormatWriter):
    """`defaults` has the C++ of those that ODS is given."""

    def __init__(
        self,
        out: Output,
        entity: Description,
        parameters: list[Parameter],
        defaults: dict[str, str],
    ) -> None:
        super().__init__(out, entity, {each.field.name: each.name for each in parameters})
        self._parameters = {each.field.name: each for each in parameters}
        self._defaults = defaults

    def _check(self, elements: list[Element]) -> None:
        for each, after in itertools.pairwise(x for x in elements if not x.is_whitespace):
            may_lack = any(x.text[1:] in self._defaults for x in variables_in([each]))
            if isinstance(each, Struct) and may_lack and after.literal() == ",":
                raise NeedsCpp("ODS would read the comma after it as part of 'struct'")

    def _check_group(self, group: Group) -> None:
        members = variables_in(group.children)
        if any(each.text[1:] not in self._defaults for each in members):
            raise NeedsCpp("an optional group has a parameter with no default")
        if sum(bool(variables_in([each])) for each in group.children) > 1:
            raise NeedsCpp("ODS would print an optional group for only one of its parameters")
        if group.tokens()[0].literal() is None and not isinstance(group.tokens()[0], Custom):
            raise NeedsCpp("ODS cannot tell whether a parameter is there with nothing before it")

    def _variable(self, element: Variable, parent: Element | None) -> str:
        parameter, style, text = (
            self._parameters[element.text[1:]],
            element.style,
            self._name(element),
        )
        storage = parameter.storage
        if isinstance(parent, Custom):
            return text
        if parent is None and parameter.field.arity is Arity.OPTIONAL:
            raise NeedsCpp(f"the optional '{element.text}' is in no group")
        if isinstance(parent, Struct) and text != element.text:
            self._differs(element, f"C++ calls it '{text[1:]}'")
        if storage.is_list:
            self._differs(element, "C++ cannot read the list if it is empty")
        last = style.last
        if storage.enum and not all(KEYWORD.fullmatch(each.keyword) for each in last.cases):
            self._differs(element, "C++ may not read back a member that is no keyword")
        known = last.type and str(self._out.native.build(last.type))
        if storage.sort is Sort.ATTRIBUTE and last.kind is Way.TYPED and known != "none":
            self._differs(element, "C++ writes it with its type")
        if (last.stripped or last.foreign) and storage.cpp_type == storage.sort.value:
            self._differs(element, "C++ writes it with the name of its class")
        self._compare_list(element, last)
        return text

    def _declare(self, custom: Custom, result: str) -> list[str]:
        parsed, printed = ["::mlir::AsmParser &parser"], ["::mlir::AsmPrinter &printer"]
        for each in custom.children:
            parameter = self._parameters[each.text[1:]]
            shown = parameter.cpp_type
            held = re.sub("^::llvm::ArrayRef", "::llvm::SmallVector", shown)
            held = "std::string" if held == "::llvm::StringRef" else held
            held = f"::mlir::FailureOr<{held}>" if held == FLOAT else held
            name = f"{parameter.name}Field"
            parsed.append(f"{shown} {name}" if each.is_ref else f"{held} &{name}")
            printed.append(f"{shown} {name}")
        return [
            signature(result, f"parse{custom.text}", parsed),
            signature("void", f"print{custom.text}", printed),
        ]
