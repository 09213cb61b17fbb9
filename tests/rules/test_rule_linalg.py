"""Rules over the named ops of linalg, checked against the stock builders and NumPy."""

import inspect
import itertools
import random
from collections.abc import Sequence

import numpy as np
import pytest
from mlir import ir
from mlir.dialects import arith, linalg, memref, tensor
from mlir.ir import Attribute, Type, Value
from rule_dialect import Neg, Pass, R, Sub, Use, pattern_set, reasons, rewrite
from support import body_names, function_body, run_passes
from tensor_support import bufferize, execute, program, type_of

from ext_dialects.rewrite import (
    ConversionTarget,
    PatternProfile,
    apply_full_conversion,
    walk_and_apply_patterns,
)
from ext_dialects.rules import Constant, Rule, generated, has_one_use, rule

pytestmark = [pytest.mark.isolated, pytest.mark.usefixtures("context")]

M = "tensor<2x2xf32>"
MAPS = ", ".join(f"affine_map<(m, n, k) -> ({dims})>" for dims in ("{}", "k, n", "m, n"))


@rule
def accumulate(a, b, c, unused, out):
    product = linalg.matmul(a, b, outs=[linalg.fill(Constant(0), outs=[unused])])
    return Rule(
        linalg.add(product, c, outs=[out]),
        to=linalg.matmul(a, b, outs=[c]),
        when=has_one_use(product),
    )


@rule
def transpose_twice(x, inner, outer):
    once = linalg.transpose(x, outs=[inner], permutation=[1, 0])
    return Rule(linalg.transpose(once, outs=[outer], permutation=[1, 0]), to=x)


@rule
def transpose_fill(c, inner, outer, order: Attribute):
    filled = linalg.FillOp([], [c], [inner])
    return Rule(linalg.TransposeOp([], filled, outer, order), to=linalg.fill(c, outs=[outer]))


@rule
def categorize(a, b, out):
    return Rule(
        linalg.mul(a, b, outs=[out]),
        to=linalg.elementwise(a, b, outs=[out], kind=linalg.ElementwiseKind.mul),
    )


@rule
def subtract_itself(a, out):
    return Rule(
        linalg.ElementwiseOp([], [a, a], [out], linalg.ElementwiseKind.sub),
        to=linalg.fill(Constant(0), outs=[out]),
    )


def random_program(rng):
    """The text of a program over 3x3 matrices, and its value."""
    t = type_of((3, 3))
    inputs = [np.array([[rng.randint(-2, 2) for _ in range(3)] for _ in range(3)]) for _ in "abc"]
    values = {f"%{i}": each for i, each in enumerate(inputs)}
    lines = ["%k0 = arith.constant 0 : i64", "%k1 = arith.constant 1 : i64"]

    def emit(name, ins, value, out=None, before="", after=f"-> {t}", types=None):
        result = f"%v{len(lines)}"
        if out is None:
            out = f"%e{len(lines)}"
            lines.append(f"{out} = tensor.empty() : {t}")
        types = types or ", ".join([t] * len(ins))
        lines.append(
            f"{result} = linalg.{name} {before} ins({', '.join(ins)} : {types}) "
            f"outs({out} : {t}) {after}"
        )
        values[result] = value
        return result

    def tree(depth):
        kind = rng.choice(["fill", "matmul", "matmul", "add", "add", "mul", "sub", "transpose"])
        if depth == 0:
            return rng.choice(list(values))
        if kind == "fill":
            return fill()
        a = tree(depth - 1)
        if kind == "transpose":
            for _ in range(rng.randint(1, 2)):
                order = rng.choice([[1, 0], [1, 0], [0, 1]])
                a = emit(kind, [a], values[a].transpose(order), after=f"permutation = {order}")
            return a
        b = tree(depth - 1)
        if kind == "sub":
            b = rng.choice([a, b])
            before = "kind=#linalg.elementwise_kind<sub>"
            return emit("elementwise", [a, b], values[a] - values[b], before=before)
        if kind == "mul":
            return emit(kind, [a, b], values[a] * values[b])
        a = matmul(a, b) if kind == "matmul" or rng.random() < 0.7 else a
        return a if kind == "matmul" else emit(kind, [a, b], values[a] + values[b])

    def fill():
        number = int(rng.random() < 0.3)
        return emit("fill", [f"%k{number}"], np.full((3, 3), number), types="i64")

    def matmul(a, b):
        out, dims = fill(), rng.choice(["m, k", "m, k", "k, m"])
        left = values[a] if dims == "m, k" else values[a].T
        before = f"indexing_maps = [{MAPS.format(dims)}]"
        return emit("matmul", [a, b], values[out] + left @ values[b], out, before)

    results = [tree(2) for _ in range(4)]
    arguments = [t] * 3, "\n".join(lines), [(each, t) for each in results]
    return arguments, inputs, [values[each] for each in results]


