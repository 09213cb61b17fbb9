"""Tiled and fused ops give what NumPy does, and what cannot be tiled is an error."""

import os
import random
import sys
from typing import TypeVar

import numpy as np
import pytest
from mlir import ir
from mlir.dialects.transform import interpreter
from support import declare, new_dialect, op_names, run_passes
from tensor_support import (
    ANY,
    INTO,
    OVER,
    Shaped,
    T,
    Window,
    bufferize,
    execute,
    program,
    schedule,
    tile,
    type_of,
)

import ext_dialects as ext
from ext_dialects import Operand, Result, TilingInterface

SEEDS = range(2000 if os.environ.get("SOAK") else 60)
FIELDS = {"a": Shaped, "out": Shaped, "result": Result | None}
# The letters of each operand, which of them are inits, the loops that can be cut, and the results.
OPS = {
    "add": (["ij", "ij", "ij"], [2], "PP", lambda a, b, out: [a + b]),
    "transpose": (["ji", "ij"], [1], "PP", lambda a, out: [a.T]),
    "matmul": (["ik", "kj", "ij"], [2], "PPR", lambda a, b, out: [out + a @ b]),
    "scan": (["ij", "ij"], [1], "P-", lambda a, out: [a.cumsum(1)]),
    "sums": (["i", "i", "ij"], [0, 1], "PR", lambda p, s, a: [p + a.sum(1), s + (a * a).sum(1)]),
    "window": (["w", "k", "i"], [2], "PR", lambda a, b, out: [out + np.correlate(a, b, "valid")]),
}


@pytest.fixture(autouse=True)
def loaded(context):
    T.load()


class Builder:
    """A random tree of ops, with the value that each has."""

    def __init__(self, rng):
        self.rng, self.inputs, self.types, self.lines = rng, [], [], []

    def argument(self, shape):
        self.inputs.append(
            np.array(self.rng.choices(range(-5, 6), k=np.prod(shape))).reshape(shape)
        )
        self.types.append(type_of([self.rng.choice([size, "?"]) for size in shape]))
        return f"%{len(self.inputs) - 1}", self.types[-1], self.inputs[-1]

    def value(self, shape, depth):
        names = [n for n, (spelt, inits, *_) in OPS.items() if len(spelt[inits[0]]) == len(shape)]
        if depth == 0 or self.rng.random() < 0.3:
            return self.argument(shape)
        return self.rng.choice(self.op(self.rng.choice(names), shape, depth - 1))

    def op(self, name, shape, depth, marker=()):
        spelt, inits, _, compute = OPS[name]
        sizes = {letter: self.rng.randint(1, 7) for letter in "ijk"}
        sizes |= dict(zip(spelt[inits[0]], shape, strict=False))
        sizes["w"] = sizes["i"] + sizes["k"] - 1
        operands = [self.value([sizes[x] for x in letters], depth) for letters in spelt]
        names, types, values = zip(*operands, strict=True)
        result, results = f"%v{len(self.lines)}", [types[number] for number in inits]
        attributes = [*marker, *["resultSegmentSizes = array<i32: 1, 1>"] * (len(inits) - 1)]
        self.lines.append(
            f'{result}:{len(inits)} = "t.{name}"({", ".join(names)}) {{{", ".join(attributes)}}} '
            f": ({', '.join(types)}) -> ({', '.join(results)})"
        )
        pairs = enumerate(zip(results, compute(*values), strict=True))
        return [(f"{result}#{number}", type_, value) for number, (type_, value) in pairs]


@pytest.mark.parametrize("seed", SEEDS)
def test_random_tiles_of_random_ops_compute_what_numpy_does(seed):
    rng = random.Random(seed)
    name, how = rng.choice(list(OPS)), rng.choice(["for", "forall", "fuse", "fuse"])
    builder = Builder(rng)
    results = builder.op(name, [], depth=2 if how == "fuse" else 0, marker=["root"])
    module = program(builder.types, "\n".join(builder.lines), [each[:2] for each in results])
    cuttable = "P" if how == "forall" else "PR"
    sizes = [rng.randint(0, 8) if kind in cuttable else 0 for kind in OPS[name][2]]
    sizes[0] = sizes[0] if any(sizes) else 2
    match = "%op = transform.structured.match attributes {root} in %root : (?) -> ?\n"
    schedule(module, match + tile("op", sizes, how).replace("@", "%"))
    assert module.operation.verify() and "scf.for" in str(module)
    if rng.random() < 0.7:
        run_passes(module, "canonicalize, cse")
    found = execute(bufferize(module), builder.inputs, [each[2].shape for each in results])
    for array, (_, _, expected) in zip(found, results, strict=True):
        np.testing.assert_array_equal(array, expected)


