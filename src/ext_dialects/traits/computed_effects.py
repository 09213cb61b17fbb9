"""Memory effects and speculatability that a user's function works out for each op."""

from __future__ import annotations

import enum
import operator
from abc import abstractmethod
from collections.abc import Iterable
from typing import Any, TypeAlias

from mlir import ir

from .. import _native
from .._native._module import traits as native
from ..definition.operation import OpDescription
from .effects import AlwaysSpeculatable, NoMemoryEffect, Pure, RecursivelySpeculatable
from .interface import Implementation, NativeInterface, OpInterface

MemoryEffect: TypeAlias = native.MemoryEffect
Speculatability: TypeAlias = native.Speculatability


class SideEffectResource(enum.Enum):
    Default = enum.auto()


def _check_member(what: str, value: object, members: type[enum.Enum]) -> None:
    if not isinstance(value, members):
        raise TypeError(f"{what} must be a {members.__name__}, but got {value!r}")


class MemoryEffectInstancesList:
    """What `get_effects` appends to."""

    def __init__(self) -> None:
        self._items: list[native.Effect] = []

    def append(
        self,
        effect: MemoryEffect,
        target: ir.OpOperand | ir.Value[Any] | ir.Attribute | None = None,
        *,
        parameters: ir.Attribute | None = None,
        stage: int = 0,
        effect_on_full_region: bool = False,
        resource: SideEffectResource = SideEffectResource.Default,
    ) -> None:
        """Adds an effect on a value, on a symbol, or with no target on any memory."""
        _check_member("an effect", effect, MemoryEffect)
        _check_member("resource", resource, SideEffectResource)
        if not isinstance(parameters, ir.Attribute | None):
            raise TypeError(f"parameters must be an Attribute, but got {parameters!r}")
        if abs(stage := operator.index(stage)) >= 2**31:
            raise ValueError(f"stage must fit in 32 bits, but got {stage}")
        self._add(effect, target, native.DEFAULT_RESOURCE, parameters, stage, effect_on_full_region)

    def _add(
        self,
        effect: MemoryEffect,
        target: object,
        resource: native.Resource,
        parameters: ir.Attribute | None = None,
        stage: int = 0,
        is_full: bool = False,
    ) -> None:
        if isinstance(target, ir.OpOperand):
            target = target.owner.operands[target.operand_number]
        self._items.append(
            native.Effect(effect, target, parameters, stage, bool(is_full), resource)
        )


class _ComputedEffects(Implementation):
    def _rivals(self) -> Iterable[type]:
        return (*super()._rivals(), Pure, NoMemoryEffect)

    def _apply(self, handle: _native.OpDefinitionHandle, op: OpDescription) -> None:
        get_effects = self._function(op, "get_effects")

        def collect(op: ir.OpView) -> list[native.Effect]:
            effects = MemoryEffectInstancesList()
            # Effects that are returned would be lost, and the op with them.
            if (returned := get_effects(op, effects)) is not None:
                raise TypeError(f"get_effects must append to `effects`, but returned {returned!r}")
            return effects._items

        native.computed_effects(handle, collect)


class _ComputedSpeculatability(Implementation):
    def _rivals(self) -> Iterable[type]:
        return (*super()._rivals(), AlwaysSpeculatable, RecursivelySpeculatable)

    def _apply(self, handle: _native.OpDefinitionHandle, op: OpDescription) -> None:
        get_speculatability = self._function(op, "get_speculatability")

        def ask(op: ir.OpView) -> object:
            answer = get_speculatability(op)
            _check_member("the result of get_speculatability", answer, Speculatability)
            return answer

        native.computed_speculatability(handle, ask)


class MemoryEffectsOpInterface(NativeInterface, OpInterface):
    """The op's memory effects are those that `get_effects` appends."""

    _implementation = _ComputedEffects

    @staticmethod
    @abstractmethod
    def get_effects(op: Any, effects: MemoryEffectInstancesList) -> None: ...

    @classmethod
    def _model_for(cls, op: ir.Operation) -> type[Any] | None:
        return cls if native.has_effects_interface(op) else None


class ConditionallySpeculatable(NativeInterface, OpInterface):
    """`get_speculatability` says whether the op can run where it otherwise would not."""

    _implementation = _ComputedSpeculatability

    @staticmethod
    @abstractmethod
    def get_speculatability(op: Any) -> Speculatability: ...

    def getSpeculatability(self) -> Speculatability:
        """What MLIR's passes are told of the op."""
        return native.speculatability_of(self.opview)

    @classmethod
    def _model_for(cls, op: ir.Operation) -> type[Any] | None:
        return cls if native.has_speculation_interface(op) else None
