import gc
import sys
import weakref
from collections.abc import Sequence
from typing import TypeVar

import pytest
from mlir import ir
from mlir.dialects import arith, func
from mlir.ir import Attribute, Type, Value
from rule_dialect import (
    Add,
    Cast,
    Const,
    Neg,
    Pass,
    R,
    Split,
    Sub,
    Tag,
    Use,
    Zip,
    after,
    build,
    const,
    neg_of_neg,
    pattern_set,
    rewrite,
    used,
)
from support import body_names, new_dialect, run_passes, types

from ext_dialects import I32, I64, Operand, Pure, Result, infer_result, result
from ext_dialects.rewrite import (
    ConversionTarget,
    PatternProfile,
    TypeConverter,
    apply_full_conversion,
    apply_patterns_and_fold_greedily,
)
from ext_dialects.rules import Constant, Float, Int, Rule, call, has_one_use, rule

pytestmark = pytest.mark.usefixtures("context")


# Matching


def test_the_function_runs_once_without_a_context():
    calls = []

    @rule
    def counted(x: Value):
        calls.append(x)
        return Rule(Neg(Neg(x)), to=x)

    for _ in range(2):
        with ir.Context(), ir.Location.unknown():
            assert after(counted, lambda x: Neg(Neg(Neg(x))), "i8") == "neg(%0)"
    assert len(calls) == 1


def test_rewriting_calls_no_python():
    @rule
    def fold(a: Int, b: Int):
        return Rule(Add(Const(a), Const(b)), to=Const(a + b))

    module = build(lambda: Neg(Neg(Add(const("1 : i8"), const("2 : i8")))))
    frozen, called = pattern_set(fold, neg_of_neg).freeze(), set()
    sys.setprofile(lambda frame, event, _: event == "call" and called.add(frame.f_code.co_filename))
    try:
        apply_patterns_and_fold_greedily(module, frozen)
    finally:
        sys.setprofile(None)
    assert used(module) == "3 : i8"
    assert all(name.endswith("drivers.py") for name in called)


def test_a_repeated_variable_means_equality():
    zero = rule(lambda x: Rule(Sub(x, x), to=Const(0)))
    assert after(zero, lambda x, y: [Sub(x, x), Sub(x, y)], "i7", "i7") == "0 : i7, sub(%0, %1)"

    @rule
    def same_label(x: Value, label: Attribute):
        return Rule(Tag(Tag(x, label), label), to=x)

    def program(x):
        return [Tag(Tag(x, "a"), "a"), Tag(Tag(x, "a"), "b")]

    assert after(same_label, program, "f32") == "%0, tag(tag(%0))"


def test_a_repeated_op_is_one_op():
    @rule
    def shared(x: Value):
        inner = Neg(x)
        return Rule(Sub(inner, inner), to=inner)

    def program(x):
        inner = Neg(x)
        return [Sub(inner, inner), Sub(inner, Neg(x))]

    module = rewrite(build(program, "i8"), shared)
    assert used(module) == "neg(%0), sub(neg(%0), neg(%0))"
    assert body_names(module).count("r.neg") == 2


def test_an_expression_on_the_left_waits_for_its_variables():
    @rule
    def successor(a: Int):
        return Rule(Sub(Const(a + 1), Const(a)), to=Const(1))

    def program():
        return [Sub(const(f"{a} : i8"), const("127 : i8")) for a in (-128, 5)]

    assert after(successor, program) == "1 : i8, sub(5 : i8, 127 : i8)"


def test_commutative_ops_match_in_either_order():
    def program(x, y):
        return [Add(Neg(x), y), Add(y, Neg(x)), Sub(Neg(x), y), Sub(y, Neg(x))]

    add = rule(lambda x, y: Rule(Add(y, Neg(x)), to=Cast(y, y.type)))
    sub = rule(lambda x, y: Rule(Sub(y, Neg(x)), to=Cast(y, y.type)))
    module = rewrite(build(program, "i8", "i8"), add, sub)
    assert used(module) == "cast(%1), cast(%1), sub(neg(%0), %1), cast(%1)"


