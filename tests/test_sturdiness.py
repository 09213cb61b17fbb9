"""One program that uses every kind of callback, run many times and broken in every place.

`make soak` sets SOAK to run it for much longer.
"""

import collections
import concurrent.futures
import ctypes
import gc
import multiprocessing
import os
import sys
from typing import Annotated

import pytest
from mlir import ir
from mlir.dialects import arith
from mlir.passmanager import PassManager
from support import body_names, new_dialect, run_passes

import ext_dialects as ext
from ext_dialects import I32, Operand, Result, rewrite
from ext_dialects.passes import Pass
from ext_dialects.rules import Rule

SOAK = bool(os.environ.get("SOAK"))
FUNCTION = """
func.func @f#(%x: i32) -> i32 attributes {tag = !t.tag<1>} {
  %0 = t.step %x 1
  %1 = t.step %0 2
  %2 = t.step %1 3
  %3 = "t.seven"() : () -> i32
  %4 = t.step %3 4
  %5 = arith.muli %2, %4 : i32
  %6 = func.call @g(%5) : (i32) -> i32
  return %6 : i32
}"""
SOURCE = (
    "".join(FUNCTION.replace("#", str(index)) for index in range(3))
    + """
func.func private @g(%x: i32) -> i32 {
  %0 = t.step %x 5
  return %0 : i32
}"""
)


def define(tick):
    """A dialect in which each callback calls `tick(kind)`, which returns None."""
    d = new_dialect()
    d.materialize_constant = lambda value, type: (
        tick("materializer") or arith.ConstantOp(type, value)
    )

    class Tag(d.Type, name="tag"):
        size: int

        def verify_invariants(self):
            tick("type verifier")

    class Checked(ext.DynamicOpTrait):
        @staticmethod
        def verify_region_invariants(op):
            tick("trait")

    class Quiet(ext.MemoryEffectsOpInterface):
        @staticmethod
        def get_effects(op, effects):
            tick("effects")

    class Seven(d.Operation, name="seven", traits=[ext.Pure]):
        out: Result[Annotated[I32, lambda type: tick("predicate") or True]]

        def fold(self, constants):
            return tick("fold") or 7

    class Step(
        d.Operation,
        name="step",
        traits=[Checked, Quiet, ext.NoInline(when=lambda op: tick("inlining"))],
    ):
        input: Operand[I32]
        n: int = ext.attribute(default_factory=lambda: tick("default") or 9)
        out: Result[I32] = ext.infer_result()
        assembly_format = "$input custom<Count>($n) attr-dict"

        @staticmethod
        def parse_count(parser):
            return tick("parser") or parser.parse_integer()

        @staticmethod
        def print_count(printer, n):
            tick("printer") or printer.print_attribute(ir.Attribute.parse(str(n)))

        @staticmethod
        def infer_return_types(fields):
            return tick("inference") or fields.input.type

        def verify_invariants(self):
            tick("verifier")

        @staticmethod
        def get_canonicalization_patterns(patterns):
            tick("hook")
            patterns.add(
                Step,
                lambda op, rw: tick("pattern") or (op.n == 1 and rw.replace_op(op, Step(op.input))),
            )

    @d.rule
    def drop_two(x: ir.Value) -> Rule:
        return Rule(Step(x, 2), to=x, when=lambda x: tick("guard") or True)

    return d, Step


