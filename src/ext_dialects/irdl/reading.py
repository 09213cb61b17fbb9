"""Reads the IRDL values of one definition as constraints."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, TypeVar

from mlir import ir

from .._native._module import irdl as native
from ..definition import constraints as c
from ..definition.families import base_name
from ..definition.stock_classes import class_constraint

# Shared values make a graph whose tree can be exponentially large.
MAX_SIZE = 10_000
MAX_DEPTH = 64


def error_at(op: Any, message: str) -> ValueError:
    location = op.location
    if location.is_a_file():
        return ValueError(
            f"{location.filename}:{location.start_line}:{location.start_col}: {message}"
        )
    return ValueError(message)


def text_of(op: Any, name: str) -> str:
    return str(op.attributes[name].value)


@functools.cache
def _stock_classes() -> dict[str | None, type]:
    classes = [*ir.Type.__subclasses__(), *ir.Attribute.__subclasses__()]
    classes += ir.ShapedType.__subclasses__()
    return {
        base_name(cls): cls
        for cls in classes
        if getattr(ir, cls.__name__, None) is cls and cls is not ir.FlatSymbolRefAttr
    }


def _base(op: Any, name: str) -> c.Constraint:
    if name == "#builtin.type":
        return class_constraint(ir.Type)
    if cls := _stock_classes().get(name):
        return class_constraint(cls)
    is_type = name[0] == "!"
    # In a fresh context all bases are C++ classes, whose TypeIDs hold in every context.
    type_id = native.find_base(ir.Context(), is_type, name[1:])
    if type_id is None:
        raise error_at(op, f"MLIR has no {'type' if is_type else 'attribute'} named '{name}'")
    members = {"static_typeid": type_id}
    return c.Base(type(name, (ir.Type if is_type else ir.Attribute,), members), None)


class ConstraintReader:
    """`refer(op, symbol, parameters)` gives the constraint for a class in the module."""

    def __init__(self, refer: Callable[[Any, Any, tuple[c.Constraint, ...] | None], c.Constraint]):
        self._refer = refer
        self.unchecked: list[str] = []
        """The C++ predicates that it has met."""
        self._constraints: dict[ir.Value[Any], c.Constraint] = {}
        self._measures: dict[ir.Value[Any], tuple[int, int]] = {}

    def __getitem__(self, value: ir.Value[Any]) -> c.Constraint:
        if value not in self._constraints:
            raise error_at(value, "a constraint must be defined in the definition that uses it")
        return self._constraints[value]

    def read(self, op: Any, is_repeated: bool) -> None:
        """Reads one constraint op, after its operands. `is_repeated` if a variadic uses it."""
        children = tuple(self[operand] for operand in op.operands)
        measures = [self._measures[operand] for operand in op.operands]
        size = 1 + sum(size for size, _ in measures)
        depth = 1 + max((depth for _, depth in measures), default=0)
        if size > MAX_SIZE or depth > MAX_DEPTH:
            raise error_at(
                op, f"a constraint may have {MAX_SIZE} parts, and be nested {MAX_DEPTH} deep"
            )
        constraint = self._translate(op, children)
        # A value is a variable, which shows when it is checked more than once.
        is_shared = is_repeated or len(list(op.result.uses)) > 1
        if is_shared and not isinstance(constraint, c.Printed):
            variable: Any = TypeVar(f"T{len(self._constraints)}")  # type: ignore[misc]
            constraint = c.Variable(variable, (constraint,))
        self._constraints[op.result] = constraint
        self._measures[op.result] = size, depth

    def _translate(self, op: Any, children: tuple[c.Constraint, ...]) -> c.Constraint:
        match op.name:
            case "irdl.any":
                return c.ANYTHING
            case "irdl.c_pred":
                self.unchecked.append(" ".join(text_of(op, "pred").split()))
                return c.ANYTHING
            case "irdl.is":
                expected = op.attributes["expected"]
                return c.Printed(str(expected), isinstance(expected, ir.TypeAttr))
            case "irdl.any_of":
                return c.AnyOf(children)
            case "irdl.all_of":
                return c.AllOf(children)
            case "irdl.parametric":
                return self._refer(op, op.attributes["base_type"], children)
            case "irdl.base" if "base_ref" in op.attributes:
                return self._refer(op, op.attributes["base_ref"], None)
            case "irdl.base":
                return _base(op, text_of(op, "base_name"))
        raise error_at(op, f"'{op.operation.name}' cannot be checked at run time")
