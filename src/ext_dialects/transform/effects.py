"""What a transform op does to its handles and to the payload, for use in `get_effects`.

Each function returns a list of effects, or appends them to `effects` if that is given.
"""

from collections.abc import Iterable
from typing import Any, TypeAlias

from mlir import ir

from .._native._module import transform as native
from .._native._module.traits import effects_on
from ..traits.computed_effects import MemoryEffectsOpInterface
from ..traits.effect_instance import MemoryEffect, MemoryEffectInstance, MemoryEffectInstancesList

_Handle: TypeAlias = "ir.OpOperand | ir.Value[Any]"
_Handles: TypeAlias = "_Handle | Iterable[_Handle] | None"
_Into: TypeAlias = MemoryEffectInstancesList | None
_Effects: TypeAlias = list[MemoryEffectInstance]
_HANDLES, _PAYLOAD = native.handle_resource(), native.payload_resource()
_READS_PAYLOAD = MemoryEffectInstance(MemoryEffect.Read, resource=_PAYLOAD)
_WRITES_PAYLOAD = MemoryEffectInstance(MemoryEffect.Write, resource=_PAYLOAD)
_READS = (MemoryEffect.Read,)
_CONSUMES = (MemoryEffect.Read, MemoryEffect.Free)
_PRODUCES = (MemoryEffect.Allocate, MemoryEffect.Write)


def _give(found: _Effects, effects: _Into) -> _Effects:
    if effects is None:
        return found
    if not isinstance(effects, MemoryEffectInstancesList):
        raise TypeError(f"expected the `effects` of get_effects, but got {effects!r}")
    effects._items += found
    # A `get_effects` that appends may return this, and must return nothing.
    return None  # type: ignore[return-value]


def only_reads_handle(operands: _Handles, effects: _Into = None) -> _Effects:
    """Those operands can still be used after the op."""
    return _give(effects_on(operands, _HANDLES, _READS), effects)


def consumes_handle(operands: _Handles, effects: _Into = None) -> _Effects:
    """Those operands, and all handles to what is in their ops, cannot be used after the op."""
    return _give(effects_on(operands, _HANDLES, _CONSUMES), effects)


def produces_handle(results: _Handles, effects: _Into = None) -> _Effects:
    """The op sets those results."""
    return _give(effects_on(results, _HANDLES, _PRODUCES), effects)


def only_reads_payload(effects: _Into = None) -> _Effects:
    """The op looks at the payload, and can be removed if its results are unused."""
    return _give([_READS_PAYLOAD], effects)


def modifies_payload(effects: _Into = None) -> _Effects:
    """The op changes the payload. One that consumes a handle must say so."""
    return _give([_READS_PAYLOAD, _WRITES_PAYLOAD], effects)


class FunctionalStyleTransformOpTrait(MemoryEffectsOpInterface):
    """The op consumes its operands, produces its results and modifies the payload."""

    @staticmethod
    def get_effects(op: Any, effects: _Into = None) -> _Effects:
        handles = consumes_handle(op.operation.operands) + produces_handle(op.operation.results)
        return _give(handles + modifies_payload(), effects)


class NavigationTransformOpTrait(MemoryEffectsOpInterface):
    """The op only reads its operands and the payload, and produces its results."""

    @staticmethod
    def get_effects(op: Any, effects: _Into = None) -> _Effects:
        handles = only_reads_handle(op.operation.operands) + produces_handle(op.operation.results)
        return _give(handles + only_reads_payload(), effects)
