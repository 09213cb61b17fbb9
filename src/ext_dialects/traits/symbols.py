"""Symbols, their tables, and checked references to them."""

from collections.abc import Iterable

from mlir import ir

from .._native import OpDefinitionHandle
from .._native._module import traits as native
from ..definition.fields import Field, Kind
from ..definition.loaded import name_of_op
from ..definition.operation import OpDescription
from ..definition.trait import Trait
from .needs import (
    SYMBOL_REFERENCES,
    can_hold,
    lacks,
    need_attribute,
    need_field,
    need_single,
)


class Symbol(Trait):
    """The op's `sym_name` names it in the symbol table around it."""

    def _check(self, op: OpDescription) -> None:
        need_attribute(op, self, "sym_name", ir.StringAttr)
        need_single(op, self, Kind.RESULT, 0)

    def _apply(self, handle: OpDefinitionHandle, op: OpDescription) -> None:
        native.symbol(
            handle, handle.field(need_attribute(op, self, "sym_name", ir.StringAttr).name)
        )


class SymbolTable(Trait, adds=native.symbol_table):
    """The op's one block holds symbols, each with a name of its own."""

    _admits_more = True

    def _check(self, op: OpDescription) -> None:
        need_single(op, self, Kind.REGION, 1)


class SymbolUserOpInterface(Trait):
    """Those attributes, or all that are symbol references, must refer to symbols that exist.

    `to` is the op, or a list of the ops, that they may refer to.
    """

    def __init__(self, *fields: str, to: str | type | Iterable[str | type] = ()) -> None:
        self.fields = fields
        self.to = tuple(map(name_of_op, [to] if isinstance(to, str | type) else to))

    def _references(self, op: OpDescription) -> list[Field]:
        if self.fields:
            return [need_field(op, self, name, Kind.ATTRIBUTE) for name in self.fields]
        return [
            field
            for field in op.fields_of(Kind.ATTRIBUTE)
            if any(getattr(n, "cls", None) in SYMBOL_REFERENCES for n in field.constraint.walk())
        ]

    def _check(self, op: OpDescription) -> None:
        references = self._references(op)
        if not references:
            raise lacks(op, self, "an attribute that is a SymbolRefAttr or a FlatSymbolRefAttr")
        for field in references:
            if not can_hold(field, *SYMBOL_REFERENCES, ir.ArrayAttr):
                raise lacks(op, self, f"the attribute '{field.name}' to be a symbol reference")

    def _apply(self, handle: OpDefinitionHandle, op: OpDescription) -> None:
        for field in self._references(op):
            native.symbol_user(handle, handle.field(field.name), self.to)