def test_random_programs_still_give_what_numpy_does():
    rules = [accumulate, transpose_twice, transpose_fill, categorize, subtract_itself]
    with PatternProfile(trace=True) as profile:
        for seed in range(20):
            arguments, inputs, expected = random_program(random.Random(seed))
            for module in (program(*arguments), rewrite(program(*arguments), *rules)):
                found = execute(bufferize(module), inputs, [(3, 3)] * len(expected))
                np.testing.assert_array_equal(found, expected, f"seed {seed}")
    assert {each.pattern for each in profile.trace if each.matched} == {x.name for x in rules}


def parse(arguments, body, result=None):
    """A function that gives `%r`, if it has that type, to a Use."""
    R.load()
    use = f'"r.use"(%r) : ({result}) -> ()' if result else ""
    return ir.Module.parse(f"func.func @f({arguments}) {{\n{body}\n{use}\nreturn }}")


def built(make, *types):
    R.load()
    with function_body(*types) as (module, *arguments):
        made = make(*arguments)
        Use([made] if isinstance(made, Value) else list(getattr(made, "results", made)))
    return module


def maps(dims):
    with ir.Context():
        return Attribute.parse(f"[{MAPS.format(dims)}]")


TRANSPOSED = maps("k, m")
IMAGE = ["1x5x5x1xf32", "2x2x1x1xf32", "1x2x2x1xf32"]
SPELLINGS = [
    (lambda a, b, o: linalg.add(a, b, outs=[o]), ["2xf32"] * 3),
    (lambda a, b, o: linalg.mul(a, b, outs=[o]), ["2xcomplex<f32>"] * 3),
    (lambda a, b, o: linalg.matmul(a, b, outs=[o]), ["2x3xi8", "3x4xi8", "2x4xi32"]),
    (
        lambda a, b, o: linalg.matmul(a, b, outs=[o], cast=linalg.TypeFn.cast_unsigned),
        ["2x3xi8", "3x4xi8", "2x4xi32"],
    ),
    (
        lambda a, b, o: linalg.elementwise(
            a,
            outs=[o],
            kind=linalg.ElementwiseKind.exp,
            indexing_maps=[ir.AffineMap.get_permutation(order) for order in ([1, 0], [0, 1])],
        ),
        ["2x3xf32", "f32", "3x2xf32"],
    ),
    (lambda a, b, o: linalg.batch_matmul(a, b, outs=[o]), ["2x2x2xf32"] * 3),
    (lambda a, b, o: linalg.batch_reduce_matmul(a, b, outs=[o]), ["2x2x2xf32"] * 2 + ["2x2xf32"]),
    (lambda a, b, o: linalg.dot(a, b, outs=[o]), ["?xf32", "?xf32", "f32"]),
    (lambda a, b, o: linalg.conv_2d_nhwc_hwcf(a, b, outs=[o], strides=[2, 3]), IMAGE),
    (lambda a, b, o: linalg.conv_2d_nhwc_hwcf(a, b, outs=[o], dilations=[1, 1]), IMAGE),
    (
        lambda a, b, o: linalg.elementwise(a, b, outs=[o], kind=linalg.ElementwiseKind.sub),
        ["2x3xi32"] * 3,
    ),
    (
        lambda a, b, o: linalg.copy(a, outs=[o], cast=linalg.TypeFn.cast_unsigned),
        ["2xi8", "2xi8", "2xi32"],
    ),
    (lambda a, b, o: linalg.reciprocal(a, outs=[o]), ["2xf32"] * 3),
    (lambda a, b, o: linalg.transpose(a, outs=[o], permutation=[1, 0]), ["2x3xi8", "i8", "3x2xi8"]),
    (lambda a, b, o: linalg.broadcast(a, outs=[o], dimensions=[0]), ["3xi8", "i8", "2x3xi8"]),
]


