"""The conversion of Toy to affine loops over memrefs."""

# mypy cannot follow the stock builders, which are untyped and redefine their base classes.
# mypy: allow-untyped-calls, allow-any-generics, disable-error-code="call-arg"

import contextlib
import math
from collections.abc import Callable
from typing import Any

import numpy
from mlir import ir
from mlir.dialects import affine, arith, func, memref

from ext_dialects.passes import Pass
from ext_dialects.rewrite import ConversionTarget, PatternRewriter, RewritePatternSet, TypeConverter

from . import dialect as toy

PRINT = "toy_print"


def to_memref(type: ir.Type) -> ir.Type:
    if isinstance(type, ir.RankedTensorType):
        return ir.MemRefType.get(type.shape, type.element_type)
    return type


def allocate(op: Any) -> Any:
    """A buffer for the op's result. Toy has no branches, so it lives until the block ends."""
    buffer = memref.alloc(to_memref(op.output.type), [], [])
    memref.dealloc(buffer, ip=ir.InsertionPoint.at_block_terminator(op.operation.block))
    return buffer


def dimensions(op: Any) -> list[Any]:
    return [ir.AffineDimExpr.get(i) for i in range(op.output.type.rank)]


def fill(op: Any, inputs: list[Any], at: list[Any], combine: Callable[..., Any]) -> Any:
    """A new buffer, each element of which combines those of `inputs` that are `at` its indices."""
    buffer, rank, indices = allocate(op), op.output.type.rank, []
    with contextlib.ExitStack() as nest:
        for size in op.output.type.shape:
            loop = affine.AffineForOp(0, size)
            indices.append(loop.induction_variable)
            nest.enter_context(
                ir.InsertionPoint(affine.yield_([], ip=ir.InsertionPoint(loop.body)))
            )
        source = ir.AffineMap.get(rank, 0, at)
        elements = [affine.load(ir.F64Type.get(), each, indices, source) for each in inputs]
        affine.store(combine(*elements), buffer, indices, ir.AffineMap.get_identity(rank))
    return buffer


def lower_binary(op: toy.BinaryOp, adaptor: Any, _: object, rewriter: PatternRewriter) -> None:
    combine = arith.addf if isinstance(op, toy.AddOp) else arith.mulf
    rewriter.replace_op(op, fill(op, adaptor.operands, dimensions(op), combine))


def lower_transpose(op: toy.UnaryOp, adaptor: Any, _: object, rewriter: PatternRewriter) -> None:
    rewriter.replace_op(op, fill(op, [adaptor.input], dimensions(op)[::-1], lambda x: x))


def lower_reshape(op: toy.UnaryOp, adaptor: Any, _: object, rewriter: PatternRewriter) -> None:
    old = [max(size, 1) for size in adaptor.input.type.shape]
    position: Any = ir.AffineConstantExpr.get(0)
    for index, size in zip(dimensions(op), op.output.type.shape, strict=True):
        position = position * size + index
    at = [
        ir.AffineExpr.get_floor_div(position, math.prod(old[i + 1 :])) % size
        for i, size in enumerate(old)
    ]
    rewriter.replace_op(op, fill(op, [adaptor.input], at, lambda x: x))


def lower_constant(op: toy.ConstantOp, adaptor: Any, _: object, rewriter: PatternRewriter) -> None:
    buffer = allocate(op)
    for index, element in numpy.ndenumerate(numpy.array(op.value)):
        at = ir.AffineMap.get(0, 0, [ir.AffineConstantExpr.get(i) for i in index])
        affine.store(arith.ConstantOp(ir.F64Type.get(), float(element)), buffer, [], at)
    rewriter.replace_op(op, buffer)


def any_memref() -> ir.Type:
    return ir.Type.parse("memref<*xf64>")


def lower_print(op: toy.PrintOp, adaptor: Any, _: object, rewriter: PatternRewriter) -> None:
    rewriter.replace_op(op, func.CallOp([], PRINT, [memref.cast(any_memref(), adaptor.input)]))


def lower_return(op: toy.ReturnOp, adaptor: Any, _: object, rewriter: PatternRewriter) -> None:
    rewriter.replace_op(op, func.ReturnOp([]))


def lower_main(op: toy.FuncOp, adaptor: Any, _: object, rewriter: PatternRewriter) -> None:
    if op.sym_name != "main" or op.function_type != ir.FunctionType.get([], []):
        op.location.emit_error("only a 'main' with no arguments and no results can be lowered")
        return
    printer = func.FuncOp(PRINT, ([any_memref()], []), visibility="private")
    main = func.FuncOp("main", op.function_type)
    for function in (printer, main):
        function.attributes["llvm.emit_c_interface"] = ir.UnitAttr.get()
    rewriter.inline_region_before(op.body, main.body)
    rewriter.erase_op(op)


def lower_to_affine() -> Pass:
    converter = TypeConverter()
    converter.add_conversion(to_memref)
    patterns = RewritePatternSet()
    patterns.add_conversion(toy.AddOp, lower_binary, converter)
    patterns.add_conversion(toy.MulOp, lower_binary, converter)
    patterns.add_conversion(toy.TransposeOp, lower_transpose, converter)
    patterns.add_conversion(toy.ReshapeOp, lower_reshape, converter)
    patterns.add_conversion(toy.ConstantOp, lower_constant, converter)
    patterns.add_conversion(toy.PrintOp, lower_print, converter)
    patterns.add_conversion(toy.ReturnOp, lower_return, converter)
    patterns.add_conversion(toy.FuncOp, lower_main, converter)
    target = ConversionTarget()
    target.add_legal_dialect(affine, arith, func, memref)
    target.add_illegal_dialect(toy.Toy)
    return Pass(patterns, "lower-to-affine", target=target)
