"""What a pattern may do, through the rewriter or the stock bindings."""

import pytest
from mlir import ir
from mlir.dialects import arith, cf, func, scf
from myint import AddOp, ConstantOp, MyInt, NegOp
from rewrite_support import BRANCHY, SIMPLE, drive, drivers, once
from support import body_names, op_names, run_passes

from ext_dialects import DynamicOpDefinition

pytestmark = pytest.mark.isolated


@pytest.fixture(autouse=True)
def loaded(context):
    MyInt.load()


def rewrite(fn, text=SIMPLE, root=NegOp, driver="greedy"):
    module = drive(driver, ir.Module.parse(text), root, once(fn))
    assert module.operation.verify()
    return module


@drivers
@pytest.mark.parametrize("answer", [None, True, False])
def test_new_ops_go_before_the_matched_op_at_its_location(driver, answer):
    def pattern(op, rewriter):
        locations.append(op.location)
        rewriter.replace_op(op, AddOp(arith.shli(op.input, op.input), op.input))
        return answer

    locations = []
    module = rewrite(pattern, driver=driver)
    assert body_names(module) == ["arith.muli", "arith.shli", "myint.add", "arith.xori"]
    assert [op.location for op in list(module.body.operations[0].entry_block)[1:3]] == locations * 2


@drivers
def test_ops_can_be_built_after_the_matched_op_is_gone(driver):
    def pattern(op, rewriter):
        value = op.input
        rewriter.replace_op(op, value)
        ir.Operation.create("vector.print", operands=[value])
        with rewriter.ip:
            ir.Operation.create("vector.print", operands=[ConstantOp(1).result])

    names = [
        name for name in body_names(rewrite(pattern, driver=driver)) if name != "myint.constant"
    ]
    assert names == ["arith.muli", "vector.print", "vector.print", "arith.xori"]


def function_of(op):
    return op.parent.opview


def user_of(op):
    return next(iter(op.result.uses)).owner


@drivers
@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda op, rw: rw.erase_op(op), "'arith.xori'.* still uses it"),
        (lambda op, rw: op.erase(), "still uses it"),
        (lambda op, rw: op.input.owner.erase(), "still uses it"),
        (lambda op, rw: op.detach_from_parent(), "still uses it"),
        (lambda op, rw: rw.replace_op(op, []), "it has 1 result, but got 0 values"),
        (lambda op, rw: rw.replace_op(op, [op.input, op.input]), "but got 2 values"),
        (lambda op, rw: rw.replace_op(op, op), "the op itself"),
        (lambda op, rw: rw.replace_op(op, user_of(op)), "which uses the op"),
        (lambda op, rw: rw.replace_op(op, [None]), "must be a Value"),
        (
            lambda op, rw: rw.replace_op(op, ConstantOp(1, ip=False)),
            "not in the IR being rewritten",
        ),
        (lambda op, rw: rw.replace_all_uses_with(op.input, op.result), "would use its own result"),
        (lambda op, rw: op.input.replace_all_uses_with(op.result), "would use its own result"),
        (lambda op, rw: rw.erase_op(function_of(op).parent), "not in a block"),
        (lambda op, rw: rw.move_op_before(function_of(op), op), "inside it|walk driver"),
        (
            lambda op, rw: rw.inline_block_before(op.operation.block, op, [op.input]),
            "inside it|walk driver",
        ),
        (
            lambda op, rw: rw.inline_region_before(function_of(op).body, op.operation.block),
            "inside it|walk driver",
        ),
        (lambda op, rw: op.operation.block.erase_argument(0), "still uses it"),
        (
            lambda op, rw: rw.modify_op_in_place(op, lambda: rw.replace_op(op, op.input)),
            "still changing it",
        ),
        (
            lambda op, rw: rw.replace_uses_with_if(op, op.input, lambda use: use.owner.erase()),
            "only a pattern may",
        ),
        (lambda op, rw: run_passes(function_of(op).parent, "cse"), "from inside a pattern"),
    ],
)
def test_a_refused_call_leaves_the_ir_unchanged(driver, mistake, message):
    def pattern(op, rewriter):
        with pytest.raises((ValueError, TypeError, RuntimeError), match=message):
            mistake(op, rewriter)
        ran.append(True)

    ran = []
    assert str(rewrite(pattern, driver=driver)) == str(ir.Module.parse(SIMPLE))
    assert ran


def test_a_nested_pass_cannot_erase_the_op_it_runs_on():
    DynamicOpDefinition(NegOp).set_get_canonicalization_patterns_fn(
        lambda patterns, _: patterns.add(NegOp, lambda op, rewriter: rewriter.erase_op(op.parent))
    )
    with pytest.raises(ir.MLIRError, match="rewrites only what is inside 'func.func'"):
        run_passes(ir.Module.parse(SIMPLE), "func.func(canonicalize)")


