"""Memory effects and speculatability."""

from collections.abc import Iterable

from ..definition.fields import Kind
from ..definition.operation import OpDescription
from ..definition.trait import Trait


class NoMemoryEffect(Trait):
    """The op reads and writes nothing, whatever its regions hold."""

    _native_name = "NoMemoryEffect"


class RecursiveMemoryEffects(Trait):
    """The effects of the ops in its regions are the op's too."""

    _native_name = "RecursiveMemoryEffects"


class AlwaysSpeculatable(Trait):
    """The op can run where it otherwise would not: it ends, and has no undefined behaviour."""

    _native_name = "AlwaysSpeculatable"


class RecursivelySpeculatable(Trait):
    """The op is speculatable if all ops in its regions are."""

    _native_name = "RecursivelySpeculatable"


class Pure(Trait):
    """The op can be removed when unused, merged and hoisted, if the ops in its regions can."""

    def _implied(self, op: OpDescription) -> Iterable[object]:
        if op.fields_of(Kind.REGION):
            return (RecursiveMemoryEffects, RecursivelySpeculatable)
        return (NoMemoryEffect, AlwaysSpeculatable)
