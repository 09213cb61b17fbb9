"""Rewrites of Toy into Toy: canonicalization and shape inference."""

import operator
from typing import Any

import numpy
from mlir import ir

from ext_dialects import Operand
from ext_dialects.rules import Rule, call

from .dialect import (
    CastOp,
    ConstantOp,
    FuncOp,
    ReshapeOp,
    ShapeInference,
    StructAccessOp,
    StructConstantOp,
    Tensor,
    Toy,
    TransposeOp,
    shape_of,
)


@Toy.rule
def transpose_twice(x: Operand, inner: ir.Type, outer: ir.Type) -> Rule:
    return Rule(TransposeOp(outer, TransposeOp(inner, x)), to=CastOp(outer, x))


@Toy.rule
def reshape_twice(x: Operand, inner: ir.Type, outer: ir.Type) -> Rule:
    return Rule(ReshapeOp(outer, ReshapeOp(inner, x)), to=ReshapeOp(outer, x))


@Toy.rule
def reshape_to_same(x: Operand) -> Rule:
    return Rule(ReshapeOp(x.type, x), to=x)


def reshaped(value: Any, type: Any) -> ir.Attribute:
    return ir.DenseElementsAttr.get(numpy.resize(numpy.array(value), type.shape).data)


@Toy.rule
def reshape_constant(value: ir.Attribute, new: ir.Type) -> Rule:
    return Rule(ReshapeOp(new, ConstantOp(value)), to=ConstantOp(call(reshaped, value, new)))


@Toy.rule
def member_of_constant(members: ir.Attribute, struct: ir.Type, member: Tensor, index: int) -> Rule:
    access = StructAccessOp(member, StructConstantOp(struct, members), index)
    return Rule(access, to=CastOp(member, ConstantOp(call(operator.getitem, members, index))))


def infer_shapes(function: FuncOp) -> None:
    """Gives every tensor its shape. Definitions come before uses, so one sweep is enough."""
    for op in [op for block in function.body for op in block]:
        for result in op.results:
            if shape_of(result.type) is None:
                inference = ShapeInference.of(op)
                if inference is None or any(shape_of(each.type) is None for each in op.operands):
                    op.location.emit_error(f"cannot infer the shape of '{op.name}'")
                    return
                result.set_type(inference.infer_type())
