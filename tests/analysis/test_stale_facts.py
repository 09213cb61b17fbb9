"""However the IR changes, an analysis from before answers as a new one does, or raises."""

import itertools

import pytest
from flow import Flow
from mlir import ir
from mlir import rewrite as stock_rewrite
from mlir.dialects import arith, cf, func, llvm
from mlir.passmanager import PassManager
from programs import all_ops, random_module
from support import run_passes

from ext_dialects import rewrite
from ext_dialects.analysis import (
    CallGraph,
    DominanceInfo,
    Liveness,
    PostDominanceInfo,
    SparseForwardAnalysis,
)
from ext_dialects.passes import Pass

pytestmark = [pytest.mark.isolated, pytest.mark.usefixtures("context")]
SOURCE = """
func.func private @g(i32) -> i32
func.func private @h(i32) -> i32
func.func private @spare()
func.func @f(%c: i1, %x: i32, %y: i32) -> i32 {
  %a = arith.addi %x, %x : i32
  flow.cond_br %c, ^left, ^right
^left:
  %b = func.call @g(%a) : (i32) -> i32
  %unused = func.call @h(%y) : (i32) -> i32
  cf.br ^end
^right:
  flow.br ^end
^end:
  return %x : i32
}"""


KEEPING = stock_rewrite.GreedyRewriteConfig()
KEEPING.region_simplification_level = stock_rewrite.GreedySimplifyRegionLevel.DISABLED


class Depth(SparseForwardAnalysis):
    def entry_state(self, value):
        return 0

    def join(self, a, b):
        return min(a, b)

    def transfer(self, op, operands):
        return [max(operands, default=0) + 1 for _ in op.results]


class Analyses:
    def __init__(self, module):
        self.module = module
        self.info, self.post = DominanceInfo(module), PostDominanceInfo(module)
        self.liveness, self.graph = Liveness(module), CallGraph(module)
        self.answers()

    def answers(self):
        functions = self.graph.functions()
        blocks = [block for function in functions for block in function.body]
        pairs = list(itertools.product(blocks, repeat=2))
        return (
            [(self.info.dominates(*pair), self.post.post_dominates(*pair)) for pair in pairs],
            [list(self.liveness.get_live_in(block)) for block in blocks],
            [self.graph.callees(function) for function in functions],
        )

    def check(self):
        assert self.answers() == Analyses(self.module).answers()


class Parts:
    def __init__(self):
        Flow.load()
        self.module = ir.Module.parse(SOURCE)
        self.function = self.module.body.operations[3]
        self.entry, self.left, self.right, self.end = self.function.body
        self.c, self.x, self.y = self.function.arguments
        self.a, self.branch = self.entry
        self.call, self.unused, self.jump = self.left


def new_block(p):
    cf.BranchOp([], p.end, ip=ir.InsertionPoint(p.end.create_before()))


def new_terminator(p):
    cf.BranchOp([], p.right, ip=ir.InsertionPoint(p.jump))
    p.jump.erase()


def rename(p):
    ir.SymbolTable.replace_all_symbol_uses("g", "h", p.function)


CHANGES = {
    "erase": lambda p: p.unused.erase(),
    "detach": lambda p: p.unused.detach_from_parent().erase(),
    "move": lambda p: p.unused.move_before(p.a),
    "build": lambda p: arith.AddIOp(p.y, p.y, ip=ir.InsertionPoint.at_block_begin(p.end)),
    "clone": lambda p: p.unused.clone(ip=ir.InsertionPoint.at_block_begin(p.end)),
    "operand": lambda p: p.unused.operands.__setitem__(0, p.x),
    "uses": lambda p: p.y.replace_all_uses_with(p.x),
    "uses in one op": lambda p: p.unused.operation.replace_uses_of_with(p.y, p.x),
    "successor": lambda p: p.jump.successors.__setitem__(0, p.right),
    "successor field": lambda p: setattr(p.branch, "true_dest", p.right),
    "attribute": lambda p: setattr(p.call, "callee", ir.FlatSymbolRefAttr.get("h")),
    "symbol": lambda p: ir.SymbolTable(p.module.operation).__delitem__("spare"),
    "block": new_block,
    "terminator": new_terminator,
    "rename": rename,
    "pass": lambda p: run_passes(p.module, "symbol-dce"),
}


