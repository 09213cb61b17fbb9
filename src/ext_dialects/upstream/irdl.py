"""`Dialect._mlir_module`: IRDL in the order and forms that main writes."""

from __future__ import annotations

import copy
from typing import Any

from mlir import ir
from mlir.passmanager import PassManager

from ..definition import constraints as c
from ..definition.fields import Kind
from ..definition.operation import OpDescription
from ..irdl.constraints import ConstraintWriter
from ..irdl.exporting import Exporter, export


class _LiteralWriter(ConstraintWriter):
    """Keeps the uses of `irdl.base` that `to_irdl` avoids for the sake of MLIR 22's loader."""

    def write(self, constraint: c.Constraint) -> str:
        match constraint:
            case c.AnyOf(children):
                return self.define(f"any_of({', '.join(map(self.write, children))})")
            case c.Parametric(cls, ()) if reference := self.reference(cls):
                return self.define(f"base {reference}")
        return super().write(constraint)


class _LiteralExporter(Exporter):
    writer = _LiteralWriter

    def _write_op(self, op: OpDescription, body: ConstraintWriter) -> list[str]:
        for kind in (Kind.OPERAND, Kind.ATTRIBUTE, Kind.RESULT, Kind.REGION):
            part = copy.copy(op)
            part._fields = tuple(op.fields_of(kind))
            lists = super()._write_op(part, body)
            body.lines += lists
        return []


class IrdlModule:
    def __get__(self, instance: object, dialect: Any) -> ir.Module:
        module, _ = export([dialect], exporter_class=_LiteralExporter)
        PassManager.parse("any(canonicalize,cse)", module.context).run(module.operation)
        return module
