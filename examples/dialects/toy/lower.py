"""The conversion of Toy to `linalg` on tensors, which MLIR's own passes turn into loops."""

# Pyright takes the stock builders for the generated ones that they replace.
# pyright: reportCallIssue=false, reportArgumentType=false

from typing import Any

import numpy
from mlir import ir
from mlir.dialects import arith, func, linalg, tensor

from ext_dialects import Operand
from ext_dialects.passes import Pass
from ext_dialects.rewrite import ConversionTarget, PatternRewriter, RewritePatternSet
from ext_dialects.rules import Rule, call, generated, rule

from . import dialect as toy

PRINT = "toy_print"
empty = generated(tensor.EmptyOp)


@rule
def lower_add(x: Operand, y: Operand, type: ir.Type) -> Rule:
    return Rule(toy.AddOp(type, x, y), to=linalg.add(x, y, outs=[empty(type, [])]))


@rule
def lower_mul(x: Operand, y: Operand, type: ir.Type) -> Rule:
    return Rule(toy.MulOp(type, x, y), to=linalg.mul(x, y, outs=[empty(type, [])]))


@rule
def lower_transpose(x: Operand, type: ir.Type) -> Rule:
    order = call(lambda type: ir.DenseI64ArrayAttr.get(range(type.rank)[::-1]), type)
    new = linalg.transpose(x, outs=[empty(type, [])], permutation=order)
    return Rule(toy.TransposeOp(type, x), to=new)


@rule
def lower_constant(value: ir.Attribute) -> Rule:
    return Rule(toy.ConstantOp(value), to=arith.ConstantOp(None, value))


@rule
def lower_return() -> Rule:
    return Rule(toy.ReturnOp(), to=func.ReturnOp([]))


def lower_reshape(op: Any, rewriter: PatternRewriter) -> None:
    if op.input.type.rank == 0:
        new = tensor.splat(op.output.type, tensor.extract(op.input, []), [])
    else:
        sizes = ir.DenseElementsAttr.get(numpy.array(op.output.type.shape, numpy.int64).data)
        new = tensor.reshape(op.output.type, op.input, arith.ConstantOp(None, sizes))
    rewriter.replace_op(op, new)


def lower_print(op: toy.PrintOp, rewriter: PatternRewriter) -> None:
    shapeless = tensor.cast(ir.Type.parse("tensor<*xf64>"), op.input)
    rewriter.replace_op(op, func.CallOp([], PRINT, [shapeless]))


def lower_main(op: toy.FuncOp, rewriter: PatternRewriter) -> None:
    if op.sym_name != "main" or op.function_type != ir.FunctionType.get([], []):
        op.location.emit_error("only a 'main' with no arguments and no results can be lowered")
        return
    printer = func.FuncOp(PRINT, ([ir.Type.parse("tensor<*xf64>")], []), visibility="private")
    printer.arg_attrs = [ir.DictAttr.get({"bufferization.access": ir.StringAttr.get("read")})]
    main = func.FuncOp("main", op.function_type)
    for function in (printer, main):
        function.attributes["llvm.emit_c_interface"] = ir.UnitAttr.get()
    rewriter.inline_region_before(op.body, main.body)
    rewriter.erase_op(op)


def lower_to_linalg() -> Pass:
    patterns = RewritePatternSet()
    for each in (lower_add, lower_mul, lower_transpose, lower_constant, lower_return):
        patterns.add(each)
    patterns.add(toy.ReshapeOp, lower_reshape)
    patterns.add(toy.PrintOp, lower_print)
    patterns.add(toy.FuncOp, lower_main)
    target = ConversionTarget()
    target.add_illegal_dialect(toy.Toy)
    return Pass(patterns, "lower-to-linalg", target=target)
