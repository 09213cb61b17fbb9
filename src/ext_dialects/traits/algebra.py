"""Algebraic laws, relations between an op's types, and casts."""

import itertools
from collections.abc import Iterable
from typing import Literal

from mlir import ir

from .. import _native
from .._native import OpDefinitionHandle, TypeTransform
from .._native._module import traits as native
from ..definition.fields import Arity, Kind, TypeCopy
from ..definition.operation import OpDescription
from ..definition.trait import Trait
from .needs import can_agree, lacks, need_field, need_single


class _OnOperands(Trait):
    _needs = (Kind.OPERAND,)


class _OnOperandsAndResults(Trait):
    _needs = (Kind.OPERAND, Kind.RESULT)


class Commutative(_OnOperands, adds=native.commutative):
    """The order of the operands does not matter, so folding moves constants to the end."""


class SameTypeOperands(_OnOperands, adds=native.same_type_operands):
    """All operands have one type."""


class SameOperandsAndResultType(_OnOperandsAndResults, adds=native.same_type):
    """All operands and results have one type, but for dimensions that are dynamic in some."""


class AllTypesMatch(Trait):
    """Those operand and result fields have one type, or if they vary in length the same types."""

    def __init__(self, first: str, second: str, /, *more: str) -> None:
        self.fields = tuple(dict.fromkeys((first, second, *more)))

    def _type_copies(self, op: OpDescription) -> Iterable[TypeCopy]:
        self._check(op)
        pairs = itertools.permutations(self.fields, 2)
        arity = {field.name: field.arity for field in op.fields}
        return [TypeCopy(to, (source,)) for to, source in pairs if arity[to] >= arity[source]]

    def _check(self, op: OpDescription) -> None:
        fields = [need_field(op, self, name, Kind.OPERAND, Kind.RESULT) for name in self.fields]
        if len({field.arity is Arity.SINGLE for field in fields}) > 1:
            raise lacks(op, self, "all or none of its fields to vary in length; else use a TypeVar")
        for a, b in itertools.combinations(fields, 2):
            if not can_agree(a, b):
                raise lacks(op, self, f"'{a.name}' and '{b.name}' to admit the same type")

    def _apply(self, handle: OpDefinitionHandle, op: OpDescription) -> None:
        native.types_match(handle, [*map(handle.field, self.fields)], TypeTransform.SAME)


class TypesMatchWith(Trait):
    """The type of the field `target` follows from that of the field `source`.

    "i1_same_shape" is `i1`, in its shape if it has one. "element_type" is that of its elements.
    """

    def __init__(
        self, source: str, target: str, transform: Literal["i1_same_shape", "element_type"]
    ) -> None:
        if transform not in ("i1_same_shape", "element_type"):
            raise ValueError(f"expected 'i1_same_shape' or 'element_type', but got {transform!r}")
        self.source, self.target, self.transform = source, target, transform

    def _type_copies(self, op: OpDescription) -> Iterable[TypeCopy]:
        self._check(op)
        return [TypeCopy(self.target, (self.source,), False, TypeTransform[self.transform.upper()])]

    def _check(self, op: OpDescription) -> None:
        for name in (self.source, self.target):
            if need_field(op, self, name, Kind.OPERAND, Kind.RESULT).arity is not Arity.SINGLE:
                raise lacks(op, self, f"'{name}' to be neither optional nor variadic")

    def _apply(self, handle: OpDefinitionHandle, op: OpDescription) -> None:
        fields = [handle.field(self.source), handle.field(self.target)]
        native.types_match(handle, fields, TypeTransform[self.transform.upper()])


class SameOperandsShape(_OnOperands, adds=native.same_operands_shape):
    """All operands have compatible shapes."""


class SameOperandsAndResultShape(_OnOperandsAndResults, adds=native.same_shape):
    """All operands and results have compatible shapes."""


class SameOperandsElementType(_OnOperands, adds=native.same_operands_element_type):
    """All operands have one element type."""


class SameOperandsAndResultElementType(_OnOperandsAndResults, adds=native.same_element_type):
    """All operands and results have one element type."""


class Involution(Trait, adds=native.involution):
    """`f(f(x))` folds to `x`, if both have the same attributes and no effects."""

    _implies = (SameOperandsAndResultType,)

    def _check(self, op: OpDescription) -> None:
        need_single(op, self, Kind.OPERAND, 1)
        need_single(op, self, Kind.RESULT, 1)


class Idempotent(Trait, adds=native.idempotent):
    """`f(f(x))` folds to `f(x)`, or with two operands `f(x, x)` to `x`, as for Involution."""

    _implies = (SameOperandsAndResultType,)

    def _check(self, op: OpDescription) -> None:
        need_single(op, self, Kind.OPERAND, 1, 2)
        need_single(op, self, Kind.RESULT, 1)


class Elementwise(Trait, adds=native.elementwise):
    """On vectors and tensors, the op works element by element, so their shapes must agree."""


class ElementwiseMappable(Trait, adds=native.elementwise_mappable):
    """The op is Elementwise, and passes may turn it into the same op on scalars or vectors."""

    _implies = (Elementwise,)

    def _check(self, op: OpDescription) -> None:
        # The op on scalars is made of the operands and the attributes alone.
        need_single(op, self, Kind.REGION, 0)
        need_single(op, self, Kind.SUCCESSOR, 0)


class CastOpInterface(_OnOperandsAndResults, adds=native.cast):
    """The op folds away when its operands have its results' types.

    If the op has a static `are_cast_compatible(inputs, outputs)`, that verifies the two lists.
    """

    def _hook_names(self) -> Iterable[str]:
        return ("are_cast_compatible",)

    def _apply(self, handle: OpDefinitionHandle, op: OpDescription) -> None:
        super()._apply(handle, op)
        are_compatible = getattr(op.cls, "are_cast_compatible", None)
        if are_compatible is None:
            return

        def verify(cast: ir.OpView) -> None:
            inputs = [operand.type for operand in cast.operands]
            outputs = [result.type for result in cast.results]
            if not _native.ran(are_compatible(inputs, outputs)):
                source, target = (", ".join(map(str, types)) for types in (inputs, outputs))
                raise _native.VerifyError(f"cannot cast ({source}) to ({target})")

        handle.add_verifier(verify, after_regions=False)
