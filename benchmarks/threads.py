"""What threads do to work that calls Python, by where in the module the callbacks are.

Prints the median time with threads on over that with them off.
"""

import statistics
import time

from mlir import ir
from mlir.passmanager import PassManager

from ext_dialects import I32, Dialect, Operand, Pure, Result, infer_result

SIZE, ROUNDS = 40_000, 11


class Bench(Dialect, name="bench"):
    pass


class Plain(Bench.Operation, name="plain", traits=[Pure]):
    input: Operand[I32]
    out: Result[I32] = infer_result()


class Verified(Bench.Operation, name="verified", traits=[Pure]):
    input: Operand[I32]
    out: Result[I32] = infer_result()

    def verify_invariants(self):
        return True


class Folded(Bench.Operation, name="folded", traits=[Pure]):
    input: Operand[I32]
    out: Result[I32] = infer_result()

    def fold(self, constants):
        return None


class Matched(Bench.Operation, name="matched", traits=[Pure]):
    input: Operand[I32]
    out: Result[I32] = infer_result()

    @staticmethod
    def get_canonicalization_patterns(patterns):
        patterns.add(Matched, lambda op, rewriter: Plain.match(op.input))


# Each is the number of functions, and which ops of which of them call Python.
SHAPES = {
    "Every op, in 400 functions": (400, lambda function, op: True),
    "Every op, in 2 functions": (2, lambda function, op: True),
    "Only the last of 2 functions": (2, lambda function, op: function == 1),
    "One op in each of 16 functions": (16, lambda function, op: op == 0),
    "No op": (16, lambda function, op: False),
}
# Each is the op that calls Python, and the pipeline.
HOOKS = {
    "verifier": ("verified", "cse"),
    "pattern": ("matched", "canonicalize"),
    "fold in sccp": ("folded", "sccp"),
    "fold in a conversion": ("folded", "lower-affine"),
}


def text(name, count, calls_python):
    length, lines = SIZE // count, []
    for function in range(count):
        lines.append(f"func.func @f{function}(%0: i32) -> i32 {{")
        for op in range(length):
            kind = name if calls_python(function, op) else "plain"
            lines.append(f'%{op + 1} = "bench.{kind}"(%{op}) : (i32) -> i32')
        lines.append(f"return %{length} : i32 }}")
    return "\n".join(lines)


def ratio(source, pipeline):
    with ir.Context() as context:
        Bench.load()
        module = ir.Module.parse(source)

        def seconds(threads):
            context.enable_multithreading(threads)
            manager = PassManager.parse(f"builtin.module(func.func({pipeline}))")
            start = time.perf_counter()
            manager.run(module.operation)
            return time.perf_counter() - start

        on, off = zip(*[(seconds(True), seconds(False)) for _ in range(ROUNDS)], strict=True)
        return statistics.median(on) / statistics.median(off)


def main():
    print("| What calls Python |", " | ".join(HOOKS), "|")
    print("|---" * (len(HOOKS) + 1) + "|")
    for shape, layout in SHAPES.items():
        ratios = (ratio(text(name, *layout), pipeline) for name, pipeline in HOOKS.values())
        print(f"| {shape} |", " | ".join(f"{each:.2f}x" for each in ratios), "|", flush=True)


if __name__ == "__main__":
    main()
