"""Folds, constants and their materialization, under the stock passes."""

from typing import Any, TypeVar

import pytest
from mlir import ir
from mlir.dialects import arith
from support import body_names, new_dialect, run_passes

from ext_dialects import I32, ConstantLike, Operand, Pure, Result, infer_result

pytestmark = [pytest.mark.isolated, pytest.mark.usefixtures("context")]
T = TypeVar("T")
PROGRAM = """
func.func @f(%x: i32) -> (i32, i32) {
  %a = arith.constant 17 : i32
  %b = arith.constant 5 : i32
  %q, %r = "t.divmod"(%a, %b) : (i32, i32) -> (i32, i32)
  return %q, %r : i32, i32
}"""


def load(fold, constant=True, materialize=None):
    d = new_dialect()
    if materialize:
        d.materialize_constant = staticmethod(materialize)
    if constant:

        class Text(d.Operation, name="text", traits=[ConstantLike]):
            value: str
            out: Result[Any]

        class Number(d.Operation, name="number", traits=[ConstantLike]):
            value: ir.IntegerAttr
            out: Result[I32] = infer_result()

    class DivMod(d.Operation, name="divmod", traits=[Pure]):
        lhs: Operand[T]
        rhs: Operand[T]
        quotient: Result[T] = infer_result()
        remainder: Result[T] = infer_result()

    DivMod.fold = fold
    d.load()
    return d


def fold_divmod(self, constants):
    if constants.lhs is not None and constants.rhs is not None:
        return divmod(constants.lhs.value, constants.rhs.value)


def returned(module):
    return [value.owner for value in module.body.operations[0].entry_block.operations[-1].operands]


@pytest.mark.parametrize("pipeline", ["canonicalize", "sccp"])
def test_several_results_fold_to_the_dialects_constants(pipeline):
    load(fold_divmod)
    module = run_passes(ir.Module.parse(PROGRAM), pipeline)
    assert [(op.name, str(op.value)) for op in returned(module)] == [
        ("t.number", "3 : i32"),
        ("t.number", "2 : i32"),
    ]
    unknown = run_passes(ir.Module.parse(PROGRAM.replace("(%a, %b)", "(%x, %b)")), pipeline)
    assert "t.divmod" in body_names(unknown)


def test_a_fold_may_return_values_and_attributes():
    load(lambda self, constants: [self.lhs, constants.rhs])
    module = run_passes(ir.Module.parse(PROGRAM), "canonicalize")
    assert [(op.name, op.value.value) for op in returned(module)] == [
        ("arith.constant", 17),
        ("t.number", 5),
    ]


def test_stock_folders_see_our_constants():
    number = load(None).operations[1]
    assert str(number(4).value) == "4 : i32"
    text = """
        %a = "t.number"() {value = 4 : i32} : () -> i32
        %b = arith.muli %a, %a : i32
        return %b : i32"""
    module = run_passes(ir.Module.parse(f"func.func @f() -> i32 {{ {text} }}"), "canonicalize")
    assert returned(module)[0].value.value == 16


@pytest.mark.parametrize("pipeline", ["canonicalize", "sccp"])
def test_materialize_constant_overrides(pipeline):
    load(fold_divmod, materialize=lambda value, type: arith.ConstantOp(type, value))
    module = run_passes(ir.Module.parse(PROGRAM), pipeline)
    assert [op.name for op in returned(module)] == ["arith.constant"] * 2


@pytest.mark.parametrize("pipeline", ["canonicalize", "sccp"])
@pytest.mark.parametrize(
    ("fold", "options", "message"),
    [
        (lambda op, c: c.lhs, {}, "must return 2 values, but returned 1"),
        (
            lambda op, c: [ir.Attribute.parse("1 : i64"), 1],
            {},
            "must have type i32, but has type i64",
        ),
        (lambda op, c: [1.5, 1], {}, "must be a constant of type i32"),
        (lambda op, c: [1 << 40, 1], {}, "does not fit in i32"),
        (lambda op, c: [op.lhs, None], {}, "result #1"),
        (lambda op, c: [arith.addi(op.lhs, op.lhs), 1], {}, "cannot build ops"),
        (lambda op, c: op.lhs.owner.erase(), {}, "only a pattern may change the IR"),
        (fold_divmod, {"constant": False}, "neither a ConstantLike op nor"),
        (
            fold_divmod,
            {"materialize": lambda value, type: arith.ConstantOp(ir.IndexType.get(), 1)},
            "constant of type i32",
        ),
        (
            fold_divmod,
            {"materialize": lambda value, type: ir.Operation.create("t.divmod", [type])},
            "ConstantLike",
        ),
    ],
)
def test_a_wrong_fold_is_an_error(pipeline, fold, options, message):
    load(fold, **options)
    module = ir.Module.parse(PROGRAM)
    with pytest.raises(ir.MLIRError, match=message):
        run_passes(module, pipeline)
    assert module.operation.verify()


def test_a_value_of_the_wrong_type_is_an_error():
    load(lambda op, constants: [op.operation.block.arguments[0]] * 2)
    with pytest.raises(ir.MLIRError, match="must have type i32, but has type f32"):
        run_passes(ir.Module.parse(PROGRAM.replace("%x: i32", "%x: f32")), "canonicalize")
