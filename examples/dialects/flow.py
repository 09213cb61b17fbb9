"""A dialect of control flow. Run it to see stock passes work through its ops."""

from mlir.ir import Context, Module
from mlir.passmanager import PassManager

from ext_dialects import (
    I1,
    BranchOpInterface,
    Dialect,
    HasParent,
    Index,
    LoopLikeOpInterface,
    NoRegionArguments,
    Operand,
    Pure,
    Region,
    RegionBranchOpInterface,
    ReturnLike,
    SingleBlockImplicitTerminator,
    Successor,
    VariadicOperand,
    VariadicResult,
    region,
)


class Flow(Dialect, name="flow"):
    """An if, a loop and branches."""


class YieldOp(
    Flow.Operation, name="yield", traits=[ReturnLike, HasParent("flow.if", "flow.repeat"), Pure]
):
    """Ends a region, and passes values to whatever runs next."""

    values: VariadicOperand

    assembly_format = "attr-dict ($values^ `:` type($values))?"


class IfOp(
    Flow.Operation,
    name="if",
    traits=[
        RegionBranchOpInterface({"parent": ["then_region", "else_region"]}, condition="condition"),
        SingleBlockImplicitTerminator(YieldOp),
        NoRegionArguments,
        Pure,
    ],
):
    """Runs one of its regions, and gives what that yields."""

    outputs: VariadicResult
    condition: Operand[I1]
    then_region: Region = region()
    else_region: Region = region()

    assembly_format = """
        $condition (`->` type($outputs)^)? $then_region (`else` $else_region^)? attr-dict
    """


class RepeatOp(
    Flow.Operation,
    name="repeat",
    traits=[
        RegionBranchOpInterface(
            {"parent": ["body", "parent"], "body": ["body", "parent"]},
            operands="inits",
            produced={"body": 1},
        ),
        LoopLikeOpInterface,
        SingleBlockImplicitTerminator(YieldOp),
        Pure,
    ],
):
    """Runs its body `count` times, on a counter and the values that it last yielded."""

    outputs: VariadicResult
    count: Operand[Index]
    inits: VariadicOperand
    body: Region = region()

    assembly_format = """
        $count (`from` $inits^ `:` type($inits) `->` type($outputs))? $body attr-dict
    """


class BranchOp(Flow.Operation, name="br", traits=[BranchOpInterface, Pure]):
    """Goes to another block."""

    values: VariadicOperand
    dest: Successor

    assembly_format = "$dest (`(` $values^ `:` type($values) `)`)? attr-dict"


class CondBranchOp(
    Flow.Operation, name="cond_br", traits=[BranchOpInterface(condition="condition"), Pure]
):
    """Goes to one of two blocks."""

    condition: Operand[I1]
    true_values: VariadicOperand
    false_values: VariadicOperand
    true_dest: Successor
    false_dest: Successor

    assembly_format = """
        $condition `,`
        $true_dest (`(` $true_values^ `:` type($true_values) `)`)? `,`
        $false_dest (`(` $false_values^ `:` type($false_values) `)`)? attr-dict
    """


PROGRAM = """
func.func @main(%n: index, %x: i32) -> i32 {
  %true = arith.constant true
  %two = arith.constant 2 : i32
  %scale = flow.if %true -> i32 {
    flow.yield %two : i32
  } else {
    flow.yield %x : i32
  }
  flow.cond_br %true, ^loop(%scale : i32), ^done(%x : i32)
^loop(%factor: i32):
  %sum = flow.repeat %n from %x : i32 -> i32 {
  ^body(%i: index, %total: i32):
    %step = arith.muli %x, %factor : i32
    %next = arith.addi %total, %step : i32
    flow.yield %next : i32
  }
  flow.br ^done(%sum : i32)
^done(%result: i32):
  return %result : i32
}
"""
PIPELINE = "builtin.module(sccp, canonicalize, loop-invariant-code-motion)"


def main() -> None:
    with Context():
        Flow.load()
        module = Module.parse(PROGRAM)
        print(f"// Before\n{module}")
        PassManager.parse(PIPELINE).run(module.operation)
        print(f"// After\n{module}")


if __name__ == "__main__":
    main()