def test_a_later_mismatch_undoes_an_earlier_order():
    cancel = rule(lambda x, y: Rule(Sub(Add(x, y), Neg(x)), to=y))
    assert after(cancel, lambda a, b: Sub(Add(a, b), Neg(b)), "i8", "i8") == "%0"
    guarded = rule(lambda x, y: Rule(Add(x, y), to=x, when=has_one_use(y)))
    assert after(guarded, lambda a, b: [Add(a, b), b], "i8", "i8") == "%1, %1"


def test_types_as_variables_and_constraints():
    @rule
    def useless_cast(x: Value, t: Type):
        return Rule(Cast(x, t), to=Neg(x), when=x.type == t)

    def program(x):
        return [Cast(x, each) for each in types("i32", "i64")]

    assert after(useless_cast, program, "i32") == "neg(%0), cast(%0)"
    to_i64 = rule(lambda x: Rule(Cast(x, I64), to=arith.extsi(I64, x)))
    assert after(to_i64, program, "i32") == "cast(%0), arith.extsi(%0)"

    @rule
    def only_floats(x: Operand[ir.FloatType]):
        return Rule(Neg(x), to=x)

    assert after(only_floats, lambda x, y: [Neg(x), Neg(y)], "f16", "i8") == "%0, neg(%1)"


def test_variables_share_type_variables():
    U = TypeVar("U")

    @rule
    def alike(x: Operand[U], y: Operand[U]):
        return Rule(Zip([x], [y]), to=[])

    def program(a, b):
        Zip([a], [a])
        Zip([a], [b])

    module = build(program, "i8", "f32")
    assert [len(set(op.operands)) for op in Zip.walk(rewrite(module, alike))] == [2]


def test_an_omitted_attribute_matches_only_its_default():
    def program(x):
        return [Tag(x, "a"), Tag(x, "b"), Tag(x, "a", level=1), Tag(x, "a", note=[1])]

    plain = rule(lambda x: Rule(Tag(x, "a"), to=x))
    assert after(plain, program, "i8") == "%0, tag(%0), tag(%0), tag(%0)"

    @rule
    def relabel(x: Value, level: Int, note: Attribute | None):
        return Rule(Tag(x, "a", level, note), to=Tag(x, "c", level + 1, note))

    tags = Tag.walk(rewrite(build(program, "i8"), relabel))
    assert [(op.label, op.level, op.note is None) for op in tags] == [
        ("c", 1, True),
        ("b", 0, True),
        ("c", 2, True),
        ("c", 1, False),
    ]


def test_variadic_groups():
    @rule
    def drop_negated(x: Value, rest: Sequence[Value]):
        return Rule(Use([Neg(x), *rest]), to=Use(rest))

    assert (
        after(drop_negated, lambda x, y: [Neg(x), Neg(y), y, Neg(x)], "i8", "i1") == "%1, neg(%0)"
    )

    @rule
    def forward(xs: Sequence[Value], ts: Sequence[Type]):
        return Rule(Pass(xs, ts), to=xs)

    def program(x, y):
        return [*Pass([x, y], [x.type, y.type]).results, Pass([x], [y.type])]

    assert after(forward, program, "i8", "f32") == "%0, %1, pass(%0)"


def test_segments_on_both_sides():
    @rule
    def shift(x: Value, left: Sequence[Value], right: Sequence[Value]):
        return Rule(Zip([*left, x], right), to=Zip(left, [x, *right]))

    def program(a, b):
        Zip([a, b], [a])

    module = rewrite(build(program, "i8", "f32"), shift)
    (op,) = Zip.walk(module)
    assert (len(op.left), [str(each.type) for each in op.right]) == (0, ["i8", "f32", "i8"])


