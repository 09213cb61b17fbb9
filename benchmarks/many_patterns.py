"""Times rules against the same patterns in C++, as their number on one root grows.

It compiles many_patterns.cpp, which runs in a context that this library has not touched.
"""

import ctypes
import os
import subprocess
import tempfile
import time
from importlib import metadata
from pathlib import Path

from mlir import ir
from mlir.dialects import arith

from ext_dialects.rewrite import RewritePatternSet, apply_patterns_and_fold_greedily
from ext_dialects.rules import Constant, Rule, rule

SIZE, ROUNDS = 10_000, 9


def compile_patterns(directory: str) -> ctypes.CDLL:
    site = Path(metadata.distribution("xtc-mlir-dev").locate_file(""))
    libraries = [
        *site.glob("mlir/_mlir_libs/libMLIRPythonCAPI.*"),
        *site.glob("llvm/lib/libLLVM.*"),
    ]
    output = Path(directory, "patterns.so")
    command = [os.environ.get("CXX", "c++"), "-O2", "-DNDEBUG", "-std=c++17", "-fno-rtti", "-fPIC"]
    command += [f"-isystem{site / each / 'include'}" for each in ("mlir", "llvm")]
    command += ["-shared", Path(__file__).with_suffix(".cpp"), *libraries, "-o", output]
    subprocess.run(command, check=True)
    library = ctypes.CDLL(output)
    library.freeze.restype = ctypes.c_void_p
    return library


def address(wrapper: ir.Context | ir.Operation) -> ctypes.c_void_p:
    name = f"mlir.ir.{'Context' if isinstance(wrapper, ir.Context) else 'Operation'}._CAPIPtr"
    unwrap = ctypes.pythonapi.PyCapsule_GetPointer
    unwrap.restype, unwrap.argtypes = ctypes.c_void_p, [ctypes.py_object, ctypes.c_char_p]
    return ctypes.c_void_p(unwrap(wrapper._CAPIPtr, name.encode()))


def program(count: int) -> str:
    """Half of its constants have a pattern."""
    constants = [f"%k{k} = arith.constant {k + 1} : i32" for k in range(2 * count)]
    chain = [f"%v{i + 1} = arith.subi %v{i}, %k{i % (2 * count)} : i32" for i in range(SIZE)]
    body = "\n".join([*constants, *chain])
    return f"func.func @f(%v0: i32) -> i32 {{ {body} \n return %v{SIZE} : i32 }}"


def timed(text: str, context: ir.Context, rewrite) -> tuple[float, str]:
    module = ir.Module.parse(text, context)
    start = time.process_time()
    rewrite(module.operation)
    return time.process_time() - start, str(module)


def compare(library: ctypes.CDLL, count: int) -> float:
    ours, theirs, text = ir.Context(), ir.Context(), program(count)
    patterns = RewritePatternSet(ours)
    for k in range(1, count + 1):
        patterns.add(rule(lambda x, k=k: Rule(arith.SubIOp(x, Constant(k)), to=x)))
    rules = patterns.freeze()
    frozen = ctypes.c_void_p(library.freeze(address(theirs), count))
    rounds = [
        (
            timed(text, ours, lambda op: apply_patterns_and_fold_greedily(op, rules)),
            timed(text, theirs, lambda op: library.rewrite(address(op), frozen)),
        )
        for _ in range(ROUNDS)
    ]
    mine, other = map(min, zip(*rounds, strict=True))
    assert mine[1] == other[1]
    return other[0] / mine[0]


def main() -> None:
    with tempfile.TemporaryDirectory() as directory:
        library = compile_patterns(directory)
        for count in (1, 3, 10, 30, 300):
            print(f"{count} on one root: C++ takes {compare(library, count):.2f}x our time")


if __name__ == "__main__":
    main()
