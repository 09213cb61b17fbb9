"""Keeps handles of every kind across random passes, drivers and erasures.

Ops and arguments are marked when a handle on them is kept. A handle that answers must show its
own mark and be in the IR; one that raises must go on raising, and equal nothing in the IR.
"""

import contextlib
import itertools
import os
from collections import Counter

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test
from mlir import ir
from mlir.dialects import arith
from mlir.passmanager import PassManager
from myint import MyInt, NegOp
from support import run_passes

from ext_dialects import rewrite
from ext_dialects.passes import Pass

FUNCTIONS = """
func.func private @helperN(%a: i32, %unused: i32) -> i32 {
  %0 = "myint.neg"(%a) : (i32) -> i32
  %1 = "myint.neg"(%0) : (i32) -> i32
  return %1 : i32
}
func.func @mainN(%x: i32, %c: i1) -> i32 {
  %true = arith.constant true
  %one = arith.constant 1 : i32
  %two = arith.addi %one, %one : i32
  %dead = arith.muli %x, %two : i32
  %0 = scf.if %true -> i32 {
    %1 = func.call @helperN(%x, %two) : (i32, i32) -> i32
    scf.yield %1 : i32
  } else {
    %1 = "myint.neg"(%x) : (i32) -> i32
    scf.yield %1 : i32
  }
  cf.cond_br %c, ^left(%0, %two : i32, i32), ^right
^left(%l: i32, %spare: i32):
  cf.br ^join(%l : i32)
^right:
  %2 = "myint.neg"(%two) : (i32) -> i32
  cf.br ^join(%2 : i32)
^join(%r: i32):
  return %r : i32
}
"""
PIPELINES = [
    *("canonicalize", "cse", "sccp", "inline", "symbol-dce", "convert-scf-to-cf"),
    *("func.func(canonicalize)", "func.func(cse,convert-scf-to-cf)", "convert-arith-to-llvm"),
]
MARKS = itertools.count()
outcomes = Counter()
numbers = st.integers(0, 1000)


def contents(op):
    for region in op.regions:
        yield region
        for block in region:
            yield block
            yield from block.arguments
            for child in block:
                yield child
                yield from child.results
                yield from contents(child)


def mark(op):
    if "t.mark" not in op.attributes:
        op.attributes["t.mark"] = ir.StringAttr.get(str(next(MARKS)))
    return op.attributes["t.mark"].value


def identity(handle):
    """What must stay the same. For an op or an argument, no other has it."""
    if isinstance(handle, ir.OpView):
        return handle.operation.name, mark(handle)
    if isinstance(handle, ir.OpResult):
        return identity(handle.owner), handle.result_number
    if isinstance(handle, ir.BlockArgument):
        if not handle.location.is_a_name():
            handle.set_location(ir.Location.name(str(next(MARKS))))
        return handle.location
    if isinstance(handle, ir.Region):
        return identity(handle.owner)
    return handle in list(handle.region)


def views_of(handle):
    if isinstance(handle, ir.OpView):
        return [handle.operands, handle.results, handle.regions, handle.successors]
    if isinstance(handle, ir.Value):
        return [handle.uses, *handle.uses]
    if isinstance(handle, ir.Region):
        return [handle.blocks, iter(handle)]
    lists = [handle.arguments, handle.operations, handle.successors, handle.predecessors]
    return [*lists, iter(handle), NegOp.walk(handle)]


def negate_by_subtraction(op, rewriter):
    rewriter.replace_op(op, arith.subi(arith.constant(op.input.type, 0), op.input))


class Handles(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.module = ir.Module.create()
        self.kept, self.erased, self.views, self.tables = [], [], [], []
        self.add_functions()

    def pick(self, number, kind=object):
        found = [each for each in contents(self.module.operation) if isinstance(each, kind)]
        return found[number % len(found)] if found else None

    @rule()
    def add_functions(self):
        for function in ir.Module.parse(FUNCTIONS.replace("N", str(next(MARKS)))).body:
            self.module.body.append(function)

    @rule(picks=st.lists(numbers, min_size=4, max_size=12))
    def keep(self, picks):
        for handle in filter(None, map(self.pick, picks)):
            self.kept.append((handle, identity(handle)))
            self.views += views_of(handle)
        self.tables.append((ir.SymbolTable(self.module.operation), self.symbols()))

    def symbols(self):
        return [function.name.value for function in self.module.body]

    @rule(pipeline=st.sampled_from(PIPELINES))
    def run_passes(self, pipeline):
        run_passes(self.module, pipeline)

    @rule(pipeline=st.sampled_from(PIPELINES), picks=st.lists(numbers, max_size=6))
    def keep_between_passes(self, pipeline, picks):
        manager = PassManager()
        manager.add(Pass(lambda op: self.keep(picks), "keep"))
        manager.add(pipeline)
        manager.add(Pass(lambda op: self.handles_are_right(), "check"))
        manager.run(self.module.operation)

    @rule(driver=st.sampled_from(["greedy", "walk", "conversion", "failed conversion"]))
    def drive(self, driver):
        def lower(op, rewriter):
            self.kept.append((op, identity(op)))
            self.views += views_of(op.input)
            negate_by_subtraction(op, rewriter)

        # A failed conversion would take back the marks that its patterns made.
        for op in NegOp.walk(self.module):
            mark(op)
        patterns = rewrite.RewritePatternSet()
        patterns.add(NegOp, lower)
        target = rewrite.ConversionTarget()
        target.add_illegal_op(NegOp)
        if driver == "greedy":
            rewrite.apply_patterns_and_fold_greedily(self.module, patterns)
        elif driver == "walk":
            rewrite.walk_and_apply_patterns(self.module, patterns)
        elif driver == "conversion":
            rewrite.apply_partial_conversion(self.module, target, patterns)
        else:
            target.add_illegal_op("func.return")
            with contextlib.suppress(ir.MLIRError):
                rewrite.apply_partial_conversion(self.module, target, patterns)

    @rule(number=numbers)
    def erase(self, number):
        op = self.pick(number, ir.OpView)
        if op and (op.results or str(getattr(op, "name", "")).startswith('"main')):
            with contextlib.suppress(ValueError):
                op.erase()

    @rule()
    def drop_the_module(self):
        self.module, old = ir.Module.create(), self.module
        self.tables.clear()
        old.operation.erase()

    @rule()
    def forget_some(self):
        del self.erased[::2], self.views[::2]

    @invariant()
    def handles_are_right(self):
        present = list(contents(self.module.operation))
        kept, self.kept = self.kept, []
        for handle, known in kept:
            try:
                assert identity(handle) == known
            except RuntimeError:
                self.erased.append(handle)
                outcomes["erased", type(handle).__mro__[-2].__name__] += 1
            else:
                assert handle in present
                self.kept.append((handle, known))
                outcomes["alive"] += 1
        for handle in self.erased:
            assert handle not in present
            with pytest.raises(RuntimeError, match="invalidated"):
                identity(handle)
        for view in self.views:
            with contextlib.suppress(RuntimeError):
                for item in [view] if isinstance(view, ir.OpOperand) else view:
                    assert (item.owner if isinstance(item, ir.OpOperand) else item) in present
        for table, names in self.tables:
            assert [name for name in names if name in table] == [
                name for name in names if name in self.symbols()
            ]


@pytest.mark.isolated
def test_handles_across_random_changes(context):
    MyInt.load()
    examples = 5000 if os.environ.get("SOAK") else 150
    run_state_machine_as_test(
        Handles, settings=settings(max_examples=examples, stateful_step_count=15)
    )
    assert len(outcomes) == 5 and min(outcomes.values()) > 10, outcomes
