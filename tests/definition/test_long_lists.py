"""A field of many operands is read in constant time, and still as a list of the reader's own."""

import pytest
from definition_support import load
from mlir import ir
from mlir.dialects import arith
from support import run_passes

import ext_dialects as ext
from ext_dialects.rewrite import RewritePatternSet, walk_and_apply_patterns


@pytest.fixture
def op(context):
    cls = load({"xs": ext.VariadicOperand})
    module = ir.Module.create()
    with ir.InsertionPoint(module.body):
        yield cls([arith.constant(ir.IndexType.get(), n // 2) for n in range(50)])


def test_an_unchanged_list_is_not_made_again(op):
    first = id(op.xs[7])
    held = [op.operands[7] for _ in range(9)]
    assert id(op.xs[7]) == first and op.xs[7] == held[0] and isinstance(op.xs, list)


def test_a_reader_may_change_its_list(op):
    expected = list(op.operands)
    one, other = op.xs, op.xs
    other.reverse()
    assert one == expected
    del one, other
    op.xs.pop()
    op.xs[0] = None
    assert op.xs == expected


@pytest.mark.parametrize(
    "change",
    [
        lambda op: setattr(op, "xs", op.xs[::-1]),
        lambda op: op.operands.__setitem__(9, op.operands[0]),
        lambda op: op.operands[9].replace_all_uses_with(op.operands[0]),
        lambda op: op.operands[9].replace_all_uses_except(op.operands[0], []),
        lambda op: run_passes(op.parent, "cse"),
    ],
)
def test_a_change_of_the_op_is_seen(op, change):
    before = list(op.xs)
    change(op)
    assert op.xs == list(op.operands) != before


def test_a_change_in_a_pattern_is_seen(op):
    def pattern(constant, rewriter):
        if constant.result == op.xs[9] != op.xs[0]:
            rewriter.replace_op(constant, [op.xs[0]])
            seen.append(op.xs[9] == op.operands[9] == op.operands[0])

    seen, patterns = [], RewritePatternSet()
    patterns.add(arith.ConstantOp, pattern)
    walk_and_apply_patterns(op.parent, patterns)
    assert seen == [True]


def test_a_change_of_the_segment_sizes_is_seen(context):
    value = arith.constant(ir.IndexType.get(), 0)
    op = load({"xs": ext.VariadicOperand, "ys": ext.VariadicOperand})([value] * 40, [value] * 2)
    assert len(op.xs) == 40
    op.attributes["operandSegmentSizes"] = ir.DenseI32ArrayAttr.get([35, 7])
    assert len(op.xs) == 35


def test_an_adaptor_keeps_its_list_too(op):
    values = list(op.operands)[::-1]
    adaptor = type(op).Adaptor(values, op)
    first, others = id(adaptor.xs), [list(values) for _ in range(9)]
    second = id(adaptor.xs)
    assert first == second and adaptor.xs == others[0]
    held = adaptor.xs
    adaptor.xs.reverse()
    assert adaptor.xs == held == values and adaptor.xs is not held