def test_several_results():
    @rule
    def swap(x: Value):
        split = Split(x)
        return Rule(Split(Neg(x)), to=[split.high, Neg(split.low)])

    assert after(swap, lambda x: list(Split(Neg(x)).results), "i8") == (
        "split(%0)#1, neg(split(%0)#0)"
    )

    @rule
    def join(x: Value):
        low, high = Split(x)
        return Rule(Sub(low, high), to=x)

    def program(x):
        one, other = Split(x), Split(x)
        return [Sub(one.low, one.high), Sub(one.high, one.low), Sub(one.low, other.high)]

    assert after(join, program, "i8").startswith("%0, sub(")
    assert len(Sub.walk(rewrite(build(program, "i8"), join))) == 2


def test_stock_ops_on_both_sides():
    @rule
    def lower(x: Value, y: Value):
        is_less = arith.cmpi(arith.CmpIPredicate.slt, x, y)
        return Rule(
            Sub(x, y), to=arith.select(is_less, arith.subi(y, x), arith.constant(x.type, 7))
        )

    @rule
    def lift(x: Value, y: Value):
        return Rule(arith.cmpi(arith.CmpIPredicate.ne, x, y), to=Cast(Sub(x, y), ir.IntegerType[1]))

    assert after(lower, Sub, "i16", "i16") == (
        "arith.select(arith.cmpi(%0, %1), arith.subi(%1, %0), 7 : i16)"
    )

    def program(x, y):
        return [arith.cmpi(each, x, y) for each in (arith.CmpIPredicate.ne, arith.CmpIPredicate.eq)]

    assert after(lift, program, "i8", "i8") == "cast(sub(%0, %1)), arith.cmpi(%0, %1)"


def test_stock_ops_with_attributes_groups_and_several_results():
    @rule
    def widen(x: Value, y: Value):
        return Rule(Sub(x, y), to=arith.MulSIExtendedOp(x, y).high)

    assert after(widen, Sub, "i8", "i8") == "arith.mulsi_extended(%0, %1)#1"

    @rule
    def redirect(xs: Sequence[Value], ts: Sequence[Type]):
        return Rule(func.call(ts, "old", xs), to=func.call(ts, "new", xs))

    module = ir.Module.parse("""
        func.func private @old(i8) -> (i8, f32)
        func.func private @new(i8) -> (i8, f32)
        func.func @f(%x: i8) -> f32 {
          %0:2 = call @old(%x) : (i8) -> (i8, f32)
          return %0#1 : f32
        }""")
    assert "call @new(%arg0) : (i8) -> (i8, f32)" in str(rewrite(module, redirect))


def test_any_constant():
    @rule
    def fold(a: Int, b: Int):
        return Rule(Sub(Constant(a), Constant(b)), to=Constant(a - b))

    module = build(lambda: Sub(arith.constant(*types("i8"), 5), const("7 : i8")))
    assert used(rewrite(module, fold)) == "-2 : i8"
    assert body_names(module) == ["r.const", "r.use"]

    def splats():
        return Sub(const("dense<5> : tensor<2xi8>"), const("dense<1> : tensor<2xi8>"))

    assert after(fold, splats) == "dense<4> : tensor<2xi8>"
    compare = rule(lambda x: Rule(Cast(x, ir.IntegerType[1]), to=arith.cmpi(1, x, Constant(0))))
    assert after(compare, lambda x: Cast(x, *types("i1")), "i9") == "arith.cmpi(%0, 0 : i9)"


def test_a_constructor_of_ones_own_and_default_result_types():
    dialect = new_dialect()

    class Wrap(dialect.Operation, name="wrap", traits=[Pure]):
        input: Operand
        output: Result

        def __init__(self, input):
            super().__init__(input, ir.NoneType.get())

    class Box(dialect.Operation, name="box", traits=[Pure]):
        input: Operand
        output: Result = result(default_factory=ir.IndexType.get)

    dialect.load()
    swap = rule(lambda x: Rule(Wrap(Neg(x)), to=Box(Wrap(Box(x)))))
    module = build(lambda x: ir.Operation.create("t.wrap", types("f32"), [Neg(x).result]), "i8")
    rewrite(module, swap)
    assert [str(op.output.type) for op in (*Box.walk(module), *Wrap.walk(module))] == [
        "index",
        "f32",
        "none",
    ]


