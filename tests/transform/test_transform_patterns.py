from collections.abc import Sequence

import pytest
from mlir import ir
from mlir.dialects import arith, func
from support import body_names, new_dialect
from transform_support import both_ways, call

from ext_dialects import Operand
from ext_dialects.transform import (
    PatternDescriptorOpInterface,
)

pytestmark = pytest.mark.isolated


def define_descriptor(**members):
    dialect = new_dialect()

    class Fields(dialect.Operation):
        ins: Sequence[Operand]

    type("Patterns", (Fields,), members, name="patterns", traits=[PatternDescriptorOpInterface])
    dialect.load()


APPLY_PATTERNS = 'transform.apply_patterns to %funcs { "t.patterns"() : () -> () } : !op'


@both_ways
def test_a_descriptor_adds_patterns(context, run):
    def populate(op, patterns):
        patterns.add(arith.AddIOp, lambda add, rewriter: rewriter.replace_op(add, add.lhs))

    define_descriptor(populate_patterns=populate)
    assert body_names(run(APPLY_PATTERNS)) == []


def test_a_descriptor_can_read_parameters(context):
    def populate(op, patterns, state):
        (value,) = state.get_params(op.ins[0])
        patterns.add(
            arith.AddIOp,
            lambda add, rewriter: rewriter.replace_op(add, arith.constant(value.type, value)),
        )

    define_descriptor(populate_patterns_with_state=populate)
    module = call("""
        %p = transform.param.constant 42 : i32 -> !param
        transform.apply_patterns to %funcs { "t.patterns"(%p) : (!param) -> () } : !op""")
    assert "return %c42_i32" in str(module)


@both_ways
@pytest.mark.parametrize(
    "populate",
    [
        lambda op, patterns: 1 / 0,
        lambda op, patterns: patterns.add(func.ReturnOp, lambda *_: 1 / 0),
    ],
)
def test_exceptions_under_apply_patterns_are_raised(context, run, populate):
    define_descriptor(populate_patterns=populate)
    with pytest.raises(ir.MLIRError, match="ZeroDivisionError"):
        run(APPLY_PATTERNS + "\ntransform.apply_cse to %funcs : !op")


def test_patterns_that_cycle_under_an_op_that_is_not_isolated(context):
    def swap(add, rewriter):
        rewriter.replace_op(add, arith.addi(add.rhs, add.lhs))

    define_descriptor(populate_patterns=lambda op, patterns: patterns.add(arith.AddIOp, swap))
    payload = ir.Module.parse("""func.func @f(%x: i32, %n: index) {
      scf.for %i = %n to %n step %n {
        %sum = arith.addi %x, %x : i32
        vector.print %sum : i32
      }
      return
    }""")
    match = '%loops = transform.structured.match ops{["scf.for"]} in %root : (!op) -> !op\n'
    with pytest.raises(ir.MLIRError, match="did not converge.*swap"):
        call(match + APPLY_PATTERNS.replace("%funcs", "%loops"), payload)