@drivers
@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (
            lambda op, rw: rw.replace_op(op, arith.constant(ir.F32Type.get(), 0.0)),
            "left an invalid op: 'arith.xori'",
        ),
        (
            lambda op, rw: arith.AddIOp(op.input, arith.constant(ir.IndexType.get(), 0)),
            "left an invalid op: 'arith.addi'",
        ),
        (lambda op, rw: AddOp(op.input, ConstantOp(1, ip=False)), "not in the IR being rewritten"),
        (lambda op, rw: op.operation.block.create_after(), "without a terminator"),
        (
            lambda op, rw: function_of(op).entry_block.operations[-1].erase(),
            "without a terminator|walk driver",
        ),
        (
            lambda op, rw: (
                op.input.owner.attributes.__delitem__("overflowFlags")
                or op.input.set_type(ir.F32Type.get())
            ),
            "left an invalid op",
        ),
    ],
)
def test_ir_left_broken_stops_the_driver(driver, mistake, message):
    module = ir.Module.parse(SIMPLE)
    with pytest.raises((ValueError, ir.MLIRError), match=message):
        drive(driver, module, NegOp, mistake)
    assert "arith.muli" in op_names(module)


@drivers
def test_what_a_pattern_keeps_cannot_be_misused(driver):
    kept = {}

    def pattern(op, rewriter):
        kept.update(
            op=op,
            again=user_of(op).operands[0].owner,
            result=op.result,
            operand=user_of(op).operands[0],
        )
        kept.update(
            results=op.results, rewriter=rewriter, survivor=user_of(op), ip=ir.InsertionPoint(op)
        )
        rewriter.replace_op(op, op.input)
        with pytest.raises(RuntimeError, match="invalidated"):
            str(op)

    _module = rewrite(pattern, driver=driver)
    for use in [
        lambda: kept["op"].input,
        lambda: kept["again"].name,
        lambda: kept["result"].type,
        lambda: str(kept["operand"]),
        lambda: kept["result"].owner,
        lambda: list(kept["result"].uses),
        lambda: kept["results"][0],
        lambda: kept["op"].clone(),
        lambda: ConstantOp(1, ip=kept["ip"]),
        lambda: kept["rewriter"].ip,
        lambda: kept["rewriter"].erase_op(kept["survivor"]),
    ]:
        with pytest.raises(RuntimeError, match=r"invalidated|only until that returns"):
            use()
    assert kept["survivor"].name == "arith.xori"


@pytest.mark.parametrize("driver", ["greedy", "canonicalize"])
def test_an_op_that_the_driver_erases_is_invalidated(driver):
    kept = []

    def pattern(op, rewriter):
        kept.append(op.input.owner)
        rewriter.replace_op(op, ConstantOp(3))

    assert "arith.muli" not in op_names(rewrite(pattern, driver=driver))
    with pytest.raises(RuntimeError, match="invalidated"):
        str(kept[0])


@drivers
def test_stock_mutations_go_through_the_driver(driver):
    def pattern(op, rewriter):
        producer, user = op.input.owner, user_of(op)
        user.attributes["seen"] = ir.UnitAttr.get()
        user.operands[1] = producer.lhs
        op.result.replace_all_uses_with(arith.shli(producer.lhs, producer.lhs))
        op.erase()
        producer.erase()

    module = rewrite(pattern, driver=driver)
    assert body_names(module) == ["arith.shli", "arith.xori"]
    assert "{seen}" in str(module)


def test_loops_survive_the_erasure_of_what_comes_next():
    def pattern(op, rewriter):
        uses, block = op.input.uses, op.operation.block
        (use,) = op.input.uses
        for each in block:
            visited.append(each.name)
            if each.name == "arith.muli":
                rewriter.replace_op(op, each.lhs)
        assert list(uses) == []
        with pytest.raises(RuntimeError, match="invalidated"):
            _ = use.owner

    visited = []
    rewrite(pattern)
    assert visited == ["arith.muli", "arith.xori", "func.return"]


def test_a_pattern_may_use_a_dialect_that_was_not_loaded():
    with ir.Context(load_on_create_dialects=[]):
        MyInt.load()
        parsed = []
        rewrite(
            lambda op, rewriter: parsed.append(str(ir.Type.parse("!llvm.ptr"))),
            driver="canonicalize",
        )
    assert parsed == ["!llvm.ptr"]


