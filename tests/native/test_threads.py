"""Callbacks under multithreading, and exceptions that they raise under stock passes."""

import contextvars
import os
import signal
import sys
import threading
import time

import pytest
from mlir import ir
from mlir.passmanager import PassManager
from support import body_names, new_dialect, run_passes, run_script

from ext_dialects import I32, Operand, Pure, Result, infer_result

pytestmark = pytest.mark.isolated
HOOKS = ["verifier", "pattern", "fold", "hook"]
NESTED = "func.func(canonicalize)"


def load(on_call):
    """Loads an op with every kind of callback, each of which first calls `on_call(kind, op)`."""
    d = new_dialect()

    class Op(d.Operation, name="op", traits=[Pure]):
        input: Operand[I32]
        output: Result[I32] = infer_result()

        def verify_invariants(self):
            on_call("verifier", self)

        def fold(self, constants):
            on_call("fold", self)

        @staticmethod
        def get_canonicalization_patterns(patterns):
            on_call("hook", None)
            patterns.add(Op, twice)

    def twice(op, rewriter):
        on_call("pattern", op)
        if inner := Op.match(op.input):
            rewriter.replace_op(op, Op(inner.input))

    d.load()


def functions(count, length=3):
    ops = "".join(f'%{i + 1} = "t.op"(%{i}) : (i32) -> i32\n' for i in range(length))
    body = f'%dead = "t.op"(%0) : (i32) -> i32\n{ops} return %{length} : i32'
    return ir.Module.parse(
        "".join(f"func.func @f{i}(%0: i32) -> i32 {{ {body} }}\n" for i in range(count))
    )


def time_on_workers(action):
    """The processor time that other threads spend during `action`, over this thread's."""
    total, own = time.process_time(), time.thread_time()
    action()
    own = time.thread_time() - own
    return (time.process_time() - total - own) / own


def stock_functions(count, extra=lambda index: ""):
    ops = "".join(f"%{i + 1} = arith.muli %{i}, %{i} : i32\n" for i in range(3000))
    return ir.Module.parse(
        "".join(
            f"func.func @f{i}(%0: i32) -> i32 {{ {ops} {extra(i)} return %3000 : i32 }}\n"
            for i in range(count)
        )
    )


OUR_OP = '%ours = "t.op"(%0) : (i32) -> i32\n'
needs_two_cores = pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two cores")


@needs_two_cores
def test_native_work_is_shared_out(context):
    load(lambda kind, op: None)
    assert context.get_num_threads() == len(os.sched_getaffinity(0))
    module = stock_functions(16)
    assert any(time_on_workers(lambda: run_passes(module, NESTED)) > 0.2 for _ in range(20))


@needs_two_cores
def test_workers_hand_their_callbacks_to_the_caller(context):
    calls = []
    load(lambda kind, op: calls.append((kind, threading.get_ident())))

    def compile_once():
        module = stock_functions(8, lambda index: OUR_OP)
        share = time_on_workers(lambda: run_passes(module, "func.func(cse,canonicalize)"))
        return share > 0.02

    assert any(compile_once() for _ in range(20))
    assert {thread for _, thread in calls} == {threading.get_ident()}


@pytest.mark.parametrize("rare", [False, True])
def test_callbacks_have_their_callers_locks_and_variables(context, rare):
    lock, variable, local = threading.RLock(), contextvars.ContextVar("v"), threading.local()
    seen = set()

    def look(kind, op):
        with lock:
            seen.add((kind, variable.get(None), getattr(local, "value", None)))

    load(look)
    variable.set("set")
    local.value = "mine"
    keep = OUR_OP + "vector.print %ours : i32\n"
    with lock:
        module = stock_functions(6, lambda index: keep) if rare else functions(300)
        assert "t.op" in str(run_passes(module, NESTED))
    assert seen == {(kind, "set", "mine") for kind in HOOKS}


@pytest.mark.parametrize("failing", ["verifier", "pattern", "fold"])
def test_an_exception_in_work_that_was_handed_over(context, failing):
    armed = []
    load(lambda kind, op: kind in armed and 1 / 0)
    for _ in range(5):
        armed.clear()
        module = stock_functions(4, lambda index: OUR_OP + "vector.print %ours : i32\n")
        armed.append(failing)
        with pytest.raises(ir.MLIRError, match="ZeroDivisionError"):
            run_passes(module, NESTED)
    armed.clear()
    assert body_names(run_passes(module, NESTED)).count("t.op") == 4


@pytest.mark.parametrize("pool", ["default", "given", "set later", "re-enabled", "off"])
def test_callbacks_in_many_functions(pool):
    shared = ir.ThreadPool()
    with ir.Context(thread_pool=shared if pool == "given" else None) as context:
        contexts = []
        load(lambda kind, op: contexts.append(ir.Context.current))
        if pool == "set later":
            context.set_thread_pool(shared)
        if pool in ("re-enabled", "off"):
            context.enable_multithreading(False)
            context.enable_multithreading(pool != "off")
        module = functions(200, 20)
        assert module.operation.verify()
        assert str(module).count("t.op") == 200 * 21
        assert len(body_names(run_passes(module, NESTED))) == 200
        assert all(each is context for each in contexts)


