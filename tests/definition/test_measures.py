"""What ODS can declare: measures, foreign classes, spellings of enums, and ties between types."""

import enum
from typing import Annotated

import pytest
from definition_support import define, load
from mlir import ir
from support import new_dialect

import ext_dialects as ext


def reads(text):
    try:
        return str(ir.Module.parse(text).body.operations[0])
    except ir.MLIRError:
        return None


@pytest.mark.parametrize(
    ("condition", "good", "bad"),
    [
        (
            ext.Rank(0, 2),
            ["tensor<f32>", "memref<?x1xi1>"],
            ["tensor<1xf32>", "tensor<*xf32>", "i1"],
        ),
        (ext.Rank(min=1, max=3, but=2), ["vector<1xi1>"], ["vector<i1>", "vector<1x1xi1>"]),
        (ext.NumElements(6), ["tensor<2x3xi1>"], ["tensor<?x6xi1>", "tensor<5xi1>", "i6"]),
        (ext.NumElements(0), ["tensor<0xi1>"], [f"tensor<{2**32}x{2**32}xi1>"]),
        (ext.Dimensions(min=1), ["tensor<1x9xi1>"], ["tensor<1x?xi1>", "tensor<0xi1>"]),
        (ext.Width(8), ["i8", "f8E5M2", "!quant.uniform<i8:f32, 1.0>"], ["i9", "index", "none"]),
        (ext.Scalable(), ["vector<2x[4]xi1>"], ["vector<4xi1>", "i1"]),
        (ext.Not(ext.AnyInteger | ext.F32), ["f64"], ["i1", "f32"]),
        (ext.IsA("!llvm.ptr"), ["!llvm.ptr", "!llvm.ptr<1>"], ["i64"]),
        (ext.Is("!pdl.value"), ["!pdl.value"], ["!pdl.type"]),
    ],
)
def test_conditions_on_types(context, condition, good, bad):
    load({"result": ext.Result[Annotated[ir.Type, condition]]})
    assert [each for each in good + bad if reads(f'"t.op"() : () -> {each}')] == good


def test_a_number_is_measured_whole(context):
    load({"n": Annotated[ir.Attribute, ext.Number(min=0, max=255)]})
    good = ["0", "255 : ui8", "array<i32: 1, 2>"]
    bad = ["-1", "256", f"{2**64} : i128", "array<i32: 1, -2>", '"1"']
    assert [each for each in good + bad if reads(f'"t.op"() {{n = {each}}} : () -> ()')] == good


def test_an_enum_has_its_own_width_and_keywords(context):
    @ext.EnumInfo(8, keywords={"A": "a"}, separator=", ", prints_groups=False)
    class Flags(enum.Flag):
        A = 1
        B = 128
        BOTH = 129

    op = load({"flags": Flags}, assembly_format="`<` $flags `>` attr-dict")(Flags.BOTH)
    assert str(op).strip() == reads("t.op<B, a>") == "t.op<a, B>"
    assert (str(op.attributes["flags"]), op.flags) == ("-127 : i8", Flags.BOTH)


def test_an_implied_value_is_read_but_not_stored(context):
    op = load({"n": int | None}, n=ext.attribute(default=None, implied=3))
    assert (op().n, op(4).n, "n" in op().attributes) == (3, 4, False)


def test_a_type_follows_from_another(context):
    trait = ext.TypesMatchWith("x", "y", "i1_same_shape")
    load(
        {"x": ext.Operand, "y": ext.Result},
        traits=[trait],
        assembly_format="$x attr-dict `:` type($x)",
    )
    head = "func.func @f(%0: vector<[2]xf32>) {"
    assert reads(
        head + "%1 = t.op %0 : vector<[2]xf32> arith.xori %1, %1 : vector<[2]xi1> return }"
    )
    assert not reads(head + '"t.op"(%0) : (vector<[2]xf32>) -> vector<2xi1> return }')


def test_variadic_fields_of_one_size(context):
    fields = {"a": ext.VariadicResult[ext.I1], "b": ext.VariadicResult[ext.F32]}
    load(fields, traits=[ext.SameVariadicResultSize])
    op = ir.Module.parse('"t.op"() : () -> (i1, i1, f32, f32)').body.operations[0]
    assert (len(op.a), len(op.b), len(op.attributes)) == (2, 2, 0)
    assert not reads('"t.op"() : () -> (i1, f32, f32)')


@pytest.mark.parametrize("text", ['!t.known<1,  "a>" -> [x]>', "!t.known", "!t.other<(1)>"])
def test_what_is_unknown_is_kept_as_text(context, text):
    dialect = new_dialect(keeps_unknown=True)

    class Known(dialect.Type, name="known", traits=[ext.KeptAsText]):
        text: str

    dialect.load()
    assert str(ir.Type.parse(text)) == text


def test_a_name_with_a_hyphen_has_only_the_generic_form(context):
    dialect = new_dialect()
    type("Op", (dialect.Operation,), {}, name="2-way")
    with pytest.raises(TypeError, match="only in generic form"):
        type("Other", (dialect.Operation,), {"assembly_format": "attr-dict"}, name="a-b")
    dialect.load()
    assert reads('"t.2-way"() : () -> ()') == '"t.2-way"() : () -> ()'


def test_a_format_prints_before_an_op_that_has_no_dialect(context):
    context.allow_unregistered_dialects = True
    _, dialect = define({"x": ir.UnitAttr | None}, assembly_format="(`on` $x^)? attr-dict")
    dialect.load()
    assert "t.op" in str(ir.Module.parse('t.op "use"() : () -> ()'))
