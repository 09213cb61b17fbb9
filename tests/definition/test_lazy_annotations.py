"""From Python 3.14, an annotation needs no quotes to name what is defined later, or never."""

# ruff: noqa: F821, F841
import sys
import warnings
from collections.abc import Sequence
from typing import Annotated, ClassVar

import pytest
from mlir import ir
from support import ROOT, body_names, function_body, new_dialect, run_passes

import ext_dialects as ext
from ext_dialects import Operand, Result, Where
from ext_dialects.ods import ODSWarning, extend, from_ods
from ext_dialects.passes import Pass
from ext_dialects.rules import Rule

pytestmark = [
    pytest.mark.skipif(sys.version_info < (3, 14), reason="annotations are evaluated at once"),
    pytest.mark.usefixtures("context"),
]


def accepts(name, *operand_types):
    operands = ", ".join(f"%{index}" for index in range(len(operand_types)))
    arguments = ", ".join(f"%{index}: {each}" for index, each in enumerate(operand_types))
    op = f'"{name}"({operands}) : ({", ".join(operand_types)}) -> ()'
    try:
        ir.Module.parse(f"func.func @f({arguments}) {{ {op} \n return }}")
    except ir.MLIRError:
        return False
    return True


@pytest.fixture
def shop():
    with warnings.catch_warnings(action="ignore", category=ODSWarning):
        return from_ods(ROOT / "examples/dialects/shop.td")


def test_a_field_names_a_later_class():
    dialect = new_dialect()

    class Use(dialect.Operation, name="use"):
        first: Operand[ext.I1 | Box[ext.I32]]
        rest: Sequence[Operand[Box]]

    class Box(dialect.Type, name="box"):
        element: ir.IntegerType | Box

    dialect.load()
    assert accepts("t.use", "i1") and accepts("t.use", "!t.box<i32>", "!t.box<!t.box<i8>>")
    assert not accepts("t.use", "!t.box<i8>") and not accepts("t.use", "i1", "i1")
    assert not accepts("t.use", "i1", "!t.box<f32>")


def test_a_field_names_a_later_value_or_function():
    dialect = new_dialect()

    class Use(dialect.Operation, name="use"):
        exact: Operand[ir.IntegerType[width]]
        tested: Operand[Annotated[ir.IntegerType, Where(is_wide)]]

    width = 7

    def is_wide(integer):
        return integer.width > 8

    dialect.load()
    assert accepts("t.use", "i7", "i9")
    assert not accepts("t.use", "i8", "i9") and not accepts("t.use", "i7", "i8")


def test_a_lambda_beside_a_forward_reference_sees_the_real_globals(monkeypatch):
    dialect = new_dialect()

    class Use(dialect.Operation, name="use"):
        tested: Operand[Annotated[ir.IntegerType, Where(lambda each: each.width == WIDTH)]]
        other: Operand[Later]

    Later = ext.I1
    dialect.load()
    monkeypatch.setitem(globals(), "WIDTH", 5)
    assert accepts("t.use", "i5", "i1") and not accepts("t.use", "i6", "i1")


def test_the_other_fields_keep_the_values_of_the_class_statement():
    dialect = new_dialect()
    for width in (8, 16):

        class Use(dialect.Operation, name=f"use{width}"):
            number: Operand[ir.IntegerType[width]]
            other: Operand[Later]

    Later = ext.I1
    dialect.load()
    assert accepts("t.use8", "i8", "i1") and not accepts("t.use8", "i16", "i1")


def test_what_is_no_field_need_never_be_defined():
    dialect = new_dialect()

    class Use(dialect.Operation, name="use"):
        table: ClassVar[Never] = {}
        quoted: "Operand[ext.I1]"
        input: Operand[Later]
        assembly_format: Never = "$quoted custom<Mark>() $input attr-dict"

        def __init__(self, input: Never) -> Never:
            super().__init__(input, input)

        @staticmethod
        def parse_mark(parser: Never) -> Never:
            parser.parse_keyword("with")

        @staticmethod
        def print_mark(printer: Never) -> Never:
            printer.write("with")

    Later = ext.I1
    dialect.load()
    with function_body("i1") as (module, x):
        Use(x)
    assert "t.use %arg0 with %arg0" in str(module)


