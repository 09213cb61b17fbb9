"""Writes a constraint as one of ODS: by MLIR's name for it, or else as a record of its own."""

from __future__ import annotations

import re
from typing import NamedTuple

from mlir import ir

from ...definition import constraints as c
from ...definition.enums import read_enum
from ...definition.measures import Number
from .enums import Enums
from .output import Output
from .predicates import TRUE, Predicates
from .storage import ATTRIBUTE, TYPE, Parameters, builtin_class, shared_core
from .text import code, message, predicate, quoted
from .values import make_entity

_TYPES = {
    "Type": "AnyType",
    "IntegerType": "AnyInteger",
    **{f"{sign}Integer": f"Any{sign}Integer" for sign in ("Signless", "Signed", "Unsigned")},
    "FloatType": "AnyFloat",
    "ComplexType": "AnyComplex",
    "ShapedType": "AnyShaped",
    "TensorType": "AnyTensor",
    "RankedTensorType": "AnyRankedTensor",
    "UnrankedTensorType": "AnyUnrankedTensor",
    "VectorType": "AnyVectorOfAnyRank",
    "MemRefType": "AnyMemRef",
    "UnrankedMemRefType": "AnyUnrankedMemRef",
    "TupleType": "AnyTuple",
    "FunctionType": "FunctionType",
}
_CONTAINERS = {
    **{f"{x}Type": f"{x}Of" for x in ("Tensor", "RankedTensor", "UnrankedTensor", "MemRef")},
    "UnrankedMemRefType": "UnrankedMemRefOf",
    "VectorType": "VectorOfAnyRankOf",
}
_DENSE_ARRAYS = [f"Dense{x}ArrayAttr" for x in ("Bool", "I8", "I16", "I32", "I64", "F32", "F64")]
_ATTRIBUTES = {
    "StringAttr": "StrAttr",
    "DictAttr": "DictionaryAttr",
    "IntegerAttr": "APIntAttr",
    **{x: x for x in ("AffineMapAttr", "ArrayAttr", "BoolAttr", "IntegerSetAttr", *_DENSE_ARRAYS)},
    **{x: x for x in ("FlatSymbolRefAttr", "SymbolRefAttr")},
}
_NUMBERS = re.compile(r"[SU]?I(1|8|16|32|64)|Index|F32|F64")
_ARRAYS = {f"{x}Attr": f"{x}ArrayAttr" for x in ("Bool", "I32", "I64", "F32", "F64", "Str")}
_TAKES_LITERAL = re.compile(rf"({_NUMBERS.pattern}|Bool|Str|FlatSymbolRef|\w+Array)Attr")


class Written(NamedTuple):
    text: str
    cpp_type: str = ""
    """Empty if it is only a type or an attribute."""
    is_buildable: bool = False
    """Of a type, that ODS can make it. Of an attribute, that ODS can make its type."""
    takes_literal: bool = False
    """Whether ODS can make the attribute from a plain C++ value."""
    is_made_whole: bool = False
    """Whether a default for it is C++ that makes the attribute."""


def _plain(constraint: c.Constraint) -> c.Constraint:
    """Without the variables around it."""
    while isinstance(constraint, c.Variable):
        constraint = constraint.children[0]
    return constraint


def _is_open(constraint: c.Constraint) -> bool:
    return isinstance(_plain(constraint), c.Anything)


def _family(constraint: c.Base) -> str:
    return constraint.family.name if constraint.family else constraint.cls.__name__


def _named_limits(constraint: c.Constraint, base: str) -> list[str]:
    """What ODS calls it on the attribute `base`; nothing if it has no name for it."""
    is_integer = re.fullmatch(r"(I8|I16|I32|I64|Index)Attr", base)
    if is_integer and isinstance(constraint, c.AnyOf):
        values = [getattr(each, "value", None) for each in constraint.children]
        is_small = all(type(each) is int and abs(each) < 2**31 for each in values)
        return [f"IntIsOneOf<{values}>"] * is_small
    if is_integer and isinstance(constraint, Number) and not constraint.among:
        limits = {
            "IntMinValue": constraint.min,
            "IntMaxValue": constraint.max,
            "IntNEQValue": constraint.but,
        }
        return [f"{name}<{limit}>" for name, limit in limits.items() if limit is not None]
    return []


