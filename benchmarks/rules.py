"""Times rules against the same rewrite on C++ ops, against no rules, and on two threads.

Each figure is the least of several rounds, in which the two sides take turns.
"""

import argparse
import itertools
import os
import time
from collections.abc import Callable

from mlir import ir
from mlir.dialects import linalg, scf
from mlir.passmanager import PassManager

from ext_dialects import F32, Commutative, Dialect, Operand, Pure, Region, Result, infer_result
from ext_dialects.rewrite import RewritePatternSet, walk_and_apply_patterns
from ext_dialects.rules import Constant, RewriteRule, Rule, rule

Timed = Callable[[], float]


def new_context(num_extra_rules: int, threads: bool = False) -> ir.Context:
    """Has `bench.neg` with its two rules, and other ops with that many rules between them.

    A negative number leaves out even the two.
    """

    class Bench(Dialect, name="bench"):
        pass

    class Unary(Bench.Operation, traits=[Pure]):
        input: Operand[F32]
        result: Result[F32] = infer_result()

    class Neg(Unary, name="neg"):
        pass

    class Mul(Unary, name="mul"):
        other: Operand[F32]

    class Use(Bench.Operation, name="use"):
        input: Operand

    others = [type(f"Other{i}", (Unary,), {}, name=f"other{i}") for i in range(100)]
    if num_extra_rules >= 0:
        Bench.rule(lambda x: Rule(Neg(Neg(x)), to=x))
        Bench.rule(lambda x, y: Rule(Mul(Neg(x), Neg(y)), to=Mul(x, y)))
    for i in range(num_extra_rules):
        outer, inner = others[i % 100], others[i // 100]
        Bench.rule(lambda x, outer=outer, inner=inner: Rule(outer(inner(x)), to=inner(x)))

    context = ir.Context()
    Bench.load(context)
    context.enable_multithreading(threads)
    return context


def function(body: str, count: int, name: str = "f") -> str:
    lines = "\n".join(body.replace("#", str(i)) for i in range(count))
    return f"func.func @{name}(%x: f32) {{\n{lines}\nreturn\n}}"


def negations(op: str) -> str:
    return f"""%a# = "{op}"(%x) : (f32) -> f32
        %b# = "{op}"(%a#) : (f32) -> f32
        "bench.use"(%b#) : (f32) -> ()"""


def products(neg: str, mul: str) -> str:
    return f"""%a# = "{neg}"(%x) : (f32) -> f32
        %b# = "{mul}"(%a#, %a#) : (f32, f32) -> f32
        "bench.use"(%b#) : (f32) -> ()"""


# Nothing applies to these, so each side does the same work.
INERT = '%a# = "bench.neg"(%x) : (f32) -> f32\n"bench.use"(%a#) : (f32) -> ()'


def canonicalize(
    context: ir.Context,
    text: str,
    gone: str = "",
    pipeline: str = "canonicalize",
    clock: Timed = time.process_time,
) -> Timed:
    """Times a new PassManager on a new copy of the module."""
    original = ir.Module.parse(text, context)

    def run() -> float:
        module = original.operation.clone()
        start = clock()
        PassManager.parse(f"builtin.module({pipeline})", context).run(module)
        elapsed = clock() - start
        assert not gone or gone not in str(module)
        return elapsed

    return run


@rule
def sub_to_add(a, b, out):
    return Rule(linalg.sub(a, b, outs=[out]), to=linalg.add(a, b, outs=[out]))


@rule
def swap_branches(c, a: Region, b: Region):
    return Rule(scf.IfOp(c, regions=[a, b]), to=scf.IfOp(c, regions=[b, a]))


SUBTRACTION = """%a# = tensor.splat %x : tensor<4xf32>
    %b# = linalg.sub ins(%a#, %a# : tensor<4xf32>, tensor<4xf32>)
        outs(%a# : tensor<4xf32>) -> tensor<4xf32>"""
BRANCH = """%c# = arith.cmpf olt, %x, %x : f32
    scf.if %c# { "bench.use"(%x) : (f32) -> () } else { "bench.use"(%c#) : (i1) -> () }"""


def walk(context: ir.Context, text: str, each: RewriteRule) -> Timed:
    """Times one walk with the rule over a new copy of the module."""
    original = ir.Module.parse(text, context)
    patterns = RewritePatternSet(context)
    patterns.add(each)

    def run() -> float:
        module = original.operation.clone()
        start = time.process_time()
        assert walk_and_apply_patterns(module, patterns)
        return time.process_time() - start

    return run


def one_root(count: int, differing: str, size: int) -> Timed:
    """Times `count` rules on one root, which differ in a producer or in a constant.

    Only the last applies, so the result is the same for any count.
    """

    class Many(Dialect, name="many"):
        pass

    class Unary(Many.Operation, traits=[Pure]):
        input: Operand[F32]
        result: Result[F32] = infer_result()

    class Root(Unary, name="root", traits=[Commutative]):
        other: Operand[F32]

    class Use(Many.Operation, name="use"):
        input: Operand

    producers = [type(f"Op{i}", (Unary,), {}, name=f"op{i}") for i in range(301)]
    for i in reversed(range(count)):
        if differing == "producer":
            Many.rule(lambda x, y, i=i: Rule(Root(x, producers[i](y)), to=x))
        else:
            Many.rule(lambda x, i=i: Rule(Root(x, Constant(i + 0.5)), to=x))
    context = ir.Context()
    Many.load(context)
    context.enable_multithreading(False)
    hit, miss = '"many.op0"(%x) : (f32) -> f32', '"many.op300"(%x) : (f32) -> f32'
    if differing == "constant":
        hit, miss = "arith.constant 0.5 : f32", "arith.constant -1.0 : f32"
    body = f"""%a# = {hit}
        %b# = {miss}
        %c# = "many.root"(%x, %a#) : (f32, f32) -> f32
        %d# = "many.root"(%c#, %b#) : (f32, f32) -> f32
        "many.use"(%d#) : (f32) -> ()"""
    return canonicalize(context, function(body, size), "op0")


def compare(label: str, ours: Timed, base: Timed, rounds: int) -> None:
    mine, theirs = map(min, zip(*[(ours(), base()) for _ in range(rounds)], strict=True))
    print(f"{label:58} {mine / theirs:5.2f}x  ({1000 * mine:.3f} ms, {1000 * theirs:.3f} ms)")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=5000, help="rewrites in a large module")
    parser.add_argument("--rounds", type=int, default=9)
    options = parser.parse_args()
    size, rounds = options.size, options.rounds
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])

    one = new_context(0)
    compare(
        "neg(neg(x)) by a rule, over arith.negf",
        canonicalize(one, function(negations("bench.neg"), size), "bench.neg"),
        canonicalize(one, function(negations("arith.negf"), size), "arith.negf"),
        rounds,
    )
    compare(
        "mul(neg(x), neg(y)) to a new op, over arith.mulf",
        canonicalize(one, function(products("bench.neg", "bench.mul"), size), "bench.neg"),
        canonicalize(one, function(products("arith.negf", "arith.mulf"), size), "arith.negf"),
        rounds,
    )
    small = function(INERT, 24)
    compare(
        "50 ops from a new PassManager: 100 rules, over none",
        canonicalize(new_context(98), small),
        canonicalize(new_context(-1), small),
        20 * rounds,
    )
    large = function(negations("bench.neg"), 4 * size)
    compare(
        "a large module: 1,000 rules on other roots, over none",
        canonicalize(new_context(1000), large),
        canonicalize(one, large),
        rounds,
    )

    for differing, count in itertools.product(("producer", "constant"), (10, size)):
        compare(
            f"{5 * count:,} ops: 300 rules by {differing} on one root, over one",
            one_root(300, differing, count),
            one_root(1, differing, count),
            rounds * (20 if count == 10 else 1),
        )

    for label, body, each in (
        ("linalg", SUBTRACTION, sub_to_add),
        ("regions", BRANCH, swap_branches),
    ):
        compare(
            f"a rule on {label}: {4 * size:,} rewrites, over {size:,}",
            walk(one, function(body, 4 * size), each),
            walk(one, function(body, size), each),
            rounds,
        )

    nested = {"pipeline": "func.func(canonicalize)", "clock": time.perf_counter}
    threaded = new_context(0, threads=True)
    for op in ("arith.negf", "bench.neg"):
        many = "\n".join(function(negations(op), size // 4, f"f{i}") for i in range(16))
        compare(
            f"16 functions of {op}: {len(os.sched_getaffinity(0))} CPUs, over one thread",
            canonicalize(threaded, many, **nested),
            canonicalize(one, many, **nested),
            3 * rounds,
        )


if __name__ == "__main__":
    main()
