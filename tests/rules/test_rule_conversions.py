"""Rules as conversions in which a value becomes several or none."""

import random
from collections.abc import Sequence

import numpy as np
import pytest
from mlir import ir
from mlir.dialects import affine, arith, complex, scf
from mlir.ir import Type, Value
from region_dialect import G, Isolated, Loop, Once, Yield, lower_loop, parse
from rule_dialect import Add, Cast, Neg, Pass, R, Split, Sub, Use, pattern_set, show, used
from support import body_names, declare, run_passes
from tensor_support import execute

from ext_dialects import I1, Dialect, Index, Region, Result
from ext_dialects.rewrite import (
    ConversionTarget,
    PatternProfile,
    RewritePatternSet,
    TypeConverter,
    apply_full_conversion,
)
from ext_dialects.rules import Constant, Rule, rule

pytestmark = [pytest.mark.isolated, pytest.mark.usefixtures("context")]

PAIR = "tuple<i64, i64>"


def convert(module, *rules, legal=(), illegal=()):
    """A tuple becomes its items, and a complex number its two parts."""

    def parts(t):
        if isinstance(t, ir.ComplexType):
            return [t.element_type] * 2
        return list(t.types) if isinstance(t, ir.TupleType) else None if str(t) == "f16" else t

    converter = TypeConverter()
    converter.add_conversion(parts)
    patterns = RewritePatternSet()
    for each in (*rules, use):
        patterns.add_conversion(each, converter)
    patterns.add_structural_conversions(converter)
    target = ConversionTarget()
    target.mark_unknown_op_dynamically_legal(converter)
    target.add_legal_op(*legal)
    target.add_illegal_op(*illegal)
    apply_full_conversion(module, target, patterns)
    assert module.operation.verify()
    return module


def failure(module, *rules, **options):
    before = str(module)
    with PatternProfile(trace=True) as profile, pytest.raises(ir.MLIRError):
        convert(module, *rules, **options)
    assert str(module) == before
    return "\n".join(each.reason for each in profile.trace)


@rule
def use(xs: Sequence[Value]):
    return Rule(Use(xs), to=Use(xs))


@rule
def add(a, b, c, d):
    return Rule(complex.AddOp([a, b], [c, d]), to=[[arith.addf(a, c), arith.addf(b, d)]])


def one_op(name, operands, result):
    values = ", ".join(f"%{i}" for i in range(len(operands)))
    return parse(
        f'%r = "{name}"({values}) : ({", ".join(operands)}) -> {result}\n'
        f'"r.use"(%r) : ({result}) -> ()',
        ", ".join(f"%{i}: {each}" for i, each in enumerate(operands)),
    )


def test_a_complex_addition_becomes_two():
    t = "complex<f32>"
    module = convert(one_op("complex.add", [t, t], t), add)
    assert used(module) == "arith.addf(%0, %2), arith.addf(%1, %3)"


def test_operands_as_groups():
    @rule
    def stock(xs: Sequence[Value], ys: Sequence[Value]):
        return Rule(complex.SubOp(xs, ys), to=ys)

    @rule
    def ours(xs: Sequence[Value], y, ys: Sequence[Value]):
        return Rule(Sub(xs, [y, *ys]), to=[[*ys, y]])

    t = "complex<f32>"
    assert used(convert(one_op("complex.sub", [t, t], t), stock)) == "%2, %3"
    assert used(convert(one_op("r.sub", [PAIR, PAIR], PAIR), ours)) == "%3, %2"


def test_a_variadic_field_has_an_item_for_each_operand():
    @rule
    def pick(x, a, b, rest: Sequence[Value], t: Type):
        return Rule(Pass([x, [a, b], [], *rest], [t]), to=[[b, *rest]])

    triple = "tuple<i64, i64, i64>"
    module = one_op("r.pass", ["i1", PAIR, "tuple<>", "tuple<>", PAIR], triple)
    assert used(convert(module, pick)) == "%2, %3, %4"
    module = one_op("r.pass", [PAIR, "i1", "tuple<>", PAIR], triple)
    assert "convert to [2, 1, 0, 2] values" in failure(module, pick)


def test_a_value_becomes_none():
    erase = rule(lambda: Rule(Neg([]), to=[[]]))
    assert body_names(convert(one_op("r.neg", ["tuple<>"], "tuple<>"), erase)) == ["r.use"]


def test_results_of_one_op_and_constants_take_the_converted_types():
    @rule
    def widen(x, t: Type):
        return Rule(Cast(x, t), to=[[*Split(x), Constant(7)]])

    module = convert(one_op("r.cast", ["i64"], "tuple<i64, i64, i8>"), widen)
    assert used(module) == "split(%0)#0, split(%0)#1, 7 : i8"


