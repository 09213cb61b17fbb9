"""Destination style and bufferization, against linalg and against the results when run."""

import os
import random

import numpy as np
import pytest
from mlir import ir
from mlir.dialects import arith, memref, tensor
from support import body_names, declare, function_body, new_dialect, op_names, run_passes
from tensor_support import (
    INTO,
    OVER,
    Add,
    Shaped,
    Sums,
    T,
    bufferize,
    execute,
    index,
    program,
    type_of,
)

import ext_dialects as ext
from ext_dialects import BufferizableOpInterface, DestinationStyleOpInterface, Operand, Result
from ext_dialects.rewrite import RewritePatternSet, apply_patterns_and_fold_greedily
from ext_dialects.rules import Rule, rule

SEEDS = range(2000 if os.environ.get("SOAK") else 40)
M, V = type_of([3, 3]), type_of([4])
FIELDS = {"a": Shaped, "out": Shaped, "result": Result | None}
COMPUTE = {
    "add": lambda a, b, out: a + b,
    "matmul": lambda a, b, out: out + a @ b,
    "transpose": lambda a, out: a.T,
}


@pytest.fixture(autouse=True)
def loaded(context):
    T.load()


def spell(name, operands, is_ours):
    types = ", ".join([M] * len(operands))
    if is_ours:
        return f'"t.{name}"({", ".join(operands)}) : ({types}) -> {M}'
    end = "permutation = [1, 0]" if name == "transpose" else f"-> {M}"
    inputs = f"{', '.join(operands[:-1])} : {types.partition(', ')[2]}"
    return f"linalg.{name} ins({inputs}) outs({operands[-1]} : {M}) {end}"


def random_program(seed, is_ours):
    """Ops on any earlier values, some in a loop or behind a call, and what they give."""
    rng = random.Random(seed)
    inputs = [np.array(rng.choices(range(-2, 3), k=9)).reshape(3, 3) for _ in range(2)]
    values = {f"%{number}": each for number, each in enumerate(inputs)}
    lines = [f"%c{n} = arith.constant {n} : index" for n in range(3)]
    helpers = []
    for number in range(rng.randint(1, 6)):
        name, place = rng.choice(list(COMPUTE)), rng.choice(["plain", "plain", "loop", "call"])
        operands = rng.choices(list(values), k=2 if name == "transpose" else 3)
        arrays = [values[each] for each in operands]
        value = COMPUTE[name](*arrays)
        text = spell(name, operands, is_ours)
        if place == "loop":
            value = COMPUTE[name](*arrays[:-1], value)
            text = (
                f"scf.for %i = %c0 to %c2 step %c1 iter_args(%o = {operands[-1]}) -> {M} {{ "
                f"%n = {spell(name, [*operands[:-1], '%o'], is_ours)} scf.yield %n : {M} }}"
            )
        elif place == "call":
            own = [f"%a{each}" for each in range(len(operands))]
            helpers.append(
                f"func.func private @g{number}({', '.join(f'{x}: {M}' for x in own)}) -> {M} {{ "
                f"%n = {spell(name, own, is_ours)} return %n : {M} }}"
            )
            types = ", ".join([M] * len(own))
            text = f"func.call @g{number}({', '.join(operands)}) : ({types}) -> {M}"
        lines.append(f"%v{number} = {text}")
        values[f"%v{number}"] = value
    returned = [list(values)[-1], rng.choice(list(values))]
    module = program([M, M], "\n".join(lines), [(x, M) for x in returned], "\n".join(helpers))
    return bufferize(module), inputs, [values[each] for each in returned]


@pytest.mark.parametrize("seed", SEEDS)
def test_buffers_are_reused_and_copied_as_for_linalg(seed):
    (ours, inputs, expected), (stock, _, _) = (random_program(seed, x) for x in (True, False))
    for name in ("memref.alloc", "memref.copy"):
        assert op_names(ours).count(name) == op_names(stock).count(name)
    np.testing.assert_array_equal(execute(ours, inputs, [(3, 3)] * 2), expected)


