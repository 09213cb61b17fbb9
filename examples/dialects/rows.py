"""Ops on the rows of a tensor, which MLIR's own passes tile, fuse and bufferize.

Run it to see the fused loop, and the compiled function's result beside NumPy's.
"""

# mypy: disable-error-code="no-any-return"

import ctypes
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import numpy as np
from mlir import ir
from mlir.dialects import arith, math, memref, scf
from mlir.dialects.transform import interpreter
from mlir.execution_engine import ExecutionEngine
from mlir.ir import Value
from mlir.passmanager import PassManager
from mlir.runtime import get_ranked_memref_descriptor

import ext_dialects as ext
from ext_dialects import (
    F32,
    BufferizableOpInterface,
    DestinationStyleOpInterface,
    Dialect,
    MemRefOf,
    Operand,
    OptionalResult,
    Pure,
    RankedTensorOf,
    TilingInterface,
)
from ext_dialects.rewrite import PatternRewriter, RewritePatternSet, walk_and_apply_patterns

Matrix = RankedTensorOf[F32] | MemRefOf[F32]


class Rows(Dialect, name="rows"):
    """Each op computes a row of its result from the same row of its input."""


class RowOp(
    Rows.Operation,
    traits=[
        Pure,
        DestinationStyleOpInterface("out", reads_inits=False),
        BufferizableOpInterface,
        TilingInterface({"input": "ij", "out": "ij"}, parallel="i"),
    ],
):
    input: Operand[Matrix]
    out: Operand[Matrix]
    output: OptionalResult[RankedTensorOf[F32]] = ext.result(default=None)

    assembly_format = "$input `into` $out attr-dict `:` type($input) `,` type($out)"

    def build_row(self, row: Value) -> None:
        """Builds the loops that compute one row, once the op is on memrefs."""
        raise NotImplementedError

    def fold_row(self, first: float, step: Callable[[Value, Value], Value]) -> Value:
        """Builds a loop over the columns, in which `step(column, value)` gives the next value."""
        with loop(memref.dim(self.input, index(1)), arith.constant(F32.get(), first)) as columns:
            scf.YieldOp([step(columns.induction_variable, columns.inner_iter_args[0])])
        return columns.results[0]


class ScanOp(RowOp, name="scan"):
    """The running sums of each row."""

    def build_row(self, row: Value) -> None:
        def add(column: Value, total: Value) -> Value:
            total = arith.addf(total, memref.load(self.input, [row, column]))
            memref.store(total, self.out, [row, column])
            return total

        self.fold_row(0.0, add)


class SoftmaxOp(RowOp, name="softmax"):
    """The exponentials of each row, scaled so that they add up to one."""

    def build_row(self, row: Value) -> None:
        def compare(column: Value, peak: Value) -> Value:
            return arith.maximumf(peak, memref.load(self.input, [row, column]))

        def exponentiate(column: Value, total: Value) -> Value:
            power = math.exp(arith.subf(memref.load(self.input, [row, column]), peak))
            memref.store(power, self.out, [row, column])
            return arith.addf(total, power)

        def scale(column: Value, unused: Value) -> Value:
            share = arith.divf(memref.load(self.out, [row, column]), total)
            memref.store(share, self.out, [row, column])
            return unused

        peak = self.fold_row(-np.inf, compare)
        total = self.fold_row(0.0, exponentiate)
        self.fold_row(0.0, scale)


def index(number: int) -> Value:
    return arith.constant(ir.IndexType.get(), number)


@contextmanager
def loop(count: Value, *carried: Value) -> Iterator[scf.ForOp]:
    op = scf.ForOp(index(0), count, index(1), carried)
    with ir.InsertionPoint(op.body):
        yield op


def lower_to_loops(op: RowOp, rewriter: PatternRewriter) -> None:
    with loop(memref.dim(op.input, index(0))) as rows:
        op.build_row(rows.induction_variable)
        scf.YieldOp([])
    rewriter.erase_op(op)


# The distribution function of each row: the running sums of its softmax.
PROGRAM = """
!matrix = tensor<?x4xf32>
func.func @cdf(%x: !matrix {bufferization.writable = false}, %buffer: memref<?x4xf32>)
    attributes {llvm.emit_c_interface} {
  %zero = arith.constant 0 : index
  %rows = tensor.dim %x, %zero : !matrix
  %empty = tensor.empty(%rows) : !matrix
  %shares = rows.softmax %x into %empty : !matrix, !matrix
  %out = bufferization.to_tensor %buffer restrict writable : memref<?x4xf32> to !matrix
  %sums = rows.scan %shares into %out : !matrix, !matrix
  bufferization.materialize_in_destination %sums in writable %buffer
      : (!matrix, memref<?x4xf32>) -> ()
  return
}
"""

SCHEDULE = """
transform.named_sequence @fuse(%root: !transform.any_op) {{
  %scan = transform.structured.match ops{{["rows.scan"]}} in %root
      : (!transform.any_op) -> !transform.any_op
  %tile, %loop = transform.structured.fuse %scan tile_sizes [{rows}, 0]
      : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
  // The tensor between the two ops need only be as large as a tile.
  %function = transform.get_parent_op %loop {{isolated_from_above}}
      : (!transform.any_op) -> !transform.any_op
  transform.apply_patterns to %function {{
    transform.apply_patterns.tensor.fold_tensor_empty
  }} : !transform.any_op
  transform.yield
}}
"""

BUFFERIZE = """builtin.module(
    canonicalize, cse,
    one-shot-bufferize{bufferize-function-boundaries
                       function-boundary-type-conversion=identity-layout-map},
    canonicalize, cse, canonicalize, buffer-deallocation-pipeline)"""

TO_LLVM = """builtin.module(
    scf-forall-to-for, convert-bufferization-to-memref, expand-strided-metadata, lower-affine,
    convert-scf-to-cf, convert-to-llvm, reconcile-unrealized-casts)"""


def tile_and_fuse(module: ir.Module, rows: int) -> None:
    text = SCHEDULE.format(rows=rows)
    script = ir.Module.parse(f"module attributes {{transform.with_named_sequence}} {{{text}}}")
    interpreter.apply_named_sequence(module, script.body.operations[0], script)
    PassManager.parse("builtin.module(canonicalize, cse)").run(module.operation)


def compile_module(module: ir.Module) -> ExecutionEngine:
    PassManager.parse(BUFFERIZE).run(module.operation)
    patterns = RewritePatternSet()
    patterns.add([ScanOp, SoftmaxOp], lower_to_loops)
    walk_and_apply_patterns(module, patterns)
    PassManager.parse(TO_LLVM).run(module.operation)
    return ExecutionEngine(module)


def call(engine: ExecutionEngine, name: str, arrays: Sequence[np.ndarray]) -> None:
    descriptors = map(get_ranked_memref_descriptor, arrays)
    engine.invoke(name, *(ctypes.pointer(ctypes.pointer(each)) for each in descriptors))


def reference(x: np.ndarray) -> np.ndarray:
    powers = np.exp(x - x.max(axis=1, keepdims=True))
    return np.cumsum(powers / powers.sum(axis=1, keepdims=True), axis=1)


def main() -> None:
    with ir.Context(), ir.Location.unknown():
        Rows.load()
        module = ir.Module.parse(PROGRAM)
        tile_and_fuse(module, rows=2)
        print(module)

        x = np.sin(np.arange(20, dtype=np.float32)).reshape(5, 4)
        out = np.empty_like(x)
        call(compile_module(module), "cdf", [x, out])
        print(out)
        print("equal to NumPy's:", np.allclose(out, reference(x)))


if __name__ == "__main__":
    main()
