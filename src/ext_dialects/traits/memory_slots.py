"""Views of memory, and memory that `mem2reg` can turn into values."""

from collections.abc import Iterable
from typing import TypeAlias

from .._native import OpDefinitionHandle
from .._native._module import traits as native
from ..definition.fields import Arity, Kind
from ..definition.operation import OpDescription
from ..definition.trait import Trait
from .effects import MemFree, MemRead, MemWrite
from .needs import lacks, need_field, need_method, need_single

MemorySlot: TypeAlias = native.MemorySlot


class ViewLikeOpInterface(Trait):
    """The op's first result is a view of the memory of that operand field."""

    _needs = (Kind.RESULT,)
    _is_unique = True

    def __init__(self, source: str) -> None:
        self.source = source

    def _check(self, op: OpDescription) -> None:
        for field in (
            need_field(op, self, self.source, Kind.OPERAND),
            op.fields_of(Kind.RESULT)[0],
        ):
            if field.arity is not Arity.SINGLE:
                raise lacks(op, self, f"'{field.name}' to be neither optional nor variadic")

    def _apply(self, handle: OpDefinitionHandle, op: OpDescription) -> None:
        native.view_like(handle, handle.field(self.source))


class PromotableMemOpInterface(Trait):
    """`mem2reg` can remove the op, which loads, stores or frees through the operand `pointer`.

    A load has one result, a store one more operand, and a free neither. Any other op needs methods.
    `pointer` can be left out if an effect names it, or if it is the only operand.
    """

    _needs = (Kind.OPERAND,)
    _is_unique = True

    def __init__(self, pointer: str | None = None) -> None:
        self.pointer = pointer

    def _hook_names(self) -> Iterable[str]:
        return (
            "loads_from",
            "stores_to",
            "get_stored",
            "can_uses_be_removed",
            "remove_blocking_uses",
        )

    def _shape(self, op: OpDescription) -> tuple[str | None, str | None]:
        """The fields of the pointer and of the value stored. Neither is known of an unusual op."""
        operands = [field.name for field in op.fields_of(Kind.OPERAND)]
        effects = [t for t in op.traits if isinstance(t, MemRead | MemWrite | MemFree)]
        named = {name for effect in effects for name in effect.fields} or set(operands)
        pointers = named & set(operands) if self.pointer is None else {self.pointer}
        others = [f for f in op.fields if f.kind is not Kind.ATTRIBUTE and f.name not in pointers]
        if len(pointers) != 1 or len(others) > 1:
            return None, None
        if any(f.arity is not Arity.SINGLE for f in op.fields if f.kind is not Kind.ATTRIBUTE):
            return None, None
        # An op that only reads may have an index, and one that frees may give a status.
        usual = {Kind.RESULT: MemRead, Kind.OPERAND: MemWrite, None: MemFree}
        effect = usual.get(others[0].kind if others else None)
        if effect is None or not all(isinstance(each, effect) for each in effects):
            return None, None
        if effect is MemFree and not effects:
            return None, None
        return pointers.pop(), others[0].name if effect is MemWrite else None

    def _check(self, op: OpDescription) -> None:
        need_single(op, self, Kind.SUCCESSOR, 0)
        if self.pointer is not None:
            need_field(op, self, self.pointer, Kind.OPERAND)
        if self._shape(op)[0] is None:
            for name in ("loads_from", "stores_to", "can_uses_be_removed"):
                plain = "the fields and the effect of a plain load, store or free"
                need_method(op, self, f"{name}(self, slot)", plain)

    def _apply(self, handle: OpDefinitionHandle, op: OpDescription) -> None:
        pointer, stored = self._shape(op)
        native.promotable_access(handle, handle.field(pointer), handle.field(stored))


class PromotableAllocationOpInterface(Trait):
    """The op's result points to new memory for one value, which `mem2reg` can do without.

    That starts as the operand `initial`, or as what `get_default_value(self, slot)` builds, or else
    undefined. An op with other operands or results defines `get_promotable_slots(self)`.
    """

    _needs = (Kind.RESULT,)
    _is_unique = True

    def __init__(self, initial: str | None = None) -> None:
        self.initial = initial

    def _hook_names(self) -> Iterable[str]:
        return ("get_promotable_slots", "get_default_value")

    def _rivals(self) -> Iterable[type]:
        return (*super()._rivals(), PromotableMemOpInterface)

    def _check(self, op: OpDescription) -> None:
        need_single(op, self, Kind.SUCCESSOR, 0)
        need_single(op, self, Kind.REGION, 0)
        initial = self.initial
        if (
            initial is not None
            and need_field(op, self, initial, Kind.OPERAND).arity > Arity.OPTIONAL
        ):
            raise lacks(op, self, f"'{initial}' to be one operand")
        others = [
            (f.kind, f.arity) for f in op.fields if f.kind < Kind.ATTRIBUTE and f.name != initial
        ]
        if others != [(Kind.RESULT, Arity.SINGLE)]:
            need_method(
                op, self, "get_promotable_slots(self)", "one result and no operand but initial="
            )

    def _apply(self, handle: OpDefinitionHandle, op: OpDescription) -> None:
        native.promotable_allocation(handle, handle.field(self.initial))