def directly(parts, body):
    body()


def in_a_pass(parts, body):
    manager = PassManager()
    manager.add(Pass(lambda op: body()))
    manager.run(parts.module.operation)


def in_a_pattern(parts, body):
    patterns, bodies = rewrite.RewritePatternSet(), [body]
    patterns.add(func.ReturnOp, lambda op, rewriter: bodies.pop()() if bodies else None)
    rewrite.apply_patterns_and_fold_greedily(parts.module.operation, patterns, KEEPING)
    assert not bodies


@pytest.mark.parametrize("place", [directly, in_a_pass, in_a_pattern])
@pytest.mark.parametrize("change", CHANGES)
def test_each_way_to_change_the_ir(change, place):
    if place is in_a_pattern and change == "pass":
        place = directly
    parts = Parts()

    def body():
        analyses, states = Analyses(parts.module), Depth().run(parts.module)
        before = analyses.answers()
        CHANGES[change](parts)
        assert analyses.answers() != before
        analyses.check()
        with pytest.raises(RuntimeError, match="changed since Depth ran"):
            states[parts.x]

    place(parts, body)


def test_changes_by_a_rewriter():
    parts, done = Parts(), []
    analyses = Analyses(parts.module)

    def pattern(op, rewriter):
        analyses.check()
        if done:
            return
        done.append(rewriter.split_block(parts.unused))
        cf.BranchOp([], done[0], ip=ir.InsertionPoint(parts.left))
        analyses.check()
        rewriter.move_op_before(parts.unused, parts.a)
        analyses.check()
        rewriter.replace_op(parts.a, [parts.y])
        analyses.check()

    patterns = rewrite.RewritePatternSet()
    patterns.add(func.ReturnOp, pattern)
    rewrite.apply_patterns_and_fold_greedily(parts.module.operation, patterns, KEEPING)
    assert done


@pytest.mark.parametrize("library", [rewrite, stock_rewrite])
def test_changes_by_a_driver_between_patterns(library):
    for seed in range(3):
        module, results = random_module(seed), []
        analyses = Analyses(module)

        def pattern(op, rewriter, analyses=analyses, module=module, results=results):
            fresh, ops = Liveness(module), all_ops(module)
            blocks = {each.operation.block for each in ops}
            old = analyses.liveness
            results.append(all(old.get_live_in(b) == fresh.get_live_in(b) for b in blocks))
            return True

        patterns = library.RewritePatternSet()
        patterns.add(arith.AddIOp, pattern)
        library.apply_patterns_and_fold_greedily(module.operation, patterns.freeze())
        assert results and all(results)
        analyses.check()


def test_translation_adds_blocks():
    module = ir.Module.parse("""llvm.func @f(%c: i1, %x: i32, %y: i32) -> i32 {
      llvm.cond_br %c, ^end(%x : i32), ^end(%y : i32)
    ^end(%r: i32):
      llvm.return %r : i32 }""")
    analyses = Analyses(module)
    llvm.translate_module_to_llvmir(module.operation)
    assert len(module.body.operations[0].body.blocks) == 3
    analyses.check()


def test_a_change_elsewhere_or_undone_leaves_states_good():
    parts, other = Parts(), ir.Module.parse(SOURCE)
    states = Depth().run(parts.module)
    run_passes(other, "canonicalize")
    arith.AddIOp(parts.x, parts.x, ip=ir.InsertionPoint(parts.a)).erase()
    assert states[parts.a.result] == 1
