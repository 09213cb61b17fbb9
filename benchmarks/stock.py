"""What importing the library costs a program that uses only the stock bindings.

Each workload runs in two processes that take turns, of which one has made the import. Prints the
least time with it over the least time without.
"""

import argparse
import gc
import importlib
import multiprocessing
import time

from mlir import ir
from mlir.dialects import arith, func, scf
from mlir.passmanager import PassManager

SIZE = 2000


def build(add=arith.addi):
    module, i32 = ir.Module.create(), ir.IntegerType.get_signless(32)
    for index in range(SIZE // 100):
        function = func.FuncOp(f"f{index}", ([i32], [i32]), ip=ir.InsertionPoint(module.body))
        with ir.InsertionPoint(function.add_entry_block()):
            x = value = function.arguments[0]
            for _ in range(100):
                value = add(value, x)
            func.ReturnOp([value])
    return module


def create(lhs, rhs):
    return ir.Operation.create("arith.addi", [lhs.type], [lhs, rhs]).result


def add_in_a_region(lhs, rhs):
    op = scf.ExecuteRegionOp([lhs.type])
    with ir.InsertionPoint(op.region.blocks.append()):
        scf.YieldOp([arith.addi(lhs, arith.constant(rhs.type, 1))])
    return op.result


def each_op(module):
    for function in module.body:
        for block in function.regions[0]:
            yield from block


def replace_operands(module):
    for op in each_op(module):
        op.operands[0] = op.operands[-1]
        op.attributes["seen"] = ir.UnitAttr.get()


def erase(module):
    for op in list(each_op(module)):
        if isinstance(op, arith.AddIOp):
            op.result.replace_all_uses_with(op.rhs)
            op.erase()


def look_up_symbols(module):
    table = ir.SymbolTable(module.operation)
    return [table[f"f{index % (SIZE // 100)}"] for index in range(SIZE)]


def run_passes(module):
    PassManager.parse("builtin.module(func.func(canonicalize,cse))").run(module.operation)


def run_small_pipelines(module):
    small, manager = ir.Module.parse("func.func @f() { return }"), PassManager()
    manager.add("cse")
    for _ in range(SIZE // 10):
        manager.run(small.operation)


WORKLOADS = {
    "build": lambda _: build(),
    "build with Operation.create": lambda _: build(create),
    "build regions": lambda _: build(add_in_a_region),
    "loop over ops": lambda module: [op.name for op in each_op(module)],
    "walk": lambda module: module.operation.walk(lambda op: ir.WalkResult.ADVANCE),
    "read operands": lambda module: [each.type for op in each_op(module) for each in op.operands],
    "read uses": lambda module: [
        use.owner for op in each_op(module) for value in op.results for use in value.uses
    ],
    "read parents": lambda module: [op.operation.block.owner.parent for op in each_op(module)],
    "change ops": replace_operands,
    "erase": erase,
    "look up symbols": look_up_symbols,
    "print and parse": lambda module: ir.Module.parse(str(module)),
    "passes": run_passes,
    "small pipelines": run_small_pipelines,
}


def serve(pipe, imports):
    if imports:
        importlib.import_module("ext_dialects")
    gc.disable()
    with ir.Context() as context, ir.Location.unknown():
        context.enable_multithreading(False)
        while name := pipe.recv():
            module = build()
            start = time.perf_counter()
            WORKLOADS[name](module)
            pipe.send(time.perf_counter() - start)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=40)
    rounds, spawning = parser.parse_args().rounds, multiprocessing.get_context("spawn")
    pipes = []
    for imports in (False, True):
        ours, theirs = spawning.Pipe()
        spawning.Process(target=serve, args=(theirs, imports)).start()
        pipes.append(ours)

    def seconds(pipe, name):
        pipe.send(name)
        return pipe.recv()

    print("| Stock workload | With the import |\n|---|---|")
    for name in WORKLOADS:
        times = [[seconds(pipe, name) for pipe in pipes] for _ in range(rounds)]
        without, with_import = map(min, zip(*times, strict=True))
        print(f"| {name} | {with_import / without:.2f}x |", flush=True)
    for pipe in pipes:
        pipe.send(None)


if __name__ == "__main__":
    main()
