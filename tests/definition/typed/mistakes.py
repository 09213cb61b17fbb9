"""Type checkers must flag each line that is marked as a mistake, and no other. It is never run."""

from correct import AddOp, ConstOp, PickOp, ScopeOp, SourceOp, Tag, Typed, Vec
from mlir import ir

from ext_dialects import I32, Operand, operand
from ext_dialects.rewrite import PatternRewriter, RewritePatternSet
from ext_dialects.rules import Float, Int, Rule, rule


class Misspelled(Typed.Operation, name="misspelled", traits=[]):
    x: Operand[I32] = operand(keyword=True)  # mistake


class Numbered(Typed.Operation, name=1):  # mistake
    pass


def constructors(one: ConstOp, f32: ir.F32Type) -> None:
    ConstOp()  # mistake
    ConstOp("1")  # mistake
    ConstOp(1.5)  # mistake
    ConstOp(1, f32)  # mistake
    ConstOp(1, where=None)  # mistake
    PickOp(one)  # mistake
    PickOp(one, 1)  # mistake
    PickOp(one, f32)  # mistake
    PickOp(one, None)  # mistake
    SourceOp(f32)  # mistake
    SourceOp([1])  # mistake
    ScopeOp([1])  # mistake
    ScopeOp([], mode="fast")  # mistake
    ScopeOp([], body=1)  # mistake
    ScopeOp([], loc="here")  # mistake


def fields(one: ConstOp, scope: ScopeOp) -> None:
    print(one.valeu)  # mistake
    print(one.value.value + "1")  # mistake
    print(one.result.type.shape)  # mistake
    print(scope.guard.type)  # mistake
    print(scope.label.upper())  # mistake
    print(ConstOp.match(scope.guard).value)  # mistake
    one.value = "1"  # mistake
    scope.guard = 1  # mistake


def types(f32: ir.F32Type, vec: Vec) -> None:
    Vec.get()  # mistake
    Vec.get(f32, "2")  # mistake
    Vec.get(f32, length=2)  # mistake
    Tag.get(f32, "1")  # mistake
    print(vec.length)  # mistake


def patterns(op: ConstOp, rewriter: PatternRewriter, patterns: RewritePatternSet) -> None:
    rewriter.replace(op, [])  # mistake
    rewriter.replace_op(op)  # mistake
    patterns.add(ConstOp, lambda op: None)  # mistake


@rule
def rules(x: ir.Value, a: Int, f: Float) -> Rule:
    AddOp(x, a)  # mistake
    ConstOp(f)  # mistake
    a.sqrt()  # mistake
    Rule(AddOp(x), to=x)  # mistake
    Rule(AddOp(x, x), x)  # mistake
    Rule(AddOp(x, x), to=x, benefit="2")  # mistake
    return AddOp(x, x)  # mistake


@Typed.rule  # mistake
def no_rule(x: ir.Value) -> None:
    pass
