"""One effect of one op."""

from __future__ import annotations

import operator
from dataclasses import dataclass
from typing import Any, TypeAlias

from mlir import ir

from .._native._module import traits as native

MemoryEffect: TypeAlias = native.MemoryEffect
SideEffectResource: TypeAlias = native.SideEffectResource
Target: TypeAlias = "ir.OpOperand | ir.Value[Any] | ir.Attribute | None"

_DEFAULT: SideEffectResource = SideEffectResource.Default


def check_instance(what: str, value: object, cls: type) -> None:
    if not isinstance(value, cls):
        raise TypeError(f"{what} must be a {cls.__name__}, but got {value!r}")


@dataclass(init=False, frozen=True)
class MemoryEffectInstance:
    """An effect on a value, on a symbol, or with no target on any memory."""

    effect: MemoryEffect
    value: ir.Value[Any] | None
    symbol_ref: ir.Attribute | None
    parameters: ir.Attribute | None
    stage: int
    effect_on_full_region: bool
    resource: SideEffectResource

    def __init__(
        self,
        effect: MemoryEffect,
        target: Target = None,
        *,
        parameters: ir.Attribute | None = None,
        stage: int = 0,
        effect_on_full_region: bool = False,
        resource: SideEffectResource = _DEFAULT,
    ) -> None:
        check_instance("an effect", effect, MemoryEffect)
        check_instance("resource", resource, SideEffectResource)
        if parameters is not None and not isinstance(parameters, ir.Attribute):
            raise TypeError(f"parameters must be an Attribute or None, but got {parameters!r}")
        if abs(stage := operator.index(stage)) >= 2**31:
            raise ValueError(f"stage must fit in 32 bits, but got {stage}")
        if isinstance(target, ir.OpOperand):
            target = target.owner.operation.operands[target.operand_number]
        is_value = isinstance(target, ir.Value)
        vars(self).update(
            effect=effect,
            value=target if is_value else None,
            symbol_ref=None if is_value or target is None else _to_symbol(target),
            parameters=parameters,
            stage=stage,
            effect_on_full_region=bool(effect_on_full_region),
            resource=resource,
        )

    def _to_native(self) -> native.Effect:
        target = self.symbol_ref if self.value is None else self.value
        is_full = self.effect_on_full_region
        return native.Effect(
            self.effect, target, self.parameters, self.stage, is_full, self.resource
        )


def _to_symbol(target: object) -> ir.Attribute:
    symbol = target.maybe_downcast() if isinstance(target, ir.Attribute) else None
    if not isinstance(symbol, ir.SymbolRefAttr | ir.FlatSymbolRefAttr):
        raise TypeError(
            "the target of an effect must be an OpOperand, a Value, a SymbolRefAttr or None, but "
            f"got {target!r}"
        )
    return symbol


class MemoryEffectInstancesList:
    """What a `get_effects(op, effects)` appends to."""

    def __init__(self) -> None:
        self._items: list[MemoryEffectInstance] = []

    def append(self, effect: MemoryEffect, target: Target = None, **options: Any) -> None:
        """Takes the arguments of `MemoryEffectInstance`."""
        self._items.append(MemoryEffectInstance(effect, target, **options))