def chain(first, second, shape=("?", 4)):
    m = type_of(shape)
    operands = {"scan": "{0}, %1", "add": "{0}, {0}, %1", "transpose": "{0}, %1"}
    lines = []
    for result, name, source in (("%p", first, "%0"), ("%c", second, "%p")):
        values = operands[name].format(source)
        types = ", ".join([m] * (values.count(",") + 1))
        lines.append(f'{result} = "t.{name}"({values}) : ({types}) -> {m}')
    return program([m, m], "\n".join(lines), [("%c", m)])


def is_in_loop(module, name):
    run_passes(module, "canonicalize, cse")
    found = []
    module.operation.walk(
        lambda op: (op.name == name and found.append(op.parent.name)) or ir.WalkResult.ADVANCE
    )
    return all(parent.startswith("scf.") for parent in found)


def test_a_producer_is_fused_unless_that_would_cut_what_must_stay_whole():
    assert is_in_loop(schedule(chain("scan", "add"), tile("add", [2, 0], "fuse")), "t.scan")
    module = schedule(chain("scan", "add"), tile("add", [2, 2], "fuse"))
    assert not is_in_loop(module, "t.scan")
    x = np.arange(20).reshape(5, 4)
    np.testing.assert_array_equal(execute(bufferize(module), [x, x], [x.shape])[0], 2 * x.cumsum(1))


def test_ours_and_linalgs_ops_fuse_into_each_other():
    m = type_of(["?", "?"])
    module = program(
        [m, m],
        f"""%a = linalg.add ins(%0, %0 : {m}, {m}) outs(%1 : {m}) -> {m}
            %s = "t.scan"(%a, %1) : ({m}, {m}) -> {m}
            %c = linalg.mul ins(%s, %0 : {m}, {m}) outs(%1 : {m}) -> {m}""",
        [("%c", m)],
    )
    fuse = "transform.structured.fuse_into_containing_op"
    schedule(
        module,
        tile("linalg.mul", [3, 0], "forall")
        + f"%u:2 = {fuse} @scan into %t#1 : (?, ?) -> (?, ?)\n"
        + f"%v:2 = {fuse} @linalg.add into %u#1 : (?, ?) -> (?, ?)",
    )
    assert is_in_loop(module, "t.scan") and is_in_loop(module, "linalg.add")
    x = np.arange(35).reshape(7, 5)
    found = execute(bufferize(module), [x, x], [x.shape])[0]
    np.testing.assert_array_equal(found, (2 * x).cumsum(1) * x)


@pytest.mark.parametrize("consumer", ["matmul", "linalg.matmul"])
@pytest.mark.parametrize("sizes", [[2, 2, 2], [0, 0, 3], [3, 2, 0]])
@pytest.mark.parametrize("how", ["fuse", "into"])
def test_a_producer_of_an_init_is_fused_only_where_that_is_right(consumer, sizes, how):
    m = type_of([4, 4])
    product = {
        "matmul": f'"t.matmul"(%t, %t, %t) : ({m}, {m}, {m})',
        "linalg.matmul": f"linalg.matmul ins(%t, %t : {m}, {m}) outs(%t : {m})",
    }[consumer]
    body = f'%t = "t.transpose"(%0, %0) : ({m}, {m}) -> {m}  %r = {product} -> {m}'
    module = program([m], body, [("%r", m)])
    if how == "fuse":
        schedule(module, tile(consumer, sizes, "fuse"))
    else:
        into = "transform.structured.fuse_into_containing_op @transpose into %t#1"
        loop = tile(consumer, [sizes[0] or 1, sizes[1]], "forall")
        # MLIR would have the producer read its input from what the loop is writing.
        with pytest.raises(ValueError, match="could not fuse"):
            schedule(module, f"{loop} %f:2 = {into} : (?, ?) -> (?, ?)")
    x = np.arange(16).reshape(4, 4)
    np.testing.assert_array_equal(execute(bufferize(module), [x], [x.shape])[0], x.T @ x.T + x.T)


