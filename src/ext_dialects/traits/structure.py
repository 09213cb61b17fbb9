"""Traits about where an op stands and what its regions hold."""

from collections.abc import Iterable

from ..definition.description import Description
from ..definition.fields import Kind
from ..definition.operation import OpDescription
from ..definition.trait import UNLISTED, Trait
from .needs import need_some, op_names


class IsTerminatorTrait(Trait):
    """The op ends its block. An op with successors has this without listing it."""

    _native_name = "IsTerminator"
    _admits_more = True

    @classmethod
    def _is_implied_by(cls, description: Description) -> bool:
        return Kind.SUCCESSOR in [field.kind for field in description.fields]


UNLISTED.append(IsTerminatorTrait)


class NoTerminatorTrait(Trait):
    """A region of the op that has one block needs no terminator."""

    _native_name = "NoTerminator"
    _admits_more = True


class IsIsolatedFromAboveTrait(Trait):
    """The op's regions use no value from outside it, so passes can run on it in parallel."""

    _native_name = "IsolatedFromAbove"


class HasParent(Trait):
    """The op stands directly in one of those ops, given as classes or names."""

    _native_name = "HasParent"

    def __init__(self, parent: str | type, *others: str | type) -> None:
        self.parents = op_names((parent, *others))

    def _arguments(self, op: OpDescription) -> list[str]:
        return list(self.parents)


class _OnRegions(Trait):
    def _check(self, op: OpDescription) -> None:
        need_some(op, self, Kind.REGION)


class SingleBlock(_OnRegions):
    """No region of the op has more than one block."""

    _native_name = "SingleBlock"


class SingleBlockImplicitTerminator(_OnRegions):
    """Each region that is not empty has one block, which ends with that op."""

    _native_name = "SingleBlockImplicitTerminator"

    def __init__(self, terminator: str | type) -> None:
        (self.terminator,) = op_names([terminator])

    def _implied(self, op: OpDescription) -> Iterable[object]:
        return (SingleBlock,)

    def _rivals(self) -> Iterable[type]:
        return (SingleBlockImplicitTerminator, NoTerminatorTrait)

    def _arguments(self, op: OpDescription) -> list[str]:
        return [self.terminator]


class NoRegionArguments(_OnRegions):
    """The entry blocks of the op's regions have no arguments."""

    _native_name = "NoRegionArguments"


class HasOnlyGraphRegion(_OnRegions):
    """In the op's regions, a value may be used before it is defined."""

    _native_name = "HasOnlyGraphRegion"
    _admits_more = True

    def _implied(self, op: OpDescription) -> Iterable[object]:
        return (SingleBlock,)


class GraphRegionNoTerminator(Trait):
    """The op's regions are graphs, and need no terminator."""

    def _implied(self, op: OpDescription) -> Iterable[object]:
        return (HasOnlyGraphRegion, NoTerminatorTrait)
