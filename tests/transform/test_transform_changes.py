"""What a step may do to the payload: build detached ops, leave it invalid, and run passes."""

import contextlib

import pytest
from mlir import ir
from mlir.dialects import arith
from mlir.dialects import transform as stock
from mlir.dialects.transform import interpreter
from mlir.passmanager import PassManager
from support import body_names
from transform_support import UNCHANGED, as_pass, both_ways, call, define

from ext_dialects import MemoryEffect, MemoryEffectsOpInterface, transform
from ext_dialects.rewrite import (
    RewritePatternSet,
    apply_op_patterns_greedily,
    apply_patterns_and_fold_greedily,
)

pytestmark = [pytest.mark.isolated, pytest.mark.usefixtures("context")]

ON_ADDS = '"t.step"(%adds) : (!op) -> ()\n'
ON_FUNCS = '"t.step"(%funcs) : (!op) -> ()\n'
CONSTANTS = '%all = transform.structured.match ops{["arith.constant"]} in %root : (!op) -> !op\n'


def define_steps(*steps):
    """Each "t.step" that runs calls the next of them, with its first payload op."""
    pending = iter(steps)

    def apply(op, rewriter, results, state):
        next(pending)(state.get_payload_ops(op.ins[0])[0], rewriter)

    return define(apply)


def cause_of(run, body):
    with pytest.raises(ir.MLIRError, match="in apply on 't.step'") as info:
        run(body)
    return str(info.value.__cause__)


@both_ways
def test_an_op_with_no_place_is_detached_until_it_is_inserted(run):
    def step(add, rewriter):
        arith.MulIOp(add.lhs, add.rhs)
        with ir.Location.name("here"):
            sub = arith.SubIOp(add.lhs, add.rhs)
        assert not sub.operation.attached
        ir.InsertionPoint(add).insert(sub)
        rewriter.replace_op(add, sub)

    define_steps(step)
    with ir.InsertionPoint((elsewhere := ir.Module.create()).body):
        assert body_names(run(ON_ADDS)) == [*UNCHANGED[:2], "arith.subi"]
    assert len(elsewhere.body.operations) == 0


@both_ways
def test_a_detached_op_cannot_outlive_its_step_if_it_uses_the_payload(run):
    kept = []
    define_steps(lambda add, _: kept.append(arith.SubIOp(add.lhs, add.rhs)))
    assert "kept 'arith.subi'" in cause_of(run, ON_ADDS)


def test_a_dropped_op_is_not_checked_after_its_operand_changes_type():
    def step(add, rewriter):
        one = add.rhs.owner
        user = arith.SubIOp(one, one)
        rewriter.replace_op(add, add.lhs)
        rewriter.replace_op(one, arith.constant(ir.IndexType.get(), 1, ip=ir.InsertionPoint(one)))
        user.erase()

    define_steps(step)
    assert "1 : index" in str(call(ON_ADDS))


def break_add(add, rewriter):
    one = add.rhs.owner
    rewriter.replace_op(one, arith.constant(ir.F32Type.get(), 1.0, ip=ir.InsertionPoint(one)))


def mend_add(add, rewriter):
    add.operands[1] = add.lhs


BETWEEN = [
    "",
    CONSTANTS + "%f = transform.get_parent_op %all : (!op) -> !op\n",
    'transform.annotate %adds "seen" : !op\n',
    'transform.foreach %adds : !op { ^bb0(%each: !op): "t.see"(%each) : (!op) -> () }\n',
]


@both_ways
@pytest.mark.parametrize("between", BETWEEN)
def test_a_later_step_may_mend_what_one_leaves_invalid(run, between):
    define_steps(break_add, mend_add)
    module = run(f"{ON_ADDS}{between}{ON_ADDS}transform.apply_dce to %funcs : !op")
    assert body_names(module) == ["arith.addi"] and module.operation.verify()


@both_ways
def test_a_terminator_may_come_a_step_later(run):
    def drop(function, rewriter):
        rewriter.erase_op(function.entry_block.operations[3])

    def put_back(function, rewriter):
        with ir.InsertionPoint(function.entry_block):
            ir.Operation.create("func.return", operands=function.arguments[:1])

    define_steps(drop, put_back)
    assert "return %arg0" in str(run(ON_FUNCS * 2))