def scenario(tick):
    d, Step = define(tick)
    d.load()
    module = ir.Module.parse(SOURCE)
    run_passes(module, "func.func(canonicalize,cse),inline")
    str(module)

    class Watcher(rewrite.Listener):
        def notify_operation_erased(self, op):
            tick("listener")

    patterns = rewrite.RewritePatternSet()
    patterns.add(Step, lambda op, rewriter: op.n == 3 and rewriter.replace_op(op, op.input))
    rewrite.apply_patterns_and_fold_greedily(module, patterns, listener=Watcher())

    i32, i64 = (ir.IntegerType.get_signless(width) for width in (32, 64))
    converter, target, patterns = (
        rewrite.TypeConverter(),
        rewrite.ConversionTarget(),
        rewrite.RewritePatternSet(),
    )
    converter.add_conversion(lambda type: tick("type conversion") or (i64 if type == i32 else type))
    converter.add_source_materialization(
        lambda type, values: tick("source") or arith.trunci(type, *values)
    )
    converter.add_target_materialization(
        lambda type, values: tick("target") or arith.extsi(type, *values)
    )
    patterns.add_conversion(
        Step,
        lambda op, new, _, rw: (
            tick("conversion") or rw.replace_op(op, arith.muli(new.input, new.input))
        ),
        converter,
    )
    target.add_legal_dialect(arith)
    target.add_dynamically_legal_op(Step, when=lambda op: tick("legality") or False)
    manager = PassManager()
    manager.add(Pass(patterns, target=target, anchor="func.func"))
    manager.add(Pass(lambda op: tick("pass"), anchor="func.func"))
    manager.run(module.operation)
    return body_names(module)


def cycle(tick=lambda kind: None):
    with ir.Context():
        return scenario(tick)


@pytest.mark.isolated
@pytest.mark.parametrize("error", [ZeroDivisionError, KeyboardInterrupt])
def test_an_exception_in_any_callback_comes_out(error):
    totals = collections.Counter()
    expected = cycle(lambda kind: totals.update([kind]))
    assert len(totals) == 22
    assert "t.step" not in expected
    for kind, total in totals.items():
        for position in range(total) if SOAK else {0, total // 2}:
            left = [position]

            def tick(current, kind=kind, left=left):
                left[0] -= current == kind
                if left[0] < 0:
                    left[0] = 1 << 30
                    raise error(kind)

            with ir.Context():
                with pytest.raises((error, ir.MLIRError)) as caught:
                    scenario(tick)
                wraps = error is not KeyboardInterrupt and isinstance(caught.value, ir.MLIRError)
                assert repr(caught.value.__cause__ if wraps else caught.value) == repr(error(kind))
                assert "t.step" in body_names(run_passes(ir.Module.parse(SOURCE), "canonicalize"))


def allocated_bytes():
    """What `malloc` has handed out. Resident memory moves by megabytes, and would hide a leak."""

    class Statistics(ctypes.Structure):
        _fields_ = [("counts", ctypes.c_size_t * 10)]

    read = ctypes.CDLL(None).mallinfo2
    read.restype = Statistics
    counts = read().counts
    # In blocks of their own, and in the arenas.
    return counts[4] + counts[7]


@pytest.mark.isolated
def test_memory_and_reference_counts_stay_flat():
    def measure():
        for _ in range(3):
            gc.collect()
        shared = (
            ir.IntegerAttr,
            ir.OpResult,
            ir.Operation,
            ir.OpView,
            ext.Operation,
            ext.Pure,
            ext.Type,
        )
        counts = [sys.getrefcount(each) for each in shared]
        return allocated_bytes(), len(gc.get_objects()), counts, ir.Context._get_live_count()

    for _ in range(150 if SOAK else 30):
        cycle()
    memory, objects, counts, contexts = measure()
    count = 10_000 if SOAK else 30
    for _ in range(count):
        cycle()
    after = measure()
    assert after[0] - memory < 30_000 + 100 * count
    assert after[1] - objects < 2_000
    assert after[2:] == (counts, contexts)


@pytest.mark.isolated
@pytest.mark.parametrize("kind", ["threads", "fork", "spawn"])
def test_many_at_once(kind):
    expected, count = cycle(), 200 if SOAK else 8
    if kind == "threads":
        pool = concurrent.futures.ThreadPoolExecutor(4)
    else:
        pool = concurrent.futures.ProcessPoolExecutor(2, multiprocessing.get_context(kind))
    with pool:
        assert [future.result() for future in [pool.submit(cycle) for _ in range(count)]] == [
            expected
        ] * count
