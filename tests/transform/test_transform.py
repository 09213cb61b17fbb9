import gc
import weakref

import pytest
from mlir import ir
from mlir.dialects import arith
from mlir.dialects.transform import AnyOpType, interpreter
from support import body_names, new_dialect, run_passes, run_script
from transform_support import (
    ALIASES,
    PAYLOAD,
    STEP,
    UNCHANGED,
    as_pass,
    both_ways,
    call,
    define,
    script,
)

from ext_dialects import MemoryEffectsOpInterface, Operand, Pure, Result
from ext_dialects.transform import (
    DefiniteError,
    DiagnosedSilenceableFailure,
    FunctionalStyleTransformOpTrait,
    NavigationTransformOpTrait,
    PatternDescriptorOpInterface,
    SilenceableError,
    TransformOpInterface,
)

pytestmark = pytest.mark.isolated


def raised_by(apply, body=STEP, run=call):
    define(apply)
    with pytest.raises(ir.MLIRError, match="in apply on 't.step'") as info:
        run(body)
    return info.value.__cause__


def add_to_sub(op, rewriter, results, state):
    new = []
    for add in state.get_payload_ops(op.ins[0]):
        with ir.InsertionPoint(add):
            new.append(arith.SubIOp(add.lhs, add.rhs))
        rewriter.replace_op(add, new[-1])
    results.set_ops(op.outs[0], new)
    return DiagnosedSilenceableFailure.Success


@both_ways
def test_an_op_rewrites_the_payload_and_hands_on_the_new_ops(context, run):
    seen = define(add_to_sub, FunctionalStyleTransformOpTrait)
    module = run(STEP + '"t.see"(%out) : (!op) -> ()')
    assert body_names(module) == ["arith.constant", "arith.constant", "arith.subi"]
    assert seen == [["arith.subi"]]


def test_ops_values_and_params_pass_through(context):
    def reverse(op, rewriter, results, state):
        results.set_params(op.outs[0], state.get_params(op.ins[2]))
        results.set_values(op.outs[1], state.get_payload_values(op.ins[1]))
        results.set_ops(op.outs[2], iter(state.get_payload_ops(op.ins[0])))

    seen = define(reverse, NavigationTransformOpTrait)
    call("""
        %v = transform.get_result %adds[0] : (!op) -> !value
        %p = transform.param.constant 7 : i8 -> !param
        %r:3 = "t.step"(%funcs, %v, %p) : (!op, !value, !param) -> (!param, !value, !op)
        "t.see"(%r#0, %r#1, %r#2) : (!param, !value, !op) -> ()""")
    assert seen == [["7 : i8"], ["i32"], ["func.func", "func.func"]]


@pytest.mark.parametrize("effects_first", [False, True])
def test_models_can_be_attached_after_loading(context, effects_first):
    dialect = new_dialect()

    class Step(dialect.Operation, name="step"):
        target: Operand[AnyOpType]
        out: Result[AnyOpType[()]]

    class Model:
        @staticmethod
        def apply(op, rewriter, results, state):
            for add in state.get_payload_ops(op.target):
                rewriter.replace_op(add, add.lhs)
            results.set_ops(op.out, [])

    dialect.load()
    steps = [
        lambda: TransformOpInterface.attach("t.step", target=Model, context=context),
        lambda: FunctionalStyleTransformOpTrait.attach("t.step", context),
    ]
    for attach in reversed(steps) if effects_first else steps:
        assert attach()
    assert "arith.addi" not in body_names(call(STEP))
    with pytest.raises(ValueError, match="not defined in Python"):
        TransformOpInterface.attach("arith.addi", target=Model)


def test_a_consumed_handle_cannot_be_used_again(context):
    define(add_to_sub, FunctionalStyleTransformOpTrait)
    with pytest.raises(ValueError, match="invalidated by a previously executed"):
        call(STEP + '"t.see"(%adds) : (!op) -> ()')

    schedule = ir.Module.parse(ALIASES + script(STEP + '"t.see"(%adds) : (!op) -> ()'))
    options = interpreter.TransformOptions()
    options.expensive_checks = False
    with pytest.raises(
        ValueError, match="operand #0 of 't.see' is a handle that has been consumed"
    ):
        interpreter.apply_named_sequence(
            ir.Module.parse(PAYLOAD), schedule.body.operations[0], schedule, options
        )


