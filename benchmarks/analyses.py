"""The cost of an analysis on ten times the ops, over its cost on the smaller size."""

import argparse
import time

from mlir import ir

from ext_dialects import analysis


def adds(first, count):
    return "".join(f"%{i + 1} = arith.addi %{i}, %0 : i32\n" for i in range(first, first + count))


def function(body, size):
    head = "func.func @f(%c: i1, %n: index) -> i32 { %0 = arith.constant 1 : i32\n"
    return f"{head}{body} return %{size} : i32 }}"


def chain(size):
    return function(adds(0, size), size)


def blocks(size):
    """Loops of one block, one after another."""
    return function(
        "".join(
            f"cf.br ^b{i}(%{i} : i32) ^b{i}(%{i + 1}: i32): {adds(i + 1, 3)}"
            f"cf.cond_br %c, ^b{i}(%{i + 4} : i32), ^e{i}(%{i + 4} : i32) ^e{i}(%{i + 5}: i32): "
            for i in range(0, size, 5)
        ),
        size,
    )


def loops(size):
    return function(
        "".join(
            f"%{i + 5} = scf.for %i = %n to %n step %n iter_args(%{i + 1} = %{i}) -> i32 {{"
            f"{adds(i + 1, 3)} scf.yield %{i + 4} : i32 }}\n"
            for i in range(0, size, 5)
        ),
        size,
    )


def calls(size):
    """All of one function."""
    body = "".join(
        f"%{i + 1} = func.call @g(%{i}) : (i32) -> i32 {adds(i + 1, 1)}" for i in range(0, size, 2)
    )
    callee = f"func.func private @g(%0: i32) -> i32 {{ {adds(0, 2)} return %2 : i32 }}"
    return callee + function(body, size)


def functions(size):
    """Each calls the one before."""
    text = "func.func private @g0(%0: i32) -> i32 { return %0 : i32 }" + "".join(
        f"func.func private @g{i + 5}(%0: i32) -> i32 {{ {adds(0, 3)}"
        f"%4 = func.call @g{i}(%3) : (i32) -> i32 return %4 : i32 }}\n"
        for i in range(0, size, 5)
    )
    return text + function(f"%1 = func.call @g{size}(%0) : (i32) -> i32", 1)


class Parity(analysis.SparseForwardAnalysis):
    def entry_state(self, value):
        return "any"

    def join(self, a, b):
        return a if a == b else "any"

    def transfer(self, op, operands):
        a, b = operands or ("odd", "even")
        return ["any" if "any" in operands else "even" if a == b else "odd"]


class Needed(analysis.SparseBackwardAnalysis):
    def exit_state(self, value):
        return True

    def join(self, a, b):
        return a or b

    def transfer(self, op, results):
        return results * 2


def dominance(module):
    info = analysis.DominanceInfo(module)
    for each in module.body:
        last = each.body.blocks[-1]
        for block in each.body:
            info.dominates(block, last)


def liveness(module):
    info = analysis.Liveness(module)
    for each in module.body:
        for block in each.body:
            info.get_live_in(block)


STEPS = {
    "dominance": dominance,
    "liveness": liveness,
    "call graph": lambda module: analysis.CallGraph(module).sccs(),
    "forward": Parity().run,
    "backward": Needed().run,
}


def seconds(step, module):
    start = time.process_time()
    step(module)
    return time.process_time() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=20_000, help="the larger size")
    size = parser.parse_args().size
    print(f"| {size:,} ops over {size // 10:,} |", " | ".join(STEPS), "|")
    print("|---" * (len(STEPS) + 1) + "|")
    with ir.Context() as context:
        context.enable_multithreading(False)
        for shape in (chain, blocks, loops, calls, functions):
            modules = [ir.Module.parse(shape(count)) for count in (size // 10, size)]
            cells = []
            for step in STEPS.values():
                small, large = (min(seconds(step, each) for _ in range(5)) for each in modules)
                cells.append(f"{large / small:.1f}x, {1e6 * large / size:.2f} µs per op")
            print(f"| {shape.__name__} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
