"""One effect of one op."""

from __future__ import annotations

from typing import Any, TypeAlias

from mlir import ir

from .._native._module import traits as native

MemoryEffect: TypeAlias = native.MemoryEffect
SideEffectResource: TypeAlias = native.SideEffectResource
MemoryEffectInstance: TypeAlias = native.MemoryEffectInstance
Target: TypeAlias = "ir.OpOperand | ir.Value[Any] | ir.Attribute | None"


class MemoryEffectInstancesList:
    """What a `get_effects(op, effects)` appends to."""

    def __init__(self) -> None:
        self._items: list[MemoryEffectInstance] = []

    def append(self, effect: MemoryEffect, target: Target = None, **options: Any) -> None:
        """Takes the arguments of `MemoryEffectInstance`."""
        self._items.append(MemoryEffectInstance(effect, target, **options))
