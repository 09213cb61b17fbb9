"""Writes the class of an op, with as much of its record as holds here."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from ..definition.fields import Arity, Kind
from ..definition.operation import Operation
from ..exchange.names import Names, camel_case
from . import TableGenError, formats
from .extending import PENDING_FORMAT
from .fields import FieldSource
from .source import IMPORTED, ClassSource, docstring, quoted
from .tablegen import Record

if TYPE_CHECKING:
    from .importing import Importer

# In the order of the arguments of a builder in C++.
_LISTS = {
    "results": Kind.RESULT,
    "arguments": Kind.OPERAND,
    "successors": Kind.SUCCESSOR,
    "regions": Kind.REGION,
}
_TAKEN = (*IMPORTED, PENDING_FORMAT, "bool", "str", "result_names", "I", "O", "l")
_REWRITES = {
    "hasFolder": "its fold",
    "hasCanonicalizer": "its canonicalization patterns",
    "hasCanonicalizeMethod": "its canonicalization patterns",
}


class OpWriter:
    def __init__(self, importer: Importer, record: Record) -> None:
        self._importer, self._record, self._module = importer, record, importer.module
        self._label = f"{importer.name}.{record['opName']}"
        name = record.name.partition("_")[2] or record.name
        name = f"{camel_case(record['opName'])}Op" if record.is_anonymous else name
        self._source = ClassSource(
            self._module.names.take(name), f"{importer.class_name}.Operation"
        )
        self._fields: list[FieldSource] = []

    def write(self) -> None:
        record, source = self._record, self._source
        source.keywords = [f"name={quoted(record['opName'])}"]
        self._read_fields()
        traits, unknown = self._importer.traits.read(record, self._fields)
        syntax = self._syntax()
        if self._attempt(traits, syntax):
            if error := self._attempt([], None):
                reason = f"it is left out, since {error}"
                self._importer.lose(None, self._label, None, reason, rejects_valid_ir=True)
                return
            traits = self._traits_that_hold(traits, unknown)
            if error := self._attempt(traits, syntax):
                self._lose(
                    None, f"syntax: it is generic, since {error.removeprefix('assembly_format: ')}"
                )
                self._attempt(traits, None)
                source.members.insert(0, formats.assignment(PENDING_FORMAT, syntax or ""))
        self._report(unknown)
        source.doc = docstring(record["summary"], record["description"])
        self._module.add(source, has_run=True)

    def _read_fields(self) -> None:
        names = Names.of_fields(Operation, _TAKEN)
        in_format = formats.variables_in(self._record["assemblyFormat"] or "")
        for member, kind in _LISTS.items():
            entries = self._record[member]
            for index, (record, name) in enumerate(entries):
                noun = kind.name.lower() + (str(index) if len(entries) > 1 else "")
                if not isinstance(record, Record):
                    is_main, file, line = self._record.place
                    where = f"line {line} of {'the file' if is_main else file}"
                    raise TableGenError(
                        f"{where}: each of the {member} of {self._record.name} must be a "
                        f"constraint, but one is {record!r}"
                    )
                # In the class body, it would hide the class of that name.
                wanted = f"{name}_" if self._importer.entities.is_named(name) else name
                field = FieldSource(name or "", names.take(wanted or noun), kind)
                self._importer.fields.read(record, field, self._source.name, name in in_format)
                self._fields.append(field)

    def _syntax(self) -> str | None:
        text = self._record["assemblyFormat"]
        if not text:
            if self._record["hasCustomAssemblyFormat"]:
                self._lose(None, "syntax: it is generic, since its own is C++")
            return None
        written = formats.variables_in(text)
        for each in self._fields:
            if each.obstacle and each.variable in written:
                self._lose(each.name, f"syntax: it is generic, since {each.obstacle}")
                return None
        names = {each.ods_name: each.name for each in self._fields}
        return formats.adapt(text, names, [each.variable for each in self._fields if each.in_full])

    def _traits_that_hold(self, traits: list[str], unknown: list[str]) -> list[str]:
        if not self._attempt(traits, None):
            return traits
        kept: list[str] = []
        for trait in traits:
            if self._attempt([*kept, trait], None):
                unknown.append(trait.removeprefix("ext."))
            else:
                kept.append(trait)
        return kept

    def _attempt(self, traits: list[str], syntax: str | None) -> str | None:
        """Makes that the source, and returns why the class statement fails, if it does."""
        source, fields = self._source, self._fields
        results = [each for each in fields if each.kind is Kind.RESULT]
        for each in results:
            each.is_inferred = self._can_infer(each, traits)
        source.traits = traits
        source.fields = [
            each.write(any(later.is_required for later in fields[index + 1 :]))
            for index, each in enumerate(fields)
        ]
        source.members = [] if syntax is None else [formats.assignment("assembly_format", syntax)]
        if len(results) > 1 and any(each.ods_name for each in results):
            names = (
                ""
                if all(x.name == x.ods_name for x in results)
                else ", ".join(quoted(x.ods_name) for x in results)
            )
            source.members.append(f"get_asm_result_names = result_names({names})")
        return self._module.attempt(source)

    def _can_infer(self, result: FieldSource, traits: list[str]) -> bool:
        operands = {quoted(each.name) for each in self._fields if each.kind is Kind.OPERAND}
        for trait in traits:
            names = re.findall(r'"\w+"', trait)
            if (
                trait.startswith("ext.AllTypesMatch")
                and quoted(result.name) in names
                and operands & {*names}
            ):
                return True
            if (
                trait.startswith("ext.TypesMatchWith")
                and names[0] in operands
                and names[1] == quoted(result.name)
            ):
                return True
        constraint = self._module.constraint(result.constraint)
        return result.arity is Arity.SINGLE and constraint.is_determined(constraint.variables())

    def _report(self, unknown: list[str]) -> None:
        record = self._record
        for each in self._fields:
            for reason in each.losses:
                self._lose(each.name, reason)
        if record["hasVerifier"] or record["hasRegionVerifier"]:
            self._lose(None, "verifier: it is C++")
        if unknown:
            self._lose(None, f"traits: {', '.join(unknown)}")
        if rewrites := dict.fromkeys(text for flag, text in _REWRITES.items() if record[flag]):
            self._lose(None, f"rewrites: {' and '.join(rewrites)}")

    def _lose(self, field: str | None, reason: str) -> None:
        self._importer.lose(self._source, self._label, field, reason)