@pytest.mark.parametrize("kind", ["tensor", "memref"])
@pytest.mark.parametrize("make, shapes", SPELLINGS)
def test_a_rule_builds_and_matches_what_the_stock_function_builds(make, shapes, kind):
    types = [f"{kind}<{each}>" for each in shapes]
    count = int(kind == "tensor")
    ours = built(lambda *xs: Pass(xs, [xs[2].type] * count), *types)

    @rule
    def lower(a, b, o, ts: Sequence[Type]):
        return Rule(Pass([a, b, o], ts), to=make(a, b, o))

    walk_and_apply_patterns(ours, pattern_set(lower))
    stock = built(make, *types)
    assert str(ir.Module.parse(str(ours))) == str(ir.Module.parse(str(stock)))

    @rule
    def erase(a, b, o):
        return Rule(make(a, b, o), to=[o] * count)

    for module in (stock, run_passes(ir.Module.parse(str(stock)), "canonicalize")):
        assert body_names(rewrite(module, erase)) == ["r.use"]


@rule
def plain_matmul(a, b, o):
    return Rule(linalg.MatmulOp([o.type], [a, b], [o]), to=o)


@rule
def transposed_matmul(a, b, o):
    return Rule(linalg.matmul(a, b, outs=[o], indexing_maps=TRANSPOSED), to=o)


def matmul_with(text):
    body = f"%r = linalg.matmul {text} ins(%a, %a : {M}, {M}) outs(%a : {M}) -> {M}"
    return parse(f"%a: {M}", body, M)


def test_attributes_of_a_matmul():
    for text in ("", "{cast = #linalg.type_fn<cast_signed>}", f"indexing_maps = {maps('m, k')}"):
        assert "differs" in reasons(matmul_with(text), transposed_matmul)
        assert body_names(rewrite(matmul_with(text), plain_matmul)) == ["r.use"]
    unsigned = matmul_with("{cast = #linalg.type_fn<cast_unsigned>}")
    assert "has 'cast' set" in reasons(unsigned, plain_matmul)
    transposed = matmul_with(f"indexing_maps = {TRANSPOSED}")
    assert "has 'indexing_maps' set" in reasons(transposed, plain_matmul)
    assert body_names(rewrite(transposed, transposed_matmul)) == ["r.use"]


def test_a_variable_captures_a_default():
    @rule
    def to_contract(a, b, o, given: Attribute, cast: Attribute):
        return Rule(
            linalg.matmul(a, b, outs=[o], indexing_maps=given, cast=cast),
            to=linalg.contract(a, b, outs=[o], indexing_maps=given, cast=cast),
        )

    module = rewrite(built(lambda a: linalg.matmul(a, a, outs=[a]), M), to_contract)
    assert "linalg.contract" in str(module) and "-> (d0, d2)" in str(module)