def test_a_producer_with_effects_is_not_fused():
    m, buffer = type_of([2, 2]), type_of([2, 2], "memref")
    body = f"""%t = "NAME"(%0, %1) : ({buffer}, {m}) -> {m}
               %i = arith.constant 0 : index   %k = arith.constant 99 : i64
               memref.store %k, %0[%i, %i] : {buffer}
               %r = "t.add"(%t, %t, %1) : ({m}, {m}, {m}) -> {m}"""
    module = program([buffer, m], body.replace("NAME", "t.transpose"), [("%r", m)])
    schedule(module, tile("add", [1, 0], "fuse"))
    assert execute(bufferize(module), [np.ones((2, 2))] * 2, [(2, 2)])[0].max() == 2
    one_op([OVER, ext.MemWrite(), TilingInterface({"a": "ij", "out": "ij"}, "ij")], [m, m])
    module = program([buffer, m], body.replace("NAME", "u.op"), [("%r", m)])
    with pytest.raises(ir.MLIRError, match="its effects would be repeated"):
        schedule(module, tile("add", [1, 0], "fuse"))


@pytest.mark.isolated
@pytest.mark.parametrize(("tile_size", "is_error"), [(2, True), (7, False)])
def test_a_producers_tile_that_may_be_too_small_is_not_used(monkeypatch, tile_size, is_error):
    def one_element(self, result_number, offsets, sizes):
        return [*offsets, 0], [1 if is_error else TilingInterface.dim(self.b, 0), 3]

    monkeypatch.setattr(Window, "get_iteration_domain_tile_from_result_tile", one_element)
    a, b, out = type_of(["?"]), type_of(["?"]), type_of([14])
    body = f"""%w = "t.window"(%0, %1, %2) : ({a}, {b}, {out}) -> {out}
               %r = "t.add"(%w, %w, %2) : ({out}, {out}, {out}) -> {out}"""
    with ir.Context(), ir.Location.unknown():
        T.load()
        module = program([a, b, out], body, [("%r", out)])
        if is_error:
            with pytest.raises(ir.MLIRError, match=r"result_tile of 't\.window' .* makes less"):
                schedule(module, tile("add", [tile_size], "fuse"))
        else:
            assert not is_in_loop(schedule(module, tile("add", [tile_size], "fuse")), "t.window")


def test_an_op_on_memrefs_is_tiled_with_views():
    module = schedule(bufferize(chain("scan", "add")), tile("scan", [2, 0]))
    assert "memref.subview" in op_names(module)
    x = np.arange(20).reshape(5, 4)
    np.testing.assert_array_equal(execute(module, [x, x], [x.shape])[0], 2 * x.cumsum(1))


@pytest.mark.parametrize("how", ["for", "forall", "fuse"])
def test_a_dimension_that_must_stay_whole_is_not_cut(how):
    module = chain("add", "scan")
    with pytest.raises(Exception, match=r"'j' is neither parallel nor a reduction.*#1 must be 0"):
        schedule(module, tile("scan", [2, 2], how))
    x = np.arange(20).reshape(5, 4)
    assert module.operation.verify()
    np.testing.assert_array_equal(execute(bufferize(module), [x, x], [x.shape])[0], 2 * x.cumsum(1))


def test_a_tile_as_large_as_such_a_dimension_is_no_cut():
    module = schedule(chain("add", "scan"), tile("scan", [2, 4]))
    x = np.arange(20).reshape(5, 4)
    np.testing.assert_array_equal(execute(bufferize(module), [x, x], [x.shape])[0], 2 * x.cumsum(1))


