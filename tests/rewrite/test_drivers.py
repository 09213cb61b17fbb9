"""The drivers: what they visit, announce, report and return."""

import traceback

import mlir.rewrite
import pytest
from mlir import ir
from mlir.dialects import arith, scf
from myint import AddOp, ConstantOp, MyInt, NegOp
from rewrite_support import BRANCHY, SIMPLE, drive, drivers, once
from support import body_names, declare, new_dialect, op_names, run_passes

from ext_dialects import DynamicOpDefinition, NoTerminatorTrait, Region
from ext_dialects.rewrite import (
    GreedyRewriteConfig,
    GreedyRewriteStrictness,
    Listener,
    PatternProfile,
    RewritePatternSet,
    apply_op_patterns_greedily,
    apply_patterns_and_fold_greedily,
    walk_and_apply_patterns,
)

pytestmark = pytest.mark.isolated


@pytest.fixture(autouse=True)
def loaded(context):
    MyInt.load()


def pattern_set(*entries):
    patterns = RewritePatternSet()
    for entry in entries:
        patterns.add(*entry)
    return patterns


def drop(op, rewriter):
    rewriter.replace_op(op, op.operands[0])


class Recorder(Listener):
    def __init__(self):
        self.events = []

    def notify_operation_inserted(self, op):
        self.events.append(f"+{op.name}")

    def notify_operation_erased(self, op):
        self.events.append(f"-{op.name}")

    def notify_operation_replaced(self, op, values):
        self.events.append(f"{op.name} -> {len(values)}")

    def notify_operation_modified(self, op):
        self.events.append(f"~{op.name}")

    def notify_block_inserted(self, block):
        self.events.append("+block")


def test_the_listener_sees_each_change():
    recorder = Recorder()
    patterns = pattern_set(
        (NegOp, lambda op, rewriter: rewriter.replace_op(op, arith.shli(op.input, op.input)))
    )
    module = ir.Module.parse(SIMPLE)
    assert apply_patterns_and_fold_greedily(module, patterns, listener=recorder) is True
    assert recorder.events == ["+arith.shli", "myint.neg -> 1", "~arith.xori", "-myint.neg"]
    assert apply_patterns_and_fold_greedily(module, patterns.freeze()) is False
    assert walk_and_apply_patterns(module, patterns) is False
    assert apply_op_patterns_greedily([], patterns) is False


def by_builders(op, rewriter):
    new = scf.IfOp(op.condition, op.results.types, has_else=True)
    x = op.else_block.operations[0].operands[0]
    with ir.InsertionPoint(new.then_block):
        scf.YieldOp([ir.Operation.create("myint.neg", [x.type], [x]).result])
    with ir.InsertionPoint(new.else_block):
        scf.YieldOp([x])
    return new


def by_cloning_regions(op, rewriter):
    new = ir.Operation.create("scf.if", op.results.types, [op.condition], regions=2)
    for source, target in zip(op.regions, new.regions, strict=True):
        rewriter.clone_region_before(source, target)
    return new


def detached_first(op, rewriter):
    new = op.clone(ip=False)
    rewriter.ip.insert(new)
    return new


@pytest.mark.parametrize(
    "copy",
    [
        by_builders,
        by_cloning_regions,
        detached_first,
        lambda op, _: op.clone(),
        lambda op, rw: rw.clone(op),
    ],
)
@pytest.mark.parametrize("strictness", list(GreedyRewriteStrictness))
@pytest.mark.parametrize("whole_module", [False, True])
def test_nested_ops_are_announced_once_whatever_built_them(copy, strictness, whole_module):
    module, recorder = ir.Module.parse(BRANCHY), Recorder()
    (original,) = NegOp.walk(module)
    original.attributes["old"] = ir.UnitAttr.get()

    def replace(op, rewriter):
        new = copy(op, rewriter)
        rewriter.replace_op(op, new)
        if "old" in (attributes := NegOp.walk(new)[0].attributes):
            del attributes["old"]

    patterns = pattern_set(
        (scf.IfOp, once(replace)), (NegOp, lambda op, rw: "old" in op.attributes or drop(op, rw))
    )
    config = GreedyRewriteConfig()
    config.strictness = strictness
    config.max_iterations = 1 if whole_module else 10
    if whole_module:
        # A second iteration would find the new op anyway.
        with pytest.raises(RuntimeError, match="max_iterations=1"):
            apply_patterns_and_fold_greedily(module, patterns, config, recorder)
    else:
        assert apply_op_patterns_greedily([original.parent], patterns, config, recorder)

    inserted = sorted(event for event in recorder.events if event[0] == "+")
    assert inserted == ["+block", "+block", "+myint.neg", "+scf.if", "+scf.yield", "+scf.yield"]
    assert len(NegOp.walk(module)) == (strictness == GreedyRewriteStrictness.EXISTING_OPS)
    assert module.operation.verify()


