"""Times the Toy example from text to tensors, to show how much of that is spent before LLVM."""

import sys
import time
from pathlib import Path

from mlir import ir

sys.path.insert(0, str(Path(__file__).parent.parent / "examples/dialects"))

import toy

TYPE = "tensor<2x2xf64>"


def program(size):
    lines = [f"%0 = toy.constant dense<[[1.0, 0.5], [0.25, 1.0]]> : {TYPE}"]
    for index in range(size):
        step = f"transpose(%{index} : {TYPE}) to" if index % 2 else f"mul %{index}, %0 :"
        lines.append(f"%{index + 1} = toy.{step} {TYPE}")
    return "\n".join(["toy.func @main() {", *lines, f"toy.print %{size} : {TYPE}", "toy.return }"])


def seconds(run, size):
    with ir.Context():
        toy.Toy.load()
        text, start = program(size), time.perf_counter()
        run(ir.Module.parse(text))
        return time.perf_counter() - start


def main():
    print("| Toy ops | To affine, µs per op | Share of compiling and running |\n|---|---|---|")
    for size in (50, 500):
        front = min(
            seconds(lambda module: toy.compile_to("affine", module), size) for _ in range(3)
        )
        print(f"| {size} | {1e6 * front / size:.0f} | {front / seconds(toy.execute, size):.0%} |")


if __name__ == "__main__":
    main()
