"""Each spelling that type checkers follow. They must accept all of this, and it must run."""

import enum
from collections.abc import Sequence
from typing import Annotated, Any, Generic, assert_type

from mlir import ir
from typing_extensions import TypeVar

from ext_dialects import (
    F32,
    I8,
    I32,
    AnyFloat,
    Attr,
    Dialect,
    FloatAttrOf,
    IntegerAttrOf,
    NoTerminatorTrait,
    Operand,
    OptionalOperand,
    OptionalResult,
    Pure,
    Region,
    Result,
    TensorOf,
    VariadicOperand,
    VariadicResult,
    attribute,
    infer_result,
    operand,
    region,
    result,
)
from ext_dialects.rewrite import PatternRewriter, RewritePatternSet
from ext_dialects.rules import Int, Rule, has_one_use, rule

E = TypeVar("E", default=Any)
T = Annotated[AnyFloat, TypeVar("T")]


class Mode(enum.Enum):
    FAST = 1
    EXACT = 2


class Typed(Dialect, name="typed"):
    pass


class Vec(Typed.Type, name="vec"):
    element: AnyFloat
    size: int = 2


class Box(Typed.Type, Generic[E], name="box"):
    inner: AnyFloat


class Tag(Typed.Attribute, name="tag"):
    type: ir.Type
    weight: IntegerAttrOf[I8]


class ConstOp(Typed.Operation, name="const", traits=[Pure]):
    value: IntegerAttrOf[I32]
    result: Result[I32] = infer_result()


class SourceOp(Typed.Operation, name="source"):
    operands: VariadicOperand = operand(default=(), kw_only=True)
    results: VariadicResult


class MaybeOp(Typed.Operation, Generic[E], name="maybe"):
    input: Operand[E]
    output: OptionalResult[E] = result(default=None)


class PickOp(Typed.Operation, name="pick"):
    tensor: Operand[TensorOf[T]]
    box: Operand[Box[T]]
    out: Result[T] = infer_result()


class ScopeOp(Typed.Operation, name="scope", traits=[NoTerminatorTrait]):
    guard: OptionalOperand[I32] = operand(default=None, kw_only=True)
    inputs: VariadicOperand
    mode: Mode = Mode.FAST
    label: str | None = None
    width: Annotated[int, IntegerAttrOf[I8]] = 8
    scale: FloatAttrOf[F32] = attribute(default=1.0)
    symbol: Attr[ir.FlatSymbolRefAttr | None] = attribute(default=None)
    body: Region = region()


class AddOp(Typed.Operation, name="add", traits=[Pure]):
    lhs: Operand[I32]
    rhs: Operand[I32]
    result: Result[I32] = infer_result()


@Typed.rule
def add_zero(x: ir.Value) -> Rule:
    return Rule(AddOp(x, ConstOp(0)), to=x)


@rule
def add_twice(x: Operand[I32], a: Int, b: Int) -> Rule:
    inner = AddOp(x, ConstOp(a))
    when = has_one_use(inner) & a.slt(8) & (b != 0)
    return Rule(AddOp(inner, ConstOp(b)), to=AddOp(x, ConstOp(a + b)), when=when)


@rule
def settle(x: ir.Value, a: Int) -> Rule:
    return Rule(AddOp(x, ConstOp(a)), to=MaybeOp(x, a.type))


def fold_guard(op: ScopeOp, rewriter: PatternRewriter) -> None:
    if constant := ConstOp.match(op.guard):
        assert_type(constant, ConstOp)
        op.guard = None


def build(context: ir.Context) -> ir.Module:
    Typed.load(context)
    patterns = RewritePatternSet()
    patterns.add(ScopeOp, fold_guard)
    patterns.add(add_twice)
    f32 = ir.F32Type.get()
    vec = assert_type(Vec.get(f32, size=4, context=context), Vec)
    assert_type(vec.size, int)
    assert_type(vec.context, ir.Context)
    assert_type(Tag.get(vec, 1).weight, ir.IntegerAttr)

    module = ir.Module.create()
    with ir.InsertionPoint(module.body):
        one = ConstOp(1, loc=ir.Location.unknown())
        tensor, box = SourceOp([ir.RankedTensorType.get([2], f32), Box.get(f32)]).results
        pick = PickOp(tensor, box=box)
        maybe = MaybeOp(one)
        scope = ScopeOp([one, pick.out], Mode.EXACT, guard=one, scale=2, symbol="f")
    scope.body.blocks.append()
    scope.guard = one.result
    one.value = 2
    assert_type(one.value.value, int)
    assert_type(one.result.type.width, int)
    assert_type(pick.tensor.type.rank, int)
    assert_type(pick.out.type, ir.FloatType)
    assert maybe.output is None
    assert_type(scope.label, str | None)
    assert_type(scope.width, int)
    assert_type(ScopeOp.walk(module), Sequence[ScopeOp])
    match one:
        case ConstOp(value):
            assert_type(value, ir.IntegerAttr)
    return module
