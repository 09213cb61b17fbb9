"""Turns the records of a `.td` file into a Python module, and runs that."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from mlir import ir

from ..definition.constraints import NativeConstraints, Parametric
from ..dialect import Dialect
from ..dialect.base import stock_names
from ..exchange.losses import Loss
from ..exchange.names import camel_case
from . import TableGenError
from .constraints import Constraints
from .entities import Entities
from .enums import Enums
from .fields import Fields
from .operations import OpWriter
from .predicates import tidy
from .source import ClassSource, ModuleSource, docstring, quoted, run
from .tablegen import Record, Records, read_records
from .traits import Traits

_DIALECT_HOOKS = {
    "hasOperationAttrVerify": "verifier: that of its attributes on other ops is C++",
    "hasCanonicalizer": "rewrites: its canonicalization patterns",
    "hasConstantMaterializer": "rewrites: how it makes constants",
}


class Imported(NamedTuple):
    source: str
    losses: list[Loss]
    class_name: str

    def run(self) -> type[Dialect]:
        scope: dict[str, Any] = {"__name__": f"{self.class_name.lower()}_ods"}
        run(self.source, scope)
        dialect: type[Dialect] = scope[self.class_name]
        for name, cls in scope.items():
            is_own = isinstance(cls, type) and cls.__module__ == scope["__name__"]
            if is_own and cls is not dialect and not hasattr(dialect, name):
                setattr(dialect, name, cls)
        return dialect


class Importer:
    """What the writers of one dialect's classes share."""

    def __init__(self, records: Records, dialect: Record, name: str) -> None:
        self.records, self.dialect, self.name = records, dialect, name
        self.losses: list[Loss] = []
        self.has_unknown = False
        """Whether the dialect may have types or attributes that get no class."""
        self.context = ir.Context()
        self.module = ModuleSource()
        self.class_name = self.module.names.take(camel_case(name))
        self.enums = Enums(self.module)
        self.entities = Entities(self)
        self.constraints = Constraints(self.module, records, dialect, self.entities.find_class)
        self.fields = Fields(self)
        self.traits = Traits(self)

    def lose(
        self,
        source: ClassSource | None,
        definition: str,
        field: str | None,
        reason: str,
        rejects_valid_ir: bool = False,
    ) -> None:
        self.losses.append(Loss(definition, field, reason, rejects_valid_ir))
        if source:
            source.notes.append(f"{field}: {reason}" if field else reason)

    def accepts(self, annotation: str, value: str) -> bool:
        """Whether a field with that annotation can have that default."""
        constraint = self.module.constraint(annotation)
        if any(isinstance(each, Parametric) for each in constraint.walk()):
            return False
        with self.context, ir.Location.unknown():
            native = NativeConstraints(self.context)[constraint]
            try:
                return native.accepts(native.convert(self.context, self.module.evaluate(value), ""))
            except (TypeError, ValueError):
                return False

    def run(self, file_name: str) -> Imported:
        dialect, records = self.dialect, self.records
        source = ClassSource(self.class_name, "ext.Dialect", [f"name={quoted(self.name)}"])
        source.keywords += ["properties=True"] * (dialect["usePropertiesForAttributes"] != 0)
        source.doc = docstring(dialect["summary"], dialect["description"])
        self.module.add(source)
        for record in records.all("AttrOrTypeDef"):
            if self.entities.is_own(record) and record["mnemonic"]:
                self.entities.define(record)
        namespace = tidy(f"{dialect['cppNamespace']}::")
        for record in records.all("EnumInfo"):
            if tidy(f"{record['cppNamespace']}::") == namespace and record.place[0]:
                self.enums.name_of(record)
        for record in records.all("Op"):
            if record["opDialect"] is dialect:
                OpWriter(self, record).write()
        if self.has_unknown or self._parses_by_hand():
            source.keywords.append("keeps_unknown=True")
            self.lose(
                source, self.name, None, "syntax: a type or attribute with no class is kept as text"
            )
        for flag, reason in _DIALECT_HOOKS.items():
            if dialect[flag]:
                self.lose(source, self.name, None, reason)
        text = self.module.text(f"The `{self.name}` dialect, from {file_name}.")
        return Imported(text, self.losses, self.class_name)

    def _parses_by_hand(self) -> bool:
        """Whether C++ may read types or attributes that the records do not list."""
        dialect = self.dialect
        for cls, sort in (("Type", "Type"), ("Attr", "Attribute")):
            own = [x for x in self.records.all(f"Dialect{cls}") if x["dialect"] is dialect]
            if bool(dialect[f"useDefault{sort}PrinterParser"]) != bool(own):
                return True
            if cls == "Type" and not all(each.is_a("TypeDef") for each in own):
                return True
        return False


def _find_dialect(records: Records, path: Path, name: str | None) -> Record:
    """That of the file's own ops; else of those that it includes, or of its types."""
    for cls, member in (("Op", "opDialect"), ("AttrOrTypeDef", "dialect"), ("Dialect", None)):
        found = records.all(cls)
        found = [each for each in found if each.place[0]] or found
        dialects = list(dict.fromkeys(each[member] if member else each for each in found))
        dialects = [each for each in dialects if each["name"] == name] or dialects
        if len(dialects) > 1:
            names = ", ".join(repr(each["name"]) for each in dialects)
            raise TableGenError(f"'{path}' defines the dialects {names}; give one as the name")
        if dialects:
            return dialects[0]
    raise TableGenError(f"'{path}' defines no dialect")


def import_dialect(
    path: str | os.PathLike[str], include_dirs: Iterable[str | os.PathLike[str]], name: str | None
) -> Imported:
    if isinstance(include_dirs, str | os.PathLike):
        include_dirs = [include_dirs]
    records = read_records(Path(path), map(Path, include_dirs))
    dialect = _find_dialect(records, Path(path), name)
    if name is None and dialect["name"] in stock_names():
        raise TableGenError(
            f"MLIR has its own '{dialect['name']}', so '{path}' needs another name; give one with "
            "name=, or to ext-opt with --dialect-name"
        )
    return Importer(records, dialect, dialect["name"] if name is None else name).run(
        Path(path).name
    )
