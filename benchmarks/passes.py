"""Times `inline`, `cse` and `sccp` on one program, in a Python dialect and in stock dialects.

The ops of the Python dialect have no Python hooks, and the program gives neither dialect anything
to fold, so that each pass does the same work on both.
"""

import argparse
import gc
import time
from typing import TypeVar

from mlir import ir
from mlir.passmanager import PassManager

import ext_dialects as ext
from ext_dialects import I1, Operand, Pure, Region, Result, VariadicOperand, VariadicResult

T = TypeVar("T")


class Twin(ext.Dialect, name="twin"):
    """Copies of ops of func, arith, scf and cf."""


class FuncOp(Twin.Operation, name="func", traits=[ext.FunctionOpInterface]):
    sym_name: str
    function_type: ir.FunctionType
    sym_visibility: str | None = None
    body: Region


class ReturnOp(Twin.Operation, name="return", traits=[ext.ReturnLike, Pure]):
    values: VariadicOperand
    assembly_format = "attr-dict ($values^ `:` type($values))?"


class YieldOp(ReturnOp, name="yield"):
    pass


class CallOp(Twin.Operation, name="call", traits=[ext.CallOpInterface]):
    outputs: VariadicResult
    callee: ir.FlatSymbolRefAttr
    inputs: VariadicOperand
    assembly_format = "$callee `(` $inputs `)` attr-dict `:` functional-type($inputs, $outputs)"


class ConstantOp(Twin.Operation, name="constant", traits=[ext.ConstantLike]):
    value: ext.TypedAttrOf[T]
    result: Result[T] = ext.infer_result()
    assembly_format = "attr-dict $value"


class MulOp(Twin.Operation, name="muli", traits=[Pure, ext.Commutative]):
    lhs: Operand[T]
    rhs: Operand[T]
    result: Result[T] = ext.infer_result()
    assembly_format = "$lhs `,` $rhs attr-dict `:` type($result)"


either = ext.RegionBranchOpInterface({"parent": ["then", "other"]}, condition="condition")


class IfOp(Twin.Operation, name="if", traits=[either, ext.SingleBlock, Pure]):
    outputs: VariadicResult
    condition: Operand[I1]
    then: Region
    other: Region
    assembly_format = "$condition `->` type($outputs) $then `else` $other attr-dict"


class CondBranchOp(
    Twin.Operation, name="cond_br", traits=[ext.BranchOpInterface(condition="condition"), Pure]
):
    condition: Operand[I1]
    a: VariadicOperand
    b: VariadicOperand
    true_dest: ext.Successor
    false_dest: ext.Successor
    assembly_format = """
        $condition `,` $true_dest `(` $a `:` type($a) `)` `,` $false_dest `(` $b `:` type($b) `)`
        attr-dict
    """


STOCK = {"func": "func", "arith": "arith", "scf": "scf", "cf": "cf"}
OURS = dict.fromkeys(STOCK, "twin")

FUNCTIONS = """
{func}.func private @square{n}(%x: i32, %y: i32) -> i32 {{
  %a = {arith}.muli %x, %y : i32
  %b = {arith}.muli %y, %x : i32
  %c = {arith}.muli %a, %b : i32
  {func}.return %c : i32
}}
{func}.func @main{n}(%x: i32, %y: i32, %flag: i1) -> i32 {{
  %three = {arith}.constant 3 : i32
  %a = {func}.call @square{n}(%x, %y) : (i32, i32) -> i32
  %b, %k = {scf}.if %flag -> {results} {{
    %t = {func}.call @square{n}(%a, %x) : (i32, i32) -> i32
    {scf}.yield %t, %three : i32, i32
  }} else {{
    %e = {arith}.muli %a, %y : i32
    %f = {arith}.muli %a, %y : i32
    %g = {arith}.muli %e, %f : i32
    {scf}.yield %g, %three : i32, i32
  }}
  %c = {arith}.muli %b, %k : i32
  {cf}.cond_br %flag, ^left(%c : i32), ^right(%b : i32)
^left(%l: i32):
  %p = {arith}.muli %l, %x : i32
  {func}.return %p : i32
^right(%r: i32):
  {func}.return %r : i32
}}
"""
# By default, `inline` also runs `canonicalize`, whose patterns only the stock ops have.
PASSES = {"inline": "inline{default-pipeline=cse}", "cse": "cse", "sccp": "sccp"}


def program(dialects: dict[str, str], size: int) -> ir.Module:
    results = "(i32, i32)" if dialects is STOCK else "i32, i32"
    parts = (FUNCTIONS.format(n=n, results=results, **dialects) for n in range(size))
    return ir.Module.parse("".join(parts))


def count_ops(root: ir.Operation) -> int:
    ops = []
    root.walk(lambda op: ops.append(None) or ir.WalkResult.ADVANCE)
    return len(ops)


def time_pass(pipeline: str, module: ir.Module) -> tuple[float, int]:
    """The CPU time of one run on a copy, verification included, and how many ops are left."""
    copy = module.operation.clone().operation
    manager = PassManager.parse(f"builtin.module({pipeline})")
    gc.collect()
    start = time.process_time()
    manager.run(copy)
    return time.process_time() - start, count_ops(copy)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=500, help="pairs of functions")
    parser.add_argument("--repeats", type=int, default=5)
    arguments = parser.parse_args()

    # The stock program gets a context that this library has not touched.
    contexts = ir.Context(), ir.Context()
    Twin.load(contexts[1])
    modules = []
    for context, dialects in zip(contexts, (STOCK, OURS), strict=True):
        context.enable_multithreading(False)
        with context:
            modules.append(program(dialects, arguments.size))

    print(f"{count_ops(modules[0].operation)} ops; least CPU time of {arguments.repeats} runs")
    print(f"{'pass':8}{'stock':>11}{'Python':>11}{'ratio':>8}")
    for name, pipeline in PASSES.items():
        runs: tuple[list[tuple[float, int]], ...] = ([], [])
        for _ in range(arguments.repeats):
            for module, results in zip(modules, runs, strict=True):
                with module.context:
                    results.append(time_pass(pipeline, module))
        (stock, stock_left), (ours, ours_left) = map(min, runs)
        if stock_left != ours_left:
            raise SystemExit(f"{name} left {stock_left} stock ops, but {ours_left} Python ones")
        print(f"{name:8}{stock * 1e3:8.1f} ms{ours * 1e3:8.1f} ms{ours / stock:7.2f}x")


if __name__ == "__main__":
    main()