def test_a_commutative_op_swaps_whole_operands():
    @rule
    def widen(x, t: Type):
        return Rule(Cast(x, t), to=[[x, Constant(0)]])

    @rule
    def add_narrow(a, b, x):
        return Rule(Add([x, Constant(0)], [a, b]), to=[[Sub(a, x), b]])

    for operands in ("%w, %p", "%p, %w"):
        body = f"""%w = "r.cast"(%x) : (i64) -> {PAIR}
            %r = "r.add"({operands}) : ({PAIR}, {PAIR}) -> {PAIR}
            "r.use"(%r) : ({PAIR}) -> ()"""
        module = convert(parse(body, f"%p: {PAIR}, %x: i64"), widen, add_narrow)
        assert used(module) == "sub(%0, %2), %1"


@pytest.mark.parametrize(
    "make, reason",
    [
        (lambda a, b: Rule(Neg(a), to=a), "convert to [2] values"),
        (lambda a, b: Rule(Neg([a, b, a]), to=[[a, b]]), "convert to [2] values"),
        (lambda a, b: Rule(Neg([a, b]), to=a), "converts to 2 values, but the rule gives 1"),
        (lambda a, b: Rule(Neg([a, b]), to=[[a, b, a]]), "but the rule gives 3"),
        (lambda a, b: Rule(Neg([a, b]), to=[[b, a]]), "types differ"),
    ],
)
def test_wrong_counts_and_types_do_not_match(make, reason):
    t = "tuple<i8, i16>"
    assert reason in failure(one_op("r.neg", [t], t), rule(make))


def test_values_do_not_slip_from_one_result_to_the_next():
    uneven = rule(lambda a, b: Rule(Split([a, b]), to=[[a], [b, a, b]]))
    module = parse(f'%r:2 = "r.split"(%p) : ({PAIR}) -> ({PAIR}, {PAIR})', f"%p: {PAIR}")
    assert "result #0 converts to 2 values" in failure(module, uneven)


def test_mistakes():
    R.load()
    with pytest.raises(TypeError, match=r"add it with add_conversion\(\)"):
        pattern_set(add)
    with pytest.raises(TypeError, match=r"add it with add_conversion\(\)"):
        G.rule(add)
    with pytest.raises(ValueError, match=r"as in to=\[\[a, b\]\]"):
        rule(lambda a, b: Rule(Neg([a, b]), to=[a, b]))
    for wrong in (
        lambda a, b: Rule(Neg(Neg([a, b])), to=a),
        lambda a, b: Rule(Neg([a, [b]]), to=a),
        lambda a, b: Rule(Sub(a, b), to=Neg([a, b])),
    ):
        with pytest.raises(TypeError, match="only the operands and results of the root"):
            rule(wrong)


@rule
def retype_loop(n, inits: Sequence[Value], ts: Sequence[Type], body: Region):
    return Rule(Loop(n, inits, ts, body=body), to=Loop(n, inits, inits.types, body=body))


@rule
def retype_yield(xs: Sequence[Value]):
    return Rule(Yield(xs), to=Yield(xs))


def loop(inside="", t=PAIR):
    return parse(
        f"""%r = "g.loop"(%n, %p) ({{ ^bb(%i: index, %q: {t}): {inside}
        "g.yield"(%q) : ({t}) -> () }}) : (index, {t}) -> {t}""",
        f"%n: index, %p: {t}",
    )


def test_the_arguments_of_a_moved_region_are_converted():
    module = convert(loop(), retype_loop, retype_yield)
    (op,) = Loop.walk(module)
    assert [str(each.type) for each in op.body.blocks[0].arguments] == ["index", "i64", "i64"]
    assert [show(each) for each in next(iter(Yield.walk(module))).values] == ["%1", "%2"]
    assert "calls 'g.yield' legal" in failure(loop(), retype_loop, legal=["g.yield"])


def test_a_move_is_rolled_back_for_another_rule():
    @rule
    def dead_end(n, inits: Sequence[Value], ts: Sequence[Type], body: Region):
        return Rule(Loop(n, inits, ts, body=body), to=Once(ts, body=body), benefit=2)

    @rule
    def detour(n, inits: Sequence[Value], ts: Sequence[Type], body: Region):
        illegal = Cast(Cast(n, ir.TupleType[[Index]]), Index)
        new = Loop(illegal, inits, inits.types, body=body)
        return Rule(Loop(n, inits, ts, body=body), to=new, benefit=3)

    with PatternProfile(trace=True) as profile:
        module = convert(loop(), detour, dead_end, lower_loop)
    outcomes = [(each.pattern, each.matched) for each in profile.trace][:3]
    assert outcomes == [("detour", True), ("dead_end", False), ("lower_loop", True)]
    assert str(module) == str(convert(loop(), lower_loop))
    stuck = f'%s = "r.neg"(%q) : ({PAIR}) -> {PAIR}'
    assert not failure(loop(stuck), lower_loop).strip()