def window():
    a, b, out = type_of([9]), type_of([3]), type_of([7])
    body = f'%r = "t.window"(%0, %1, %2) : ({a}, {b}, {out}) -> {out}'
    return program([a, b, out], body, [("%r", out)])


def test_a_reduction_is_not_cut_among_threads():
    with pytest.raises(Exception, match="loop #1 is a reduction"):
        schedule(window(), tile("window", [0, 2], "forall"))


def wrong_tile(self, offsets, sizes):
    return TilingInterface.slice(self.out, offsets[:1], [5])


def invalid_tile(self, offsets, sizes):
    part = TilingInterface.slice(self.out, offsets[:1], sizes[:1])
    return ir.Operation.create("arith.addi", [part.type], [part])


@pytest.mark.isolated
@pytest.mark.parametrize("how", ["for", "forall", "fuse"])
@pytest.mark.parametrize(
    ("method", "body", "message"),
    [
        ("get_loop_iterator_types", lambda self: 1 / 0, "division by zero"),
        ("get_loop_iterator_types", lambda self: ["serial", 1], "'parallel' or 'reduction'"),
        ("get_iteration_domain", lambda self: [7], "must have 2 items, but has 1"),
        ("get_iteration_domain", lambda self: [7, -1], "must be from 0"),
        ("get_iteration_domain", lambda self: [7, self.a], "must have type index"),
        ("get_iteration_domain", lambda self: self.erase(), "only a pattern may change"),
        ("get_tiled_implementation", lambda *_: None, "returned None"),
        ("get_tiled_implementation", lambda self, *_: self, "result of the op itself"),
        ("get_tiled_implementation", wrong_tile, r"must be tensor<\?xi64>, but is tensor<5xi64>"),
        ("get_tiled_implementation", invalid_tile, "built an invalid op"),
        ("get_result_tile_position", lambda self, _, *tile: tile, "must have 1 item"),
        ("get_loop_iterator_types", lambda self: [], "at least one loop"),
        ("get_result_tile_position", lambda *_: ([5], [3]), "reaches 8, which is outside"),
        ("get_result_tile_position", lambda *_: 3, "a pair of offsets and sizes"),
    ],
)
def test_a_wrong_answer_is_an_error_that_names_the_method(monkeypatch, how, method, body, message):
    monkeypatch.setattr(Window, method, body)
    with ir.Context(), ir.Location.unknown():
        T.load()
        module = window()
        with pytest.raises(Exception, match=message) as raised:
            schedule(module, tile("window", [2, 0], how))
        assert f"in {method} on" in str(raised.value)
        assert module.operation.verify() and op_names(module).count("t.window") == 1


def one_op(traits, types, fields=FIELDS):
    dialect = new_dialect("u")
    declare(dialect, "op", fields, *traits, result=None)
    dialect.load()
    values = ", ".join(f"%{number}" for number in range(len(types)))
    body = f'%r = "u.op"({values}) : ({", ".join(types)}) -> {types[-1]}'
    return program(types, body, [("%r", types[-1])])


@pytest.mark.parametrize(
    ("letters", "shapes", "message"),
    [
        ("ij", ([2], [2, 3]), "operand 'a' must have rank 2"),
        ("ij", ([2, 4], ["?", 3]), "'out' has size 3 in dimension 'j', which is 4 elsewhere"),
        ("...j", ([2, 4], [1, 2, 4]), "operand 'out' must have rank 2"),
        ("ij", (["*"], [2, 3]), "operand 'a' must be ranked"),
    ],
)
def test_the_verifier_holds_shapes_to_their_letters(letters, shapes, message):
    with pytest.raises(ir.MLIRError, match=message):
        one_op([INTO, TilingInterface({"a": letters, "out": letters})], list(map(type_of, shapes)))


def test_a_scalar_goes_to_each_tile_but_an_unlisted_tensor_is_refused():
    fields = FIELDS | {"a": Operand}
    module = one_op([OVER, TilingInterface({"out": "i_"}, "i")], ["i64", type_of([4, 3])], fields)
    assert "(i64, tensor<2x3xi64>)" in str(schedule(module, tile("u.op", [2])))
    with pytest.raises(ir.MLIRError, match="'a' is tensor<4xi64>, but TilingInterface has no"):
        ir.Operation.parse(str(module).replace("i64,", "tensor<4xi64>,"))