@pytest.mark.parametrize(
    "text, matching",
    [
        ("", {None, 1}),
        ("{strides = dense<1> : vector<2xi64>}", {None, 1}),
        ("{strides = dense<2> : vector<2xi64>}", {2}),
        ("{strides = dense<2> : tensor<2xi64>, dilations = dense<1> : tensor<2xi64>}", {2}),
        ("{dilations = dense<2> : tensor<2xi64>}", set()),
    ],
)
def test_strides_match_in_any_spelling(text, matching):
    a, b, o = (f"tensor<{each}>" for each in IMAGE)
    body = f"%r = linalg.conv_2d_nhwc_hwcf {text} ins(%a, %b : {a}, {b}) outs(%o : {o}) -> {o}"
    for stride in (None, 1, 2):
        module = parse(f"%a: {a}, %b: {b}, %o: {o}", body, o)
        assert "memoized" in module.operation.get_asm(print_generic_op_form=True)

        @rule
        def erase(a, b, o, strides=stride and [stride] * 2):
            return Rule(linalg.conv_2d_nhwc_hwcf(a, b, outs=[o], strides=strides), to=o)

        assert (body_names(rewrite(module, erase)) == ["r.use"]) == (stride in matching)


@pytest.mark.parametrize(
    "body",
    [
        "%s = arith.subf %x, %y : f32",
        "%s = arith.addf %x, %z : f32",
        "%s = arith.addf %x, %f : f32",
        '%s = arith.addf %x, %y : f32 \n "r.use"(%s) : (f32) -> ()',
    ],
)
def test_another_body_does_not_match(body):
    text = f"""%r = "linalg.add"(%a, %a, %a) <{{operandSegmentSizes = array<i32: 2, 1>}}> ({{
        ^bb(%x: f32, %y: f32, %z: f32): {body}
        linalg.yield %s : f32 }}) : ({M}, {M}, {M}) -> {M}"""
    erase = rule(lambda a, o: Rule(linalg.add(a, a, outs=[o]), to=o))
    assert "another body" in reasons(parse(f"%a: {M}, %f: f32", text, M), erase)


def test_discardable_attributes_do_not_prevent_a_match():
    scalar = parse("%a: f32", "%r = arith.negf %a {tag} : f32", "f32")
    assert body_names(rewrite(scalar, rule(lambda x: Rule(arith.negf(x), to=x)))) == ["r.use"]
    assert body_names(rewrite(matmul_with("{tag}"), plain_matmul)) == ["r.use"]


def test_a_rebuilt_op_inherits_discardable_attributes():
    body = f"""%c = arith.constant 0.0 : f32
        %z = linalg.fill {{other}} ins(%c : f32) outs(%a : {M}) -> {M}
        %p = linalg.matmul {{lowering_config = "tile"}} ins(%a, %a : {M}, {M}) outs(%z : {M}) -> {M}
        %r = linalg.add ins(%p, %a : {M}, {M}) outs(%a : {M}) -> {M}"""
    module = rewrite(parse(f"%a: {M}", body, M), accumulate)
    assert "linalg.add" not in str(module) and "other" not in str(module)
    assert 'linalg.matmul {lowering_config = "tile"}' in str(module)


def test_cached_indexing_maps_are_not_inherited():
    @rule
    def dilate(a, k, o):
        old = linalg.conv_1d_nwc_wcf(a, k, outs=[o], strides=[2])
        return Rule(old, to=linalg.conv_1d_nwc_wcf(a, k, outs=[o], dilations=[2]))

    types = [f"tensor<{each}xf32>" for each in ("1x4x1", "2x1x1", "1x2x1")]
    module = built(lambda a, k, o: linalg.conv_1d_nwc_wcf(a, k, outs=[o], strides=[2]), *types)
    assert module.operation.verify()
    generic = str(run_passes(rewrite(module, dilate), "linalg-generalize-named-ops"))
    assert "d1 + d3 * 2" in generic


@pytest.mark.parametrize(
    "t, constant", [(M, f"dense<2.000000e+00> : {M}"), ("tensor<?xf32>", "2.000000e+00 : f32")]
)
def test_a_constant_input_takes_the_element_type(t, constant):
    double = rule(lambda a: Rule(Neg(a), to=linalg.mul(a, Constant(2), outs=[a])))
    assert f"value = {constant}" in str(rewrite(built(Neg, t), double))