@pytest.mark.parametrize("driver", ["greedy", "canonicalize"])
def test_many_steps_with_stock_builders_converge(driver):
    def count_down(op, rewriter):
        if left := op.attributes["left"].value:
            new = ir.Operation.create(
                "myint.neg",
                op.results.types,
                [op.input],
                {"left": ir.IntegerAttr.get(op.input.type, left - 1)},
            )
            rewriter.replace_op(op, new)

    module = ir.Module.parse(SIMPLE.replace("(%0) :", "(%0) {left = 3000 : i32} :"))
    assert "left = 0" in str(drive(driver, module, NegOp, count_down))


@pytest.mark.parametrize("driver", ["greedy", "canonicalize"])
def test_a_cycle_is_an_error_that_names_its_patterns(driver):
    def neg_to_add(op, rewriter):
        rewriter.replace_op(op, AddOp(op.input, op.input))

    def add_to_neg(op, rewriter):
        rewriter.replace_op(op, NegOp(op.lhs))

    module, entries = ir.Module.parse(SIMPLE), [(NegOp, neg_to_add), (AddOp, add_to_neg)]
    DynamicOpDefinition(NegOp).set_get_canonicalization_patterns_fn(
        lambda patterns, _: [patterns.add(*e) for e in entries]
    )
    with pytest.raises(
        (RuntimeError, ir.MLIRError), match=r"did not converge(?=.*neg_to_add)(?=.*add_to_neg)"
    ):
        if driver == "greedy":
            apply_patterns_and_fold_greedily(module, pattern_set(*entries))
        else:
            run_passes(module, "func.func(canonicalize)")
    assert module.operation.verify()
    assert len(body_names(module)) == 3


def test_benefits_order_patterns():
    order = []
    entries = [(NegOp, lambda op, rewriter, b=b: order.append(b), b) for b in (1, 7, 0, 3)]
    walk_and_apply_patterns(ir.Module.parse(SIMPLE), pattern_set(*entries))
    assert order == [7, 3, 1, 0]


def test_roots_by_name_stock_and_unregistered(context):
    context.allow_unregistered_dialects = True
    seen = []

    def note(op, rewriter):
        seen.append(type(op))
        drop(op, rewriter)

    module = ir.Module.parse(SIMPLE.replace("myint.neg", "other.neg"))
    walk_and_apply_patterns(
        module, pattern_set(("other.neg", note), (arith.XOrIOp, note), ("arith.muli", note))
    )
    assert seen == [arith.MulIOp, ir.OpView, arith.XOrIOp]
    assert body_names(module) == []


@pytest.mark.parametrize("driver", [apply_patterns_and_fold_greedily, walk_and_apply_patterns])
def test_a_patterns_own_exception_comes_out_with_a_note(driver):
    class Special(Exception):
        pass

    def explode(op, rewriter):
        drop(op, rewriter)
        raise Special

    module = ir.Module.parse(SIMPLE)
    with pytest.raises(Special) as caught:
        driver(module, pattern_set((NegOp, explode), (NegOp, drop, 0)))
    assert caught.value.__notes__ == ["in pattern 'explode' on 'myint.neg' at loc(\"-\":4:8)"]
    assert caught.traceback[-1].name == "explode"
    assert body_names(module) == ["arith.muli", "arith.xori"]


def test_a_listener_may_raise_but_not_rewrite():
    class Meddler(Listener):
        def notify_operation_modified(self, op):
            ConstantOp(1, ip=ir.InsertionPoint(op))

    module = ir.Module.parse(SIMPLE)
    with pytest.raises(RuntimeError, match="only a pattern may change the IR"):
        apply_patterns_and_fold_greedily(module, pattern_set((NegOp, drop)), listener=Meddler())
    assert module.operation.verify()