def test_a_name_that_is_never_defined_is_reported_with_its_field():
    dialect = new_dialect()

    class Use(dialect.Operation, name="use"):
        good: Operand[Later]
        bad: Operand[ext.I1 | Never]

    Later = ext.I1
    with pytest.raises(NameError, match="Use: field 'bad': name 'Never' is not defined"):
        dialect.load()


@pytest.mark.parametrize("name", ["WeighOp", "LabelOp"])
def test_an_extension_names_a_later_class(shop, name):
    op = getattr(shop, name)

    @extend(op)
    class First:
        item: Operand[Token]

    @extend(op)
    class Second:
        note: Note | None = None

    class Token(shop.Type, name="token"):
        pass

    Note = ir.StringAttr
    shop.load()
    assert "note" in op.__match_args__
    with function_body("!shop.token", "i32") as (_module, token, number):
        more = {"price": 1} if name == "LabelOp" else {"weight": ir.F32Type.get()}
        assert op(item=token, **more).verify()
        with pytest.raises(ir.MLIRError, match="token"):
            op(item=number, **more).verify()


def test_an_extension_with_an_undefined_name_fails_to_load(shop):
    @extend(shop.WeighOp)
    class Body:
        item: Operand[Never]

    for _ in range(2):
        with pytest.raises(NameError, match="field 'item': name 'Never'"):
            shop.load()


@pytest.mark.isolated
def test_a_pass_needs_only_the_annotations_of_its_options():
    seen = []

    def tune(op: Never, *, factor: int = 4, helper: Never = None) -> Never:
        seen.append(factor)

    def strict(op, *, mode: list[Never]): ...

    Pass(tune).register()
    run_passes(ir.Module.parse("func.func @f() { return }"), "func.func(tune{factor=8})")
    assert seen == [8]
    with pytest.raises(TypeError, match=r"'mode' .* name 'Never' is not defined"):
        Pass(strict)


def test_a_rule_needs_only_the_annotations_of_its_variables():
    dialect = new_dialect()

    class Neg(dialect.Operation, name="neg", traits=[ext.Pure]):
        input: Operand[ext.I32]
        result: Result[ext.I32] = ext.infer_result()

        def __init__(self, input: Never):
            super().__init__(input)

    def always(x: Never) -> Never:
        return True

    @dialect.rule
    def twice(x: Operand[ext.I32]) -> Never:
        return Rule(Neg(Neg(x)), to=x, when=always)

    with pytest.raises(TypeError, match="parameter 'x': name 'Never' is not defined"):

        @dialect.rule
        def unknown(x: Operand[Never]):
            return Rule(Neg(x), to=x)

    dialect.load()
    with function_body("i32") as (module, x):
        ir.Operation.create("vector.print", operands=[Neg(Neg(x)).result])
    assert body_names(run_passes(module, "canonicalize")) == ["vector.print"]


def test_an_interface_is_exported_without_what_is_undefined():
    dialect = new_dialect()

    class Costed(ext.OpInterface):
        def cost(self, scale: int) -> int: ...
        def plan(self) -> Never: ...

    class Use(dialect.Operation, name="use", traits=[Costed]):
        def cost(self, scale: int) -> int:
            return scale

        def plan(self) -> Never:
            return None

    with pytest.warns(ODSWarning, match="Costed.plan"):
        text = dialect.to_ods()
    assert '"cost"' in text and '"plan"' not in text


def test_a_later_name_counts_inside_a_call_or_a_condition():
    dialect = new_dialect()

    class Use(dialect.Operation, name="use"):
        other: Operand[Annotated[ir.Type, ext.Not(Later)]]
        narrow: Operand[ext.I32 if is_wide else ext.I8]

    Later, is_wide = ext.I1, False
    dialect.load()
    assert accepts("t.use", "f32", "i8")
    assert not accepts("t.use", "i1", "i8") and not accepts("t.use", "f32", "i32")


def test_a_field_that_waits_keeps_the_values_of_the_class_statement():
    dialect = new_dialect()
    for width in (8, 16):

        class Use(dialect.Operation, name=f"use{width}"):
            either: Operand[Annotated[ir.Type, ir.IntegerType[width]] | Later]

    Later = ext.I1
    dialect.load()
    assert accepts("t.use8", "i8") and not accepts("t.use8", "i16")


def test_a_method_hides_no_type():
    class Use(new_dialect().Operation, name="use"):
        data: list[int]

        def list(self):
            return self.data

    Use._description.dialect.load()
    assert Use([1]).list() == [1]