@pytest.mark.parametrize("allowed", [False, True])
def test_repeated_ops_in_a_consumed_handle(context, allowed):
    counts = []
    define(
        lambda op, rewriter, results, state: counts.append(len(state.get_payload_ops(op.ins[0]))),
        FunctionalStyleTransformOpTrait,
        allow_repeated_handle_operands=lambda op: allowed,
    )
    body = """
        %twice = transform.replicate num(%funcs) %adds : !op, !op
        "t.step"(%twice) : (!op) -> ()"""
    if allowed:
        call(body)
        assert counts == [2]
    else:
        with pytest.raises(ValueError, match="more than once"):
            call(body)


def test_other_handles_follow_what_is_replaced_and_erased(context):
    def change(op, rewriter, results, state):
        f, g = state.get_payload_ops(op.ins[0])
        _, unused, add, _ = f.entry_block.operations
        rewriter.replace_op(add, arith.AddIOp(add.rhs, add.lhs, ip=ir.InsertionPoint(add)))
        unused.erase()
        rewriter.erase_op(g)

    def find(op, rewriter, results, state):
        f, g = state.get_payload_ops(op.ins[0])
        results.set_values(op.outs[0], [f.entry_block.operations[1].result, *g.arguments])

    seen = define(lambda op, *rest: (find if op.outs else change)(op, *rest))
    call("""
        %doomed = "t.step"(%funcs) : (!op) -> !value
        "t.step"(%funcs) : (!op) -> ()
        %n = transform.num_associations %doomed : (!value) -> !transform.param<i64>
        "t.see"(%adds, %funcs, %doomed, %n) : (!op, !op, !value, !transform.param<i64>) -> ()""")
    assert seen == [["arith.addi"], ["func.func"], [], ["0 : i64"]]


@pytest.mark.parametrize("victim", ["current", "last"])
def test_a_loop_stops_if_an_op_that_it_has_yet_to_visit_is_erased(context, victim):
    def erase(op, rewriter, results, state):
        (current,), functions = (state.get_payload_ops(handle) for handle in op.ins)
        rewriter.erase_op(current if victim == "current" else functions[-1])

    define(erase)
    loop = """transform.foreach %funcs : !op {
        ^bb0(%each: !op):
          "t.step"(%each, %funcs) : (!op, !op) -> ()
        }"""
    if victim == "current":
        assert len(call(loop).body.operations) == 0
    else:
        with pytest.raises(ValueError, match="erased 'func.func'.* has yet to visit"):
            call(loop)


def fail_with(outcome):
    def apply(op, rewriter, results, state):
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    return apply


SUPPRESSED = f"""
    transform.sequence %root : !op failures(suppress) {{
    ^bb0(%arg: !op):
      {STEP}
      "t.see"(%out) : (!op) -> ()
    }}"""


@both_ways
@pytest.mark.parametrize(
    "outcome", [DiagnosedSilenceableFailure.SilenceableFailure, SilenceableError("no luck")]
)
def test_a_silenceable_failure_is_reported_unless_suppressed(context, run, outcome):
    seen = define(fail_with(outcome))
    run(SUPPRESSED)
    assert seen == [[]]
    reason = ": no luck" if isinstance(outcome, Exception) else ""
    with pytest.raises((ValueError, ir.MLIRError), match="'t.step' failed to apply" + reason):
        run(STEP)


@both_ways
@pytest.mark.parametrize("outcome", [DiagnosedSilenceableFailure.DefiniteFailure, DefiniteError()])
def test_a_definite_failure_cannot_be_suppressed(context, run, outcome):
    seen = define(fail_with(outcome))
    with pytest.raises((ValueError, ir.MLIRError), match="'t.step' failed to apply"):
        run(SUPPRESSED)
    assert seen == []


@both_ways
def test_an_exception_comes_out_of_the_stock_call(context, run):
    error = KeyError("lost")
    assert raised_by(fail_with(error), SUPPRESSED, run) is error
    assert body_names(run("")) == UNCHANGED


@both_ways
def test_an_emitted_error_fails_the_run(context, run):
    def apply(op, rewriter, results, state):
        op.location.emit_error("my own words")
        return DiagnosedSilenceableFailure.SilenceableFailure

    define(apply)
    with pytest.raises((ValueError, ir.MLIRError), match="my own words"):
        run(SUPPRESSED)