def test_an_op_that_overwrites_its_init_has_no_reduction():
    trait = TilingInterface({"a": "ij", "out": "i"}, "i")
    module = one_op([OVER, trait], [type_of([4, 4]), type_of([4])])
    with pytest.raises(Exception, match="'j' is neither parallel nor a reduction"):
        schedule(module, tile("u.op", [0, 2]))


def test_a_tile_that_the_op_does_not_admit_is_an_error():
    fields = FIELDS | {"a": Operand[ir.RankedTensorType[[4], ext.I64]]}
    module = one_op(
        [OVER, TilingInterface({"a": "i", "out": "i"}, "i")], [type_of([4])] * 2, fields
    )
    with pytest.raises(Exception, match=r"is not valid on a tile: .* operand 'a' must be"):
        schedule(module, tile("u.op", [2]))


def test_operands_of_one_type_stay_so_through_casts_and_layouts():
    same = TypeVar("same")
    fields = FIELDS | {"a": Operand[same], "out": Operand[same]}
    traits = [ext.BufferizableOpInterface, INTO, TilingInterface({"a": "i", "out": "i"}, "i")]
    one_op(traits, [type_of([4])] * 2, fields)
    small, any_ = type_of([4]), type_of(["?"])
    module = program(
        [small, any_],
        f"""%c = tensor.cast %0 : {small} to {any_}
            %s = tensor.extract_slice %1[1] [4] [1] : {any_} to {small}
            %r = "u.op"(%c, %1) : ({any_}, {any_}) -> {any_}
            %q = "u.op"(%s, %0) : ({small}, {small}) -> {small}""",
        [("%r", any_), ("%q", small)],
    )
    bufferize(run_passes(module, "canonicalize"))
    assert op_names(module).count("u.op") == 2


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: [TilingInterface({"a": "i", "out": "i"})], "needs DestinationStyleOpInterface"),
        (lambda: [INTO, TilingInterface], "needs a method get_loop_iterator_types"),
        (lambda: [INTO, TilingInterface({"out": "i"})], "letters for operand 'a'"),
        (lambda: [INTO, TilingInterface({"b": "i"})], "names 'b'"),
        (lambda: [INTO, TilingInterface({"a": "i j"})], "a string of letters"),
        (lambda: [INTO, TilingInterface({"a": "i", "out": "ii"})], "different letters"),
        (lambda: [INTO, TilingInterface({"a": "i", "out": "i"}, "k")], "parallel dimension 'k'"),
        (lambda: [INTO, TilingInterface({"a": "ij", "out": "i"}, "ij")], "'j' cannot be parallel"),
        (lambda: [INTO, ext.Commutative], "contradicts Commutative"),
        (lambda: [INTO, ext.BufferizableOpInterface(reads="a")], "says what the op reads"),
    ],
)
def test_a_declaration_that_cannot_hold_is_refused(make, message):
    with pytest.raises(TypeError, match=message):
        declare(new_dialect(), "op", FIELDS, *make(), result=None)


def test_tiling_and_bufferizing_a_declared_op_call_no_python():
    script = ir.Module.parse(
        f"""module attributes {{transform.with_named_sequence}} {{
              transform.named_sequence @s(%root: {ANY}) {{
                %add = transform.structured.match ops{{["t.add"]}} in %root : ({ANY}) -> {ANY}
                {tile("add", [2, 0], "fuse").replace("@", "%").replace("?", ANY)}
                %new = transform.bufferization.one_shot_bufferize %root : ({ANY}) -> {ANY}
                transform.yield }} }}"""
    )
    module, calls = chain("scan", "add"), []
    sys.setprofile(lambda frame, event, _: event == "call" and calls.append(frame.f_code.co_name))
    try:
        interpreter.apply_named_sequence(module, script.body.operations[0], script)
    finally:
        sys.setprofile(None)
    assert "memref.subview" in op_names(module)
    assert set(calls) <= {"apply_named_sequence", "_unpack_operation"}