class Constraints:
    def __init__(self, out: Output) -> None:
        self.out, self.enums = out, Enums(out)
        self.parameters = Parameters(out, self.enums)
        self.predicates = Predicates(out, self.parameters)
        self._defined: dict[object, str] = {}

    def of_type(
        self, constraint: c.Constraint, field: str, alias: str, is_opaque: bool = False
    ) -> Written:
        """`alias` is for its record, if it needs one. `is_opaque` hides its class from C++."""
        named = self._named_type(constraint)
        if named and not (is_opaque and named.cpp_type):
            return named
        test = self.predicates.write(constraint, "$_self", TYPE, field)
        core = _plain(constraint).core
        cls = None if is_opaque else self._class_of(core)
        named = self._named_type(core)
        named = None if named and is_opaque and named.cpp_type else named
        known = self.predicates.write(core, "$_self", TYPE, field)
        if named and test == known:
            return named
        if named and test.startswith(f"{known} && ") and not constraint.is_ground():
            arguments = [named.text, f"[{predicate(test.removeprefix(f'{known} && '))}]"]
            name = self._record(f"{alias}Type", "ConfinedType", arguments, constraint, cls, {})
            return Written(name, cls or "")
        made = constraint.is_ground() and make_entity(
            self.out.native.build(constraint), "$_builder.getContext()"
        )
        fields = {"builderCall": code(made)} if made else {}
        if test == TRUE:
            return Written("AnyType")
        name = self._record(f"{alias}Type", "Type", [predicate(test)], constraint, cls, fields)
        return Written(name, cls or "", bool(made))

    def of_attribute(self, constraint: c.Constraint, field: str, alias: str) -> Written:
        constraint = _plain(constraint)
        if named := self._named_attribute(constraint):
            return named
        if isinstance(constraint, c.Wrapped) or not constraint.can_be_attribute:
            inner = constraint.children[0] if isinstance(constraint, c.Wrapped) else constraint
            held = self.of_type(inner, field, alias).text
            text = "TypeAttr" if held == "AnyType" else f"TypeAttrOf<{held}>"
            return Written(text, "::mlir::TypeAttr", True)
        core = shared_core(constraint)
        if isinstance(core, c.Enumeration) and not self._named_attribute(core):
            info = self.enums[core.cls]
            stored = shared_core(core.children[0])
            core = read_enum(core.cls)[0] if info.is_stored_alike else stored
        if named := self._named_attribute(core):
            parts = constraint.children if isinstance(constraint, c.AllOf) else [constraint]
            others = [each for each in parts if _plain(each) is not core]
            limits = {each: _named_limits(each, named.text) for each in others}
            more = [name for names in limits.values() for name in names]
            others = [each for each in others if not limits[each]]
            test = self.predicates.narrowing(others, core, "$_self", ATTRIBUTE, field)
            if test != TRUE:
                more.append(
                    self._record(
                        f"{alias}Values", "AttrConstraint", [predicate(test)], constraint, None, {}
                    )
                )
            return (
                named._replace(text=f"ConfinedAttr<{named.text}, [{', '.join(more)}]>")
                if more
                else named
            )
        test = self.predicates.write(constraint, "$_self", ATTRIBUTE, field)
        if test == TRUE:
            return Written("AnyAttr", is_made_whole=True)
        cls = self._class_of(core) or ATTRIBUTE.cpp_type
        fields = {"storageType": quoted(cls), "returnType": quoted(cls)}
        fields |= {"convertFromStorage": '"$_self"', "constBuilderCall": '"$0"'}
        if cls in ("::mlir::ArrayAttr", "::mlir::StringAttr"):
            fields["valueType"] = "NoneType"
        elif isinstance(core, c.Base) and core.children and core.children[0].is_ground():
            held_type = self.of_type(core.children[0], field, alias)
            fields |= {"valueType": held_type.text} if held_type.is_buildable else {}
        name = self._record(f"{alias}Attr", "Attr", [predicate(test)], constraint, None, fields)
        return Written(name, cls, "valueType" in fields, is_made_whole=True)

    def _class_of(self, core: c.Constraint) -> str | None:
        if isinstance(core, c.Parametric):
            return self.out.cpp_class(core.cls)
        if isinstance(core, c.Base | c.Exact):
            return builtin_class(core.cls, getattr(core, "family", None))
        return "::mlir::ArrayAttr" if isinstance(core, c.Each) else None

    def _record(
        self,
        alias: str,
        base: str,
        arguments: list[str],
        constraint: c.Constraint,
        cls: str | None,
        fields: dict[str, str],
    ) -> str:
        """The name of a record that is defined once. Its summary follows its `arguments`."""
        key = (base, *arguments, cls, *fields.items())
        if key not in self._defined:
            summary = message(str(self.out.native[_plain(constraint)]))
            lines = ",\n  ".join([*arguments, summary, *([quoted(cls)] if cls else [])])
            name = self.out.names.take(alias)
            self._defined[key] = self.out.define(name, f"{base}<\n  {lines}>", fields)
        return self._defined[key]

    def _own(self, constraint: c.Constraint) -> Written | None:
        """A class of the dialect whose record is there already, with any parameters."""
        if isinstance(constraint, c.Parametric) and all(map(_is_open, constraint.children)):
            description = constraint.cls._description
            name = f"{self.out.prefix}_{self.out.classes.get(description)}"
            if name in self.out.records:
                is_buildable = constraint.can_be_type and not description.fields
                is_enum = re.search(r"^[^/]*: EnumAttr<", self.out.records[name], re.MULTILINE)
                cls = self.out.cpp_class(constraint.cls) or ""
                return Written(name, cls, is_buildable, bool(is_enum))
        return None

    def _named_type(self, constraint: c.Constraint) -> Written | None:
        constraint = _plain(constraint)
        if isinstance(constraint, c.Anything):
            return Written("AnyType")
        if isinstance(constraint, c.Exact | c.Printed):
            text = str(self.out.native.build(constraint))
            if sized := re.fullmatch(r"([su]?i)(\d+)", text):
                is_usual = _NUMBERS.fullmatch(text.upper())
                name = text.upper() if is_usual else f"{sized[1].upper()}<{sized[2]}>"
                return Written(name, is_buildable=True)
            name = {"index": "Index", "none": "NoneType"}.get(text, text.upper())
            return Written(name, is_buildable=True) if text.isalnum() else None
        if isinstance(constraint, c.AnyOf):
            choices = [self._named_type(each) for each in constraint.children]
            names = ", ".join(each.text for each in choices if each)
            return Written(f"AnyTypeOf<[{names}]>") if all(choices) else None
        if isinstance(constraint, c.Base) and builtin_class(constraint.cls):
            name, children = _family(constraint), constraint.children
            if name in _TYPES and all(map(_is_open, children)):
                return Written(_TYPES[name])
            element = self._named_type(children[-1]) if children else None
            if element and name == "ComplexType" and not element.is_buildable:
                return Written(f"Complex<{element.text}>")
            if element and name in _CONTAINERS and all(map(_is_open, children[:-1])):
                choices_text = re.sub(r"^AnyTypeOf<\[(.*)\]>$", r"\1", element.text)
                is_one = constraint.is_ground()
                return None if is_one else Written(f"{_CONTAINERS[name]}<[{choices_text}]>")
        return self._own(constraint) if constraint.can_be_type else None

    def _named_attribute(self, constraint: c.Constraint) -> Written | None:
        constraint, name = _plain(constraint), None
        if isinstance(constraint, c.Anything):
            return Written("AnyAttr", is_made_whole=True)
        if isinstance(constraint, c.Enumeration):
            info, stored = self.enums[constraint.cls], constraint.children[0]
            is_all = isinstance(stored, c.AllOf) or len(stored.children) == len(constraint.cls)
            if not (is_all and info.is_stored_alike):
                return None
            return Written(
                info.as_attribute(), f"{self.out.namespace}::{info.attribute_class}", True, True
            )
        if isinstance(constraint, c.Exact) and constraint.cls is ir.UnitAttr:
            name = "UnitAttr"
        elif isinstance(constraint, c.Each):
            item = self._named_attribute(constraint.children[0])
            name = item and ("ArrayAttr" if item.text == "AnyAttr" else _ARRAYS.get(item.text))
        elif isinstance(constraint, c.Base) and builtin_class(constraint.cls):
            if not constraint.children:
                name = _ATTRIBUTES.get(_family(constraint))
            elif constraint.cls in (ir.IntegerAttr, ir.FloatAttr):
                held = self._named_type(constraint.children[0])
                name = f"{held.text}Attr" if held and _NUMBERS.fullmatch(held.text) else None
        if not name:
            return None if constraint.can_be_type else self._own(constraint)
        has_type = name not in ("APIntAttr", *_DENSE_ARRAYS)
        cls = self._class_of(constraint) or ""
        return Written(name, cls, has_type, bool(_TAKES_LITERAL.fullmatch(name)))