def set_twice(op, rewriter, results, state):
    results.set_ops(op.outs[0], [])
    results.set_ops(op.outs[0], [])


def erase_after_setting(op, rewriter, results, state):
    (add,) = state.get_payload_ops(op.ins[0])
    results.set_ops(op.outs[0], [add])
    rewriter.replace_op(add, add.lhs)


def leave_invalid(op, rewriter, results, state):
    (add,) = state.get_payload_ops(op.ins[0])
    add.result.set_type(ir.F32Type.get())
    results.set_ops(op.outs[0], [])


def detached():
    return arith.ConstantOp(ir.IndexType.get(), 0, ip=False)


def foreign():
    return ir.UnitAttr.get(ir.Context())


MISTAKES = {
    "without setting result #0 ('outs'); call results.set_ops": lambda op, w, r, s: None,
    "DiagnosedSilenceableFailure or None, but got True": lambda op, w, r, s: True,
    "use get_payload_ops": lambda op, w, r, s: s.get_params(op.ins[0]),
    "handle to values": lambda op, w, r, s: s.get_payload_values(op.ins[0]),
    "takes an operand of 't.step'": lambda op, w, r, s: s.get_payload_ops(op.outs[0]),
    "takes a result of 't.step'": lambda op, w, r, s: r.set_ops(op.ins[0], []),
    "use set_ops": lambda op, w, r, s: r.set_values(op.outs[0], []),
    "an item of result #0": lambda op, w, r, s: r.set_ops(op.outs[0], [3]),
    "a sequence of ops": lambda op, w, r, s: r.set_ops(op.outs[0], op),
    "not in the payload": lambda op, w, r, s: r.set_ops(op.outs[0], [detached()]),
    "has been set already": set_twice,
    "has been invalidated": erase_after_setting,
    "left an invalid op": leave_invalid,
    "with an InsertionPoint": lambda op, w, r, s: arith.constant(ir.IndexType.get(), 0, ip=w.ip),
    "cannot erase 't.step'": lambda op, w, r, s: op.erase(),
    "cannot erase 'transform.named_sequence'": lambda op, w, r, s: w.erase_op(op.parent),
    "cannot run passes": lambda op, w, r, s: call("", s.get_payload_ops(op.ins[0])[0]),
}


@both_ways
@pytest.mark.parametrize("message", MISTAKES)
def test_mistakes_in_apply_are_errors(context, run, message):
    assert message in str(raised_by(MISTAKES[message], run=run))


def test_params_must_be_attributes_of_the_same_context(context):
    def apply(op, rewriter, results, state):
        with pytest.raises(TypeError, match="an attribute"):
            results.set_params(op.outs[0], [1])
        results.set_params(op.outs[0], [foreign()])

    assert "Context" in str(raised_by(apply, '%p = "t.step"() : () -> !param'))


def test_a_result_must_fit_its_handle_type(context):
    define(lambda op, w, results, s: results.set_ops(op.outs[0], s.get_payload_ops(op.ins[0])))
    with pytest.raises(ValueError, match="incompatible payload operation name"):
        call('%0 = "t.step"(%adds) : (!op) -> !transform.op<"func.func">')


@both_ways
def test_kept_objects_raise(context, run):
    kept = []

    def apply(op, rewriter, results, state):
        if not kept:
            (add,) = state.get_payload_ops(op.ins[0])
            kept.extend([op, rewriter, results, state, add.operation.block.operations[1]])
            return
        old, rewriter, results, state, unused = kept
        for use in (
            lambda: rewriter.ip,
            lambda: results.set_ops(old.ins[0], []),
            lambda: state.get_payload_ops(old.ins[0]),
        ):
            with pytest.raises(RuntimeError, match="only until that returns"):
                use()
        with pytest.raises(RuntimeError, match="erased|invalidated"):
            str(unused)
        kept.append("checked")

    define(apply)
    step = '"t.step"(%adds) : (!op) -> ()\n'
    run(step + "transform.apply_dce to %funcs : !op\n" + step)
    assert kept[-1] == "checked"
    with pytest.raises(RuntimeError, match="only until that returns"):
        kept[3].get_params(detached())


def test_a_script_may_replace_its_payload_root(context):
    seen = define(add_to_sub)
    module = ir.Module.parse(PAYLOAD)
    add = module.body.operations[0].entry_block.operations[2]
    call(STEP + STEP.replace("%out", "%again") + '"t.see"(%out) : (!op) -> ()', add)
    assert seen == [["arith.subi"]]
    with pytest.raises(RuntimeError, match="erased|invalidated"):
        str(add)


