"""Ops that write into operands that they are given."""

from collections.abc import Iterable, Sequence

from .._native import OpDefinitionHandle
from .._native._module import traits as native
from ..definition.fields import Arity, Field, Kind, TypeCopy
from ..definition.operation import OpDescription
from ..definition.trait import Trait
from .algebra import Commutative, ElementwiseMappable
from .effects import RecursiveMemoryEffects
from .needs import can_be_memref, can_be_tensor, lacks, must_be_tensor, need_field, need_shaped


class DestinationStyleOpInterface(Trait):
    """Those operand fields are the inits, which are tied in order to the tensor results.

    On memrefs the op writes its inits and reads all its operands. `reads_inits=False` promises
    that it overwrites every element of each init without looking at it.
    """

    _is_unique = True

    def __init__(self, init: str, /, *inits: str, reads_inits: bool = True) -> None:
        self.inits = (init, *inits)
        self.reads_inits = bool(reads_inits)

    def _implied(self, op: OpDescription) -> Iterable[object]:
        return (RecursiveMemoryEffects,) if op.fields_of(Kind.REGION) else ()

    def _rivals(self) -> Iterable[type]:
        # These would take an init for an operand like any other.
        return (*super()._rivals(), Commutative, ElementwiseMappable)

    def _fields(self, op: OpDescription) -> list[Field]:
        return [need_field(op, self, name, Kind.OPERAND) for name in self.inits]

    def _tied_results(self, op: OpDescription) -> Sequence[Field]:
        """One variadic field for all inits, or else a field for each. None if it is for memrefs."""
        results = op.fields_of(Kind.RESULT)
        if results and results[0].arity is Arity.VARIADIC and len(results) < len(self.inits):
            return results[:1]
        return results[: len(self.inits)]

    def _type_copies(self, op: OpDescription) -> Iterable[TypeCopy]:
        tied = self._tied_results(op)
        if len(tied) < len(self.inits):
            return [TypeCopy(result.name, self.inits, only_tensors=True) for result in tied[:1]]
        return [
            TypeCopy(result.name, (init,), only_tensors=result.arity is not Arity.SINGLE)
            for result, init in zip(tied, self.inits, strict=True)
        ]

    def _check(self, op: OpDescription) -> None:
        inits, operands = self._fields(op), op.fields_of(Kind.OPERAND)
        if operands[operands.index(inits[0]) :][: len(inits)] != inits:
            raise lacks(op, self, "its inits in the order of the fields, with none between them")
        for init in inits:
            need_shaped(op, self, init)
        tied = self._tied_results(op)
        for result in op.fields_of(Kind.RESULT):
            if result in tied and not can_be_tensor(result):
                raise lacks(op, self, f"result '{result.name}' to admit the tensor of its init")
            if result not in tied and must_be_tensor(result):
                raise lacks(op, self, f"an init for the tensor result '{result.name}'")
        if not tied and not all(map(can_be_memref, inits)):
            raise lacks(op, self, "a result for each init that is a tensor")
        if len(tied) == 1 and tied[0].arity is Arity.VARIADIC:
            return
        if 0 < len(tied) < len(inits):
            raise lacks(op, self, "a result field for each init, or a variadic one for all")
        for init, result in zip(inits, tied, strict=False):
            if result.arity < init.arity:
                arity = init.arity.name.lower()
                raise lacks(op, self, f"result '{result.name}' to be {arity}, as '{init.name}' is")

    def _apply(self, handle: OpDefinitionHandle, op: OpDescription) -> None:
        inits = [handle.field(name) for name in self.inits]
        native.destination_style(handle, inits, self.reads_inits)


def style_of(op: OpDescription) -> DestinationStyleOpInterface | None:
    return next((t for t in op.traits if isinstance(t, DestinationStyleOpInterface)), None)
