"""Memory effects and speculatability that a user's function works out for each op."""

from __future__ import annotations

import functools
from abc import abstractmethod
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, Self, TypeAlias

from .. import _native
from .._native._module import traits as native
from ..definition.operation import OpDescription
from ..runtime.lazy_annotations import signature
from .effect_instance import MemoryEffectInstance, MemoryEffectInstancesList
from .effects import AlwaysSpeculatable, NoMemoryEffect, Pure, RecursivelySpeculatable
from .interface import Implementation, NativeInterface, OpInterface

Speculatability: TypeAlias = native.Speculatability


def _returning(get_effects: Callable[..., object]) -> Callable[..., object]:
    """Either form of `get_effects` as the one that returns a list."""
    try:
        signature(get_effects).bind("op", "effects")
    except (TypeError, ValueError):
        return get_effects

    def collect(op: object) -> object:
        effects = MemoryEffectInstancesList()
        # Effects that are returned would be lost, and the op with them.
        if (returned := get_effects(op, effects)) is not None:
            raise TypeError(f"get_effects must append to `effects`, but returned {returned!r}")
        return effects._items

    return collect


class _ComputedEffects(Implementation):
    def _rivals(self) -> Iterable[type]:
        return (*super()._rivals(), Pure, NoMemoryEffect)

    def _apply(self, handle: _native.OpDefinitionHandle, op: OpDescription) -> None:
        native.computed_effects(handle, _returning(self._function(op, "get_effects")))


class _ComputedSpeculatability(Implementation):
    def _rivals(self) -> Iterable[type]:
        return (*super()._rivals(), AlwaysSpeculatable, RecursivelySpeculatable)

    def _apply(self, handle: _native.OpDefinitionHandle, op: OpDescription) -> None:
        get_speculatability = self._function(op, "get_speculatability")

        def ask(op: object) -> object:
            answer = get_speculatability(op)
            if not isinstance(answer, Speculatability):
                raise TypeError(
                    f"the result of get_speculatability must be a Speculatability, but got "
                    f"{answer!r}"
                )
            return answer

        native.computed_speculatability(handle, ask)


class MemoryEffectsOpInterface(NativeInterface, OpInterface):
    """The op's memory effects are those that `get_effects(op)` returns.

    `MemoryEffectsOpInterface(op).get_effects()` gives what MLIR's passes are told of any op.
    """

    _implementation = _ComputedEffects
    _is_on = native.has_effects_interface

    if TYPE_CHECKING:
        # A model's takes the op, and may take a list to append to. That of a view takes nothing.
        @staticmethod
        def get_effects(*args: Any, **kwargs: Any) -> list[MemoryEffectInstance] | Any: ...

    else:

        @staticmethod
        @abstractmethod
        def get_effects(op): ...

    @classmethod
    def _view(cls, member: str, subject: object) -> Self:
        view = super()._view(member, subject)
        vars(view)["get_effects"] = functools.partial(_effects_of, subject)
        return view


def _effects_of(op: Any) -> list[MemoryEffectInstance]:
    if isinstance(op, type):
        raise TypeError(f"effects are those of an op, but the class {op.__name__} was asked")
    return native.effects_of(op)


class ConditionallySpeculatable(NativeInterface, OpInterface):
    """`get_speculatability` says whether the op can run where it otherwise would not."""

    _implementation = _ComputedSpeculatability
    _is_on = native.has_speculation_interface

    @staticmethod
    @abstractmethod
    def get_speculatability(op: Any) -> Speculatability: ...

    def getSpeculatability(self) -> Speculatability:
        """What MLIR's passes are told of the op."""
        return native.speculatability_of(self.opview)
