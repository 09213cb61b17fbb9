"""Random rewriter calls, valid and not, under the greedy driver."""

import contextlib
from collections import Counter

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, rule, run_state_machine_as_test
from mlir import ir
from mlir.dialects import arith
from support import new_dialect

from ext_dialects import I32, NoTerminatorTrait, Region, Result, VariadicOperand, infer_result
from ext_dialects.rewrite import Listener, RewritePatternSet, apply_patterns_and_fold_greedily

Fuzz = new_dialect("fuzz")


class Leaf(Fuzz.Operation, name="leaf"):
    inputs: VariadicOperand
    result: Result[I32] = infer_result()


class Nest(Fuzz.Operation, name="nest", traits=[NoTerminatorTrait]):
    body: Region
    result: Result[I32] = infer_result()


START = """
%0 = "fuzz.leaf"() : () -> i32
%1 = "fuzz.nest"() ({
^bb0(%a: i32):
  %2 = "fuzz.leaf"(%0, %a) : (i32, i32) -> i32
  %3 = "fuzz.nest"() ({ %4 = "fuzz.leaf"(%2) : (i32) -> i32 }) : () -> i32
}) : () -> i32
%5 = "fuzz.leaf"(%1) : (i32) -> i32
%6 = "fuzz.leaf"() : () -> i32
"""

# Each takes the rewriter, two ops, two values and two blocks, any of which may have been erased.
CALLS = {
    "build": lambda rw, a, b, x, y, p, q: Leaf([x, y]),
    "build before": lambda rw, a, b, x, y, p, q: Leaf([x], ip=ir.InsertionPoint(a)),
    "build in block": lambda rw, a, b, x, y, p, q: arith.DivUIOp(x, y, ip=ir.InsertionPoint(p)),
    "stock clone": lambda rw, a, b, x, y, p, q: a.clone(),
    "clone": lambda rw, a, b, x, y, p, q: rw.clone(a, {x: y}),
    "erase": lambda rw, a, b, x, y, p, q: rw.erase_op(a),
    "stock erase": lambda rw, a, b, x, y, p, q: a.erase(),
    "detach": lambda rw, a, b, x, y, p, q: a.detach_from_parent().erase(),
    "replace": lambda rw, a, b, x, y, p, q: rw.replace_op(a, x),
    "replace by two": lambda rw, a, b, x, y, p, q: rw.replace_op(a, [x, y]),
    "replace uses": lambda rw, a, b, x, y, p, q: rw.replace_all_uses_with(x, y),
    "stock replace uses": lambda rw, a, b, x, y, p, q: x.replace_all_uses_except(y, a.operation),
    "set operand": lambda rw, a, b, x, y, p, q: a.operands.__setitem__(0, x),
    "move": lambda rw, a, b, x, y, p, q: rw.move_op_before(a, b),
    "stock move": lambda rw, a, b, x, y, p, q: a.move_after(b),
    "append": lambda rw, a, b, x, y, p, q: p.append(a),
    "inline block": lambda rw, a, b, x, y, p, q: rw.inline_block_before(
        p, a, [x] * len(p.arguments)
    ),
    "merge": lambda rw, a, b, x, y, p, q: rw.merge_blocks(p, q),
    "erase block": lambda rw, a, b, x, y, p, q: rw.erase_block(p),
    "split": lambda rw, a, b, x, y, p, q: rw.split_block(a),
    "move block": lambda rw, a, b, x, y, p, q: rw.move_block_before(p, q),
    "inline region": lambda rw, a, b, x, y, p, q: rw.inline_region_before(p.region, q),
    "clone region": lambda rw, a, b, x, y, p, q: rw.clone_region_before(p.region, q.region),
    "erase argument": lambda rw, a, b, x, y, p, q: p.erase_argument(0),
}
REFUSALS = (ValueError, RuntimeError, IndexError)
# How often each call raised, and how often it changed the IR.
refused, effective = Counter(), Counter()
calls = st.tuples(
    st.sampled_from(sorted(CALLS)), st.lists(st.integers(0, 40), min_size=6, max_size=6)
)


class Ledger(Listener):
    def __init__(self, ops):
        self.ops = set(ops)

    def notify_operation_inserted(self, op):
        assert op not in self.ops
        self.ops.add(op)

    def notify_operation_erased(self, op):
        self.ops.remove(op)


class RewriterMachine(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.module = ir.Module.parse(START)
        self.ledger = Ledger(self.all_ops())
        self.ops, self.values, self.blocks = [], [], []

    def all_ops(self):
        ops = []
        self.module.operation.walk(lambda op: ops.append(op.opview) or ir.WalkResult.ADVANCE)
        return ops[:-1]

    def text(self):
        return self.module.operation.get_asm(print_generic_op_form=True, assume_verified=True)

    def remember(self):
        """Adds to the handles, and keeps a few that may be stale."""
        ops = self.all_ops()
        blocks = [block for op in ops for region in op.regions for block in region]
        values = [op.result for op in ops] + [
            argument for block in blocks for argument in block.arguments
        ]
        self.ops, self.values, self.blocks = (
            ops + self.ops[:3],
            values + self.values[:3],
            blocks + self.blocks[:2],
        )

    def call(self, rewriter, name, picks):
        self.remember()
        pools = [self.ops, self.ops, self.values, self.values, self.blocks, self.blocks]
        if not all(pools) or len(self.ops) > 200:
            return
        before = self.text()
        try:
            CALLS[name](
                rewriter, *(pool[pick % len(pool)] for pool, pick in zip(pools, picks, strict=True))
            )
        except REFUSALS:
            assert self.text() == before
            refused[name] += 1
        else:
            effective[name] += self.text() != before
        self.check_ledger()

    @rule(script=st.lists(calls, max_size=6))
    def run_a_pattern(self, script):
        def pattern(op, rewriter):
            while script:
                self.call(rewriter, *script.pop())

        patterns = RewritePatternSet()
        patterns.add(Leaf, pattern)
        try:
            apply_patterns_and_fold_greedily(self.module, patterns, listener=self.ledger)
        except ValueError as error:
            assert "the pattern left" in str(error)
            self.module = None
        # As for any pass, the driver may be run only on IR that verifies.
        with contextlib.suppress(ir.MLIRError):
            if self.module and self.check_ledger() and self.module.operation.verify():
                return
        self.module = ir.Module.parse(START)
        self.ledger = Ledger(self.all_ops())

    def check_ledger(self):
        assert self.ledger.ops == set(self.all_ops())
        return True


@pytest.mark.isolated
def test_random_calls(context):
    Fuzz.load()
    run_state_machine_as_test(
        RewriterMachine, settings=settings(max_examples=150, stateful_step_count=8)
    )
    # No op here has two results.
    assert [name for name in CALLS if not effective[name]] == ["replace by two"]
    assert len(refused) > len(CALLS) / 2
