import re
from collections.abc import Sequence

import pytest
from mlir import ir
from mlir.dialects import arith, func, scf, tensor
from mlir.ir import Type, Value
from rule_dialect import (
    Add,
    Cast,
    Const,
    Exit,
    Neg,
    Pass,
    R,
    Split,
    Sub,
    Tag,
    Use,
    build,
    neg_of_neg,
    pattern_set,
    reasons,
    rewrite,
    used,
)
from support import body_names, new_dialect, types

from ext_dialects import F32, I32, I64, Operand, Result, VerifyError, infer_result
from ext_dialects.rewrite import (
    RewritePatternSet,
    walk_and_apply_patterns,
)
from ext_dialects.rules import Constant, Int, Rule, has_one_use, rule

pytestmark = pytest.mark.usefixtures("context")


# What must not reach the IR


@pytest.mark.isolated
@pytest.mark.parametrize(
    ("to", "reason"),
    [
        (lambda x: x, "types differ"),
        (lambda x: Cast(x, F32), "types differ"),
        (lambda x: Neg(Neg(x)), "'r.neg' op result 'result' must be"),
        (lambda x: Cast(arith.addf(x, x), I64), "'arith.addf' op operand #0 must be"),
        (lambda x: Cast(tensor.extract(x, []), I64), "cannot infer .*operand #0 must be"),
        (lambda x: Cast(Sub(x, Const(1.5)), I64), "cannot infer"),
        (lambda x: Constant(2**64), "constant is undefined"),
        (lambda x: Cast(arith.addi(x, x, overflow_flags=x.type), I64), "cannot have i32 as its"),
    ],
)
def test_a_bad_replacement_is_no_match(to, reason):
    bad = rule(lambda x: Rule(Cast(x, I64), to=to(x)))
    assert re.search(reason, reasons(build(lambda x: Cast(x, *types("i64")), "i32"), bad))


@pytest.mark.isolated
def test_a_python_verifier_judges_new_ops():
    dialect = new_dialect()

    class Narrow(dialect.Operation, name="narrow"):
        input: Operand[I32]
        output: Result[I32] = infer_result()

        def verify_invariants(self):
            raise VerifyError("is never right")

    dialect.load()
    narrow = rule(lambda x: Rule(Neg(x), to=Narrow(x)))
    assert "is never right" in reasons(build(Neg, "i32"), narrow)


@pytest.mark.isolated
def test_terminators_replace_only_each_other():
    module = build(lambda x: x, "i8")
    assert "only a terminator" in reasons(module, rule(lambda: Rule(func.ReturnOp([]), to=[])))
    assert "must be the last" in reasons(module, rule(lambda x: Rule(Use([x]), to=Exit([x]))))
    rewrite(module, rule(lambda: Rule(func.ReturnOp([]), to=Exit([Constant(1, I32)]))))
    assert body_names(module) == ["arith.constant", "r.use", "r.exit"]


@pytest.mark.isolated
def test_cycles_and_invalid_ops_do_not_match():
    R.load()
    module = ir.Module.parse('%0 = "r.neg"(%0) : (i8) -> i8\n"r.use"(%0) : (i8) -> ()')
    assert "uses the root" in reasons(module, neg_of_neg)
    with ir.InsertionPoint(module.body):
        broken = ir.Operation.create("r.neg", types("i8"))
        Use([ir.Operation.create("r.neg", types("i8"), [broken.result])])
    assert not walk_and_apply_patterns(module, pattern_set(neg_of_neg))


@pytest.mark.isolated
def test_handles_to_replaced_ops_raise():
    module = build(lambda x: Neg(Neg(x)), "i8")
    outer = Neg.walk(module)[1]
    walk_and_apply_patterns(module, pattern_set(neg_of_neg))
    with pytest.raises(RuntimeError, match="invalidated|erased"):
        outer.input  # noqa: B018


def test_new_ops_carry_the_matched_locations():
    def program(x):
        inner = Neg(x, loc=ir.Location.name("inner"))
        return Sub(x, inner, loc=ir.Location.name("outer"))

    module = rewrite(build(program, "i8"), rule(lambda x, y: Rule(Sub(x, Neg(y)), to=Add(x, y))))
    assert str(Add.walk(module)[0].location) == 'loc(fused["outer", "inner"])'


# Mistakes


