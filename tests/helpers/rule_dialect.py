"""A dialect and helpers for the tests of rules."""

from collections.abc import Sequence
from typing import Any, TypeVar

from mlir import ir
from support import function_body

from ext_dialects import (
    Commutative,
    ConstantLike,
    Dialect,
    IsTerminatorTrait,
    Operand,
    Pure,
    Result,
    TypedAttrOf,
    infer_result,
)
from ext_dialects.rewrite import (
    PatternProfile,
    RewritePatternSet,
    apply_patterns_and_fold_greedily,
)
from ext_dialects.rules import Rule, rule

T = TypeVar("T")


class R(Dialect, name="r"):
    pass


class Const(R.Operation, name="const", traits=[ConstantLike]):
    value: TypedAttrOf[T]
    result: Result[T] = infer_result()


class Neg(R.Operation, name="neg", traits=[Pure]):
    input: Operand[T]
    result: Result[T] = infer_result()


class Sub(R.Operation, name="sub", traits=[Pure]):
    lhs: Operand[T]
    rhs: Operand[T]
    result: Result[T] = infer_result()


class Add(Sub, name="add", traits=[Commutative]):
    pass


class Cast(R.Operation, name="cast", traits=[Pure]):
    input: Operand
    result: Result


class Tag(R.Operation, name="tag", traits=[Pure]):
    input: Operand[T]
    label: str
    level: int = 0
    note: Any | None = None
    result: Result[T] = infer_result()


class Split(R.Operation, name="split", traits=[Pure]):
    input: Operand[T]
    low: Result[T] = infer_result()
    high: Result[T] = infer_result()


class Pass(R.Operation, name="pass", traits=[Pure]):
    inputs: Sequence[Operand]
    outputs: Sequence[Result]


class Zip(R.Operation, name="zip"):
    left: Sequence[Operand]
    right: Sequence[Operand]


class Use(R.Operation, name="use"):
    inputs: Sequence[Operand]


class Exit(R.Operation, name="exit", traits=[IsTerminatorTrait]):
    inputs: Sequence[Operand]


@rule
def neg_of_neg(x: ir.Value):
    return Rule(Neg(Neg(x)), to=x)


def pattern_set(*rules):
    patterns = RewritePatternSet()
    for each in rules:
        patterns.add(each)
    return patterns


def build(fn, *argument_types):
    """A module whose one function gives what `fn` makes of its arguments to a Use."""
    R.load()
    with function_body(*argument_types) as (module, *arguments):
        made = fn(*arguments)
        if made is not None:
            Use(made if isinstance(made, list) else [made])
    return module


def rewrite(module, *rules):
    apply_patterns_and_fold_greedily(module, pattern_set(*rules))
    assert module.operation.verify()
    return module


def show(value):
    """The expression that gives `value`: `add(%0, 1 : i32)`."""
    if isinstance(value, ir.BlockArgument):
        return f"%{value.arg_number}"
    op = value.owner
    if ".const" in op.name:
        return str(op.attributes["value"])
    suffix = f"#{value.result_number}" if len(op.results) > 1 else ""
    return f"{op.name.removeprefix('r.')}({', '.join(map(show, op.operands))}){suffix}"


def used(module):
    return ", ".join(show(value) for op in Use.walk(module) for value in op.inputs)


def after(rule, fn, *argument_types):
    return used(rewrite(build(fn, *argument_types), rule))


def reasons(module, rule):
    """Why the rule did not match; the module must not change."""
    before = str(module)
    with PatternProfile(trace=True) as profile:
        rewrite(module, rule)
    assert str(module) == before
    return "\n".join(attempt.reason for attempt in profile.trace)


def const(text):
    return Const(ir.Attribute.parse(text))
