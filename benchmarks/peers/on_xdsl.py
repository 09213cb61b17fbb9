"""The workloads that xDSL can run."""

import contextlib

from xdsl.context import Context
from xdsl.dialects.builtin import Builtin, ModuleOp, i32
from xdsl.ir import Block, Dialect, Region
from xdsl.irdl import IRDLOperation, irdl_op_definition, operand_def, result_def, traits_def
from xdsl.parser import Parser
from xdsl.pattern_rewriter import (
    GreedyRewritePatternApplier,
    PatternRewriter,
    PatternRewriteWalker,
    RewritePattern,
    op_type_rewrite_pattern,
)
from xdsl.traits import Pure
from xdsl.transforms.common_subexpression_elimination import cse as run_cse


@irdl_op_definition
class Source(IRDLOperation):
    name = "bench.source"
    out = result_def()


@irdl_op_definition
class Sink(IRDLOperation):
    name = "bench.sink"
    input = operand_def()


@irdl_op_definition
class Neg(IRDLOperation):
    name = "bench.neg"
    input = operand_def(i32)
    out = result_def(i32)
    traits = traits_def(Pure())


@irdl_op_definition
class Add(IRDLOperation):
    name = "bench.add"
    lhs = operand_def(i32)
    rhs = operand_def(i32)
    out = result_def(i32)
    traits = traits_def(Pure())


def chain(cls, size, watch=None):
    block, arity = Block(), 2 if cls is Add else 1
    block.add_op(x := Source(result_types=[i32]))
    with watch or contextlib.nullcontext():
        for _ in range(size):
            block.add_op(x := cls(operands=[x] * arity, result_types=[i32]))
    block.add_op(Sink(operands=[x]))
    return ModuleOp(Region(block))


def build(size, watch):
    return len(chain(Add, size, watch).ops)


def read_operand(size, watch):
    ops = list(chain(Add, size).ops)[1:-1]
    with watch:
        for op in ops:
            last = op.lhs
    return str(last.type)


def visit(size, watch):
    module, found = chain(Add, size), 0
    with watch:
        for op in module.walk():
            found += isinstance(op, Add)
    return found


def verify(size, watch):
    module = chain(Add, size)
    with watch:
        module.verify()
    return True


def cse(size, watch):
    block = Block()
    block.add_op(x := (y := Source(result_types=[i32])))
    for _ in range(size // 2):
        x, y = (Add(operands=[x, y], result_types=[i32]) for _ in range(2))
        block.add_ops([x, y])
    block.add_ops([last := Add(operands=[x, y], result_types=[i32]), Sink(operands=[last])])
    module = ModuleOp(Region(block))
    with watch:
        run_cse(module)
    return len(module.ops)


class NegOfNeg(RewritePattern):
    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: Neg, rewriter: PatternRewriter):
        if isinstance(inner := op.input.owner, Neg):
            rewriter.replace_op(op, [], [inner.input])


def pattern(size, watch):
    module = chain(Neg, size)
    with watch:
        PatternRewriteWalker(GreedyRewritePatternApplier([NegOfNeg()])).rewrite_module(module)
    return len(module.ops)


def parse(size, watch):
    text, context = str(chain(Add, size)), Context()
    context.load_dialect(Builtin)
    context.load_dialect(Dialect("bench", [Source, Sink, Add]))
    with watch:
        module = Parser(context, text).parse_module()
    return len(module.ops)


def print_text(size, watch):
    module = chain(Add, size)
    with watch:
        text = str(module)
    return text.count("bench.add")


def define_and_load(size, watch):
    watch.items, ops = max(2, size // 100), []
    with watch:
        for index in range(watch.items):

            @irdl_op_definition
            class Op(IRDLOperation):
                name = f"many.op{index}"
                lhs = operand_def(i32)
                rhs = operand_def(i32)
                out = result_def(i32)
                traits = traits_def(Pure())

            ops.append(Op)
        Context().load_dialect(Dialect("many", ops))
    return len(ops)


WORKLOADS = {
    each.__name__: each
    for each in (build, read_operand, visit, verify, cse, pattern, parse, define_and_load)
}
WORKLOADS["print"] = print_text


def run(name, size, watch):
    return WORKLOADS[name](size, watch)