def test_single_use():
    @rule
    def sink(x: Value):
        inner = Neg(x)
        return Rule(Sub(inner, x), to=x, when=has_one_use(inner))

    def program(x):
        shared = Neg(x)
        return [Sub(Neg(x), x), Sub(shared, x), shared]

    assert after(sink, program, "i8") == "%0, sub(neg(%0), %0), neg(%0)"


# Python in a rule


def test_a_guard_is_called_only_after_the_structure_has_matched():
    seen = []

    def is_big(a, x):
        seen.append((a, str(x.type)))
        return a > 2**70

    @rule
    def guarded(x: Value, a: Int):
        return Rule(Sub(x, Const(a)), to=x, when=is_big)

    def program(x):
        return [Sub(x, x), Sub(x, const("-3 : i80")), Sub(x, const(f"{2**71} : i80"))]

    assert after(guarded, program, "i80") == "sub(%0, %0), sub(%0, -3 : i80), %0"
    assert set(seen) == {(-3, "i80"), (2**71, "i80")}


def test_a_function_computes_an_attribute():
    @rule
    def root(a: Float):
        return Rule(Neg(Const(a)), to=Const(call(lambda a: a**0.5 if a >= 0 else None, a)))

    def program():
        return [Neg(const("9.0 : f16")), Neg(const("-1.0 : f16"))]

    assert after(root, program) == "3.000000e+00 : f16, neg(-1.000000e+00 : f16)"

    @rule
    def shout(x: Value, label: ir.StringAttr):
        loud = call(lambda label: label.value.upper(), label)
        return Rule(Tag(x, label), to=Tag(x, loud, level=1))

    assert Tag.walk(rewrite(build(lambda x: Tag(x, "a"), "i8"), shout))[0].label == "A"


@pytest.mark.isolated
@pytest.mark.parametrize(
    ("function", "error"),
    [(lambda x: 1 / 0, ZeroDivisionError), (lambda x: x.owner.erase(), RuntimeError)],
)
def test_a_function_that_fails_leaves_the_ir_alone(function, error):
    failing = rule(lambda x: Rule(Cast(x, I32), to=Cast(Tag(Neg(x), call(function, x)), I32)))
    module = build(lambda x: Cast(Neg(x), *types("i32")), "i8")
    before = str(module)
    with pytest.raises(error) as caught:
        rewrite(module, failing)
    assert "in rule '<lambda>" in caught.value.__notes__[0]
    assert str(module) == before


# With patterns and passes


def test_rules_and_patterns_share_benefits_and_statistics():
    def to_add(op, rewriter):
        rewriter.replace_op(op, Add(op.input, op.input))

    for benefit, winner, text in [(1, "to_add", "add(%0, %0)"), (3, "to_sub", "sub(%0, %0)")]:

        def to_sub(x: Value, benefit=benefit):
            return Rule(Neg(x), to=Sub(x, x), benefit=benefit)

        module, patterns = build(Neg, "i8"), pattern_set(rule(to_sub))
        patterns.add(Neg, to_add, benefit=2)
        with PatternProfile() as profile:
            apply_patterns_and_fold_greedily(module, patterns)
        assert used(module) == text
        assert [(row.pattern, row.root, row.matches) for row in profile.totals] == [
            (winner, "r.neg", 1)
        ]


@pytest.mark.isolated
def test_a_cycle_names_its_rules():
    @rule
    def there(x: Value):
        return Rule(Neg(x), to=Sub(x, x))

    @rule
    def back(x: Value):
        return Rule(Sub(x, x), to=Neg(x))

    with pytest.raises(RuntimeError, match=r"did not converge(?=.*'there')(?=.*'back')"):
        rewrite(build(Neg, "i8"), there, back)


