"""The workloads, for ext_dialects and for upstream. The first argument picks which."""

import contextlib
import sys
import types
from collections.abc import Sequence
from functools import cache, partial
from typing import Any, TypeVar

from programs import count_ops, program

OURS = sys.argv[1] == "ours"
if OURS:
    from mlir import ir
    from mlir.dialects import arith, func
    from mlir.passmanager import PassManager

    import ext_dialects as ext
    from ext_dialects import analysis, rewrite, transform
    from ext_dialects.rules import Constant, Rule, rule
else:
    from torch_mlir import ir, rewrite
    from torch_mlir.dialects import arith, ext, func, transform
    from torch_mlir.passmanager import PassManager

    if sys.argv[1] == "best":
        # Spares upstream a failing import for each op that it wraps.
        for namespace in ("bench", "many"):
            sys.modules[f"torch_mlir.dialects.{namespace}"] = types.ModuleType(namespace)

Operand, Result, infer_result = ext.Operand, ext.Result, ext.infer_result
I32 = ir.IntegerType[32]
T = TypeVar("T")


class Bench(ext.Dialect, name="bench"):
    pass


class Box(Bench.Type, name="box"):
    element: ir.IntegerType
    size: ir.IntegerAttr


class Source(Bench.Operation, name="source"):
    out: Result[Any]


class Sink(Bench.Operation, name="sink"):
    input: Operand[Any]


class Neg(Bench.Operation, name="neg", traits=[ext.Pure]):
    input: Operand[I32]
    out: Result[I32] = infer_result()


class Add(Bench.Operation, name="add", traits=[ext.Pure]):
    lhs: Operand[I32]
    rhs: Operand[I32]
    out: Result[I32] = infer_result()


class Double(Bench.Operation, name="double", traits=[ext.Pure]):
    input: Operand[I32]
    out: Result[I32] = infer_result()


class Gather(Bench.Operation, name="gather"):
    first: Sequence[Operand[I32]]
    second: Sequence[Operand[I32]]
    out: Result[I32] = infer_result()


class Tagged(Bench.Operation, name="tagged"):
    input: Operand[I32]
    count: ir.IntegerAttr
    label: ir.StringAttr
    scale: ir.FloatAttr
    sizes: ir.ArrayAttr
    out: Result[I32] = infer_result()


class Rebox(Bench.Operation, name="rebox"):
    input: Operand[Box[T, Any]]
    out: Result[Box[T, Any]]


class Checked(Bench.Operation, name="checked"):
    input: Operand[I32]
    out: Result[I32] = infer_result()

    def verify_invariants(self):
        return self.input != self.out


class Reading(Bench.Operation, name="reading"):
    input: Operand[I32]
    out: Result[I32] = infer_result()


class Reads((ext if OURS else ir).MemoryEffectsOpInterface):
    @staticmethod
    def get_effects(op, effects):
        transform.only_reads_handle(op.op_operands, effects)


def i32():
    return ir.IntegerType.get_signless(32)


def step_for(shape):
    """The type of a chain's values, and a function that builds its next op."""
    if shape == "attributes":
        attributes = [ir.Attribute.parse(text) for text in ("1", '"a"', "1.0", "[1]")]
        return i32(), lambda x: Tagged(x, *attributes)
    if shape == "custom type":
        box = Box.get(i32(), ir.Attribute.parse("4"))
        return box, lambda x: Rebox(x, box)
    steps = {"add": lambda x: Add(x, x), "variadic": lambda x: Gather([x, x, x], [x, x])}
    return i32(), {
        **steps,
        "neg": Neg,
        "stock": lambda x: arith.XOrIOp(x.results[0], x.results[0]),
        "checked": Checked,
        "reading": Reading,
    }[shape]


def chain(shape, size, watch=None):
    value_type, step = step_for(shape)
    module = ir.Module.create()
    with ir.InsertionPoint(module.body):
        x = Source(value_type)
        with watch or contextlib.nullcontext():
            if shape == "add":
                for _ in range(size):
                    x = Add(x, x)
            else:
                for _ in range(size):
                    x = step(x)
        Sink(x)
    return module


def count(module):
    return len(module.body.operations)


def build(shape, size, watch):
    return count(chain(shape, size, watch))


def verify(shape, size, watch):
    module = chain(shape, size)
    with watch:
        return module.operation.verify()


def read_operand(size, watch):
    module = chain("add", size)
    ops = list(module.body)[1:-1]
    with watch:
        for op in ops:
            last = op.lhs
    return str(last.type)


def read_attribute(size, watch):
    module = chain("attributes", size)
    ops = list(module.body)[1:-1]
    with watch:
        for op in ops:
            last = op.count
    return last.value


def visit(size, watch):
    module, found = chain("add", size), 0
    with watch:
        if OURS:
            for _ in Add.walk(module):
                found += 1
        else:
            for op in module.body:
                found += isinstance(op, Add)
    return found


def get_type(size, watch):
    element, length = i32(), ir.Attribute.parse("4")
    with watch:
        for _ in range(size):
            box = Box.get(element, length)
    return str(box.size)


