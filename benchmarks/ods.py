"""Times dialects imported from ODS against their C++ twins, and the import against its size."""

import argparse
import io
import re
import tempfile
import time
import warnings
from pathlib import Path

from mlir import ir
from mlir.passmanager import PassManager

from ext_dialects.ods import from_ods
from ext_dialects.ods.tablegen import mlir_includes

TENSOR = "tensor<4x8xf32>"
# The file, the type of the chain, and the steps that take `{x}` to `{y}`.
DIALECTS = {
    "arith": (
        "Arith/IR/ArithOps.td",
        "f32",
        """{y}a = arith.mulf {x}, %in fastmath<nnan> : f32
           {y}b = arith.cmpf olt, {y}a, {x} : f32
           {y}c = arith.uitofp {y}b : i1 to f32
           {y} = arith.addf {y}c, {y}a : f32""",
    ),
    "math": (
        "Math/IR/MathOps.td",
        "vector<4xf32>",
        """{y}a = math.sin {x} : vector<4xf32>
           {y}b = math.powf {y}a, %in fastmath<fast> : vector<4xf32>
           {y}c = math.fma {y}a, {y}b, {x} : vector<4xf32>
           {y} = math.absf {y}c : vector<4xf32>""",
    ),
    "tosa": (
        "Tosa/IR/TosaOps.td",
        TENSOR,
        f"""{{y}}a = tosa.add {{x}}, %in : ({TENSOR}, {TENSOR}) -> {TENSOR}
            {{y}}b = tosa.tanh {{y}}a : ({TENSOR}) -> {TENSOR}
            {{y}}c = tosa.reverse {{y}}b {{{{axis = 1 : i32}}}} : ({TENSOR}) -> {TENSOR}
            {{y}} = tosa.sub {{y}}c, {{x}} : ({TENSOR}, {TENSOR}) -> {TENSOR}""",
    ),
}


def chain(type: str, steps: str, size: int) -> str:
    count = max(1, size // 4)
    body = [steps.format(x=f"%v{i - 1}" if i else "%in", y=f"%v{i}") for i in range(count)]
    head, end = f"func.func @f(%in: {type}) -> {type} {{", f"return %v{count - 1} : {type} }}"
    return "\n".join([head, *body, end])


def saved(module: ir.Module) -> bytes:
    buffer = io.BytesIO()
    module.operation.write_bytecode(buffer)
    return buffer.getvalue()


def workloads(text: str) -> dict:
    module = ir.Module.parse(text)
    data, cse = saved(module), PassManager.parse("builtin.module(cse)")
    return {
        "parse": lambda: ir.Module.parse(text),
        "print": lambda: str(module),
        "verify": module.operation.verify,
        "cse": lambda: cse.run(module.operation),
        "write bytecode": lambda: saved(module),
        "read bytecode": lambda: ir.Module.parse(data),
    }


def seconds(work) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def compare(name: str, size: int, rounds: int) -> None:
    file, type, steps = DIALECTS[name]
    # Of the same length, so that the texts are.
    twin = "x" + name[1:]
    from_ods(mlir_includes() / "mlir/Dialect" / file, name=twin).load()
    text = chain(type, steps, size)
    theirs, ours = workloads(text), workloads(re.sub(rf"\b{name}\.", f"{twin}.", text))
    assert ours["print"]().replace(twin, name) == theirs["print"]()
    ratios = []
    for work in theirs:
        times = [(seconds(ours[work]), seconds(theirs[work])) for _ in range(rounds)]
        ratios.append(f"{work} {min(x for x, _ in times) / min(y for _, y in times):.2f}x")
    print(f"{name}: {', '.join(ratios)}")


def time_import(count: int) -> float:
    ops = (
        f"""def D_Op{i} : Op<D, "op{i}", [Pure]> {{
          let arguments = (ins TensorRankOf<[F32, I<{i + 1}>], [1, 2]>:$x, I64Attr:$n);
          let results = (outs AnyType:$y);
          let assemblyFormat = "$x `by` $n attr-dict `:` type($x) `->` type($y)";
        }}"""
        for i in range(count)
    )
    head = """include "mlir/IR/OpBase.td" include "mlir/Interfaces/SideEffectInterfaces.td"
        def D : Dialect { let name = "d"; }"""
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "ops.td")
        path.write_text("\n".join([head, *ops]))
        start = time.perf_counter()
        from_ods(path).load(ir.Context())
        return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=20_000)
    parser.add_argument("--rounds", type=int, default=9)
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    with ir.Context() as context:
        context.enable_multithreading(False)
        for name in DIALECTS:
            compare(name, options.size, options.rounds)
    for count in (10, 100, 1000):
        print(f"import and load {count} ops: {min(time_import(count) for _ in range(3)):.2f} s")


if __name__ == "__main__":
    main()
