"""The pipeline from Toy to the LLVM dialect, and the JIT that runs its output."""

import ctypes
from typing import Any

import numpy
from mlir import ir
from mlir.execution_engine import ExecutionEngine
from mlir.passmanager import PassManager
from mlir.runtime.np_to_memref import UnrankedMemRefDescriptor, unranked_memref_to_numpy

from ext_dialects.passes import Pass

from .dialect import FuncOp
from .lower import PRINT, lower_to_linalg
from .optimize import infer_shapes, member_of_constant

STAGES = ("toy", "affine", "llvm")


def compile_to(stage: str, module: ir.Module, optimize: bool = False) -> None:
    """Compiles the module in place, up to and including that stage."""
    # The greedy driver also folds, so this removes structs, and later casts.
    fold = Pass([member_of_constant], "fold")
    # `inline` would otherwise canonicalize too.
    inline = ["symbol-privatize{exclude=main}", "inline{default-pipeline=}", "symbol-dce"]
    buffers = "one-shot-bufferize{bufferize-function-boundaries},buffer-deallocation-pipeline"
    needed: dict[str, list[Any]] = {
        "toy": [*inline, fold, Pass(infer_shapes, anchor=FuncOp), fold],
        "affine": [lower_to_linalg(), buffers, "convert-linalg-to-affine-loops"],
        "llvm": ["lower-affine,convert-scf-to-cf,convert-to-llvm,reconcile-unrealized-casts"],
    }
    optional = {
        "toy": ["canonicalize,cse"],
        "affine": ["func.func(canonicalize,cse,affine-loop-fusion,affine-scalrep)"],
    }
    manager = PassManager()
    for each in STAGES[: STAGES.index(stage) + 1]:
        for step in needed[each] + (optional.get(each, []) if optimize else []):
            manager.add(step)
    manager.run(module.operation)


def execute(module: ir.Module, optimize: bool = False) -> list[numpy.ndarray[Any, Any]]:
    """Compiles the module and runs `main`. Returns the tensors that it prints."""
    printed = []

    def record(buffer: Any) -> None:
        printed.append(unranked_memref_to_numpy(buffer, numpy.float64).copy())

    compile_to("llvm", module, optimize)
    callback = ctypes.CFUNCTYPE(None, ctypes.POINTER(UnrankedMemRefDescriptor))(record)
    engine = ExecutionEngine(module, opt_level=3 if optimize else 0)
    engine.register_runtime(PRINT, callback)
    engine.invoke("main")
    return printed
