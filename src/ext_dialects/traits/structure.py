"""Traits about where an op stands and what its regions hold."""

from collections.abc import Iterable

from .._native import OpDefinitionHandle
from .._native._module import traits as native
from ..definition.constraints import Each
from ..definition.description import Description
from ..definition.fields import Arity, Field, Kind
from ..definition.loaded import name_of_op
from ..definition.operation import OpDescription
from ..definition.regions import RegionShape
from ..definition.trait import UNLISTED, Trait


class IsTerminatorTrait(Trait, adds=native.is_terminator):
    """The op ends its block. An op with successors has this without listing it."""

    _admits_more = True

    @classmethod
    def _is_implied_by(cls, description: Description) -> bool:
        return Kind.SUCCESSOR in [field.kind for field in description.fields]


UNLISTED.append(IsTerminatorTrait)


class NoTerminatorTrait(Trait, adds=native.no_terminator):
    """A region of the op that has one block needs no terminator."""

    _admits_more = True


class IsIsolatedFromAboveTrait(Trait, adds=native.isolated_from_above):
    """The op's regions use no value from outside it, so passes can run on it in parallel."""


class HasParent(Trait):
    """The op stands directly in one of those ops, given as classes or names."""

    def __init__(self, parent: str | type, *others: str | type) -> None:
        self.parents = tuple(map(name_of_op, (parent, *others)))

    def _apply(self, handle: OpDefinitionHandle, op: OpDescription) -> None:
        native.has_parent(handle, self.parents)


def _shapes_of(op: OpDescription) -> list[RegionShape]:
    return [x.constraint for x in op.fields if isinstance(x.constraint, RegionShape)]


class _OnRegions(Trait):
    _needs = (Kind.REGION,)


class SingleBlock(_OnRegions, adds=native.single_block):
    """No region of the op has more than one block."""

    def _check(self, op: OpDescription) -> None:
        if any((shape.blocks or 0) > 1 for shape in _shapes_of(op)):
            raise op.error("blocks= contradicts SingleBlock, which the op has or implies")


class SingleBlockImplicitTerminator(_OnRegions):
    """Each region that is not empty has one block, which ends with that op."""

    _implies = (SingleBlock,)

    def __init__(self, terminator: str | type) -> None:
        self.terminator = name_of_op(terminator)

    def _rivals(self) -> Iterable[type]:
        return (SingleBlockImplicitTerminator, NoTerminatorTrait)

    def _apply(self, handle: OpDefinitionHandle, op: OpDescription) -> None:
        native.implicit_terminator(handle, self.terminator)


class NoRegionArguments(_OnRegions, adds=native.no_region_arguments):
    """The entry blocks of the op's regions have no arguments."""

    def _check(self, op: OpDescription) -> None:
        if any(not isinstance(x, Each) for shape in _shapes_of(op) for x in shape.children):
            raise op.error("arguments= contradicts NoRegionArguments")


class HasOnlyGraphRegion(_OnRegions, adds=native.graph_regions):
    """In the op's regions, a value may be used before it is defined."""

    _implies = (SingleBlock,)
    _admits_more = True


class GraphRegionNoTerminator(Trait):
    """The op's regions are graphs, and need no terminator."""

    _implies = (HasOnlyGraphRegion, NoTerminatorTrait)


class _SameVariadicSize(Trait):
    _admits_more = True

    def _adjust(self, fields: tuple[Field, ...]) -> tuple[Field, ...]:
        return tuple(
            field._replace(same_size=True)
            if field.kind in self._needs and field.arity is not Arity.SINGLE
            else field
            for field in fields
        )

    def _check(self, op: OpDescription) -> None:
        varying = [field for field in op.fields_of(*self._needs) if field.arity is not Arity.SINGLE]
        if not all(field.same_size for field in varying):
            raise op.error(f"{self._trait_name()} must be in the class statement")


class SameVariadicOperandSize(_SameVariadicSize):
    """Its variadic operand fields all have one size, so it keeps no `operandSegmentSizes`."""

    _needs = (Kind.OPERAND,)


class SameVariadicResultSize(_SameVariadicSize):
    """The same for its results."""

    _needs = (Kind.RESULT,)
