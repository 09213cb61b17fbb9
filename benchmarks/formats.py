"""Times parsing and printing ops with a format, against stock ops that have the same format."""

import argparse
import enum
import time
from typing import TypeVar

from mlir import ir

from ext_dialects import (
    I1,
    Dialect,
    Operand,
    Result,
    Successor,
    TypedAttrOf,
    VariadicOperand,
    VariadicResult,
)

T = TypeVar("T")
Predicate = enum.Enum("Predicate", "eq ne slt sle sgt sge ult ule ugt uge", start=0)


class Twin(Dialect, name="twin"):
    pass


class AndOp(Twin.Operation, name="andi"):
    lhs: Operand[T]
    rhs: Operand[T]
    result: Result[T]
    assembly_format = "$lhs `,` $rhs attr-dict `:` type($result)"


class CompareOp(Twin.Operation, name="cmpi"):
    predicate: Predicate
    lhs: Operand[T]
    rhs: Operand[T]
    result: Result[I1]
    assembly_format = "$predicate `,` $lhs `,` $rhs attr-dict `:` type($lhs)"


class ExtendOp(Twin.Operation, name="extsi"):
    source: Operand
    out: Result
    assembly_format = "$source attr-dict `:` type($source) `to` type($out)"


class ConstantOp(Twin.Operation, name="constant"):
    value: TypedAttrOf[T]
    result: Result[T]
    assembly_format = "attr-dict $value"


class CallOp(Twin.Operation, name="call"):
    callee: ir.FlatSymbolRefAttr
    operands: VariadicOperand
    results: VariadicResult
    assembly_format = "$callee `(` $operands `)` attr-dict `:` functional-type($operands, results)"


class BranchOp(Twin.Operation, name="cond_br"):
    condition: Operand[I1]
    if_args: VariadicOperand
    else_args: VariadicOperand
    if_dest: Successor
    else_dest: Successor
    assembly_format = """
        $condition `,` $if_dest (`(` $if_args^ `:` type($if_args) `)`)? `,`
        $else_dest (`(` $else_args^ `:` type($else_args) `)`)? attr-dict
    """


class PythonAndOp(AndOp, name="python_andi"):
    assembly_format = "$lhs `,` $rhs attr-dict `:` custom<Type>(type($result))"

    @staticmethod
    def parse_type(parser):
        return parser.parse_type()

    @staticmethod
    def print_type(printer, type):
        printer.print_type(type)


# The stock op, ours, and a line with `{op}` for the name and `{i}` for a counter.
WORKLOADS = [
    ("arith.andi", AndOp, "%{i} = {op} %a, %a : i32"),
    ("arith.cmpi", CompareOp, "%{i} = {op} sge, %a, %a : i32"),
    ("arith.extsi", ExtendOp, "%{i} = {op} %a : i32 to i64"),
    ("arith.constant", ConstantOp, "%{i} = {op} {i} : i32"),
    ("func.call", CallOp, "%{i} = {op} @f(%a, %c) : (i32, i1) -> i32"),
    ("cf.cond_br", BranchOp, "{op} %c, ^b{i}(%a : i32), ^b{i}(%a : i32)\n^b{i}(%{i}: i32):"),
    ("arith.andi", PythonAndOp, "%{i} = {op} %a, %a : i32"),
]


def program(line, op, count):
    body = "\n".join(line.format(op=op, i=i) for i in range(count))
    return f"func.func @f(%a: i32, %c: i1) -> i32 {{\n{body}\nreturn %a : i32\n}}"


def ratio(action, stock, ours, repeats):
    """The best CPU time of ours over that of the stock op, measured in turns."""
    best = [float("inf")] * 2
    for _ in range(repeats):
        for side, subject in enumerate((stock, ours)):
            start = time.process_time()
            action(subject)
            best[side] = min(best[side], time.process_time() - start)
    return best[1] / best[0]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ops", type=int, default=3000)
    parser.add_argument("--repeats", type=int, default=9)
    options = parser.parse_args()
    print(f"{'ours':<18}{'stock':<16}{'parse':>6}{'print':>7}   (times the stock op's)")
    with ir.Context():
        Twin.load()
        for stock, ours, line in WORKLOADS:
            texts = [program(line, op, options.ops) for op in (stock, ours.OPERATION_NAME)]
            parsing = ratio(ir.Module.parse, *texts, options.repeats)
            printing = ratio(str, *map(ir.Module.parse, texts), options.repeats)
            print(f"{ours.OPERATION_NAME:<18}{stock:<16}{parsing:>6.2f}{printing:>7.2f}")


if __name__ == "__main__":
    main()
