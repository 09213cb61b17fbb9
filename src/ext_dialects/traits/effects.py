"""Memory effects and speculatability."""

from collections.abc import Iterable
from typing import ClassVar

from .._native import OpDefinitionHandle
from .._native._module import traits as native
from ..definition.fields import Kind
from ..definition.operation import OpDescription
from ..definition.trait import Trait
from .needs import SYMBOL_REFERENCES, can_hold, lacks, need_field


class NoMemoryEffect(Trait, adds=native.no_effect):
    """The op reads and writes nothing, whatever its regions hold."""


class RecursiveMemoryEffects(Trait, adds=native.recursive_effects):
    """The effects of the ops in its regions are the op's too."""


class _Effect(Trait):
    _effect: ClassVar[native.MemoryEffect]

    def __init__(self, *fields: str) -> None:
        self.fields = fields

    def _implied(self, op: OpDescription) -> Iterable[object]:
        # Naming one effect does not say that the ops in its regions have none.
        return (RecursiveMemoryEffects,) if op.fields_of(Kind.REGION) else ()

    def _rivals(self) -> Iterable[type]:
        return (Pure, NoMemoryEffect)

    def _check(self, op: OpDescription) -> None:
        for name in self.fields:
            field = need_field(op, self, name, Kind.OPERAND, Kind.RESULT, Kind.ATTRIBUTE)
            if field.kind is Kind.ATTRIBUTE and not can_hold(field, *SYMBOL_REFERENCES):
                raise lacks(op, self, f"the attribute '{name}' to be a symbol reference")

    def _apply(self, handle: OpDefinitionHandle, op: OpDescription) -> None:
        native.effect(handle, self._effect, [handle.field(name) for name in self.fields])


class MemRead(_Effect):
    """The op reads the memory of those fields, or any memory if none is named."""

    _effect = native.MemoryEffect.Read


class MemWrite(_Effect):
    """The op writes the memory of those fields, or any memory if none is named."""

    _effect = native.MemoryEffect.Write


class MemAlloc(_Effect):
    """The op allocates the memory of those fields. An unused result that it allocates is dead."""

    _effect = native.MemoryEffect.Allocate


class MemFree(_Effect):
    """The op frees the memory of those fields, or any memory if none is named."""

    _effect = native.MemoryEffect.Free


class AutomaticAllocationScope(Trait, adds=native.allocation_scope):
    """What `memref.alloca` allocates in the op's regions is freed on leaving them."""

    _needs = (Kind.REGION,)


class AlwaysSpeculatable(Trait, adds=native.always_speculatable):
    """The op can run where it otherwise would not: it ends, and has no undefined behaviour."""


class RecursivelySpeculatable(Trait, adds=native.recursively_speculatable):
    """The op is speculatable if all ops in its regions are."""

    def _rivals(self) -> Iterable[type]:
        return (AlwaysSpeculatable,)


class Pure(Trait):
    """The op can be removed when unused, merged and hoisted, if the ops in its regions can."""

    NoMemoryEffect = NoMemoryEffect
    AlwaysSpeculatable = AlwaysSpeculatable

    def _implied(self, op: OpDescription) -> Iterable[object]:
        if op.fields_of(Kind.REGION):
            return (RecursiveMemoryEffects, RecursivelySpeculatable)
        return (NoMemoryEffect, AlwaysSpeculatable)