@both_ways
@pytest.mark.parametrize(
    "after, when",
    [
        ("", "at the end of the script"),
        (ON_ADDS, "at the end of the script"),
        ("transform.apply_cse to %funcs : !op", "before 'transform.apply_cse'"),
        ("transform.apply_patterns to %funcs {} : !op", "before 'transform.apply_patterns'"),
    ],
)
def test_an_invalid_payload_reaches_no_stock_transform_and_no_caller(run, after, when):
    define_steps(break_add, lambda add, _: None)
    cause = cause_of(run, ON_ADDS + after)
    assert f"not mended {when}" in cause and "'arith.addi' op" in cause
    assert body_names(run("transform.apply_dce to %funcs : !op")) == UNCHANGED[1:]


def running(pipeline):
    return lambda op, _: PassManager.parse(pipeline).run(op)


@both_ways
def test_handles_lose_what_a_pass_in_a_step_erases(run):
    def step(function, rewriter):
        with ir.InsertionPoint.at_block_begin(function.entry_block):
            arith.constant(ir.IndexType.get(), 3)
        PassManager.parse("any(canonicalize)").run(function)

    seen = define_steps(step)
    values = "%values = transform.get_result %all[0] : (!op) -> !value\n"
    module = run(CONSTANTS + values + ON_FUNCS + '"t.see"(%all, %values) : (!op, !value) -> ()')
    assert body_names(module) == UNCHANGED[1:]
    assert seen == [["arith.constant"], ["i32"]]


def test_a_step_can_lower_the_whole_payload():
    seen = define_steps(running("builtin.module(convert-to-llvm)"))
    argument = "%x = transform.get_operand %adds[0] : (!op) -> !value\n"
    see = '"t.see"(%funcs, %adds, %x) : (!op, !op, !value) -> ()'
    assert "llvm.add" in str(call(argument + '"t.step"(%root) : (!op) -> ()' + see))
    assert seen[:2] == [[], []]


@both_ways
def test_a_step_can_apply_patterns(run):
    def step(function, rewriter):
        patterns = RewritePatternSet()
        patterns.add(arith.AddIOp, lambda op, own: own.replace_op(op, arith.muli(op.lhs, op.lhs)))
        apply_patterns_and_fold_greedily(function, patterns)

    seen = define_steps(step)
    assert body_names(run(ON_FUNCS + '"t.see"(%adds) : (!op) -> ()')) == ["arith.muli"]
    assert seen == [[]]


def test_a_pass_cannot_erase_what_a_loop_has_yet_to_visit():
    define_steps(lambda constant, _: PassManager.parse("any(cse)").run(constant.parent))
    loop = 'transform.foreach %all : !op { ^bb0(%each: !op): "t.step"(%each) : (!op) -> () }'
    assert "has yet to visit" in cause_of(call, CONSTANTS + loop)


def test_a_pipeline_that_extends_the_registry_cannot_run_inside_the_pass():
    define_steps(running("any(convert-to-llvm)"))
    assert "inside another" in cause_of(as_pass, ON_FUNCS)


ALTERNATIVE = """{ ^bb0(%copy: !op):
  %add = transform.structured.match ops{["arith.addi"]} in %copy : (!op) -> !op
  %new = "t.step"(%add) : (!op) -> !op
  transform.annotate %new "new" : !op }"""
ALTERNATIVES = f"""%f = transform.get_parent_op %adds : (!op) -> !op
  transform.alternatives %f : !op {ALTERNATIVE}, {ALTERNATIVE}"""


@both_ways
def test_a_step_changes_the_copy_that_an_alternative_works_on(run):
    classes = [arith.MulIOp, arith.SubIOp]

    def apply(op, rewriter, results, state):
        (add,) = state.get_payload_ops(op.ins[0])
        new = classes.pop(0)(add.lhs, add.rhs, ip=ir.InsertionPoint(add))
        rewriter.replace_op(add, new)
        results.set_ops(op.outs[0], [new])
        if classes:
            raise transform.SilenceableError

    define(apply)
    module = run(ALTERNATIVES)
    assert body_names(module) == [*UNCHANGED[:2], "arith.subi"] and "{new}" in str(module)


def test_such_a_copy_must_be_left_valid():
    define_steps(break_add)
    assert "left an invalid op" in cause_of(call, ALTERNATIVES)


def run_on_invalid(add, rewriter):
    break_add(add, rewriter)
    PassManager.parse("any(canonicalize)").run(add.parent)