def test_the_window_of_a_pooling_op_has_any_element_type():
    @rule
    def again(a, w, o):
        return Rule(linalg.pooling_nwc_max(a, w, outs=[o]), to=Neg(o))

    a, w, o = "tensor<1x4x1xf32>", "tensor<2xindex>", "tensor<1x3x1xf32>"
    body = f"%r = linalg.pooling_nwc_max ins(%a, %w : {a}, {w}) outs(%o : {o}) -> {o}"
    assert body_names(rewrite(parse(f"%a: {a}, %w: {w}, %o: {o}", body, o), again))[0] == "r.neg"


def test_an_op_of_ours_lowers_in_a_conversion():
    @rule
    def lower(x):
        zeros = linalg.fill(arith.constant(None, 0), outs=[generated(tensor.EmptyOp)(x.type, [])])
        return Rule(Neg(x), to=linalg.sub(zeros, x, outs=[x]))

    module = built(Neg, M)
    target = ConversionTarget()
    target.mark_unknown_op_dynamically_legal(lambda op: op.name != "r.neg")
    apply_full_conversion(module, target, pattern_set(lower))
    assert module.operation.verify()
    assert body_names(module)[:3] == ["tensor.empty", "arith.constant", "linalg.fill"]
    assert "linalg.sub" in str(module) and "0.000000e+00 : f32" in str(module)


def test_several_ops_on_memrefs_run_in_order():
    @rule
    def lower(a, b, o):
        steps = [linalg.fill(arith.constant(None, 0), outs=[o]), linalg.matmul(a, b, outs=[o])]
        return Rule(Use([a, b, o]), to=steps)

    R.load()
    t = type_of((2, 2), "memref")
    body = f'"r.use"(%0, %1, %out0) : ({t}, {t}, {t}) -> ()'
    module = ir.Module.parse(
        f"func.func @f(%0: {t}, %1: {t}, %out0: {t}) attributes {{llvm.emit_c_interface}} "
        f"{{ {body}\n return }}"
    )
    a, b = np.array([[1, 2], [3, 4]]), np.array([[5, 6], [7, 8]])
    np.testing.assert_array_equal(execute(rewrite(module, lower), [a, b], [(2, 2)]), [a @ b])


def test_a_read_does_not_move_past_an_op_on_memrefs():
    twice = rule(lambda m: Rule(Neg(memref.load(m, [])), to=memref.load(m, [])))
    body = """%v = memref.load %m[] : memref<f32>
        linalg.fill ins(%f : f32) outs(%m : memref<f32>)
        %r = "r.neg"(%v) : (f32) -> f32"""
    module = parse("%m: memref<f32>, %f: f32", body, "f32")
    assert "cannot be moved past 'linalg.fill'" in reasons(module, twice)


def attempt(each, types):
    """Why the rule does not replace a Use of such values; the IR must be valid either way."""
    with function_body(*types) as (module, *arguments):
        Use(arguments)
    before = str(module)
    with PatternProfile(trace=True) as profile:
        walk_and_apply_patterns(module, each)
    (only,) = profile.trace
    assert module.operation.verify() and only.matched == (str(module) != before)
    assert only.matched or only.reason
    return only.reason


NAMED = [
    cls
    for _, cls in inspect.getmembers(linalg, inspect.isclass)
    if getattr(cls, "_ODS_REGIONS", None) == (1, True)
    and list(inspect.signature(cls.__init__).parameters)[1:4]
    == ["result_tensors", "inputs", "outputs"]
    and cls.OPERATION_NAME not in ("linalg.generic", "linalg.elementwise", "linalg.contract")
]
ELEMENTS = ["f32", "f16", "bf16", "i1", "i32", "si8", "index", "complex<f32>", "complex<i8>"]


