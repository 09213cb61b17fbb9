"""What a transform op does to its handles and to the payload, for use in `get_effects`."""

from collections.abc import Iterable
from typing import Any, TypeAlias

from mlir import ir

from .._native._module import transform as native
from ..traits.computed_effects import (
    MemoryEffect,
    MemoryEffectInstancesList,
    MemoryEffectsOpInterface,
)

_Handle: TypeAlias = "ir.OpOperand | ir.Value[Any]"
_Handles: TypeAlias = "_Handle | Iterable[_Handle] | None"
_HANDLES, _PAYLOAD = native.handle_resource(), native.payload_resource()


def _append(
    name: str,
    effects: MemoryEffectInstancesList,
    targets: Iterable[object],
    *kinds: MemoryEffect,
) -> None:
    """An effect with no target is on the payload."""
    if not isinstance(effects, MemoryEffectInstancesList):
        raise TypeError(f"{name} needs the `effects` of get_effects, but got {effects!r}")
    for target in targets:
        for kind in kinds:
            effects._add(kind, target, _PAYLOAD if target is None else _HANDLES)


def _listed(handles: _Handles) -> list[_Handle]:
    if isinstance(handles, ir.OpOperand | ir.Value):
        return [handles]
    listed = [] if handles is None else list(handles)
    for each in listed:
        if not isinstance(each, ir.OpOperand | ir.Value):
            raise TypeError(f"a handle must be an OpOperand or a Value, but got {each!r}")
    return listed


def only_reads_handle(operands: _Handles, effects: MemoryEffectInstancesList) -> None:
    """Those operands can still be used after the op."""
    _append("only_reads_handle", effects, _listed(operands), MemoryEffect.Read)


def consumes_handle(operands: _Handles, effects: MemoryEffectInstancesList) -> None:
    """Those operands, and all handles to what is in their ops, cannot be used after the op."""
    _append("consumes_handle", effects, _listed(operands), MemoryEffect.Read, MemoryEffect.Free)


def produces_handle(results: _Handles, effects: MemoryEffectInstancesList) -> None:
    """The op sets those results."""
    _append("produces_handle", effects, _listed(results), MemoryEffect.Allocate, MemoryEffect.Write)


def only_reads_payload(effects: MemoryEffectInstancesList) -> None:
    """The op looks at the payload, and can be removed if its results are unused."""
    _append("only_reads_payload", effects, [None], MemoryEffect.Read)


def modifies_payload(effects: MemoryEffectInstancesList) -> None:
    """The op changes the payload. One that consumes a handle must say so."""
    _append("modifies_payload", effects, [None], MemoryEffect.Read, MemoryEffect.Write)


class FunctionalStyleTransformOpTrait(MemoryEffectsOpInterface):
    """The op consumes its operands, produces its results and modifies the payload."""

    @staticmethod
    def get_effects(op: Any, effects: MemoryEffectInstancesList) -> None:
        consumes_handle(op.operation.operands, effects)
        produces_handle(op.operation.results, effects)
        modifies_payload(effects)


class NavigationTransformOpTrait(MemoryEffectsOpInterface):
    """The op only reads its operands and the payload, and produces its results."""

    @staticmethod
    def get_effects(op: Any, effects: MemoryEffectInstancesList) -> None:
        only_reads_handle(op.operation.operands, effects)
        produces_handle(op.operation.results, effects)
        only_reads_payload(effects)
