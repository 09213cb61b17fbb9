"""Adaptors that no conversion made, ops that a pattern inserts itself, and PDL."""

from collections.abc import Sequence

import pytest
from mlir import ir
from mlir.dialects import arith
from support import body_names, declare, function_body, new_dialect

from ext_dialects import Operand
from ext_dialects.rewrite import (
    ConversionTarget,
    OpAdaptor,
    PDLModule,
    PDLResultList,
    RewritePatternSet,
    apply_partial_conversion,
    apply_patterns_and_fold_greedily,
    walk_and_apply_patterns,
)

pytestmark = [pytest.mark.isolated, pytest.mark.usefixtures("context")]

ADD = "func.func @f(%x: i32) -> i32 { %0 = arith.addi %x, %x : i32  return %0 : i32 }"


def define():
    dialect = new_dialect()
    op = declare(dialect, "use", {"first": Operand, "rest": Sequence[Operand], "count": int})
    dialect.load()
    return op


def test_an_adaptor_gives_other_values_under_the_names_of_the_op():
    Use = define()
    with function_body("i32", "i32") as (_module, a, b):
        use, sub = Use(a, [a], 3), arith.SubIOp(a, b)
    for source in (use, use.operation, use.attributes):
        adaptor = Use.Adaptor([b, sub, a], source)
        assert (adaptor.first, adaptor.rest, adaptor.count) == (b, [sub.result, a], 3)
        assert adaptor.OPERATION_NAME == "t.use" and adaptor.attributes["count"].value == 3
    swapped = OpAdaptor([b, a], sub)
    assert (swapped.lhs, swapped.rhs, swapped.operands) == (b, a, [b, a])


def test_mistakes_with_an_adaptor_raise():
    Use = define()
    with function_body("i32") as (_module, a):
        use = Use(a, [], 3)
    with pytest.raises(TypeError, match="an operand of an adaptor"):
        OpAdaptor([1], use)
    with pytest.raises(TypeError, match="the op of an adaptor"):
        OpAdaptor([a], a)
    with pytest.raises(ValueError, match="cannot make an adaptor"):
        OpAdaptor([], use).first  # noqa: B018
    assert not hasattr(OpAdaptor.__new__(OpAdaptor), "operands")
    adaptor = OpAdaptor([a], use)
    use.erase()
    with pytest.raises(RuntimeError, match="erased|invalidated"):
        adaptor.first  # noqa: B018


def convert(module, patterns):
    target = ConversionTarget()
    target.add_illegal_op(arith.AddIOp)
    apply_partial_conversion(module, target, patterns)


@pytest.mark.parametrize("driver", [walk_and_apply_patterns, convert])
def test_a_pattern_may_insert_the_op_that_it_has_built(driver):
    def pattern(op, rewriter):
        shift = arith.ShLIOp(op.lhs, op.rhs)
        first = arith.MulIOp(op.lhs, op.rhs)
        rewriter.ip.insert(shift)
        ir.InsertionPoint.at_block_begin(op.operation.block).insert(first)
        rewriter.replace_op(op, shift)

    module, patterns = ir.Module.parse(ADD), RewritePatternSet()
    patterns.add(arith.AddIOp, pattern)
    driver(module, patterns)
    assert body_names(module) == ["arith.muli", "arith.shli"]


def test_pdl_patterns_run_under_our_drivers():
    source = ir.Module.parse("""
      pdl.pattern : benefit(1) {
        %x = operand
        %type = type
        %add = operation "arith.addi"(%x, %x : !pdl.value, !pdl.value) -> (%type : !pdl.type)
        rewrite %add {
          %same = apply_native_rewrite "same"(%x : !pdl.value) : !pdl.value
          replace %add with (%same : !pdl.value)
        }
      }""")

    def same(rewriter, results, values):
        assert isinstance(results, PDLResultList)
        results.append(values[0])

    patterns, module = PDLModule(source), ir.Module.parse(ADD)
    patterns.register_rewrite_function("same", same)
    assert apply_patterns_and_fold_greedily(module, patterns.freeze())
    assert body_names(module) == []
