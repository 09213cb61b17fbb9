"""Writes the assembly format of an op."""

from __future__ import annotations

import enum
import re
from collections.abc import Mapping, Set

from ...assembly.directives.custom import Custom
from ...assembly.directives.oilist import OIList
from ...assembly.elements import Element, walk
from ...assembly.groups import Group
from ...assembly.styles import Way
from ...assembly.variables import Attribute, Types, Variable
from ...definition import constraints as c
from ...definition.fields import Arity, Kind
from ...definition.operation import OpDescription
from .constraints import Written
from .formats import FormatWriter, NeedsCpp, followers, is_own_class, signature
from .output import Output

_OPERAND = "::mlir::OpAsmParser::UnresolvedOperand"
# What a parser fills in for one item and for a list, and what a printer gets for each.
_CPP = {
    "type": ("::mlir::Type", "::mlir::Type", "::mlir::Type ", "::mlir::TypeRange "),
    Kind.OPERAND: (_OPERAND, _OPERAND, "::mlir::Value ", "::mlir::OperandRange "),
    Kind.REGION: (
        *("::mlir::Region", "std::unique_ptr<::mlir::Region>"),
        *("::mlir::Region &", "::llvm::MutableArrayRef<::mlir::Region> "),
    ),
    Kind.SUCCESSOR: (
        *("::mlir::Block *", "::mlir::Block *"),
        *("::mlir::Block *", "::mlir::SuccessorRange "),
    ),
}


def written_types(op: OpDescription, elements: list[Element]) -> set[str]:
    """The fields whose types a parser has read: by `type(...)`, or as an attribute."""
    variables = [x for x in walk(elements) if isinstance(x, Types | Attribute) and not x.is_ref]
    return {field.name for each in variables for field in each.fields_in(op)}


class OpFormatWriter(FormatWriter):
    """`inferable` has the fields whose types ODS can work out from those that are written."""

    def __init__(
        self,
        out: Output,
        op: OpDescription,
        names: Mapping[str, str],
        constraints: Mapping[str, Written],
        inferable: Set[str],
    ) -> None:
        super().__init__(out, op, names)
        self._op, self._constraints, self._inferable = op, constraints, inferable

    def _check(self, elements: list[Element]) -> None:
        known = written_types(self._op, elements) | self._inferable
        for field in self._op.fields:
            if field.kind < Kind.ATTRIBUTE and field.name not in known:
                raise NeedsCpp(f"ODS cannot infer the type of '{field.name}'")
            if field.kind > Kind.ATTRIBUTE and field.name not in self._names:
                raise NeedsCpp(f"'{field.name}' is left out")
        for each, after in followers(elements, []):
            if each.text == "attr-dict" and any(x.field_kind is Kind.REGION for x in after):
                raise NeedsCpp("ODS would read a region as part of attr-dict")
            written = isinstance(each, Attribute) and self._constraints.get(each.text[1:])
            if written and not written.is_buildable and any(x.literal() == ":" for x in after):
                raise NeedsCpp(f"ODS would read the colon as part of '{each.text}'")
        if not self._out.dialect._properties and any(x.text == "prop-dict" for x in elements):
            raise NeedsCpp("the dialect has no properties")

    def _check_group(self, group: Group) -> None:
        first = group.tokens()[0]
        if isinstance(first, Types):
            raise NeedsCpp("ODS cannot begin an optional group with a type")
        if isinstance(first, Attribute) and first.field and first.field.arity is Arity.SINGLE:
            raise NeedsCpp(f"ODS would require '{first.text}', which begins an optional group")

    def _variable(self, element: Variable, parent: Element | None) -> str:
        field, style, name = element.field, element.style, self._name(element)
        assert field
        is_optional = field.arity is Arity.OPTIONAL
        if isinstance(parent, Group | OIList) and field.kind is Kind.SUCCESSOR:
            raise NeedsCpp("ODS has no optional successors")
        if not isinstance(element, Types | Attribute):
            return name
        text = f"type({name})" if isinstance(element, Types) else name
        if not isinstance(parent, Group | OIList | None):
            return text
        is_single_type = isinstance(element, Types) and field.arity is Arity.SINGLE
        is_own = is_own_class(self._out, field.constraint)
        strips = is_own and (is_single_type or not field.constraint.can_be_type)
        is_dense = re.search(r"Dense\w+ArrayAttr", self._constraints[field.name].cpp_type)
        # There, ODS finds out whether it is present by trying to read a whole attribute.
        is_tried = is_optional and not (
            isinstance(parent, Group) and parent.tokens()[0] is not element
        )
        if is_dense and is_tried:
            raise NeedsCpp(f"ODS cannot tell whether '{element.text}' is there")
        if (strips and (is_tried or not style.stripped)) or (is_dense and style.kind is Way.PLAIN):
            text = f"qualified({text})"
            if style.stripped:
                self._differs(element, "C++ writes it with the name of its class")
        elif (style.stripped or style.foreign) and not strips:
            self._differs(element, "C++ writes it with the name of its class")
        if isinstance(element, Attribute):
            self._compare_attribute(element)
        # ODS would print a null attribute.
        return (
            f"({text}^)?" if isinstance(element, Attribute) and is_optional and not parent else text
        )

    def _compare_attribute(self, element: Attribute) -> None:
        assert element.field
        core, style = element.field.constraint.core, element.style
        written = self._constraints[element.field.name]
        if isinstance(core, c.Enumeration):
            if not written.cpp_type.startswith(self._out.namespace + "::"):
                self._differs(element, "C++ writes the string or the number that it is stored as")
            elif issubclass(core.cls, enum.Flag):
                self._differs(element, "C++ writes a combination of flags in quotes")
            elif any(re.search(r'["\\\n]', each.keyword) for each in style.cases):
                self._differs(element, "C++ prints its keywords with no escapes")
        elif style.kind is Way.TYPED and not written.is_buildable:
            self._differs(element, "C++ writes it with its type")
        self._compare_list(element, style)

    def _declare(self, custom: Custom, result: str) -> list[str]:
        parsed = ["::mlir::OpAsmParser &parser"]
        printed = ["::mlir::OpAsmPrinter &printer", "::mlir::Operation *op"]
        for each in custom.children:
            if not isinstance(each, Variable):
                if not each.text.startswith("attr-dict"):
                    raise NeedsCpp(f"a custom directive has '{each.text}'")
                parsed.append("::mlir::NamedAttrList &attributes")
                printed.append("::mlir::DictionaryAttr attributes")
                continue
            if not each.field:
                raise NeedsCpp(f"a custom directive has '{each.text}'")
            name = self._name(each)[1:] + ("Type" if isinstance(each, Types) else "Field")
            if isinstance(each, Attribute):
                one = self._constraints[each.field.name].cpp_type or "::mlir::Attribute"
                item, shown, all_shown = one, f"{one} ", ""
            else:
                one, item, shown, all_shown = _CPP[
                    "type" if isinstance(each, Types) else each.field_kind
                ]
            is_optional = each.field.arity is Arity.OPTIONAL
            if each.field.arity is Arity.VARIADIC or (
                is_optional and each.field.kind > Kind.ATTRIBUTE
            ):
                one, shown = f"::llvm::SmallVectorImpl<{item}>", all_shown
            elif is_optional and one == _OPERAND:
                one = f"std::optional<{one}>"
            parsed.append(f"{'const ' * each.is_ref}{one} &{name}")
            printed.append(shown + name)
        return [
            signature(result, f"parse{custom.text}", parsed),
            signature("void", f"print{custom.text}", printed),
        ]
