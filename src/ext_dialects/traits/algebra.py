"""Algebraic laws, relations between an op's types, and casts."""

from collections.abc import Iterable

from mlir import ir

from .. import _native
from ..definition.fields import Kind
from ..definition.operation import OpDescription
from ..definition.trait import Trait
from .needs import need_single, need_some


class _OnOperands(Trait):
    def _check(self, op: OpDescription) -> None:
        need_some(op, self, Kind.OPERAND)


class _OnOperandsAndResults(Trait):
    def _check(self, op: OpDescription) -> None:
        need_some(op, self, Kind.OPERAND, Kind.RESULT)


class Commutative(_OnOperands):
    """The order of the operands does not matter, so folding moves constants to the end."""

    _native_name = "Commutative"


class Involution(Trait):
    """`f(f(x))` folds to `x`, if both have the same attributes and no effects."""

    _native_name = "Involution"

    def _implied(self, op: OpDescription) -> Iterable[object]:
        return (SameOperandsAndResultType,)

    def _check(self, op: OpDescription) -> None:
        need_single(op, self, Kind.OPERAND, 1)
        need_single(op, self, Kind.RESULT, 1)


class Idempotent(Trait):
    """`f(f(x))` folds to `f(x)`, or with two operands `f(x, x)` to `x`, as for Involution."""

    _native_name = "Idempotent"

    def _implied(self, op: OpDescription) -> Iterable[object]:
        return (SameOperandsAndResultType,)

    def _check(self, op: OpDescription) -> None:
        need_single(op, self, Kind.OPERAND, 1, 2)
        need_single(op, self, Kind.RESULT, 1)


class SameTypeOperands(_OnOperands):
    """All operands have one type."""

    _native_name = "SameTypeOperands"


class SameOperandsAndResultType(_OnOperandsAndResults):
    """All operands and results have one type, but for dimensions that are dynamic in some."""

    _native_name = "SameOperandsAndResultType"


class SameOperandsShape(_OnOperands):
    """All operands have compatible shapes."""

    _native_name = "SameOperandsShape"


class SameOperandsAndResultShape(_OnOperandsAndResults):
    """All operands and results have compatible shapes."""

    _native_name = "SameOperandsAndResultShape"


class SameOperandsElementType(_OnOperands):
    """All operands have one element type."""

    _native_name = "SameOperandsElementType"


class SameOperandsAndResultElementType(_OnOperandsAndResults):
    """All operands and results have one element type."""

    _native_name = "SameOperandsAndResultElementType"


class Elementwise(Trait):
    """On vectors and tensors, the op works element by element, so their shapes must agree."""

    _native_name = "Elementwise"


class ElementwiseMappable(Trait):
    """The op is Elementwise, and passes may turn it into the same op on scalars or vectors."""

    _native_name = "ElementwiseMappable"

    def _implied(self, op: OpDescription) -> Iterable[object]:
        return (Elementwise,)

    def _check(self, op: OpDescription) -> None:
        # The op on scalars is made of the operands and the attributes alone.
        need_single(op, self, Kind.REGION, 0)
        need_single(op, self, Kind.SUCCESSOR, 0)


class CastOpInterface(_OnOperandsAndResults):
    """The op folds away when its operands have its results' types.

    If the op has a static `are_cast_compatible(inputs, outputs)`, that verifies the two lists.
    """

    _native_name = "CastOpInterface"

    def _hook_names(self) -> Iterable[str]:
        return ("are_cast_compatible",)

    def _apply(self, handle: _native.OpDefinitionHandle, op: OpDescription) -> None:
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
