"""Writes the arguments, results, regions and successors of an op as fields."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from mlir import ir

from ..definition import constraints as c
from ..definition.fields import Arity, Kind
from ..definition.measures import IsA
from ..exchange.names import camel_case
from .defaults import plain_value
from .entities import is_type, syntax_of
from .enums import cases_in, keyword_of
from .source import call, quoted
from .tablegen import Record

if TYPE_CHECKING:
    from .importing import Importer

_PLAIN = {"ir.StringAttr": "str", "ir.BoolAttr": "bool"}
_PROPERTIES = {
    "I32Prop": "ext.IntegerAttrOf[ext.I32]",
    "I64Prop": "ext.IntegerAttrOf[ext.I64]",
    "BoolProp": "bool",
    "StringProp": "str",
}
_PREFIXES = {Arity.SINGLE: "", Arity.OPTIONAL: "Optional", Arity.VARIADIC: "Variadic"}


@dataclass
class FieldSource:
    ods_name: str
    name: str
    kind: Kind
    arity: Arity = Arity.SINGLE
    constraint: str = ""
    options: dict[str, str] = field(default_factory=dict)
    """The arguments of its specifier."""
    is_inferred: bool = False
    effects: list[Record] = field(default_factory=list)
    losses: list[str] = field(default_factory=list)
    in_full: bool = False
    """A format in C++ writes it with the name of its class, where ours would not."""
    obstacle: str = ""
    """Why a format that has it as a variable cannot be ours."""
    is_nested: bool = False
    """It is a list of lists."""
    takes_member: bool = False
    """It is an attribute that holds an enum."""

    @property
    def variable(self) -> str:
        """The part of a format that `in_full` and `obstacle` are about."""
        is_type = self.kind < Kind.ATTRIBUTE and not self.is_nested
        return f"type({self.ods_name})" if is_type else self.ods_name

    @property
    def is_required(self) -> bool:
        return not (self.is_inferred or self.kind is Kind.REGION or "default" in self.options)

    def write(self, precedes_required: bool) -> str:
        first, *rest = self._statement(precedes_required).split("\n")
        if self.name == "result" and (self.kind, self.arity) != (Kind.RESULT, Arity.SINGLE):
            # The stock member of that name is one value.
            first += "  # type: ignore[assignment, unused-ignore]"
        return "\n".join([first, *rest])

    def _statement(self, precedes_required: bool) -> str:
        annotation, noun = self.constraint, self.kind.name.lower()
        if self.kind < Kind.ATTRIBUTE:
            marker = f"ext.{_PREFIXES[self.arity]}{noun.title()}"
            annotation = marker if annotation == "ir.Type" else f"{marker}[{annotation}]"
        elif self.kind > Kind.ATTRIBUTE:
            annotation = f"ext.{noun.title()}"
            annotation = f"Sequence[{annotation}]" if self.arity is Arity.VARIADIC else annotation
        else:
            annotation += " | None" * (self.arity is Arity.OPTIONAL)
            # A type checker then allows the member as the argument.
            annotation = f"ext.Attr[{annotation}]" if self.takes_member else annotation
        head = f"{self.name}: {annotation}"
        if self.is_inferred:
            return f"{head} = ext.infer_result()"
        options = dict(self.options)
        if "default" in options and precedes_required:
            options["kw_only"] = "True"
        if self.kind is Kind.ATTRIBUTE and self.name != self.ods_name:
            options["name"] = quoted(self.ods_name)
        if not options and self.kind is not Kind.REGION:
            return head
        return call(f"{head} = ext.{noun}(", [f"{k}={v}" for k, v in options.items()], indent=4)


def _bases_of(attribute: Record) -> list[Record]:
    """It, and what it adds a default or a condition to."""
    base = attribute["baseAttr"]
    return [attribute, *(_bases_of(base) if base else ())]


class Fields:
    def __init__(self, importer: Importer) -> None:
        self._importer = importer

    def read(self, record: Record, result: FieldSource, owner: str, is_in_format: bool) -> None:
        """Fills in `result`, whose kind is that of an operand if it is any argument."""
        if record.is_a("OpVariable"):
            result.effects = [each for each in record["decorators"] if each.is_a("SideEffect")]
            record = record["constraint"]
        alias = owner.removesuffix("Op") + camel_case(result.name)
        if result.kind > Kind.ATTRIBUTE:
            self._read_block_holder(record, result)
        elif record.is_a("Property"):
            self._read_property(record, result)
        elif record.is_a("Attr", "AttrConstraint"):
            self._read_attribute(record, result, alias, is_in_format)
        else:
            self._read_value(record, result, alias)

    def _constrain(self, record: Record, result: FieldSource, alias: str) -> None:
        constraints = self._importer.constraints
        test = constraints.test_of(record)
        result.constraint, unknown = constraints.write(test, result.kind < Kind.ATTRIBUTE, alias)
        if unknown:
            result.losses.append(f"constraint: does not check {'; '.join(unknown)}")

    def _read_block_holder(self, record: Record, result: FieldSource) -> None:
        if record.is_a("VariadicRegion", "VariadicSuccessor"):
            result.arity = Arity.VARIADIC
        _, parts = self._importer.constraints.test_of(record)
        if sized := re.fullmatch(
            r"hasNItems\(\$_self,(\d{1,9})\)", str(parts[0]) if len(parts) == 1 else ""
        ):
            result.options["blocks"] = sized[1]
        elif parts:
            result.losses.append(f"constraint: does not check for {record['summary']}")

    def _read_property(self, record: Record, result: FieldSource) -> None:
        """Text holds it as an attribute. Even one that is required may be left out there."""
        result.kind, result.arity = Kind.ATTRIBUTE, Arity.OPTIONAL
        result.constraint = _PROPERTIES.get(record.name, "ir.Attribute")
        result.options["default"] = "None"
        if record.name in _PROPERTIES:
            result.arity, result.options = Arity.SINGLE, {}
        else:
            result.losses.append(
                "constraint: the property is kept as whatever attribute stands for it"
            )
            result.obstacle = "the syntax of the property is C++"

    def _read_value(self, record: Record, result: FieldSource, alias: str) -> None:
        if record.is_a("Variadic"):
            result.arity = Arity.VARIADIC
        elif record.is_a("Optional"):
            result.arity, result.options["default"] = Arity.OPTIONAL, "None"
        if record.is_a("VariadicOfVariadic"):
            result.obstacle, result.is_nested = "it is a list of lists", True
        self._constrain(record, result, f"{alias}Type")
        is_single = result.arity is Arity.SINGLE
        found = self._importer.entities.find(record["cppType"] or "") if is_single else None
        self._compare_stripping(result, found)

    def _compare_stripping(self, result: FieldSource, cls: Record | None) -> None:
        """A format in C++ leaves out the name of the field's class, if that has more to write."""
        stripped = cls if cls and cls["mnemonic"] and syntax_of(cls) != "" else None
        core = self._importer.module.constraint(result.constraint).core
        can_strip = isinstance(core, c.Parametric | IsA)
        result.in_full = can_strip and stripped is None
        if stripped and not (can_strip and self._importer.entities.strips_alike(stripped)):
            result.obstacle = "it is written without the name of its class"

    def _read_attribute(
        self, record: Record, result: FieldSource, alias: str, is_in_format: bool
    ) -> None:
        importer, bases = self._importer, _bases_of(record)
        result.kind = Kind.ATTRIBUTE
        info = next((each for each in bases if each.is_a("EnumInfo")), None)
        if info and (enum := importer.enums.name_of(info)):
            result.constraint = enum
            if record["predicate"] is not info["predicate"]:
                result.losses.append(f"constraint: does not check for {record['summary']}")
            if info.is_a("BitEnumBase", "BitEnumAttr"):
                result.obstacle = "its flags are written in quotes"
        else:
            self._constrain(record, result, f"{alias}Attr")
            found = importer.entities.find(record["storageType"] or "")
            self._compare_stripping(result, found)
            info = found if found and not is_type(found) else None
        core = importer.module.constraint(result.constraint).core
        if (
            is_in_format
            and isinstance(core, c.Each)
            and not result.constraint.endswith(("[ext.I64]]", "StringAttr]"))
        ):
            # ODS writes each item in full, as MLIR does those of any array.
            result.constraint = f"Annotated[ir.ArrayAttr, ir.ArrayAttr, {result.constraint}]"
        if any(each.name == "SymbolNameAttr" for each in bases) != (
            result.ods_name == "sym_name" and result.constraint == "ir.StringAttr"
        ):
            result.obstacle = "only a string named sym_name is written as a symbol"
        result.constraint = _PLAIN.get(result.constraint, result.constraint)
        result.takes_member = isinstance(core, c.Parametric) and core.cls._description.holds_enum
        self._read_default(record, result, info)

    def _read_default(self, record: Record, result: FieldSource, cls: Record | None) -> None:
        code = None if result.constraint == "ir.UnitAttr" else record["defaultValue"]
        value = self._default(code, result, cls) if code else None
        if code and value is None:
            result.losses.append(f"default: it is optional, since its default is {code}")
        if record["isOptional"] or (code and value is None):
            result.arity, result.options["default"] = Arity.OPTIONAL, "None"
        if value is not None:
            result.options["implied" if record["isOptional"] else "default"] = value

    def _default(self, code: str, result: FieldSource, cls: Record | None) -> str | None:
        importer = self._importer
        info = cls and (cls["enum"] if cls.is_a("EnumAttr") else cls)
        if cls and info and info.is_a("EnumInfo"):
            if cls is info or importer.entities.is_own(cls):
                return (
                    importer.enums.member(code, info)
                    if cls is info or result.takes_member
                    else None
                )
            keywords = (info["separator"] or "").join(map(keyword_of, cases_in(code, info) or ()))
            body = f" {keywords}" if syntax_of(cls) == "$value" else f"<{keywords}>"
            text = f"#{cls['dialect']['name']}<{cls['mnemonic']}{body}>"
            if not (keywords and importer.entities.parses(text)):
                return None
            return f"ext.Is({quoted(str(ir.Attribute.parse(text, importer.context)))})"
        value = plain_value(code)
        return value if value is not None and importer.accepts(result.constraint, value) else None
