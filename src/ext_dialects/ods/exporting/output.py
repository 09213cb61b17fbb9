"""What the writers of one `.td` file share."""

from __future__ import annotations

from typing import Any

from mlir import ir

from ...definition.constraints import NativeConstraints
from ...definition.description import Description
from ...dialect import Dialect
from ...dialect.loading import descriptions_of
from ...exchange.losses import Loss, label_of
from ...exchange.names import camel_case
from .text import Identifiers, record

_SUFFIXES = {"operations": "Op", "types": "Type", "attributes": "Attr"}
_HEADERS = {"IR/OpAsmInterface": "IR/OpImplementation", "IR/SymbolInterfaces": "IR/SymbolTable"}
# Generated code uses these with no namespace, or the file has records that are called so.
_TAKEN = """
    Adaptor ArrayRef Attr Attribute Base Block Builder Dialect FloatParameter Location MLIRContext
    Op OpBuilder Operation Properties Region StringRef Type Value
"""


class Output:
    def __init__(self, dialect: type[Dialect], context: ir.Context) -> None:
        self.dialect = dialect
        self.native = NativeConstraints(context)
        self.prefix = Identifiers().take(camel_case(dialect.name)).replace("_", "")
        own = Identifiers(("detail", "impl", "llvm", "mlir", "std")).take(dialect.name)
        self.namespace = f"::mlir::{own}"
        self.names = Identifiers([*_TAKEN.split(), f"{self.prefix}Dialect"])
        self.classes = {each: self._name_class(each) for each in descriptions_of(dialect)}
        """The C++ names."""
        self.includes = {"mlir/IR/OpBase.td"}
        self.headers: set[str] = set()
        self.records: dict[str, str] = {}
        """By name, in the order in which they must be defined."""
        self.interfaces: dict[type, str] = {}
        """The records of the user's."""
        self.losses: list[Loss] = []
        self.label = dialect.name
        """The definition that is being written."""

    def _name_class(self, description: Description) -> str:
        suffix = _SUFFIXES[description.list_name]
        stem = camel_case(description.cls.__name__).removesuffix(suffix)
        stem = stem if stem[:1].isalpha() else f"X{stem}"
        while (name := self.names.take(stem + suffix)) != stem + suffix:
            stem += "X"
        return name

    def cpp_class(self, cls: Any) -> str | None:
        """None for one of another dialect."""
        name = self.classes.get(cls._description)
        return name and f"{self.namespace}::{name}"

    def include(self, stem: str) -> None:
        """A `.td` file of MLIR's, and the header that goes with it."""
        self.includes.add(f"mlir/{stem}.td")
        self.headers.add(f"mlir/{_HEADERS.get(stem, stem)}.h")

    def begin(self, description: Description) -> None:
        self.label = label_of(description)

    def lose(self, field: str | None, reason: str, rejects_valid_ir: bool = False) -> None:
        if (loss := Loss(self.label, field, reason, rejects_valid_ir)) not in self.losses:
            self.losses.append(loss)

    def notes(self) -> list[str]:
        own = [each for each in self.losses if each.definition == self.label]
        return [f"{x.field}: {x.reason}" if x.field else x.reason for x in own]

    def define(self, name: str, base: str, fields: dict[str, str], has_notes: bool = False) -> str:
        name = f"{self.prefix}_{name}"
        self.records[name] = record(name, base, fields, self.notes() if has_notes else ())
        return name
