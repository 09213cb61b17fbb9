"""Transform ops written in Python. Run it to see a schedule turn multiplications into shifts."""

# mypy: allow-untyped-calls, disable-error-code="attr-defined, call-arg"

from typing import Any

from mlir import ir
from mlir.dialects import arith
from mlir.dialects.transform import AnyOpType, interpreter

from ext_dialects import (
    Dialect,
    MemoryEffectInstance,
    MemoryEffectsOpInterface,
    Operand,
    Result,
    transform,
)


class Schedule(Dialect, name="schedule", dependencies=["transform"]):
    """Steps to mix with those of the transform dialect."""


def exponent_of(op: Any) -> Any:
    """`n`, if the op multiplies by the constant `2**n`, or else None."""
    if isinstance(op, arith.MulIOp) and isinstance(constant := op.rhs.owner, arith.ConstantOp):
        factor = constant.value
        if (
            isinstance(factor, ir.IntegerAttr)
            and factor.value > 0
            and factor.value.bit_count() == 1
        ):
            return factor.value.bit_length() - 1
    return None


class Step(Schedule.Operation):
    """A template for ops from one handle to another."""

    target: Operand[AnyOpType]
    output: Result[AnyOpType]


class ByPowerOfTwoOp(
    Step,
    name="by_power_of_two",
    traits=[transform.TransformOpInterface, MemoryEffectsOpInterface],
):
    """Keeps the ops that multiply by a power of two."""

    def get_effects(self) -> list[MemoryEffectInstance]:
        """`NavigationTransformOpTrait` says the same."""
        return (
            transform.only_reads_handle(self.target)
            + transform.produces_handle(self.output)
            + transform.only_reads_payload()
        )

    def apply(
        self,
        rewriter: transform.TransformRewriter,
        results: transform.TransformResults,
        state: transform.TransformState,
    ) -> None:
        ops = state.get_payload_ops(self.target)
        results.set_ops(self.output, [op for op in ops if exponent_of(op) is not None])


class ToShiftOp(
    Step,
    name="to_shift",
    traits=[transform.TransformOpInterface, transform.FunctionalStyleTransformOpTrait],
):
    """Replaces multiplications by a power of two with shifts, and gives a handle to those."""

    def apply(
        self,
        rewriter: transform.TransformRewriter,
        results: transform.TransformResults,
        state: transform.TransformState,
    ) -> None:
        ops = state.get_payload_ops(self.target)
        # A silenceable failure should leave the payload as it was, so check all ops first.
        for op in ops:
            if exponent_of(op) is None:
                raise transform.SilenceableError(f"{op.location} is not a product with 2**n")
        shifts = []
        for op in ops:
            with ir.InsertionPoint(op), op.location:
                shifts.append(arith.ShLIOp(op.lhs, arith.constant(op.lhs.type, exponent_of(op))))
            rewriter.replace_op(op, shifts[-1])
        results.set_ops(self.output, shifts)


PAYLOAD = """
func.func @scale(%x: i32) -> i32 {
  %c3 = arith.constant 3 : i32
  %c8 = arith.constant 8 : i32
  %0 = arith.muli %x, %c3 : i32
  %1 = arith.muli %0, %c8 : i32
  return %1 : i32
}"""

SCHEDULE = """
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %products = transform.structured.match ops{["arith.muli"]} in %root : (!op) -> !op
    %cheap = "schedule.by_power_of_two"(%products) : (!op) -> !op
    %shifts = "schedule.to_shift"(%cheap) : (!op) -> !op
    transform.annotate %shifts "reduced" : !op
    transform.apply_dce to %root : !op
    transform.yield
  }
}"""


def main() -> None:
    with ir.Context():
        Schedule.load()
        payload, schedule = ir.Module.parse(PAYLOAD), ir.Module.parse(SCHEDULE)
        interpreter.apply_named_sequence(payload, schedule.body.operations[0], schedule)
        print(payload)


if __name__ == "__main__":
    main()