@pytest.mark.parametrize(
    "driver", [mlir.rewrite.apply_patterns_and_fold_greedily, mlir.rewrite.walk_and_apply_patterns]
)
def test_a_frozen_set_works_with_the_stock_drivers(driver):
    module = ir.Module.parse(SIMPLE)
    with pytest.raises(ir.MLIRError, match="ZeroDivisionError"):
        driver(module.operation, pattern_set((NegOp, lambda op, rewriter: 1 / 0)).freeze())
    driver(module.operation, pattern_set((NegOp, drop)).freeze())
    assert "myint.neg" not in op_names(module)


def test_bad_arguments():
    module, patterns = ir.Module.parse(BRANCHY), pattern_set((NegOp, drop))
    with ir.Context():
        foreign = ir.Module.parse("")
    for call, message in [
        (lambda: patterns.add("myint.nge", drop), "has no op 'myint.nge'"),
        (lambda: patterns.add(MyInt.Operation, drop), "must have a name"),
        (lambda: patterns.add(NegOp, None), "must be callable"),
        (lambda: patterns.add(NegOp, drop, -1), "benefit"),
        (lambda: RewritePatternSet(foreign.context).add(NegOp, drop), r"call load\(\)"),
        (lambda: apply_patterns_and_fold_greedily(foreign, patterns), "different Context"),
        (
            lambda: apply_patterns_and_fold_greedily(NegOp.walk(module)[0].parent, patterns),
            "isolated from above",
        ),
        (lambda: apply_patterns_and_fold_greedily(module, [drop]), "RewritePatternSet"),
        (
            lambda: apply_patterns_and_fold_greedily(module, patterns, listener=Recorder),
            "instance of Listener",
        ),
        (lambda: apply_op_patterns_greedily([module.operation], patterns), "not in a block"),
    ]:
        with pytest.raises((TypeError, ValueError), match=message):
            call()


@drivers
def test_a_profile_says_why_a_pattern_did_not_fire(driver):
    def picky(op, rewriter):
        if op.input.owner.name == "arith.muli":
            return rewriter.notify_match_failure(op, "not after a product")
        drop(op, rewriter)

    text = SIMPLE.replace("arith.xori %1, %x : i32", '"myint.neg"(%1) : (i32) -> i32')
    with PatternProfile(trace=True) as profile:
        drive(driver, ir.Module.parse(text), NegOp, picky)
    drive(driver, ir.Module.parse(text), NegOp, picky)
    (row,) = [row for row in profile.totals if row.pattern == "picky"]
    assert (row.root, row.matches) == ("myint.neg", 1)
    assert (
        row.attempts
        == len([attempt for attempt in profile.trace if attempt.pattern == "picky"])
        >= 2
    )
    assert row.seconds > 0
    assert "picky on 'myint.neg' at loc(\"-\":4:8): no match: not after a product" in str(profile)


@pytest.mark.isolated
@pytest.mark.parametrize("driver", ["greedy", "canonicalize"])
@pytest.mark.parametrize("wrapped", ["the op", "the outermost box"])
def test_a_pattern_that_nests_without_end(context, wrapped, driver):
    dialect = new_dialect()
    box = declare(dialect, "box", {"body": Region}, NoTerminatorTrait)

    def wrap(op, rewriter):
        inner = op if wrapped == "the op" else module.body.operations[0]
        rewriter.move_op_before(inner, box(ip=ir.InsertionPoint(inner)).body.blocks.append())
        rewriter.modify_op_in_place(op, lambda: None)

    add = staticmethod(lambda patterns: patterns.add("t.work", wrap))
    work = declare(dialect, "work", {}, get_canonicalization_patterns=add)
    dialect.load()
    module, patterns = ir.Module.parse('"t.work"() : () -> ()'), RewritePatternSet()
    patterns.add(work, wrap)
    with pytest.raises((ValueError, ir.MLIRError)) as caught:
        if driver == "greedy":
            apply_patterns_and_fold_greedily(module, patterns)
        else:
            run_passes(module, "canonicalize")
    report = "".join(traceback.format_exception(caught.value))
    assert "nested ops more than 2000 deep" in report and "wrap'" in report
    assert str(module.operation.clone()).count("t.box") == 2001
