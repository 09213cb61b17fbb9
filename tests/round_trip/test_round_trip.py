"""Any valid op, type or attribute reads back equal from its text, generic form and bytecode.

`make soak` sets SOAK to run many more.
"""

import collections
import io
import os
import random

import pytest
from mlir import ir
from mlir.dialects import arith, cf, func
from random_format import TYPES, RandomDialect

NUM_DIALECTS = 10_000 if os.environ.get("SOAK") else 300
# Each begins its line in another way.
FOLLOWERS = [
    lambda arguments: arith.addi(arguments[0], arguments[0]),
    lambda arguments: arith.addui_extended(arguments[0].type, i1(), arguments[0], arguments[0]),
    lambda arguments: ir.Operation.create("other.op"),
    lambda arguments: func.CallOp([], "f", arguments),
    lambda arguments: None,
]


def i1():
    return ir.IntegerType.get_signless(1)


def bytecode(op):
    buffer = io.BytesIO()
    op.write_bytecode(buffer)
    return buffer.getvalue()


def contents(op):
    """What an op is, other than through a printer. An attribute that is missing has its default."""
    numbers, found = {}, []

    def number(thing):
        return numbers.setdefault(thing, len(numbers))

    def visit(each):
        attributes = {name: each.attributes[name] for name in each.attributes}
        if each.name == "t.op":
            for name in each.opview.__annotations__:
                if name[0] == "a":
                    attributes[name] = repr(getattr(each.opview, name)), attributes.get(name)
        blocks = [[[a.type for a in b.arguments] for b in r.blocks] for r in each.regions]
        used = [number(thing) for thing in (*each.operands, *each.successors)]
        results = [(number(result), result.type) for result in each.results]
        found.append((each.name, attributes, blocks, used, results))
        return ir.WalkResult.ADVANCE

    op.walk(visit)
    return found


def build_module(made):
    rng = made.rng
    module = ir.Module.create()
    types = [*map(ir.Type.parse, TYPES), made.make_type(rng), made.make_type(rng)]
    with ir.InsertionPoint(module.body):
        function = func.FuncOp("f", (types, []))
    arguments = list(function.add_entry_block().arguments)
    last = function.body.blocks.append()
    with ir.InsertionPoint(last):
        func.ReturnOp([])
    with ir.InsertionPoint(function.entry_block):
        cf.br([], last)
    for _ in range(8):
        with ir.InsertionPoint(last.create_before()):
            made.build_op(arguments, last)
            if not any(name[0] == "s" for name in made.op_fields):
                rng.choice([*FOLLOWERS, lambda given: made.build_op(given, last)])(arguments)
                func.ReturnOp([])
    function.attributes["t.values"] = ir.ArrayAttr.get([made.make_attribute(rng) for _ in range(4)])
    return module


def check_dialect(seed, counts):
    made = RandomDialect(random.Random(seed))
    with ir.Context() as context, ir.Location.file("in.py", 1, 2):
        context.allow_unregistered_dialects = True
        made.dialect.load()
        for kind, make in [(ir.Type, made.make_type), (ir.Attribute, made.make_attribute)] * 6:
            value = make(made.rng)
            counts["values"] += 1
            counts["generic values"] += str(value)[2:4] == '<"'
            assert kind.parse(str(value)) == value, (seed, made.formats, str(value))
        op = build_module(made).operation
        assert op.verify()
        text = str(op)
        counts["ops"] += text.count("t.op")
        counts["generic ops"] += text.count('"t.op"(')
        for saved in (
            text,
            op.get_asm(enable_debug_info=True, use_local_scope=True),
            op.get_asm(print_generic_op_form=True),
            bytecode(op),
        ):
            try:
                read = ir.Module.parse(saved).operation
            except ir.MLIRError as error:
                raise AssertionError((seed, made.formats, saved)) from error
            assert contents(read) == contents(op), (seed, made.formats, saved)


@pytest.mark.isolated
def test_random_definitions_read_back():
    counts = collections.Counter()
    for seed in range(NUM_DIALECTS):
        check_dialect(seed, counts)
    # The generic form would always pass, so it must stay the exception.
    assert counts["generic ops"] < 0.25 * counts["ops"]
    assert counts["generic values"] < 0.25 * counts["values"]
