"""Writes the classes of a dialect's types and attributes, and finds those of other dialects."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING

from mlir import ir

from ..definition.constraints import Parametric
from ..definition.measures import IsA
from ..definition.parametric import Attribute, Type
from ..exchange.names import Names, camel_case
from . import formats
from .defaults import is_empty, plain_value
from .predicates import TRUE, Test, tidy
from .source import IMPORTED, ClassSource, docstring, quoted
from .tablegen import Record
from .traits import cpp_name, flatten

if TYPE_CHECKING:
    from .importing import Importer

_NUMBERS = {
    **dict.fromkeys(("int", "int32_t"), "SI32"),
    **dict.fromkeys(("unsigned", "unsigned int", "uint32_t"), "UI32"),
    **dict.fromkeys(("uint64_t", "size_t"), "UI64"),
    **{f"{u}int{n}_t": f"{'U' if u else 'S'}I{n}" for u in ("", "u") for n in (8, 16)},
}
_PLAIN = {
    **{name: f"Annotated[int, ext.IntegerAttrOf[ext.{each}]]" for name, each in _NUMBERS.items()},
    "int64_t": "int",
    "double": "float",
    "bool": "bool",
    **dict.fromkeys(("StringRef", "::StringRef", "std::string"), "str"),
}
_TRAITS = ("MemRefElementTypeInterface", "VectorElementTypeInterface")


class _InCpp(Exception):
    """Says what of the syntax exists only as C++."""


def is_type(record: Record) -> bool:
    return record.is_a("TypeDef")


def syntax_of(record: Record) -> str | None:
    """Empty if it has only its name, and None if it is C++."""
    text = record["assemblyFormat"]
    if text is None:
        return None if record["hasCustomAssemblyFormat"] or record["parameters"] else ""
    # An empty literal there changes nothing.
    return re.sub(r"^``\s*(?=`<`)", "", " ".join(text.split()))


class Entities:
    def __init__(self, importer: Importer) -> None:
        self._importer = importer
        self._classes: dict[Record, str | None] = {}
        self._as_text: set[Record] = set()
        self._by_name: dict[str, list[tuple[str, Record]]] = defaultdict(list)
        records = importer.records
        for each in records.all("AttrOrTypeDef"):
            self._index(
                each["cppNamespace"] or each["dialect"]["cppNamespace"], each["cppClassName"], each
            )
        for each in records.all("EnumInfo"):
            self._index(each["cppNamespace"], each["className"], each)
            if each["genSpecializedAttr"]:
                self._index(each["cppNamespace"], each["specializedAttrClassName"], each)

        self.outsiders: dict[str, list[Record]] = defaultdict(list)
        """By interface, the dialect's classes that have it only in C++."""
        for each in filter(self.is_own, records.all("AttrOrTypeDef")):
            for name in set(map(cpp_name, flatten(each["traits"] or []))):
                if name not in _TRAITS and not (name == "TypedAttr" and _has_self_type(each)):
                    self.outsiders[name].append(each)

    def is_named(self, name: str) -> bool:
        """Whether a class or an enum has that name."""
        return name in self._by_name

    def _index(self, namespace: str | None, name: str, record: Record) -> None:
        self._by_name[name].append(("::" + tidy(f"{namespace or ''}::{name}").strip(":"), record))

    def find(self, cpp_type: str) -> Record | None:
        """The type, attribute or enum of that C++ name, as seen from the dialect's namespace."""
        wanted = "::" + tidy(cpp_type).strip(":")
        found = [
            x for x in self._by_name.get(wanted.rpartition("::")[2], ()) if x[0].endswith(wanted)
        ]
        own = "::" + tidy(self._importer.dialect["cppNamespace"] + "::").strip(":")
        found.sort(
            key=lambda each: (
                each[0] != own + wanted,
                each[0] != wanted,
                not each[1].is_a("AttrOrTypeDef"),
            )
        )
        return found[0][1] if found else None

    def is_own(self, record: Record) -> bool:
        return record["dialect"] is self._importer.dialect

    def find_class(self, cpp_type: str) -> str | None:
        record = self.find(cpp_type)
        return self.annotation_of(record) if record else None

    def annotation_of(self, record: Record) -> str | None:
        if record.is_a("EnumInfo"):
            return self._importer.enums.name_of(record)
        if not record["mnemonic"]:
            return None
        if self.is_own(record):
            return self.define(record)
        sigil, base = ("!", "ir.Type") if is_type(record) else ("#", "ir.Attribute")
        text = f"{sigil}{record['dialect']['name']}.{record['mnemonic']}"
        if not record["parameters"] and self.parses(text):
            return f"Annotated[{base}, ext.Is({quoted(text)})]"
        name = sigil + (record["typeName"] or record["attrName"] or text[1:])
        source = f"Annotated[{base}, ext.IsA({quoted(name)})]"
        return source if self._importer.module.is_constraint(source) else None

    def parses(self, text: str) -> bool:
        """Whether MLIR's own dialects have that type or attribute."""
        try:
            ir.Attribute.parse(text, self._importer.context)
        except ir.MLIRError:  # type: ignore[attr-defined]
            return False
        return True

    def define(self, record: Record) -> str | None:
        """None while its own parameters are being written, which so cannot refer to it."""
        if record in self._classes:
            return self._classes[record]
        self._classes[record] = None
        importer, module = self._importer, self._importer.module
        label = f"{'!' if is_type(record) else '#'}{importer.name}.{record['mnemonic']}"
        base = f"{importer.class_name}.{'Type' if is_type(record) else 'Attribute'}"
        source = ClassSource(module.names.take(record["cppClassName"]), base)
        source.keywords = [f"name={quoted(record['mnemonic'])}"]
        source.doc = docstring(record["summary"], record["description"])
        names = [cpp_name(each) for each in flatten(record["traits"] or [])]
        source.traits = [f"ext.{each}" for each in _TRAITS if each in names]
        losses: list[tuple[str | None, str]] = []
        try:
            self._declare(record, source, losses)
            if error := module.attempt(source):
                raise _InCpp(error)
        except _InCpp as reason:
            losses = [(None, f"syntax: it is kept as text, since {reason}")]
            if any("SymbolRef" in _cpp_type_of(each) for each, _ in record["parameters"]):
                losses.append((None, "syntax: passes do not see the symbols in its text as used"))
            self._keep_as_text(record, source)
            if error := module.attempt(source):
                importer.lose(None, label, None, f"syntax: it is read as opaque, since {error}")
                importer.has_unknown = True
                return None
        if record["genVerifyDecl"]:
            losses.append((None, "verifier: it is C++"))
        kept = (*_TRAITS, *["TypedAttr"] * _has_self_type(record))
        if others := [each for each in dict.fromkeys(names) if each not in kept]:
            losses.append((None, f"traits: {', '.join(others)}"))
        if record["genMnemonicAlias"]:
            source.members.append(
                f"\ndef get_alias(self) -> str:\n    return {quoted(record['mnemonic'])}".lstrip(
                    "\n" * (not source.members)
                )
            )
        for field, reason_text in losses:
            importer.lose(source, label, field, reason_text)
        module.add(source, has_run=True)
        self._classes[record] = source.name
        return source.name

    def _keep_as_text(self, record: Record, source: ClassSource) -> None:
        self._as_text.add(record)
        is_typed = _has_self_type(record) or _lists_typed(record)
        source.traits = [each for each in source.traits if "TypedAttr" not in each]
        source.traits += ["ext.KeptAsText", *["ext.TypedAttrInterface"] * is_typed]
        source.fields, source.members = ["text: str", *["type: ir.Type"] * is_typed], []

    def _declare(
        self, record: Record, source: ClassSource, losses: list[tuple[str | None, str]]
    ) -> None:
        syntax = syntax_of(record)
        if syntax is None:
            raise _InCpp("its syntax is C++")
        if _lists_typed(record) and not _has_self_type(record):
            raise _InCpp("C++ computes the type that is printed after it")
        names = Names.of_fields(
            Type if is_type(record) else Attribute,
            [*IMPORTED, "str", "int", "bool", "list", "float"],
        )
        renamed, defaults = {}, []
        for parameter, name in record["parameters"]:
            if _is_self_type(parameter):
                source.traits.append("ext.TypedAttrInterface")
            renamed[name] = "type" if _is_self_type(parameter) else names.take(name or "value")
            if renamed[name] != name and "struct" in syntax and not _is_self_type(parameter):
                raise _InCpp(f"Python cannot have a parameter named '{name}'")
            annotation, default = self._parameter(parameter, name, source.name, losses)
            source.fields.append(f"{renamed[name]}: {annotation}")
            defaults.append(default)
        for index, default in enumerate(defaults):
            if default is not None:
                keyword = ", kw_only=True" * (None in defaults[index:])
                source.fields[index] += f" = ext.attribute(default={default}{keyword})"
        is_usual = record.is_a("EnumAttr") and syntax == "$value"
        if (source.fields or syntax) and not is_usual:
            source.members = [formats.assignment("assembly_format", formats.adapt(syntax, renamed))]

    def _parameter(
        self, parameter: Record | str, name: str, owner: str, losses: list[tuple[str | None, str]]
    ) -> tuple[str, str | None]:
        """Its annotation and its default."""
        if isinstance(parameter, str):
            return self._cpp_type(parameter, name, owner, losses), None
        cpp_type, default = tidy(parameter["cppType"]), parameter["defaultValue"]
        if (parameter["parser"] or parameter["printer"]) and not parameter.is_a(
            "EnumParameter", "StringRefParameter"
        ):
            raise _InCpp(f"'{name}' has its syntax in C++")
        inner = re.fullmatch(r"std::optional<(.*)>", cpp_type)
        annotation = self._cpp_type(inner[1] if inner else cpp_type, name, owner, losses)
        annotation = self._constrained(parameter, annotation, name, owner, losses)
        if not default or _is_self_type(parameter):
            return annotation, None
        found = self.find(cpp_type)
        if found and found.is_a("EnumInfo"):
            value = self._importer.enums.member(default, found)
        elif is_empty(default, cpp_type):
            zeros = {
                "bool": "False",
                "str": '""',
                "float": "0.0",
                "int": "0",
                "Annotated[int": "0",
                "list": "[]",
            }
            value = "None" if inner else zeros.get(re.split(r",|(?<=^list)", annotation)[0], "None")
        else:
            value = plain_value(default)
        if value is None:
            raise _InCpp(f"the default of '{name}' is C++")
        return annotation + " | None" * (value == "None"), value

    def _constrained(
        self,
        parameter: Record,
        annotation: str,
        name: str,
        owner: str,
        losses: list[tuple[str | None, str]],
    ) -> str:
        """With the parameter's own constraint, unless a format would then write it differently."""
        constraints = self._importer.constraints
        test = constraints.test_of(parameter)
        unknown: Sequence[str] = ["the parameter's own constraint"] * (test != TRUE)
        if unknown and (annotation == "ir.Type" or parameter.is_a("TypeConstraint")):
            written = constraints.write(test, True, f"{owner}Parameter")
            core = self._importer.module.constraint(written.source).core
            if written.source == annotation or not isinstance(core, Parametric | IsA):
                annotation, unknown = written
        losses += [(name, f"constraint: does not check {'; '.join(unknown)}")] * bool(unknown)
        return annotation

    def _cpp_type(
        self, cpp_type: str, name: str, owner: str, losses: list[tuple[str | None, str]]
    ) -> str:
        cpp_type = tidy(cpp_type)
        if items := re.fullmatch(r"(?:::)?(?:ArrayRef|SmallVector)<(.*)>", cpp_type):
            return f"list[{self._cpp_type(items[1], name, owner, losses)}]"
        if cpp_type in _PLAIN:
            return _PLAIN[cpp_type]
        found = self.find(cpp_type) if re.fullmatch(r"[\w:]+", cpp_type) else None
        if found and found.is_a("EnumInfo") and found["className"] != cpp_type.rpartition("::")[2]:
            # The attribute that holds the enum, which prints as a number.
            return "ir.IntegerAttr"
        if not (found or re.fullmatch(r"[\w:]*(Type|Attr|Attribute|Interface|Loc)", cpp_type)):
            raise _InCpp(f"'{name}' is a {cpp_type}")
        if found and found.is_a("AttrOrTypeDef") and not self.strips_alike(found):
            raise _InCpp(f"'{name}' is written without the name of its class")
        holds_type = is_type(found) if found else bool(re.search("Type(Interface)?$", cpp_type))
        written = self._importer.constraints.write(
            Test("isa", (cpp_type,)), holds_type, f"{owner}Parameter"
        )
        if written.unknown:
            if found:
                raise _InCpp(f"'{name}' is a {cpp_type}")
            losses.append((name, f"constraint: it may be any, not only a {cpp_type}"))
        return written.source

    def with_parameter(self, cpp_type: str, getter: str, constraint: str) -> str | None:
        """The members of one of the dialect's classes whose parameter, a type, satisfies that."""
        record = self.find(cpp_type)
        cls = self.annotation_of(record) if record and self.is_own(record) else None
        if not (record and cls) or record in self._as_text:
            return None
        parameters = [
            constraint
            if getter == f"get{camel_case(name or '')}" and _cpp_type_of(each).endswith("Type")
            else "Any"
            for each, name in record["parameters"]
        ]
        return f"{cls}[{', '.join(parameters)}]" if constraint in parameters else None

    def strips_alike(self, record: Record) -> bool:
        """Whether a format here writes one of its members as a format in C++ does."""
        syntax = syntax_of(record)
        is_keyword = self.is_own(record) and record.is_a("EnumAttr") and syntax == "$value"
        return not syntax or is_keyword or syntax.startswith("`<`")


def _is_self_type(parameter: Record | str) -> bool:
    return isinstance(parameter, Record) and parameter.is_a("AttributeSelfTypeParameter")


def _has_self_type(record: Record) -> bool:
    return any(_is_self_type(each) for each, _ in record["parameters"])


def _lists_typed(record: Record) -> bool:
    return "TypedAttr" in map(cpp_name, flatten(record["traits"] or []))


def _cpp_type_of(parameter: Record | str) -> str:
    return parameter if isinstance(parameter, str) else str(parameter["cppType"])
