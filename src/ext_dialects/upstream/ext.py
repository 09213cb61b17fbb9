"""`mlir.dialects.ext`."""

from ..definition.markers import Operand, Region, Result, attribute, infer_result, operand
from ..definition.operation import Operation
from ..definition.parametric import Attribute, Type
from ..dialect import DialectAlreadyLoadedError
from ..traits.effects import AlwaysSpeculatable, NoMemoryEffect, Pure, RecursivelySpeculatable
from .dialect import Dialect
from .earlier import register_dialect, register_operation, result

__all__ = [
    "AlwaysSpeculatable",
    "Attribute",
    "Dialect",
    "DialectAlreadyLoadedError",
    "NoMemoryEffect",
    "Operand",
    "Operation",
    "Pure",
    "RecursivelySpeculatable",
    "Region",
    "Result",
    "Type",
    "attribute",
    "infer_result",
    "operand",
    "register_dialect",
    "register_operation",
    "result",
]
