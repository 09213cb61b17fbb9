"""An analysis of how aligned integers are, and a pass that removes remainders with it.

Run it, or: ext-opt --dialect alignment.py --fold-remainders="report" input.mlir
"""

import sys
from typing import Annotated, Any

from mlir import ir
from mlir.dialects import arith
from mlir.passmanager import PassManager

from ext_dialects.analysis import SparseForwardAnalysis
from ext_dialects.passes import Pass

ALL = 64
"""More zeros than this are not counted."""


def constant_of(value: ir.Value) -> int | None:
    match value.owner:
        case arith.ConstantOp(value=ir.IntegerAttr(value=number)):
            return int(number)
    return None


class TrailingZeros(SparseForwardAnalysis[int]):
    """How many of the low bits of a value are sure to be zero."""

    def entry_state(self, value: ir.Value) -> int:
        return 0

    def join(self, a: int, b: int) -> int:
        return min(a, b)

    def transfer(self, op: Any, operands: list[int]) -> list[int]:
        match op:
            case arith.ConstantOp() if (number := constant_of(op.result)) is not None:
                return [min(ALL, (number & -number).bit_length() - 1) if number else ALL]
            case arith.AddIOp() | arith.SubIOp() | arith.OrIOp() | arith.XOrIOp():
                return [min(operands)]
            case arith.MulIOp():
                return [min(ALL, sum(operands))]
            case arith.AndIOp():
                return [max(operands)]
            case arith.SelectOp():
                return [min(operands[1:])]
        return [0] * len(op.results)


def fold_remainders(
    module: Any, *, report: Annotated[bool, "Print where each one was"] = False
) -> None:
    """Replaces `x % n` with zero where `n` is a power of two that divides `x`."""
    zeros = TrailingZeros().run(module)
    # The states hold only until the IR changes, so ask first.
    needless = [
        op
        for value in zeros
        if isinstance(op := value.owner, arith.RemUIOp)
        and (divisor := constant_of(op.rhs) or 0) > 0
        and 2 ** (zeros[op.lhs] or 0) % divisor == 0
    ]
    for op in needless:
        if report:
            print(f"always zero: {op.location}", file=sys.stderr)
        with ir.InsertionPoint(op):
            zero = arith.constant(op.result.type, 0)  # pyright: ignore[reportCallIssue]
            op.result.replace_all_uses_with(zero)
        op.erase()


FOLD_REMAINDERS = Pass(fold_remainders)

PROGRAM = """
func.func private @advance(%offset: i32, %rows: i32) -> i32 {
  %width = arith.constant 48 : i32
  %size = arith.muli %rows, %width : i32
  %next = arith.addi %offset, %size : i32
  return %next : i32
}
func.func @main(%count: i32, %rows: i32) -> (i32, i32) {
  %0 = arith.constant 0 : i32
  %1 = arith.constant 1 : i32
  %16 = arith.constant 16 : i32
  %32 = arith.constant 32 : i32
  %end = scf.for %i = %0 to %count step %1 iter_args(%offset = %32) -> i32 : i32 {
    %next = func.call @advance(%offset, %rows) : (i32, i32) -> i32
    scf.yield %next : i32
  }
  %always_zero = arith.remui %end, %16 : i32
  %not_always = arith.remui %end, %32 : i32
  return %always_zero, %not_always : i32, i32
}
"""


def main() -> None:
    with ir.Context():
        FOLD_REMAINDERS.register()
        module = ir.Module.parse(PROGRAM)
        PassManager.parse("builtin.module(fold-remainders{report})").run(module.operation)
        print(module)


if __name__ == "__main__":
    main()
