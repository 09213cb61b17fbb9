"""How time and memory grow with the size of the IR, on shapes of several kinds.

Prints the cost of ten times the ops over that of the smaller size, and an op's memory over a stock
op's.
"""

import argparse
import concurrent.futures
import gc
import multiprocessing
import os
import time

from mlir import ir
from mlir.dialects import arith, func
from mlir.passmanager import PassManager

from ext_dialects import (
    I32,
    Dialect,
    NoTerminatorTrait,
    Operand,
    Pure,
    Region,
    Result,
    infer_result,
)
from ext_dialects.rewrite import (
    ConversionTarget,
    RewritePatternSet,
    TypeConverter,
    apply_partial_conversion,
)


class Bench(Dialect, name="bench"):
    pass


class Neg(Bench.Operation, name="neg", traits=[Pure]):
    input: Operand[I32]
    out: Result[I32] = infer_result()

    @staticmethod
    def get_canonicalization_patterns(patterns):
        patterns.add(Neg, neg_of_neg)


class Xor(Bench.Operation, name="xor", traits=[Pure]):
    lhs: Operand[I32]
    rhs: Operand[I32]
    out: Result[I32] = infer_result()


class Use(Bench.Operation, name="use"):
    input: Operand[I32]


class Scope(Bench.Operation, name="scope", traits=[NoTerminatorTrait]):
    body: Region


def neg_of_neg(op, rewriter):
    if inner := Neg.match(op.input):
        rewriter.replace_op(op, inner.input)


def deep_chain(x, size):
    for _ in range(size):
        x = Neg(x)
    Use(x)


def wide_fan_out(x, size):
    x = Xor(x, x)
    for _ in range(size // 3):
        Use(Neg(Neg(x)))


def nested_regions(x, size, depth=0):
    if size <= 10 or depth == 50:
        return deep_chain(x, size)
    for part in (size // 10, size - size // 10):
        with ir.InsertionPoint(Scope().body.blocks.append()):
            nested_regions(x, part, depth + 1)


# Each is how to fill a function, and how many ops one function has at most.
SHAPES = {
    "deep chain": (deep_chain, None),
    "wide fan-out": (wide_fan_out, None),
    "nested regions": (nested_regions, None),
    "small functions": (deep_chain, 10),
}


def build(fill, per_function, size):
    module, i32 = ir.Module.create(), ir.IntegerType.get_signless(32)
    for index in range(size // (per_function or size)):
        function = func.FuncOp(f"f{index}", ([i32], []), ip=ir.InsertionPoint(module.body))
        with ir.InsertionPoint(function.add_entry_block()):
            fill(function.arguments[0], per_function or size)
            func.ReturnOp([])
    return module


def run_pipeline(module, pipeline):
    PassManager.parse(f"builtin.module({pipeline})").run(module.operation)


def convert(module):
    converter, patterns, target = TypeConverter(), RewritePatternSet(), ConversionTarget()
    converter.add_conversion(lambda each: each)
    patterns.add_conversion(
        Neg,
        lambda op, adaptor, _, rewriter: rewriter.replace_op(op, Xor(adaptor.input, adaptor.input)),
        converter,
    )
    target.add_illegal_op(Neg)
    target.add_legal_op(Xor)
    apply_partial_conversion(module, target, patterns)


STEPS = {
    "verify": lambda module: module.operation.verify(),
    "walk": lambda module: sum(1 for _ in Neg.walk(module)),
    "print and parse": lambda module: ir.Module.parse(str(module)),
    "cse": lambda module: run_pipeline(module, "func.func(cse)"),
    "canonicalize": lambda module: run_pipeline(module, "func.func(canonicalize)"),
    "convert": convert,
}


def resident_bytes():
    with open("/proc/self/statm") as file:
        return int(file.read().split()[1]) * os.sysconf("SC_PAGE_SIZE")


def timed(fn, *arguments):
    gc.collect()
    start = time.perf_counter()
    result = fn(*arguments)
    return time.perf_counter() - start, result


def costs(shape, size):
    with ir.Context() as context, ir.Location.unknown():
        context.enable_multithreading(False)
        Bench.load()
        before = resident_bytes()
        seconds, module = timed(build, *SHAPES[shape], size)
        found = {"memory": resident_bytes() - before, "build": seconds}
        for name, step in STEPS.items():
            module = build(*SHAPES[shape], size)
            found[name] = timed(step, module)[0]
        return found


def bytes_per_op(is_stock, size):
    def fill(x, count):
        for _ in range(count):
            x = arith.xori(x, x) if is_stock else Xor(x, x)

    with ir.Context(), ir.Location.unknown():
        Bench.load()
        before = resident_bytes()
        _module = build(fill, None, size)
        return (resident_bytes() - before) / size


def in_new_process(fn, *arguments):
    with concurrent.futures.ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(fn, *arguments).result()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=1_000_000, help="the larger size")
    size = parser.parse_args().size

    columns = ["memory", "build", *STEPS]
    print(f"| {size:,} ops over {size // 10:,} |", " | ".join(columns), "|")
    print("|---" * (len(columns) + 1) + "|")
    for shape in SHAPES:
        small, large = (in_new_process(costs, shape, count) for count in (size // 10, size))
        print(
            f"| {shape} |",
            " | ".join(f"{large[c] / small[c]:.1f}x" for c in columns),
            "|",
            flush=True,
        )
    ours, stock = (in_new_process(bytes_per_op, is_stock, size) for is_stock in (False, True))
    print(f"\nMemory per op: {ours:.0f} bytes, {ours / stock:.2f}x that of arith.xori")


if __name__ == "__main__":
    main()
