"""Arithmetic in rules, against Python's and numpy's; and whole programs, against patterns."""

import operator

import myint
import numpy
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from mlir import ir
from myint import AddOp, ConstantOp, MulOp, MyInt, NegOp
from rule_dialect import Cast, Const, Neg, Sub, Use, after, build, const, pattern_set, rewrite
from support import run_passes, types

from ext_dialects.rewrite import PatternProfile, RewritePatternSet, apply_patterns_and_fold_greedily
from ext_dialects.rules import Constant, Float, Int, Rule, rule

pytestmark = pytest.mark.usefixtures("context")


def signed(value, width):
    value %= 2**width
    return value - 2**width if value >> (width - 1) else value


def truncating(a, b):
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


# Each reference gets the operands as signed, then as unsigned, then the width.
INTEGER_OPERATORS = {
    "add": (operator.add, lambda a, b, *_: a + b),
    "sub": (operator.sub, lambda a, b, *_: a - b),
    "mul": (operator.mul, lambda a, b, *_: a * b),
    "bits": (lambda a, b: (a & b) ^ (~a | -b), lambda a, b, *_: (a & b) ^ (~a | -b)),
    "literals": (lambda a, b: 1000 - abs(a) * -3, lambda a, *_: 1000 + abs(a) * 3),
    "sdiv": (Int.sdiv, lambda a, b, *_: truncating(a, b) if b else None),
    "srem": (Int.srem, lambda a, b, *_: a - b * truncating(a, b) if b else None),
    "udiv": (Int.udiv, lambda a, b, u, v, w: u // v if v else None),
    "urem": (Int.urem, lambda a, b, u, v, w: u % v if v else None),
    "shl": (operator.lshift, lambda a, b, u, v, w: a << v if v < w else None),
    "one_shl": (lambda a, b: 1 << b, lambda a, b, u, v, w: 1 << v if v < w else None),
    "ashr": (Int.ashr, lambda a, b, u, v, w: a >> v if v < w else None),
    "lshr": (Int.lshr, lambda a, b, u, v, w: u >> v if v < w else None),
    "smin": (Int.smin, lambda a, b, *_: min(a, b)),
    "smax": (Int.smax, lambda a, b, *_: max(a, b)),
    "umin": (Int.umin, lambda a, b, u, v, w: min(u, v)),
    "umax": (Int.umax, lambda a, b, u, v, w: max(u, v)),
    "log2": (
        lambda a, b: a.log2(),
        lambda a, b, u, *_: u.bit_length() - 1 if u.bit_count() == 1 else None,
    ),
}
INTEGER_TESTS = {
    "eq": (operator.eq, lambda a, b, *_: a == b),
    "slt": (Int.slt, lambda a, b, *_: a < b),
    "sge": (Int.sge, lambda a, b, *_: a >= b),
    "ugt": (Int.ugt, lambda a, b, u, v, w: u > v),
    "ule": (Int.ule, lambda a, b, u, v, w: u <= v),
    "wide_literal": (
        lambda a, b: a.slt(200) & b.ult(300),
        lambda a, b, u, v, w: a < 200 and v < 300,
    ),
    "power": (lambda a, b: a.is_power_of_two(), lambda a, b, u, *_: u.bit_count() == 1),
    "undefined": (lambda a, b: ~(a.urem(b) == 0), lambda a, b, u, v, w: v != 0 and u % v != 0),
    "stops_early": (
        lambda a, b: (b == 0) | (a.urem(b) == 0),
        lambda a, b, u, v, w: v == 0 or u % v == 0,
    ),
}


def integer_cases():
    for width in (1, 8, 64, 100):
        edges = {signed(n, width) for n in (0, 1, -1, 7, -20, width, 2 ** (width - 1), 3**70)}
        for a in sorted(edges):
            for b in sorted(edges):
                yield a, b, a % 2**width, b % 2**width, width


def outcomes(function, pairs):
    """The attribute that the rule makes of each pair, or None where it does not match."""
    module = rewrite(build(lambda: [Sub(const(a), const(b)) for a, b in pairs]), rule(function))
    return [(op := Const.match(value)) and op.value for value in Use.walk(module)[0].inputs]


def integer_outcomes(function):
    return outcomes(function, [(f"{a} : i{w}", f"{b} : i{w}") for a, b, *_, w in integer_cases()])


@pytest.mark.isolated
@pytest.mark.parametrize("name", INTEGER_OPERATORS)
def test_integers_wrap_at_their_width(name):
    symbolic, reference = INTEGER_OPERATORS[name]

    def fold(a: Int, b: Int):
        return Rule(Sub(Const(a), Const(b)), to=Const(symbolic(a, b)))

    for case, found in zip(integer_cases(), integer_outcomes(fold), strict=True):
        value, width = reference(*case), case[-1]
        wanted = None if value is None else ir.Attribute.parse(f"{signed(value, width)} : i{width}")
        assert str(found) == str(wanted), case


@pytest.mark.parametrize("name", INTEGER_TESTS)
def test_integer_comparisons(name):
    symbolic, reference = INTEGER_TESTS[name]

    def pick(a: Int, b: Int):
        return Rule(Sub(Const(a), Const(b)), to=Const(a), when=symbolic(a, b))

    matched = [each is not None for each in integer_outcomes(pick)]
    assert matched == [reference(*case) for case in integer_cases()]


def test_widths_change_only_when_asked():
    def program():
        return Cast(const("-2 : i8"), *types("i70"))

    def folding(resize):
        def fold(a: Int, t: ir.Type):
            return Rule(Cast(Const(a), t), to=Const(resize(a, t)))

        return rule(fold)

    assert after(folding(Int.sext), program) == "-2 : i70"
    assert after(folding(Int.zext), program) == "254 : i70"
    assert after(folding(lambda a, t: a), program) == "cast(-2 : i8)"


FLOATS = [0.0, -0.0, 0.1, 3.0, -65504.0, 1e-7, numpy.inf, numpy.nan]


@pytest.mark.parametrize("dtype", [numpy.float16, numpy.float32, numpy.float64])
@pytest.mark.parametrize(
    "compute", [operator.add, operator.mul, operator.truediv, lambda a, b: 0.1 - abs(-a)]
)
def test_floats_follow_ieee_at_their_precision(dtype, compute):
    def fold(a: Float, b: Float):
        return Rule(Sub(Const(a), Const(b)), to=Const(compute(a, b)))

    def text(number):
        return f"0x{int(number.view(f'u{number.itemsize}')):X} : f{8 * number.itemsize}"

    pairs = [(dtype(a), dtype(b)) for a in FLOATS for b in FLOATS]
    found = outcomes(fold, [(text(a), text(b)) for a, b in pairs])
    for (a, b), attribute in zip(pairs, found, strict=True):
        if compute is operator.truediv and b == 0:
            assert attribute is None
            continue
        with numpy.errstate(all="ignore"):
            assert repr(attribute.value) == repr(float(compute(a, b)))


def test_zero_does_not_match_negative_zero_but_compares_equal():
    def program(x):
        return [Sub(x, const(f"{zero} : f32")) for zero in ("0.0", "-0.0", "0x7FC00000")]

    def kept(each):
        return [str(op.rhs.owner.value) for op in Sub.walk(rewrite(build(program, "f32"), each))]

    @rule
    def compared(x: ir.Value, a: Float):
        return Rule(Sub(x, Const(a)), to=x, when=(a == 0) & (a <= 0.0) & ~(a > 0))

    assert kept(rule(lambda x: Rule(Sub(x, Const(0.0)), to=x))) == [
        "-0.000000e+00 : f32",
        "0x7FC00000 : f32",
    ]
    assert kept(compared) == ["0x7FC00000 : f32"]


@pytest.mark.isolated
@pytest.mark.parametrize(
    "text", ["6.0 : f4E2M1FN", "1.0 : f8E8M0FNU", "0 : i0", "dense<> : tensor<0xi8>", '"a" : i8']
)
def test_numbers_without_arithmetic_do_not_match(text):
    @rule
    def real(a: Float):
        return Rule(Neg(Constant(a)), to=Constant(-a * a - 1))

    @rule
    def whole(a: Int):
        return Rule(Neg(Constant(a)), to=Constant(abs(a) + 1))

    assert Neg.walk(rewrite(build(lambda: Neg(const(text))), real, whole))


# Whole programs


def my_rules():
    def add_constants(a: Int, b: Int):
        return Rule(AddOp(ConstantOp(a), ConstantOp(b)), to=ConstantOp(a + b))

    def mul_twice(x: ir.Value, a: Int, b: Int):
        left = MulOp(MulOp(x, ConstantOp(a)), ConstantOp(b))
        return Rule(left, to=MulOp(x, ConstantOp(a * b)), when=a != 0)

    def cancel(x: ir.Value):
        return Rule(AddOp(x, NegOp(x)), to=ConstantOp(0))

    return [rule(add_constants), rule(mul_twice), rule(cancel)]


def constant_in(value):
    op = ConstantOp.match(value)
    return op and op.value.value


def neg_pattern(op, rewriter):
    if inner := NegOp.match(op.input):
        rewriter.replace_op(op, inner.input)


def add_pattern(op, rewriter):
    a, b = constant_in(op.lhs), constant_in(op.rhs)
    if b == 0:
        rewriter.replace_op(op, op.lhs)
    elif a is not None and b is not None:
        rewriter.replace_op(op, ConstantOp(signed(a + b, 32)))
    elif (negated := NegOp.match(op.rhs)) and negated.input == op.lhs:
        rewriter.replace_op(op, ConstantOp(0))


def mul_pattern(op, rewriter):
    b, inner = constant_in(op.rhs), MulOp.match(op.lhs)
    if b == 2:
        rewriter.replace_op(op, AddOp(op.lhs, op.lhs))
    elif b is not None and inner and (a := constant_in(inner.rhs)):
        rewriter.replace_op(op, MulOp(inner.lhs, ConstantOp(signed(a * b, 32))))


I32S = st.sampled_from([0, 1, 2, -1, 2**31 - 1, -(2**31)]) | st.integers(-(2**31), 2**31 - 1)
RECENT = st.integers(1, 4)
STEPS = st.lists(
    st.tuples(st.sampled_from([AddOp, MulOp, NegOp]), RECENT, RECENT | st.tuples(I32S))
    | st.tuples(st.just(ConstantOp), I32S),
    min_size=4,
    max_size=25,
)


def program_of(steps):
    def make(x, y):
        values = [x, y, x, y]
        for cls, first, *rest in steps:
            operands = [first] if cls is ConstantOp else [values[-first]]
            if cls in (AddOp, MulOp):
                (second,) = rest
                operands.append(values[-second] if isinstance(second, int) else ConstantOp(*second))
            values.append(cls(*operands).result)
        return values[4::3] + values[-1:]

    return build(make, "i32", "i32")


def evaluate(module, inputs):
    block = module.body.operations[0].entry_block
    known = dict(zip(block.arguments, inputs, strict=True))
    meanings = {AddOp: operator.add, MulOp: operator.mul, NegOp: operator.neg}
    for op in block:
        operands = [known[each] for each in op.operands]
        if isinstance(op, Use):
            return operands
        value = op.value.value if isinstance(op, ConstantOp) else meanings[type(op)](*operands)
        known[op.result] = signed(value, 32)


def test_random_programs_keep_their_values_and_match_python_patterns():
    MyInt.load()
    by_rules = pattern_set(myint.neg_of_neg, myint.add_zero, myint.mul_by_two, *my_rules()).freeze()
    by_patterns = RewritePatternSet()
    for root, pattern in [(NegOp, neg_pattern), (AddOp, add_pattern), (MulOp, mul_pattern)]:
        by_patterns.add(root, pattern)
    fired = set()

    @settings(max_examples=200)
    @given(STEPS, st.tuples(I32S, I32S))
    @example([(NegOp, 1, 1), (AddOp, 2, 1)], (5, 7))
    def check(steps, inputs):
        canonical, ruled, patterned = (program_of(steps) for _ in range(3))
        wanted = evaluate(canonical, inputs)
        with PatternProfile() as profile:
            apply_patterns_and_fold_greedily(ruled, by_rules)
        fired.update(row.pattern for row in profile.totals if row.matches)
        apply_patterns_and_fold_greedily(patterned, by_patterns)
        assert evaluate(run_passes(canonical, "canonicalize"), inputs) == wanted
        assert evaluate(ruled, inputs) == wanted
        assert str(ruled) == str(patterned)

    check()
    assert len(fired) == 6