def test_setting_what_is_already_there_is_no_match():
    def mark(op, rewriter):
        op.attributes["seen"] = ir.UnitAttr.get()
        op.input = op.input

    assert "{seen}" in str(drive("greedy", ir.Module.parse(SIMPLE), NegOp, mark))


def test_replacing_some_uses():
    def pattern(op, rewriter):
        x = op.input.owner.lhs
        shifted = arith.ShLIOp(x, x, ip=ir.InsertionPoint(op.input.owner))
        rewriter.replace_all_uses_except(x, shifted, shifted)
        rewriter.replace_uses_with_if(shifted, x, lambda use: use.operand_number == 0)

    text = str(rewrite(pattern))
    assert "arith.shli %arg0, %arg0" in text
    assert "arith.muli %arg0, %0" in text
    assert "arith.xori %2, %0" in text


def test_moving_and_cloning():
    def pattern(op, rewriter):
        producer = op.input.owner
        mapping = {op.input: producer.lhs}
        copy = rewriter.clone(op, mapping)
        assert mapping[op.result] == copy.result
        rewriter.move_op_before(copy, producer)
        rewriter.move_op_after(op, producer)
        user_of(op).operands[1] = copy.result

    assert body_names(rewrite(pattern)) == ["myint.neg", "arith.muli", "myint.neg", "arith.xori"]


@drivers
def test_inlining_a_block(driver):
    def pattern(op, rewriter):
        block = op.then_block
        terminator = block.operations[-1]
        values = list(terminator.operands)
        rewriter.erase_op(terminator)
        rewriter.inline_block_before(block, op)
        with pytest.raises(RuntimeError, match="invalidated"):
            len(block.operations)
        rewriter.replace_op(op, values)

    assert body_names(rewrite(pattern, BRANCHY, scf.IfOp, driver)) == ["myint.neg"]


def test_lowering_a_region_to_branches():
    def pattern(op, rewriter):
        entry, arms = op.operation.block, [op.then_block, op.else_block]
        rest = rewriter.split_block(op)
        join = rewriter.create_block(rest, op.results.types)
        condition = op.condition
        for region in op.regions:
            rewriter.inline_region_before(region, join)
        rewriter.replace_op(op, join.arguments)
        cf.CondBranchOp(condition, [], [], *arms, ip=ir.InsertionPoint(entry))
        for arm in arms:
            terminator = arm.operations[-1]
            cf.BranchOp(list(terminator.operands), join, ip=ir.InsertionPoint(terminator))
            rewriter.erase_op(terminator)
        rewriter.merge_blocks(rest, join)

    names = body_names(rewrite(pattern, BRANCHY, scf.IfOp))
    assert names == ["cf.cond_br", "myint.neg", "cf.br", "cf.br"]


def test_erasing_and_moving_blocks():
    def pattern(op, rewriter):
        entry = op.operation.block
        spare = rewriter.create_block(entry.region)
        other = rewriter.create_block(entry.region)
        func.ReturnOp([op.input], ip=ir.InsertionPoint(spare))
        rewriter.move_block_before(other, spare)
        assert list(entry.region.blocks) == [entry, other, spare]
        rewriter.erase_block(spare)
        rewriter.erase_block(other)

    assert str(rewrite(pattern)) == str(ir.Module.parse(SIMPLE))


def test_clones_share_a_mapping_of_any_size():
    steps = "".join(f"%v{i + 1} = arith.muli %v{i}, %v0 : i32\n" for i in range(50))
    text = f"func.func @f(%v0: i32, %y: i32) -> i32 {{ {steps} return %v50 : i32 }}"

    def pattern(op, rewriter):
        first, *rest = list(op.operation.block)[:-1]
        x, y = op.operation.block.arguments
        # An op stands for its result, and is found behind any number of newer keys.
        mapping = {first: y, x: y}
        copies = [rewriter.clone(each, mapping) for each in rest]
        assert [list(each.operands) for each in copies] == [
            [before, y] for before in (y, *(each.result for each in copies[:-1]))
        ]
        assert [mapping[each.result] for each in rest] == [each.result for each in copies]
        assert rewriter.clone(rest[0], mapping).lhs == y
        mapping[first] = x
        assert rewriter.clone(rest[0], mapping).lhs == x
        assert rewriter.clone(first, mapping).result == rewriter.clone(rest[0], mapping).lhs
        with pytest.raises(ValueError, match="and its result as keys"):
            rewriter.clone(rest[0], mapping | {first: y})
        with pytest.raises(TypeError, match="a key of the mapping must be"):
            rewriter.clone(first, mapping | {0: y})

    module = drive("walk", ir.Module.parse(text), func.ReturnOp, pattern)
    assert op_names(module).count("arith.muli") == 103
