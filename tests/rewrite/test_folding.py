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


SWAPPED = PROGRAM.replace("(%a, %b)", "(%a, %x)")


def swap_constant(self, constants):
    if constants.lhs is not None and constants.rhs is None:
        self.lhs, self.rhs = self.rhs, self.lhs
        self.attributes["swapped"] = ir.UnitAttr.get()
        return self.results[0], self.results[1]


@pytest.mark.parametrize(
    "pipeline", ["canonicalize", "sccp, canonicalize", "convert-arith-to-llvm"]
)
def test_a_fold_can_change_its_own_op(pipeline):
    load(swap_constant)
    module = run_passes(
        ir.Module.parse(SWAPPED.replace("arith.constant 17 : i32", NUMBER)), pipeline
    )
    assert '"t.divmod"(%arg0, %0) {swapped}' in str(module)


NUMBER = '"t.number"() {value = 17 : i32} : () -> i32'


def test_a_change_is_undone_under_sccp_and_beside_a_replacement():
    def fold(self, constants):
        swap_constant(self, constants)
        return self.lhs, self.rhs

    load(fold)
    module = run_passes(ir.Module.parse(SWAPPED), "canonicalize")
    assert "return %arg0, %c17_i32" in str(module)
    with ir.Context():
        load(swap_constant)
        assert "swapped" not in str(run_passes(ir.Module.parse(SWAPPED), "sccp"))


def then_raise(op):
    op.lhs = op.rhs
    raise ValueError("too late")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (then_raise, "too late"),
        (lambda op: setattr(op, "lhs", op.quotient), "a value that the op could use"),
        (lambda op: setattr(op, "lhs", arith.constant(op.lhs.type, 1)), "cannot build ops"),
        (lambda op: op.quotient.set_type(ir.F32Type.get()), "only the operands and attributes"),
        (lambda op: op.lhs.owner.attributes.__setitem__("a", ir.UnitAttr.get()), "its own op"),
        (lambda op: op.erase(), "only the operands and attributes"),
    ],
)
def test_a_wrong_change_is_an_error_and_is_undone(change, message):
    load(lambda self, constants: change(self))
    module = ir.Module.parse(SWAPPED.replace("%b = arith.constant 5 : i32", ""))
    with pytest.raises(ir.MLIRError, match=message):
        run_passes(module, "canonicalize")
    assert '"t.divmod"(%c17_i32, %arg0) :' in str(module)


@pytest.mark.parametrize("pipeline", ["canonicalize", "convert-arith-to-llvm"])
def test_a_fold_that_always_changes_its_op_is_stopped(pipeline):
    def fold(self, constants):
        self.lhs, self.rhs = self.rhs, self.lhs

    load(fold)
    with pytest.raises(ir.MLIRError, match=r"did not converge.*'t\.divmod'"):
        run_passes(ir.Module.parse(SWAPPED), pipeline)


@pytest.mark.parametrize("assigns", [False, True])
def test_a_fold_cannot_use_what_comes_after_its_op(assigns):
    def fold(self, constants):
        later = next(iter(self.quotient.uses)).owner.result
        if assigns:
            self.lhs = later
        return None if assigns else (later, later)

    load(fold)
    text = PROGRAM.replace("  return %q,", "  %s = arith.muli %q, %x : i32\n  return %s,")
    with pytest.raises(ir.MLIRError, match="and so come before it"):
        run_passes(ir.Module.parse(text), "canonicalize")
