"""What main's `mlir.ir` has for ops that are defined in Python."""

from __future__ import annotations

from typing import Any, TypeVar

from mlir import ir

from .._native._module.conversion import OpAdaptor
from ..traits.computed_effects import (
    ConditionallySpeculatable,
    MemoryEffectsOpInterface,
    Speculatability,
)
from ..traits.effect_instance import (
    MemoryEffect,
    MemoryEffectInstance,
    MemoryEffectInstancesList,
    SideEffectResource,
)
from ..traits.effects import RecursiveMemoryEffects as RecursiveMemoryEffectsTrait
from ..traits.structure import IsIsolatedFromAboveTrait, IsTerminatorTrait, NoTerminatorTrait
from ..traits.user import DynamicOpTrait

__all__ = [
    "ConditionallySpeculatable",
    "DynamicOpTrait",
    "IsIsolatedFromAboveTrait",
    "IsTerminatorTrait",
    "MemoryEffect",
    "MemoryEffectInstance",
    "MemoryEffectInstancesList",
    "MemoryEffectsOpInterface",
    "NoTerminatorTrait",
    "OpAdaptor",
    "RecursiveMemoryEffectsTrait",
    "SideEffectResource",
    "Speculatability",
    "get_ops_of_type",
    "get_parent_of_type",
]

_Op = TypeVar("_Op", bound=ir.OpView)


def _check_op_class(op_class: object) -> None:
    if not (isinstance(op_class, type) and issubclass(op_class, ir.OpView)):
        raise TypeError(f"op_class must be the class of an op, but got {op_class!r}")


def get_ops_of_type(
    root: ir.Module | ir.Operation | ir.OpView, op_class: type[ir.OpView] | None = None
) -> list[Any]:
    """The ops of that class, or all, among `root` and those in it. Inner ones come first."""
    _check_op_class(wanted := op_class or ir.OpView)
    views = []

    def note(op: ir.Operation) -> ir.WalkResult:
        views.append(op.opview)
        return ir.WalkResult.ADVANCE

    root.operation.walk(note, ir.WalkOrder.POST_ORDER)
    return [view for view in views if isinstance(view, wanted)]


def get_parent_of_type(op: ir.Operation | ir.OpView, op_class: type[_Op]) -> _Op | None:
    """The nearest op of that class around `op`."""
    _check_op_class(op_class)
    around = op.operation
    while around.attached and (parent := around.parent) is not None:
        if isinstance(view := parent.opview, op_class):
            return view
        around = parent
    return None