@pytest.mark.isolated
def test_a_dialects_rules_join_canonicalize_on_many_functions():
    dialect = new_dialect()

    class Twice(dialect.Operation, name="twice", traits=[Pure]):
        input: Operand[I32]
        output: Result[I32] = infer_result()

    @dialect.rule
    def expand(x: Value):
        return Rule(Twice(x), to=Neg(x))

    @dialect.rule
    def expand(x: Value):  # noqa: F811
        return Rule(Twice(x), to=Add(x, x))

    @dialect.rule
    def invalid(x: Value):
        return Rule(Twice(x), to=arith.negf(x), benefit=2)

    dialect.load()
    body = '%0 = "t.twice"(%x) : (i32) -> i32\nreturn %0 : i32'
    text = "\n".join(f"func.func @f{i}(%x: i32) -> i32 {{ {body} }}" for i in range(200))
    assert (
        body_names(run_passes(ir.Module.parse(text), "func.func(canonicalize)")) == ["r.add"] * 200
    )


def test_a_dialects_rule_waits_for_the_ops_that_it_matches():
    dialect = new_dialect()
    dialect.rule(neg_of_neg)
    dialect.load()
    run_passes(ir.Module.parse(""), "canonicalize")
    assert used(run_passes(build(lambda x: Neg(Neg(x)), "i8"), "canonicalize")) == "%0"


@pytest.mark.isolated
def test_loading_a_dialect_loads_those_that_its_rules_build():
    dialect = new_dialect(dependencies=[R, "func"])
    dialect.rule(lambda x: Rule(Neg(x), to=arith.negf(x)))
    with ir.Context(load_on_create_dialects=[]), ir.Location.unknown():
        dialect.load()
        assert used(run_passes(build(Neg, "f32"), "canonicalize")) == "arith.negf(%0)"


def test_a_rule_does_not_keep_a_context_alive():
    guarded = rule(lambda x: Rule(Neg(x), to=x, when=lambda x: True))
    with ir.Context() as context, ir.Location.unknown():
        assert after(guarded, Neg, "i8") == "%0"
    reference = weakref.ref(context)
    del context
    gc.collect()
    assert reference() is None


@pytest.mark.isolated
def test_rules_in_a_conversion():
    R.load()
    converter = TypeConverter()
    converter.add_conversion(lambda t: ir.IntegerType.get_signless(32) if str(t) == "si32" else t)
    patterns = pattern_set(rule(lambda x: Rule(Neg(x), to=Sub(Const(0), x))))
    patterns.add_conversion(rule(lambda x, y: Rule(Sub(x, y), to=arith.subi(x, y))), converter)

    @rule
    def lower_constant(a: Int):
        return Rule(Const(a), to=arith.constant(I32, a.sext(I32)))

    patterns.add_conversion(lower_constant, type_converter=converter)
    patterns.add_structural_conversions(converter)
    target = ConversionTarget()
    target.add_illegal_dialect(R)
    target.mark_unknown_op_dynamically_legal(converter)
    text = """func.func @f(%x: si32) -> si32 {
      %0 = "r.neg"(%x) : (si32) -> si32
      %1 = "r.sub"(%0, %x) : (si32, si32) -> si32
      return %1 : si32
    }"""
    module = ir.Module.parse(text)
    apply_full_conversion(module, target, patterns)
    assert module.operation.verify()
    assert body_names(module) == ["arith.constant", "arith.subi", "arith.subi"]
    assert "si32" not in str(module)

    module = ir.Module.parse(text.replace("si32", "f32"))
    before = str(module)
    with pytest.raises(ir.MLIRError, match="failed to legalize"):
        apply_full_conversion(module, target, patterns)
    assert str(module) == before