def _if(x: Value, a: Int):
    return Rule(Sub(x, Const(a)), to=x if a == 0 else Neg(x))


def _and(x: Value, a: Int):
    return Rule(Sub(x, Const(a)), to=x, when=a != 0 and a != 1)


def _less(x: Value, a: Int):
    return Rule(Sub(x, Const(a)), to=x, when=a < 0)


def _number_as_operand(x: Value, a: Int):
    return Rule(Sub(x, a), to=x)


def _two_groups(xs: Sequence[Value], ys: Sequence[Value]):
    return Rule(Use([*xs, *ys]), to=[])


def _group_as_type(a: Int, ts: Sequence[Type]):
    return Rule(Pass([Const(a)], ts), to=Const(a.sext(ts)))


def _itself(x: Value):
    root = Neg(x)
    return Rule(root, to=Neg(root))


def _bad_annotation(x: object):
    pass


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda x, y: Rule(Neg(x), to=y), "'y' is not bound by the left side"),
        (lambda x, y: Rule(Neg(x), to=x, when=x == y), "'y' is not bound"),
        (lambda x: Rule(Neg(x), to=x, when=has_one_use(Neg(x))), "not part of the left side"),
        (_if, "cannot be used in `if`"),
        (_and, r"combine conditions with &"),
        (_less, r"use .slt\(\) or .ult\(\)"),
        (lambda x: Rule(Sub(x), to=x), r"'r.sub'\(lhs, rhs.*missing .*'rhs'"),
        (lambda x: Rule(Neg(x, x), to=x), "'r.neg'.*too many"),
        (lambda x: Rule(arith.addi(x), to=x), "missing .*'rhs'"),
        (lambda x: Rule(Split(x), to=x), "has 2 result.*gives 1"),
        (lambda x: Rule(Neg(Split(x)), to=x), "has 2 results"),
        (lambda x: Rule(Split(x).low, to=x), "not one result"),
        (lambda x: Rule(Neg(x), to=Split(x).middle), "none is 'middle'"),
        (lambda x: Rule(Neg(x), to=0), r"write Constant\(...\)"),
        (_number_as_operand, "must be a value or an op"),
        (lambda x: Rule(Const(x), to=x), "expected an attribute"),
        (lambda x: Rule(Cast(x, 3), to=x), "expected a type"),
        (lambda x: Rule(Neg(x), to=Cast(x, ir.IntegerType)), "does not give one type"),
        (lambda x: Rule(Neg(x), to=Tag(x, "a", note=[x.type])), r"use call\(\)"),
        (_two_groups, "two groups"),
        (_group_as_type, "sext needs one type"),
        (_itself, "which it replaces"),
        (lambda x: Rule(x, to=x), "must be an op"),
        (lambda: Rule(Constant(0), to=Constant(1)), "a particular op"),
        (lambda x: Rule(scf.IfOp(x), to=[]), r"call its class with regions=\[...\]"),
        (lambda x: Rule(Neg(x, ip=False), to=x), "no loc= or ip="),
        (lambda x: Rule(Neg(x), to=x, when=True), "when= must be"),
        (lambda x: Rule(Neg(x), to=x, when=lambda z: True), "must be variables of the rule"),
        (lambda x: Rule(Neg(x), to=x, when=lambda: x.type), "take it as a parameter"),
        (lambda x: Rule(Neg(x), to=x, benefit=-1), "benefit"),
        (lambda x: Neg(x), "must return a Rule"),
        (_bad_annotation, "parameter 'x'"),
    ],
)
def test_mistakes_are_errors_at_definition(function, message):
    with pytest.raises((TypeError, ValueError, AttributeError), match=message) as caught:
        rule(function)
    assert caught.value.__notes__[-1].startswith("in rule '")
    assert used(build(Neg, "i8")) == "neg(%0)"


def test_mistakes_in_adding_a_rule():
    with pytest.raises((ValueError, RuntimeError), match=r"load\(\)"):
        RewritePatternSet().add(neg_of_neg)
    R.load()
    with pytest.raises(TypeError, match="by itself"):
        RewritePatternSet().add(neg_of_neg, benefit=2)
    with pytest.raises(TypeError, match="under @rule"):
        RewritePatternSet().add(_itself)
    with pytest.raises(TypeError, match="attribute 'label' of 'r.tag'"):
        RewritePatternSet().add(rule(lambda x: Rule(Tag(x, 1), to=x)))