def test_no_operands_make_a_builder_abort(capfd):
    R.load()
    assert len(NAMED) > 80
    rng = random.Random(0)
    makers = [lambda ins, outs, cls=cls: cls([], ins, outs) for cls in NAMED] + [
        lambda ins, outs, kind=kind: linalg.ElementwiseOp([], ins, outs, kind)
        for kind in linalg.ElementwiseKind
    ]
    makers += [
        lambda ins, outs: linalg.ContractOp([], ins, outs, TRANSPOSED),
        lambda ins, outs: linalg.TransposeOp([], ins, outs[0], [0]),
        lambda ins, outs: linalg.BroadcastOp([], ins, outs[0], [0]),
    ]
    shapes = ["{}", "memref<*x{}>", "tensor<2x{}>", "memref<{}>", "memref<2x2x2x{}>"]
    found = set()
    for make in makers:

        @rule
        def lower(ins: Sequence[Value], o, make=make):
            return Rule(Use([*ins, o]), to=make(ins, [o]))

        patterns = pattern_set(lower)
        for count, element in itertools.product((2, 3), ELEMENTS):
            found.add(attempt(patterns, [f"memref<2x{element}>"] * count))
        for _ in range(12):
            shape = rng.choice(shapes)
            types = [
                rng.choice([shape, shape, *shapes]).format(
                    rng.choice(ELEMENTS[: rng.randint(1, 9)])
                )
                for _ in range(rng.randint(1, 5))
            ]
            found.add(attempt(patterns, types))
    assert "" in found and not capfd.readouterr().err
    for cause in (
        "element types 'i32', 'i32'",
        "number of ins or outs",
        "needs a ranked",
        "rank (",
    ):
        assert any(cause in each for each in found), cause


@pytest.mark.parametrize(
    "make, reason",
    [
        (lambda a, t: linalg.matmul(a, a, outs=[a], cast=t), "as its 'cast'"),
        (lambda a, t: linalg.elementwise(a, outs=[a], kind=t), "as its 'kind'"),
        (lambda a, t: linalg.matmul(a, a, outs=[a], indexing_maps=[]), "map for each operand"),
        (lambda a, t: linalg.matmul(a, a, outs=[a], indexing_maps=maps("")), "a result in each"),
        (lambda a, t: linalg.transpose(a, outs=[a], permutation=[1, 1]), "not valid"),
        (lambda a, t: linalg.transpose(a, outs=[a], permutation=[]), "at least one dimension"),
        (lambda a, t: linalg.broadcast(a, outs=[a], dimensions=[1, 1]), "only once"),
        (lambda a, t: linalg.ReduceOp([], [], [a], [0], regions=[None]), "number of ins or outs"),
        (lambda a, t: linalg.conv_2d_nhwc_hwcf(a, a, outs=[a], strides=[1]), "'strides'"),
        (lambda a, t: linalg.AddOp([], [a, a, a], []), "number of ins or outs"),
    ],
)
def test_bad_attributes_are_a_failed_match(make, reason):
    lower = rule(lambda a: Rule(Sub(a, a), to=make(a, a.type)))
    assert reason in reasons(built(lambda a: Sub(a, a), M), lower)


@pytest.mark.parametrize(
    "make, message",
    [
        (lambda a: linalg.add(a, outs=[a]), r"takes 2 input\(s\) and 1 out, but got 1 and 1"),
        (lambda a: linalg.add(a, a, outs=[a], emit_generic=True), "needs a pattern function"),
        (lambda a: linalg.add(a, a, outs=[a], strides=[1]), "unexpected keyword .*strides"),
        (lambda a: linalg.conv_1d_nwc_wcf(a, a, outs=[a], strides=[a]), "must be ints"),
        (lambda a: linalg.generic([a], [a], [], []), r"call its class with regions="),
    ],
)
def test_mistakes(make, message):
    with pytest.raises(TypeError, match=message):
        rule(lambda a: Rule(Neg(a), to=make(a)))