def test_a_type_with_no_conversion():
    widen = rule(lambda x, t=ir.F16Type: Rule(Cast(x, t), to=x))
    assert "no conversion for f16" in failure(one_op("r.cast", ["i8"], "f16"), widen)


def test_a_region_moves_twice_in_one_conversion():
    @rule
    def first(a, b, c, inits: Sequence[Value], body: Region):
        new = Loop(b, inits, inits.types, body=body.with_terminator(Yield))
        return Rule(scf.ForOp(a, b, c, inits, regions=[body]), to=new, benefit=2)

    body = f"""%r = scf.for %i = %n to %n step %n iter_args(%q = %p) -> {PAIR} {{
        "r.use"(%q, %p) : ({PAIR}, {PAIR}) -> ()
        scf.yield %q : {PAIR} }}"""
    with PatternProfile(trace=True) as profile:
        module = convert(parse(body, f"%n: index, %p: {PAIR}"), first, lower_loop, illegal=[Loop])
    assert [each.pattern for each in profile.trace if each.matched][:2] == ["first", "lower_loop"]
    assert '"r.use"(%arg4, %arg5, %arg1, %arg2)' in str(module)
    assert "scf.yield %arg4, %arg5 : i64, i64" in str(module)


def test_a_terminator_is_checked_when_it_uses_an_argument_of_a_converted_function():
    @rule
    def adopt(body: Region):
        return Rule(scf.ExecuteRegionOp([], regions=[body]), to=Once([I1], body=body))

    module = parse("%r = scf.execute_region -> i1 { scf.yield %x : i1 }", f"%x: i1, %p: {PAIR}")
    assert "expects parent op" in failure(module, adopt, illegal=[scf.ExecuteRegionOp])


@rule
def lower_once(body: Region):
    ended = body.with_terminator(scf.YieldOp)
    return Rule(Once([], body=body), to=scf.ExecuteRegionOp([], regions=[ended]))


@rule
def retype_affine(xs: Sequence[Value], body: Region):
    old, new = (affine.AffineForOp(0, 4, iter_args=xs, regions=[body]) for _ in range(2))
    return Rule(old, to=new)


@rule
def retype_affine_yield(xs: Sequence[Value]):
    return Rule(affine.AffineYieldOp(xs), to=affine.AffineYieldOp(xs))


SIGNATURE = f"%p: {PAIR}, %n: index, %m: memref<?xf32>"
NEXT = "%j = affine.apply affine_map<(d) -> (d + 1)>(%i)"


def load(index):
    return f"%l = affine.load %m[{index}] : memref<?xf32>"


def once(inside):
    return f'"g.once"() ({{ {inside}\n "g.yield"() : () -> () }}) : () -> ()'


def affine_loop(inside):
    return f"""%r = affine.for %i = 0 to 4 iter_args(%q = %p) -> {PAIR} {{ {inside}
        affine.yield %q : {PAIR} }}"""


@pytest.mark.parametrize(
    "body",
    [
        once(f"%j = arith.addi %n, %n : index {load('symbol(%j)')}"),
        once("""%z = arith.constant 0 : index  %d = memref.dim %m, %z : memref<?xf32>
            affine.for %i = 0 to %d {}"""),
        affine_loop(once(f"{NEXT} {load('%j')}")),
        affine_loop(f"{NEXT} {once(load('%j'))}"),
    ],
)
def test_affine_ops_that_use_arguments_of_converted_blocks_can_move(body):
    rules = lower_once, retype_affine, retype_affine_yield
    module = convert(parse(body, SIGNATURE), *rules, illegal=[Once])
    assert "scf.execute_region" in body_names(module) and "cast" not in str(module)


def test_an_argument_of_a_converted_block_hides_no_invalid_move():
    @rule
    def lower(body: Region):
        bounds = [arith.constant(Index, each) for each in (0, 4, 1)]
        new = scf.ForOp(*bounds, regions=[body.with_terminator(scf.YieldOp)])
        return Rule(affine.AffineForOp(0, 4, regions=[body]), to=new)

    @rule
    def isolate(body: Region):
        return Rule(Once([], body=body), to=Isolated([], body=body))

    module = parse(f"affine.for %i = 0 to 4 {{ {load('%i')} }}", SIGNATURE)
    assert "cannot be used as a dimension" in failure(module, lower, illegal=[affine.AffineForOp])
    for value, t in [("%n", "index"), ("%p", PAIR)]:
        module = parse(once(f'"r.use"({value}) : ({t}) -> ()'), SIGNATURE)
        assert "defined outside the region" in failure(module, isolate, illegal=[Once])