def run_while_modifying(add, rewriter):
    rewriter.modify_op_in_place(add, lambda: PassManager.parse("any(cse)").run(add.parent))


@pytest.mark.parametrize(
    "step, message",
    [
        (run_on_invalid, "'arith.addi' op"),
        (run_while_modifying, "another change to the payload"),
        (lambda add, _: PassManager.parse("any(cse)").run(add.parent.parent), "running script"),
        (lambda add, _: apply_op_patterns_greedily(add, RewritePatternSet()), "from inside"),
    ],
)
def test_runs_that_a_step_cannot_begin(step, message):
    define_steps(step)
    cause = cause_of(as_pass, ON_ADDS)
    assert "cannot run passes or patterns" in cause and message in cause


class Appends(MemoryEffectsOpInterface):
    @staticmethod
    def get_effects(op, effects):
        transform.consumes_handle(op.op_operands, effects)
        transform.produces_handle(op.results, effects)
        return transform.modifies_payload(effects)


@pytest.mark.parametrize("model", [Appends, transform.FunctionalStyleTransformOpTrait])
def test_both_forms_of_effects_are_those_of_a_stock_op(model):
    define(lambda *_: None, model)
    module = ir.Module.parse(
        """transform.sequence failures(propagate) { ^bb0(%a: !transform.any_op):
          %b = "t.step"(%a) : (!transform.any_op) -> !transform.any_op
          %c = transform.structured.generalize %b : (!transform.any_op) -> !transform.any_op
        }"""
    )
    step, generalize, _ = module.body.operations[0].regions[0].blocks[0]
    for op in (step, generalize):
        expected = transform.consumes_handle(op.operands) + transform.produces_handle(op.results)
        found = MemoryEffectsOpInterface(op).get_effects()
        assert found == expected + transform.modifies_payload()
        assert found[1].effect is MemoryEffect.Free
    assert transform.TransformOpInterface(generalize).opview == generalize
    assert transform.TransformOpInterface.of(stock.YieldOp) is None


CALLS = """
func.func private @g() { return }
func.func @f(%x: i32) { call @g() : () -> ()  %0 = arith.addi %x, %x : i32 \n return }"""


def rename_callee(add, rewriter):
    add.parent.parent.regions[0].blocks[0].operations[0].sym_name = ir.StringAttr.get("h")


def rename_call(add, rewriter):
    add.parent.regions[0].blocks[0].operations[0].callee = ir.FlatSymbolRefAttr.get("h")


def test_a_broken_use_of_a_symbol_must_be_mended():
    define_steps(rename_callee, rename_call, rename_callee)
    assert call(ON_ADDS * 2, ir.Module.parse(CALLS)).operation.verify()
    assert "'g' does not" in cause_of(lambda body: call(body, ir.Module.parse(CALLS)), ON_ADDS)


def test_an_op_that_a_step_detaches_cannot_go_on_using_the_payload():
    kept = []
    define_steps(lambda add, _: kept.append(add.detach_from_parent()))
    assert "kept 'arith.addi'" in cause_of(lambda x: call(x, ir.Module.parse(CALLS)), ON_ADDS)


@pytest.mark.parametrize("erased", [0, 1])
def test_an_action_cannot_erase_the_next_op_of_its_walk(erased):
    define_steps(lambda op, rewriter: rewriter.erase_op(payload.body.operations[erased]), print)
    payload = ir.Module.parse("%0 = index.constant 1 %1 = arith.constant 1 : i8")
    schedule = ir.Module.parse("""!op = !transform.any_op
      module attributes {transform.with_named_sequence} {
        transform.named_sequence @main(%root: !op {transform.consumed}) {
          transform.foreach_match in %root @is_index -> @act : (!op) -> !op
          transform.yield
        }
        transform.named_sequence @is_index(%x: !op {transform.readonly}) -> !op {
          transform.match.operation_name %x ["index.constant"] : !op
          transform.yield %x : !op
        }
        transform.named_sequence @act(%x: !op {transform.readonly}) {
          "t.step"(%x) : (!op) -> ()
          transform.yield
      } }""")
    with pytest.raises(ValueError, match="yet to visit") if erased else contextlib.nullcontext():
        interpreter.apply_named_sequence(payload, schedule.body.operations[0], schedule)
    assert len(payload.body.operations) == 1