def cse(size, watch):
    module = ir.Module.create()
    with ir.InsertionPoint(module.body):
        x = y = Source(i32())
        for _ in range(size // 2):
            x, y = Add(x, y), Add(x, y)
        Sink(Add(x, y))
    del x, y
    manager = PassManager.parse("builtin.module(cse)")
    with watch:
        manager.run(module.operation)
    return count(module)


def effects_in_python(size, watch):
    module, manager = chain("reading", size), PassManager.parse("builtin.module(cse)")
    with watch:
        manager.run(module.operation)
    return count(module)


def neg_of_neg(op, rewriter):
    if OURS:
        if inner := Neg.match(op.input):
            rewriter.replace_op(op, [inner.input])
        return None
    inner = op.input.owner
    if not isinstance(inner, Neg):
        return True
    rewriter.replace_op(op, [inner.input])


def never(op, rewriter):
    if op.lhs == op.rhs:
        return True
    rewriter.erase_op(op)


def neg_to_add(op, rewriter):
    with rewriter.ip:
        x = op.input
        rewriter.replace_op(op, Add(x, x))


def neg_to_xor(op, rewriter):
    with rewriter.ip:
        x = op.input
        rewriter.replace_op(op, arith.XOrIOp(x, x))


def xor_to_neg(op, rewriter):
    with rewriter.ip:
        rewriter.replace_op(op, Neg(op.lhs))


def apply(shape, root, pattern, size, watch):
    module, patterns = chain(shape, size), rewrite.RewritePatternSet()
    patterns.add(root, pattern)
    frozen, config = patterns.freeze(), rewrite.GreedyRewriteConfig()
    config.enable_folding = False
    with watch:
        rewrite.apply_patterns_and_fold_greedily(module.operation, frozen, config)
    return count(module)


def convert(shape, size, watch):
    def lower(op, adaptor, converter, rewriter):
        with rewriter.ip:
            rewriter.replace_op(op, Neg(adaptor.lhs))

    module, patterns = chain(shape, size), rewrite.RewritePatternSet()
    converter, target = rewrite.TypeConverter(), rewrite.ConversionTarget()
    converter.add_conversion(identity)
    target.add_illegal_op(Add)
    target.add_legal_op(Neg)
    patterns.add_conversion(Add, lower, converter)
    frozen = patterns.freeze()
    with watch:
        rewrite.apply_partial_conversion(module.operation, target, frozen)
    return str(module).count("bench.neg")


def identity(value):
    return value


def parse(size, watch):
    text = str(chain("add", size))
    with watch:
        module = ir.Module.parse(text)
    return count(module)


def print_text(size, watch):
    module = chain("add", size)
    with watch:
        text = str(module)
    return text.count("bench.add")


def define_and_load(size, watch):
    watch.items = max(2, size // 100)
    with watch:

        class Many(ext.Dialect, name="many"):
            pass

        for index in range(watch.items):

            class Op(Many.Operation, name=f"op{index}", traits=[ext.Pure]):
                lhs: Operand[I32]
                rhs: Operand[I32]
                out: Result[I32] = infer_result()

        Many.load()
    return len(Many.operations)


def add_to_double(op, rewriter):
    x = op.lhs
    if x != op.rhs:
        return True
    with rewriter.ip:
        rewriter.replace_op(op, Double(x))


def add_of_zero(op, rewriter):
    constant = op.rhs.owner
    if not isinstance(constant, arith.ConstantOp) or constant.value.value != 0:
        return True
    rewriter.replace_op(op, [op.lhs])


def inline_by_hand(module):
    """MLIR's inliner leaves upstream's ops alone."""
    callee, *functions = module.body
    *body, end = callee.entry_block
    for function in functions:
        for call in [op for op in function.entry_block if isinstance(op, func.CallOp)]:
            values, ip = {callee.arguments[0]: call.operands[0]}, ir.InsertionPoint(call)
            for op in body:
                new = op.clone(ip)
                for index, operand in enumerate(op.operands):
                    new.operands[index] = values[operand]
                values[op.result] = new.result
            call.result.replace_all_uses_with(values[end.operands[0]])
            call.erase()
    callee.erase()


def lowering(build):
    def lower(op, adaptor, converter, rewriter):
        with rewriter.ip:
            rewriter.replace_op(op, build(adaptor))

    return lower


@cache
def compiler():
    """What a compiler sets up once. Ours says as rules what can be."""
    simplify, lower = rewrite.RewritePatternSet(), rewrite.RewritePatternSet()
    converter, target = rewrite.TypeConverter(), rewrite.ConversionTarget()
    converter.add_conversion(identity)
    target.add_illegal_op(Add, Neg, Double)
    target.add_legal_op(arith.AddIOp, arith.SubIOp, arith.ConstantOp)
    if OURS:
        simplify.add(rule(lambda x: Rule(Neg(Neg(x)), to=x)))
        simplify.add(rule(lambda x: Rule(Add(x, Constant(0)), to=x)))
        for each in (
            lambda x, y: Rule(Add(x, y), to=arith.AddIOp(x, y)),
            lambda x: Rule(Double(x), to=arith.AddIOp(x, x)),
            lambda x: Rule(Neg(x), to=arith.SubIOp(Constant(0), x)),
        ):
            lower.add_conversion(rule(each), converter)
    else:
        simplify.add(Neg, neg_of_neg)
        simplify.add(Add, add_of_zero)
        for cls, build in {
            Add: lambda x: arith.AddIOp(x.lhs, x.rhs),
            Double: lambda x: arith.AddIOp(x.input, x.input),
            Neg: lambda x: arith.SubIOp(arith.constant(i32(), 0), x.input),
        }.items():
            lower.add_conversion(cls, lowering(build), converter)
    simplify.add(Add, add_to_double)
    inline = PassManager.parse("builtin.module(inline{default-pipeline=})")
    return inline, simplify.freeze(), target, lower.freeze(), converter


def compile_program(is_split, size, watch):
    text, (inline, simplify, target, lower, _) = program(size, is_split), compiler()
    with watch:
        module = ir.Module.parse(text)
        module.operation.verify()
        # MLIR's inliner is quadratic in the calls of one function, whatever its ops are.
        inline.run(module.operation) if OURS and is_split else inline_by_hand(module)
        rewrite.apply_patterns_and_fold_greedily(module.operation, simplify)
        rewrite.apply_partial_conversion(module.operation, target, lower)
        text = str(module)
    return count_ops(text)


SHAPES = ("variadic", "attributes", "custom type")
WORKLOADS = {
    "build": partial(build, "add"),
    **{f"build_{shape.replace(' ', '_')}": partial(build, shape) for shape in SHAPES},
    "read_operand": read_operand,
    "read_attribute": read_attribute,
    "visit": visit,
    "get_type": get_type,
    "verify": partial(verify, "add"),
    **{f"verify_{shape.replace(' ', '_')}": partial(verify, shape) for shape in SHAPES},
    "verify_in_python": partial(verify, "checked"),
    "cse": cse,
    "effects_in_python": effects_in_python,
    "pattern": partial(apply, "neg", Neg, neg_of_neg),
    "pattern_that_fails": partial(apply, "add", Add, never),
    "pattern_that_builds": partial(apply, "neg", Neg, neg_to_add),
    "pattern_on_stock_op": partial(apply, "stock", arith.XOrIOp, xor_to_neg),
    "pattern_to_stock_op": partial(apply, "neg", Neg, neg_to_xor),
    "convert": partial(convert, "add"),
    "convert_nothing": partial(convert, "neg"),
    "parse": parse,
    "print": print_text,
    "define_and_load": define_and_load,
    "compile_many_functions": partial(compile_program, True),
    "compile_one_function": partial(compile_program, False),
}


def dominance(size, watch):
    """Of a row of diamonds, each of three blocks."""
    watch.items = count = 3 * max(1, size // 300) + 1
    diamonds = "".join(
        f"cf.cond_br %c, ^b{i + 1}, ^b{i + 2} ^b{i + 1}: cf.br ^b{i + 3} "
        f"^b{i + 2}: cf.br ^b{i + 3} ^b{i + 3}: "
        for i in range(0, count - 1, 3)
    )
    module = ir.Module.parse(f"func.func @f(%c: i1) {{ {diamonds} return }}")
    blocks = list(module.body.operations[0].body)
    with watch:
        info = analysis.DominanceInfo(module)
        return sum(info.dominates(block, blocks[-1]) for block in blocks)


def liveness(size, watch):
    module = chain("add", size)
    pairs = [(op.out, op) for op in list(module.body)[:-1]]
    with watch:
        info = analysis.Liveness(module)
        # Makes MLIR compute the sets, which the other questions do not need in one block.
        info.get_live_out(module.body)
        return sum(not info.is_dead_after(value, op) for value, op in pairs)


def dataflow(base, transfer, size, watch):
    class Parity(base):
        def entry_state(self, value):
            return "any"

        def join(self, a, b):
            return a if a == b else "any"

        def transfer(self, op, states): ...

    Parity.transfer, module = transfer, chain("add", size)
    with watch:
        states = Parity().run(module)
    return states[module.body.operations[-1].operands[0]]


def forward(self, op, operands):
    if not isinstance(op, Add):
        return ["odd"]
    a, b = operands
    return ["any" if a == "any" or b == "any" else "even" if a == b else "odd"]


def backward(self, op, results):
    return results * 2 if isinstance(op, Add) else ["even"]


# Upstream's bindings have no analyses.
if OURS:
    WORKLOADS |= {
        "dominance": dominance,
        "liveness": liveness,
        "dataflow_forward": partial(dataflow, analysis.SparseForwardAnalysis, forward),
        "dataflow_backward": partial(dataflow, analysis.SparseBackwardAnalysis, backward),
    }


def new_context():
    context = ir.Context()
    context.enable_multithreading(False)
    with context, ir.Location.unknown():
        Bench.load()
        Reads.attach("bench.reading")
    return context


# As in a JIT or a test suite, one context serves many modules.
shared_context = cache(new_context)


def run(name, size, watch):
    context = new_context() if name == "define_and_load" else shared_context()
    with context, ir.Location.unknown():
        return WORKLOADS[name](size, watch)
