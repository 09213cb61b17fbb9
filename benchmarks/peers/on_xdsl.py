"""The workloads that xDSL can run."""

import contextlib
from dataclasses import dataclass
from functools import partial

from programs import count_ops, program
from xdsl.analysis.dataflow import DataFlowSolver
from xdsl.analysis.dead_code_analysis import DeadCodeAnalysis
from xdsl.analysis.liveness_analysis import Liveness, LivenessAnalysis
from xdsl.analysis.sparse_analysis import (
    Lattice,
    SparseBackwardDataFlowAnalysis,
    SparseForwardDataFlowAnalysis,
)
from xdsl.context import Context
from xdsl.dialects import arith, cf, func
from xdsl.dialects.builtin import Builtin, ModuleOp, i1, i32
from xdsl.ir import Block, Dialect, Region
from xdsl.irdl import IRDLOperation, irdl_op_definition, operand_def, result_def, traits_def
from xdsl.irdl.dominance import DominanceInfo
from xdsl.parser import Parser
from xdsl.pattern_rewriter import (
    GreedyRewritePatternApplier,
    PatternRewriter,
    PatternRewriteWalker,
    RewritePattern,
    op_type_rewrite_pattern,
)
from xdsl.rewriter import Rewriter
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


@irdl_op_definition
class Double(IRDLOperation):
    name = "bench.double"
    input = operand_def(i32)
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


class SimplifyAdd(RewritePattern):
    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: Add, rewriter: PatternRewriter):
        constant = op.rhs.owner
        if isinstance(constant, arith.ConstantOp) and constant.value.value.data == 0:
            rewriter.replace_op(op, [], [op.lhs])
        elif op.lhs is op.rhs:
            rewriter.replace_op(op, Double(operands=[op.lhs], result_types=[i32]))


class Lower(RewritePattern):
    def match_and_rewrite(self, op, rewriter):
        if isinstance(op, Add):
            rewriter.replace_op(op, arith.AddiOp(op.lhs, op.rhs))
        elif isinstance(op, Double):
            rewriter.replace_op(op, arith.AddiOp(op.input, op.input))
        elif isinstance(op, Neg):
            zero = arith.ConstantOp.from_int_and_width(0, i32)
            rewriter.replace_op(op, [zero, arith.SubiOp(zero, op.input)])


def inline_by_hand(module):
    """xDSL has no inliner for `func`."""
    callee = module.body.block.first_op
    *body, end = callee.body.block.ops
    for call in [op for op in module.walk() if isinstance(op, func.CallOp)]:
        values = {callee.args[0]: call.arguments[0]}
        ops = [op.clone(values) for op in body]
        Rewriter.replace_op(call, ops, [values[end.operands[0]]])
    Rewriter.erase_op(callee)


def compile_program(is_split, size, watch):
    text, context = program(size, is_split), Context()
    for dialect in (Builtin, func.Func, arith.Arith, Dialect("bench", [Neg, Add, Double])):
        context.load_dialect(dialect)
    with watch:
        module = Parser(context, text).parse_module()
        module.verify()
        inline_by_hand(module)
        simplify = GreedyRewritePatternApplier([NegOfNeg(), SimplifyAdd()])
        PatternRewriteWalker(simplify).rewrite_module(module)
        PatternRewriteWalker(Lower(), apply_recursively=False).rewrite_module(module)
        text = str(module)
    return count_ops(text)


def dominance(size, watch):
    """Of a row of diamonds, each of three blocks."""
    watch.items = count = 3 * max(1, size // 300) + 1
    blocks = [Block(arg_types=[i1] if index == 0 else []) for index in range(count)]
    for index in range(0, count - 1, 3):
        top, left, right, bottom = blocks[index : index + 4]
        top.add_op(cf.ConditionalBranchOp(blocks[0].args[0], left, [], right, []))
        left.add_op(cf.BranchOp(bottom))
        right.add_op(cf.BranchOp(bottom))
    blocks[-1].add_op(func.ReturnOp())
    region = Region(blocks)
    with watch:
        info = DominanceInfo(region)
        return sum(info.dominates(block, blocks[-1]) for block in blocks)


def solve(module, *analysis):
    solver = DataFlowSolver(Context())
    solver.load(DeadCodeAnalysis)
    solver.load(*analysis)
    solver.initialize_and_run(module)
    return solver


def liveness(size, watch):
    module = chain(Add, size)
    values = [op.out for op in list(module.ops)[:-1]]
    with watch:
        solver = solve(module, LivenessAnalysis)
        return sum(solver.lookup_state(value, Liveness).is_live for value in values)


@dataclass(frozen=True)
class Parity:
    name: str | None = None

    @classmethod
    def initial_value(cls):
        return cls()

    def join(self, other):
        if self.name is None or other.name is None:
            return other if self.name is None else self
        return self if self == other else ANY

    meet = join


ANY, EVEN, ODD = Parity("any"), Parity("even"), Parity("odd")


class ParityLattice(Lattice[Parity]):
    value_cls = Parity


class Forward(SparseForwardDataFlowAnalysis[ParityLattice]):
    def set_to_entry_state(self, lattice):
        self.join(lattice, ParityLattice(lattice.anchor, ANY))

    def visit_operation_impl(self, op, operands, results):
        state = ODD
        if isinstance(op, Add):
            a, b = operands[0].value, operands[1].value
            state = ANY if a is ANY or b is ANY else EVEN if a is b else ODD
        self.join(results[0], ParityLattice(op.out, state))


class Backward(SparseBackwardDataFlowAnalysis[ParityLattice]):
    def set_to_exit_state(self, lattice):
        self.meet(lattice, ParityLattice(lattice.anchor, ANY))

    def visit_operation_impl(self, op, operands, results):
        for operand in operands:
            self.meet(operand, results[0] if results else ParityLattice(operand.anchor, EVEN))


def dataflow(analysis, size, watch):
    module = chain(Add, size)
    with watch:
        solver = solve(module, analysis, ParityLattice)
    return solver.lookup_state(module.body.block.last_op.input, ParityLattice).value.name


WORKLOADS = {
    each.__name__: each
    for each in (build, read_operand, visit, verify, cse, pattern, parse, define_and_load)
}
WORKLOADS |= {
    "print": print_text,
    "compile_many_functions": partial(compile_program, True),
    "compile_one_function": partial(compile_program, False),
    "dominance": dominance,
    "liveness": liveness,
    "dataflow_forward": partial(dataflow, Forward),
    "dataflow_backward": partial(dataflow, Backward),
}


def run(name, size, watch):
    return WORKLOADS[name](size, watch)
