"""The example of an analysis."""

import ctypes

from alignment import PROGRAM
from ext_opt import ext_opt
from mlir import ir
from mlir.execution_engine import ExecutionEngine
from support import ROOT, run_passes

CHECK = """
func.func @check(%count: i32, %rows: i32) -> i32 attributes {llvm.emit_c_interface} {
  %r:2 = func.call @main(%count, %rows) : (i32, i32) -> (i32, i32)
  %0 = arith.addi %r#0, %r#1 : i32
  return %0 : i32
}"""


def results(text):
    module = run_passes(ir.Module.parse(text), "convert-scf-to-cf,convert-to-llvm")
    engine, found = ExecutionEngine(module), []
    for arguments in [(count, rows, 0) for count in range(4) for rows in (1, 2, -7, 2**30)]:
        cells = [(ctypes.c_int32 * 1)(each) for each in arguments]
        engine.invoke("check", *cells)
        found.append(cells[-1][0])
    return found


def test_only_the_remainder_that_is_always_zero_goes(context):
    example = ROOT / "examples/dialects/alignment.py"
    done = ext_opt("--dialect", example, "--fold-remainders=report", input=PROGRAM + CHECK)
    assert done.stderr.count("always zero") == done.stdout.count(b"arith.remui") == 1
    expected = results(PROGRAM + CHECK)
    assert results(done.stdout.decode()) == expected and set(expected) == {0, 16}