def built_script():
    """A script with a "t.step" that the verifier has not seen."""
    schedule = ir.Module.parse(ALIASES + script(""))
    block = schedule.body.operations[0].regions[0].blocks[0]
    ir.Operation.create(
        "t.step", operands=[block.arguments[0]], ip=ir.InsertionPoint.at_block_terminator(block)
    )
    return ir.Module.parse(PAYLOAD), schedule.body.operations[0], schedule


def test_missing_effects_are_an_error(context):
    define(add_to_sub, effects=None)
    with pytest.raises(ir.MLIRError, match="requires memory effects on operands"):
        call(STEP)
    with pytest.raises(ValueError, match="requires memory effects on operands"):
        interpreter.apply_named_sequence(*built_script())


def test_an_exception_in_get_effects_is_raised(context):
    define(add_to_sub, MemoryEffectsOpInterface, get_effects=lambda op, effects: 1 / 0)
    with pytest.raises(ir.MLIRError, match="ZeroDivisionError"):
        interpreter.apply_named_sequence(*built_script())


def test_merging_scripts_raises_what_a_verifier_raises(context):
    armed = []
    define(add_to_sub, verify_invariants=lambda op: 1 / 0 if armed else None)
    library = ir.Module.parse(ALIASES + script(STEP))
    target = ir.Module.parse("module attributes {transform.with_named_sequence} {}")
    armed.append(True)
    with pytest.raises(ir.MLIRError, match="ZeroDivisionError"):
        interpreter.copy_symbols_and_merge_into(target, library)


def test_an_op_without_the_interface_is_an_error(context):
    dialect = new_dialect()

    class Step(dialect.Operation, name="step"):
        target: Operand

    dialect.load()
    with pytest.raises(ValueError, match="'t.step'.* does not implement TransformOpInterface"):
        interpreter.apply_named_sequence(*built_script())
    with pytest.raises(ir.MLIRError, match="'t.step'.* does not implement TransformOpInterface"):
        as_pass('"t.step"(%adds) : (!op) -> ()')


def test_operands_and_results_must_be_handles(context):
    define(add_to_sub)
    with pytest.raises(ir.MLIRError, match="result #0 must be a handle or a parameter"):
        call('%0 = "t.step"() : () -> i32')


def test_effects_decide_what_canonicalize_removes(context):
    define(add_to_sub, NavigationTransformOpTrait)
    text = ALIASES + script(STEP + '"t.see"(%adds) : (!op) -> ()')
    names = body_names(run_passes(ir.Module.parse(text), "canonicalize"))
    assert "t.see" in names and "t.step" not in names


def test_errors_at_class_definition():
    base = new_dialect().Operation
    with pytest.raises(TypeError, match="define apply"):
        type("A", (base,), {}, name="a", traits=[TransformOpInterface])
    with pytest.raises(TypeError, match="TransformOpInterface contradicts"):
        type("B", (base,), {"apply": add_to_sub}, name="b", traits=[TransformOpInterface, Pure])
    with pytest.raises(TypeError, match="define populate_patterns"):
        type("C", (base,), {}, name="c", traits=[PatternDescriptorOpInterface])


def test_a_script_from_another_context_is_an_error(context):
    with pytest.raises(ValueError, match="Context"):
        call("", ir.Module.parse(PAYLOAD, ir.Context()))


def test_nested_interpreters_run_on_threads(context):
    define(add_to_sub, FunctionalStyleTransformOpTrait)
    text = ALIASES + f"module {{ {PAYLOAD} {script(STEP)} }}" * 8
    module = run_passes(ir.Module.parse(text), "builtin.module(transform-interpreter)")
    assert body_names(module).count("arith.subi") == 8


def test_the_context_is_released():
    with ir.Context() as context:
        define(add_to_sub)
        call(STEP)
    reference = weakref.ref(context)
    del context
    gc.collect()
    assert reference() is None


def test_the_example_reduces_only_powers_of_two():
    result = run_script("import schedule; schedule.main()")
    assert "arith.muli %arg0, %c3_i32" in result.stdout, result.stderr
    assert "arith.shli %0, %c3_i32_0 {reduced}" in result.stdout
