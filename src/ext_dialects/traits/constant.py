"""The trait of ops that stand for a constant."""

from .._native import OpDefinitionHandle
from .._native._module import traits as native
from ..definition.fields import Arity, Field, Kind
from ..definition.operation import OpDescription
from ..definition.trait import Trait
from .effects import Pure


class ConstantLike(Trait):
    """The op folds to its one required attribute, and is what folded constants are made with."""

    # MLIR merges, moves and drops constants freely.
    _implies = (Pure,)

    def _check(self, op: OpDescription) -> None:
        others = [
            (field.kind, field.arity) for field in op.fields if field.kind is not Kind.ATTRIBUTE
        ]
        if others != [(Kind.RESULT, Arity.SINGLE)]:
            raise op.error("ConstantLike needs one result, and no operands, regions or successors")
        value_field(op)

    def _apply(self, handle: OpDefinitionHandle, op: OpDescription) -> None:
        native.constant_like(handle, handle.field(value_field(op).name))


def value_field(op: OpDescription) -> Field:
    """The attribute that a ConstantLike op stands for."""
    attributes = [field for field in op.fields_of(Kind.ATTRIBUTE) if field.arity is Arity.SINGLE]
    if len(attributes) > 1:
        attributes = [field for field in attributes if field.default is None]
    if len(attributes) != 1:
        raise op.error(
            f"ConstantLike needs one required attribute as its value, but found {len(attributes)}"
        )
    return attributes[0]