def test_a_region_moves_in_convert_to_llvm():
    def populate(patterns, converter):
        patterns.add_conversion(inline, converter)

    members = {"populate_llvm_conversion": staticmethod(populate)}
    dialect = type("T", (Dialect,), members, name="t")
    ours = declare(dialect, "once", {"result": Result, "body": Region})
    dialect.load()

    @rule
    def inline(t: Type, body: Region):
        ended = body.with_terminator(scf.YieldOp)
        return Rule(ours(t, body=body), to=scf.ExecuteRegionOp([], regions=[ended]))

    module = parse("""%r = "t.once"() ({ %s = arith.addi %x, %x : i32
        "g.yield"(%s) : (i32) -> () }) : () -> i32""")
    names = body_names(run_passes(module, "convert-to-llvm"))
    assert names[-4:] == ["scf.execute_region", "llvm.add", "scf.yield", "llvm.return"]


def test_a_conversion_copies_no_region():
    @rule
    def twice(n, inits: Sequence[Value], ts: Sequence[Type], body: Region):
        first = Loop(n, inits, inits.types, body=body)
        return Rule(Loop(n, inits, ts, body=body), to=Loop(n, first, inits.types, body=body))

    assert "each once" in failure(loop(), twice, retype_yield)


def test_random_programs_over_pairs_compute_what_python_does():
    @rule
    def pack(a, b, t: Type):
        return Rule(Pass([a, b], [t]), to=[[a, b]])

    @rule
    def unpack(xs: Sequence[Value], s: Type, t: Type):
        return Rule(Pass([xs], [s, t]), to=xs)

    rules = [
        *(pack, unpack, lower_loop),
        rule(lambda a, b: Rule(Neg([a, b]), to=[[b, a]])),
        rule(
            lambda a, b, c, d: Rule(Sub([a, b], [c, d]), to=[[arith.subi(a, c), arith.addi(b, d)]])
        ),
    ]

    def grow(rng, known, depth, lines):
        """Adds ops, and gives the name of the last and a function that runs them."""
        steps, known = [], list(known)
        for _ in range(rng.randint(1, 3)):
            name, x, y = f"%v{len(lines)}", rng.choice(known), rng.choice(known)
            kind = rng.choice(["neg", "sub", "sub", *["loop"] * depth])
            if kind == "neg":
                lines.append(f'{name} = "r.neg"({x}) : ({PAIR}) -> {PAIR}')
                steps.append((name, lambda env, x=x: env[x][::-1]))
            elif kind == "sub":
                lines.append(f'{name} = "r.sub"({x}, {y}) : ({PAIR}, {PAIR}) -> {PAIR}')
                steps.append((name, lambda env, x=x, y=y: env[x] + env[y] * [-1, 1]))
            else:
                lines.append(
                    f'{name} = "g.loop"(%n, {x}) ({{ ^bb({name}i: index, {name}p: {PAIR}):'
                )
                last, body = grow(rng, [*known, f"{name}p"], depth - 1, lines)
                lines.append(f'"g.yield"({last}) : ({PAIR}) -> () }}) : (index, {PAIR}) -> {PAIR}')

                def twice(env, x=x, carried=f"{name}p", body=body):
                    return body(env | {carried: body(env | {carried: env[x]})})

                steps.append((name, twice))
            known.append(name)

        def run(env):
            for name, step in steps:
                env = env | {name: step(env)}
            return env[name]

        return known[-1], run

    R.load()
    G.load()
    for seed in range(25):
        lines = []
        last, run = grow(random.Random(seed), ["%p"], 2, lines)
        module = ir.Module.parse(
            "func.func @f(%x: memref<i64>, %y: memref<i64>) attributes {llvm.emit_c_interface} {"
            "%n = arith.constant 2 : index "
            "%a = arith.constant 3 : i64  %b = arith.constant 7 : i64"
            f' %p = "r.pass"(%a, %b) : (i64, i64) -> {PAIR}\n'
            + "\n".join(lines)
            + f'%r:2 = "r.pass"({last}) : ({PAIR}) -> (i64, i64)'
            "memref.store %r#0, %x[] : memref<i64> memref.store %r#1, %y[] : memref<i64> return }"
        )
        found = execute(convert(module, *rules), [], [(), ()])
        np.testing.assert_array_equal(found, run({"%p": np.array([3, 7])}), f"seed {seed}")