def test_results_follow_the_inits():
    with function_body(M, V, type_of([4, 2]), type_of([4], "memref")) as (module, m, v, a, buffer):
        assert Add(m, m, m).result.type == m.type == Add(m, m, m, m.type).result.type
        assert Add(buffer, buffer, buffer).result is None
        both = Sums(v, v, a)
        assert (both.first.type, both.second.type) == (v.type, v.type)
        assert len(Sums(buffer, buffer, a).results) == 0
    assert module.operation.verify()


def test_a_rule_builds_an_op_with_its_result():
    @rule
    def add_first(a, b, out):
        return Rule(Add(a, Add(b, b, out), out), to=Add(b, a, out))

    with function_body(M, M) as (module, x, y):
        ir.Operation.create(
            "builtin.unrealized_conversion_cast", [], [Add(x, Add(y, y, x), x).result]
        )
    patterns = RewritePatternSet()
    patterns.add(add_first)
    apply_patterns_and_fold_greedily(module, patterns)
    assert body_names(module).count("t.add") <= 1 and module.operation.verify()


@pytest.mark.parametrize(
    ("signature", "message"),
    [
        (f"({V}, {V}, {M}) -> {V}", "resultSegmentSizes|a result for each tensor init"),
        (f"({V}, memref<4xi64>, {M}) -> ()", "only tensors or only memrefs"),
        (f"({V}, {V}, {M}) -> ()", "a result for each tensor init, so 2, but has 0"),
    ],
)
def test_results_that_do_not_follow_are_invalid(signature, message):
    types = signature[1:].partition(")")[0].split(", ")
    op = f'"t.sums"(%0, %1, %2) {{resultSegmentSizes = array<i32: 0, 0>}} : {signature}'
    with pytest.raises(ir.MLIRError, match=message):
        program(types, op, [])


def test_an_op_has_effects_only_on_memrefs():
    with function_body(M, type_of([3, 3], "memref")) as (module, m, buffer):
        Add(m, m, m), Add(buffer, buffer, buffer), Add(buffer, buffer, buffer)
    assert body_names(run_passes(module, "canonicalize, cse")) == ["t.add", "t.add"]


def test_a_region_goes_with_its_op_but_cannot_take_tensors():
    dialect = new_dialect("u")
    fields = {"out": Shaped, "body": ext.Region, "result": Result | None}
    declare(dialect, "op", fields, INTO, BufferizableOpInterface, result=None)
    declare(dialect, "end", {"value": Operand}, ext.Pure, ext.IsTerminatorTrait)
    dialect.load()
    text = f'%r = "u.op"(%0) ({{ ^b(%x: T): "u.end"(%x) : (T) -> () }}) : ({V}) -> {V}'
    module = bufferize(program([V], text.replace("T", "i64"), [("%r", V)]))
    assert "u.end" in op_names(module) and "tensor" not in str(module)
    with pytest.raises(ir.MLIRError, match="tensors go into or come out of its regions"):
        bufferize(program([V], text.replace("T", V), [("%r", V)]))


def allocate():
    return memref.alloc(ir.Type.parse(type_of([4], "memref")), [], [])


def bump(buffer):
    one = arith.constant(ir.IntegerType.get_signless(64), 1)
    memref.store(arith.addi(memref.load(buffer, [index(0)]), one), buffer, [index(0)])
    return buffer


def bump_a_copy(self, buffers):
    memref.copy(buffers.a, new := allocate())
    return bump(new)


def around(trait, **members):
    """The op's result is overwritten, and its operand is still needed after that."""
    dialect = new_dialect("u")
    declare(dialect, "op", {"a": Shaped, "result": Result}, ext.Pure, trait, **members)
    dialect.load()
    body = f"""%r = "u.op"(%0) : ({V}) -> {V}
               %s = "t.add"(%r, %r, %r) : ({V}, {V}, {V}) -> {V}"""
    return program([V], body, [("%s", V), ("%0", V)])


def in_place(self, buffers):
    return bump(buffers.a)


