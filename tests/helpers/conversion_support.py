"""A dialect with a type of its own, and its conversion to arith."""

import gc

from mlir import ir
from mlir.dialects import arith
from support import new_dialect

from ext_dialects import (
    IsTerminatorTrait,
    Operand,
    Pure,
    Region,
    Result,
    VariadicOperand,
    infer_result,
)
from ext_dialects.rewrite import (
    ConversionTarget,
    RewritePatternSet,
    TypeConverter,
)

Num = new_dialect("num")


class Int(Num.Type, name="int"):
    pass


class Pair(Num.Type, name="pair"):
    pass


class Add(Num.Operation, name="add", traits=[Pure]):
    lhs: Operand[Int]
    rhs: Operand[Int]
    result: Result[Int] = infer_result()


class Swap(Num.Operation, name="swap"):
    pair: Operand[Pair]
    result: Result[Pair] = infer_result()


class Scope(Num.Operation, name="scope"):
    inputs: VariadicOperand
    result: Result
    body: Region


class Yield(Num.Operation, name="yield", traits=[IsTerminatorTrait]):
    value: Operand


SUM = """
func.func @f(%x: !num.int) -> !num.int {
  %0 = "num.add"(%x, %x) : (!num.int, !num.int) -> !num.int
  %1 = "num.add"(%0, %x) : (!num.int, !num.int) -> !num.int
  %2 = func.call @f(%1) : (!num.int) -> !num.int
  return %2 : !num.int
}"""


def lower_add(op, adaptor, converter, rewriter):
    rewriter.replace_op(op, arith.addi(adaptor.lhs, adaptor.rhs))


def setup(*entries, structural=True):
    i32 = ir.IntegerType.get_signless(32)
    converter, patterns, target = TypeConverter(), RewritePatternSet(), ConversionTarget()
    converter.add_conversion(lambda t: t)
    converter.add_conversion(lambda t: {Int: i32, Pair: [i32, i32]}.get(type(t)))
    for root, fn in entries or [(Add, lower_add)]:
        patterns.add_conversion(root, fn, converter)
    target.add_illegal_dialect(Num)
    target.add_legal_dialect(arith)
    if structural:
        patterns.add_structural_conversions(converter)
        target.mark_unknown_op_dynamically_legal(converter)
    gc.collect()
    return converter, target, patterns


def fail_the_second(mistake):
    def pattern(op, adaptor, converter, rewriter):
        (lower_add if op.lhs == op.rhs else mistake)(op, adaptor, converter, rewriter)

    return pattern