def test_patterns_may_print_while_other_functions_are_rewritten(context):
    load(lambda kind, op: kind == "pattern" and str(op.input) + str(op))
    assert len(body_names(run_passes(functions(30), "func.func(cse,canonicalize)"))) == 30


def test_ir_printing_with_python_verifiers(context, capfd):
    load(lambda kind, op: None)
    manager = PassManager.parse(f"builtin.module({NESTED})")
    manager.enable_ir_printing()
    manager.run(functions(100, 20).operation)
    assert capfd.readouterr().err.count("IR Dump After") == 100


@pytest.mark.parametrize("verify_each", [True, False])
@pytest.mark.parametrize("pipeline", ["canonicalize", NESTED, "inline"])
@pytest.mark.parametrize("failing", HOOKS)
def test_an_exception_fails_the_run(context, failing, pipeline, verify_each):
    armed = False

    def explode(kind, op):
        if armed and kind == failing:
            raise KeyError("boom")

    load(explode)
    module = functions(20)
    manager = PassManager.parse(f"builtin.module({pipeline})")
    manager.enable_verifier(verify_each or failing == "verifier")
    armed = True
    with pytest.raises(
        ir.MLIRError, match=r"(?s)Traceback.*in explode.*KeyError: 'boom'"
    ) as caught:
        manager.run(module.operation)
    assert isinstance(caught.value.__cause__, KeyError)
    armed = False
    assert len(body_names(run_passes(module, pipeline))) == 20


def test_a_manager_whose_hook_raised_does_not_run_without_its_patterns(context):
    failures = [KeyError()]

    def explode(kind, op):
        if kind == "hook" and failures:
            raise failures.pop()

    load(explode)
    module, manager = functions(1), PassManager.parse("builtin.module(canonicalize)")
    for message in ("KeyError", "make a new PassManager"):
        with pytest.raises(ir.MLIRError, match=message):
            manager.run(module.operation)


@pytest.mark.parametrize("failing", HOOKS)
def test_an_emitted_error_fails_the_run(context, failing):
    armed = []
    load(lambda kind, op: kind in armed and ir.Location.current.emit_error("on purpose"))
    module = functions(5)
    armed.append(failing)
    with pytest.raises(ir.MLIRError, match="on purpose"):
        run_passes(module, NESTED)


@pytest.mark.parametrize("failing", HOOKS)
def test_keyboard_interrupt_stays_itself(context, failing):
    armed = []

    def interrupt(kind, op):
        if kind in armed:
            raise KeyboardInterrupt

    load(interrupt)
    module = functions(5)
    armed.append(failing)
    with pytest.raises(KeyboardInterrupt):
        run_passes(module, NESTED)


def test_a_verifier_that_raises_is_not_swallowed_by_printing(context):
    armed = []
    load(lambda kind, op: armed and 1 / 0)
    module = functions(2)
    armed.append(True)
    with pytest.raises(ZeroDivisionError):
        str(module)


def test_ctrl_c_stops_an_endless_pattern(context):
    # A background job starts with the signal ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)

    def spin(kind, op):
        if kind == "pattern":
            os.kill(os.getpid(), signal.SIGINT)
            while True:
                time.sleep(0.001)

    load(spin)
    with pytest.raises(KeyboardInterrupt):
        run_passes(functions(2, 5000), "func.func(cse,canonicalize)")


def test_python_threads_with_a_context_each():
    counts = []

    def work():
        for _ in range(3):
            with ir.Context():
                load(lambda kind, op: None)
                counts.append(len(body_names(run_passes(functions(100, 10), NESTED))))

    threads = [threading.Thread(target=work) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert counts == [100] * 12


def test_callbacks_that_recurse_without_end(context):
    load(lambda kind, op: kind == "verifier" and functions(1))
    with pytest.raises((ir.MLIRError, RecursionError), match="recursion"):
        functions(1)


def test_exit_while_a_daemon_thread_runs_passes():
    done = run_script(f"""
        import sys, threading, time
        sys.path[:0] = {sys.path!r}
        from test_threads import *
        def work():
            with ir.Context():
                load(lambda kind, op: time.sleep(0.0001))
                while True:
                    run_passes(functions(50), NESTED)
        threading.Thread(target=work, daemon=True).start()
        time.sleep(0.2)
    """)
    assert (done.returncode, done.stderr) == (0, "")


def test_a_context_works_after_fork(context):
    load(lambda kind, op: None)
    run_passes(functions(50), NESTED)
    child = os.fork()
    if child == 0:
        os._exit(len(body_names(run_passes(functions(50), NESTED))))
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 50