@pytest.mark.parametrize(
    ("trait", "members", "first"),
    [
        (BufferizableOpInterface, {"bufferize": bump_a_copy}, 4),
        (BufferizableOpInterface(writes="a", aliases={"result": "a"}), {"bufferize": in_place}, 4),
        (BufferizableOpInterface(writes="a"), {"bufferize": in_place}, 4),
        (BufferizableOpInterface(aliases={"result": "a"}), {"bufferize": lambda _, b: b.a}, 2),
        (BufferizableOpInterface, {"bufferize": lambda _, buffers: buffers.a}, 2),
        (
            BufferizableOpInterface,
            {
                "bufferize": in_place,
                "bufferizes_to_memory_write": lambda self, operand: operand.operand_number == 0,
                "get_aliasing_values": lambda self, operand: [self.result],
            },
            4,
        ),
    ],
)
def test_a_method_builds_the_op_on_buffers(trait, members, first):
    module = bufferize(around(trait, **members))
    assert op_names(module).count("memref.alloc") <= 2
    doubled, original = execute(module, [[1, 2, 3, 4]], [4, 4])
    assert (list(doubled), list(original)) == ([first, 4, 6, 8], [1, 2, 3, 4])


def test_an_update_of_a_dead_tensor_needs_no_buffer():
    around(BufferizableOpInterface(writes="a", aliases={"result": "a"}), bufferize=in_place)
    module = bufferize(program([V], f'%r = "u.op"(%0) : ({V}) -> {V}', [("%r", V)]))
    assert "memref.alloc" not in op_names(module)


@pytest.mark.isolated
@pytest.mark.parametrize(
    ("options", "method", "message"),
    [
        ({}, in_place, "'memref.store', which writes operand 'a', but the op does not say"),
        ({"reads": []}, bump_a_copy, "'memref.copy', which reads operand 'a'"),
        ({}, lambda *_: None, "must return 1 value, but returned 0"),
        ({}, lambda *_: index(0), "cannot return index for result #0"),
        ({}, lambda self, _: self.a, "cannot return tensor<4xi64>"),
        ({}, lambda self, _: tensor.empty([4], self.a.type.element_type), "only ops on buffers"),
        ({}, lambda _, buffers: memref.dealloc(buffers.a), "cannot free operand 'a'"),
        ({}, lambda *_: 1 / 0, "division by zero"),
        ({"writes": "a", "aliases": {"result": "a"}}, bump_a_copy, "must return the buffer of"),
    ],
)
def test_a_wrong_method_is_an_error(options, method, message):
    module = around(BufferizableOpInterface(**options), bufferize=method)
    with pytest.raises(ir.MLIRError) as raised:
        bufferize(module)
    assert message in str(raised.value.__cause__) and "in bufferize on 'u.op'" in str(raised.value)
    assert module.operation.verify()


@pytest.mark.parametrize(
    ("fields", "traits", "message"),
    [
        ({}, [DestinationStyleOpInterface("x")], "names 'x'"),
        ({}, [DestinationStyleOpInterface("out", "a")], "in the order of the fields"),
        ({}, [DestinationStyleOpInterface("a", "out")], "a result field for each init"),
        ({"out": Operand[ext.I32]}, [INTO], "'out' to be a tensor or memref"),
        ({"out": ext.VariadicOperand}, [INTO], "'result' to be variadic"),
        ({}, [INTO, OVER], "given twice"),
        ({}, [BufferizableOpInterface], r"a method bufferize\(self, buffers\), or else Dest"),
        ({"result": Result}, [INTO, BufferizableOpInterface], "'result' to be optional"),
        ({"out": Operand[ext.AnyTensor]}, [INTO, BufferizableOpInterface], "to admit memrefs"),
        ({}, [INTO, BufferizableOpInterface(writes="a")], "says what the op writes"),
        ({"a": Operand[ext.AnyTensor]}, [INTO, BufferizableOpInterface], "'a' to admit memrefs"),
        ({"result": Result[ext.I32]}, [INTO], "to admit the tensor of its init"),
        ({"more": Result[ext.AnyTensor]}, [INTO], "an init for the tensor result 'more'"),
        ({"a": Operand[ext.I32]}, [BufferizableOpInterface(writes="a")], "a tensor or memref"),
    ],
)
def test_a_declaration_that_cannot_hold_is_refused(fields, traits, message):
    with pytest.raises(TypeError, match=message):
        declare(new_dialect(), "op", FIELDS | fields, *traits)
