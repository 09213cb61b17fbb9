"""Times tiling, fusion and bufferization of declared ops against the linalg ops of the same shape.

Both run the same script on the same program. `linalg.softmax` has no region, so it is the
cheapest of linalg's ops to copy.
"""

import argparse
import gc
import time

from mlir import ir
from mlir.dialects.transform import interpreter
from mlir.passmanager import PassManager

import ext_dialects as ext
from ext_dialects import DestinationStyleOpInterface, Operand, Result, TilingInterface

M = "tensor<?x96xf32>"
ANY = "!transform.any_op"
OVERWRITES = DestinationStyleOpInterface("out", reads_inits=False)


class Twin(ext.Dialect, name="twin"):
    """Copies of ops of linalg."""


class Unary(Twin.Operation, traits=[ext.Pure, ext.BufferizableOpInterface]):
    a: Operand[ir.ShapedType]
    out: Operand[ir.ShapedType]
    result: Result | None = None


class Binary(Twin.Operation, traits=[ext.Pure, ext.BufferizableOpInterface]):
    a: Operand[ir.ShapedType]
    b: Operand[ir.ShapedType]
    out: Operand[ir.ShapedType]
    result: Result | None = None


rows = TilingInterface({"a": "ij", "out": "ij"}, parallel="i")
elements = TilingInterface({"a": "ij", "b": "ij", "out": "ij"}, parallel="ij")
product = TilingInterface({"out": "ij", "a": "ik", "b": "kj"}, parallel="ij")


class Softmax(Unary, name="softmax", traits=[OVERWRITES, rows]):
    pass


class Add(Binary, name="add", traits=[OVERWRITES, elements]):
    pass


class Matmul(Binary, name="matmul", traits=[DestinationStyleOpInterface("out"), product]):
    pass


def spell(dialect: str, name: str, source: str) -> str:
    other = {"softmax": [], "add": [("%y", M)], "matmul": [("%w", "tensor<96x96xf32>")]}[name]
    values, types = (", ".join(each) for each in zip((source, M), *other, strict=True))
    if dialect == "twin":
        return f'"twin.{name}"({values}, %out) : ({types}, {M}) -> {M}'
    option = " dimension(1)" * (name == "softmax")
    return f"linalg.{name}{option} ins({values} : {types}) outs(%out : {M}) -> {M}"


def program(dialect: str, name: str, size: int) -> ir.Module:
    """Functions of two ops, of which the second uses the first."""
    body = f"""(%x: {M}, %y: {M}, %w: tensor<96x96xf32>, %out: {M}) -> {M} {{
      %0 = {spell(dialect, name, "%x")}
      %1 = {spell(dialect, name, "%0")}
      return %1 : {M} }}"""
    return ir.Module.parse("".join(f"func.func @f{number}{body}" for number in range(size)))


def script(op: str) -> ir.Module:
    """It applies `op` to the second op of each function."""
    return ir.Module.parse(
        f"""module attributes {{transform.with_named_sequence}} {{
          transform.named_sequence @s(%root: {ANY}) {{
            %ends = transform.structured.match ops{{["func.return"]}} in %root : ({ANY}) -> {ANY}
            %ops = transform.get_producer_of_operand %ends[0] : ({ANY}) -> {ANY}
            %made:2 = transform.structured.{op} %ops tile_sizes [10] : ({ANY}) -> ({ANY}, {ANY})
            transform.yield }} }}"""
    )


def time_step(step: str, module: ir.Module) -> float:
    copy = module.operation.clone().operation
    if step == "bufferize":
        pipeline = "builtin.module(one-shot-bufferize{bufferize-function-boundaries})"
        run, arguments = PassManager.parse(pipeline).run, [copy]
    else:
        schedule = script(step)
        run = interpreter.apply_named_sequence
        arguments = [copy, schedule.body.operations[0], schedule]
    gc.collect()
    start = time.process_time()
    run(*arguments)
    return time.process_time() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=300, help="functions")
    parser.add_argument("--repeats", type=int, default=7)
    arguments = parser.parse_args()

    # linalg's program gets a context that this library has not touched.
    contexts = {"linalg": ir.Context(), "twin": ir.Context()}
    Twin.load(contexts["twin"])
    print(f"{arguments.size} functions; least CPU time of {arguments.repeats} runs")
    print(f"{'op':9}{'step':19}{'linalg':>10}{'Python':>11}{'ratio':>8}")
    for name in ("softmax", "add", "matmul"):
        for step in ("tile_using_for", "tile_using_forall", "fuse", "bufferize"):
            times: dict[str, list[float]] = {dialect: [] for dialect in contexts}
            for _ in range(arguments.repeats):
                for dialect, context in contexts.items():
                    context.enable_multithreading(False)
                    with context, ir.Location.unknown():
                        module = program(dialect, name, arguments.size)
                        times[dialect].append(time_step(step, module))
            stock, ours = map(min, times.values())
            print(f"{name:9}{step:19}{stock * 1e3:7.2f} ms{ours * 1e3:8.2f} ms{ours / stock:7.2f}x")


if __name__ == "__main__":
    main()
