"""Types that agree among fields that vary in length, and with the arguments of regions."""

import warnings
from collections.abc import Sequence
from typing import Generic, TypeVar

import pytest
from format_support import load_op, parse, reprint
from mlir import ir
from support import declare, function_body, new_dialect

import ext_dialects as ext
from ext_dialects import I32, AllTypesMatch, Operand, Region, Result, infer_result, region

pytestmark = pytest.mark.usefixtures("context")
T = TypeVar("T")
Operands, Results = ext.VariadicOperand, ext.VariadicResult
GATE = {
    "ins": Operands,
    "controls": Operands,
    "outs": (Results, infer_result()),
    "released": (Results, infer_result()),
    "traits": [AllTypesMatch("ins", "outs"), AllTypesMatch("controls", "released")],
}


@pytest.mark.parametrize(
    "types", ["type($ins) `/` type($controls)", "type($outs) `/` type($released)"]
)
def test_one_list_of_types_stands_for_another(types):
    load_op(f"`(` $ins `)` `[` $controls `]` attr-dict `:` {types}", **GATE)
    line = "%0:3 = t.op(%arg0, %arg1) [%arg2] : i32, f32 / i1"
    assert reprint(line) == line
    with pytest.raises(ir.MLIRError, match="has 2 values, but 1 type"):
        parse("t.op(%arg0, %arg1) [] : i32 / {}")


def test_a_constructor_infers_such_results_and_the_verifier_checks_them():
    gate = load_op(None, **GATE)
    with function_body("i32", "f32") as (module, x, y):
        op = gate([x, y], [y])
        assert (op.outs.types, op.released.types) == ([x.type, y.type], [y.type])
        gate([x, y], [], outs=[y.type, x.type])
    with pytest.raises(ir.MLIRError, match="'outs' must have the types of operand 'ins'"):
        module.operation.verify()


@pytest.mark.parametrize(
    "options",
    [
        {"xs": Operands[T], "sum": Result[T]},
        {"xs": Operands, "sum": Result, "traits": [ext.SameOperandsAndResultType]},
    ],
)
def test_a_variadic_field_gives_the_type_of_another(options):
    load_op("$xs attr-dict `:` type($xs)", **options)
    line = "%0 = t.op %arg0, %arg0 : i32, i32"
    assert reprint(line) == line
    with pytest.raises(ir.MLIRError, match="cannot infer the type of result 'sum'"):
        parse("%0 = t.op : {}")


def test_with_that_field_empty_the_op_prints_in_generic_form():
    load_op("$xs attr-dict `:` type($xs)", xs=Operands[T], sum=Result[T])
    assert reprint('%0 = "t.op"() : () -> i32') == '%0 = "t.op"() : () -> i32'


def scope(blocks):
    return parse(f'"t.op"(%arg1) ({{ {blocks} }}) : (f32) -> ()')


END = '"t.end"() : () -> ()'


def load_scope(*traits, **options):
    dialect = new_dialect()
    declare(dialect, "op", {"x": Operand[T], "body": Region}, *traits, body=region(**options))
    declare(dialect, "end", {}, ext.IsTerminatorTrait)
    return dialect


@pytest.mark.parametrize("through_irdl", [False, True])
@pytest.mark.parametrize(
    ("blocks", "message"),
    [
        (f"^a(%i: i32, %x: f32): {END}", None),
        (f"^a(%i: i32, %x: f64): {END}", r"argument #1 of region 'body' must be .*f32.*got f64"),
        (f"^a(%i: i32): {END}", "region 'body' must have 2 arguments, but has 1"),
        (f"^a(%i: i32, %x: f32): {END} ^b: {END}", "must have 1 block, but has 2"),
        ("", "must have 1 block, but has 0"),
    ],
)
def test_a_region_has_the_blocks_and_arguments_declared(through_irdl, blocks, message):
    dialect = load_scope(blocks=1, arguments=[I32, T])
    if through_irdl:
        with warnings.catch_warnings(action="ignore"):
            (dialect,) = ext.from_irdl(dialect.to_irdl())
    dialect.load()
    if through_irdl:
        ext.IsTerminatorTrait.attach("t.end")
    if message is None:
        assert scope(blocks).operation.verify()
        return
    with pytest.raises(ir.MLIRError, match=message):
        scope(blocks)


@pytest.mark.parametrize(("rest", "accepts_i1"), [(Sequence[T], False), (..., True)])
def test_the_last_constraint_can_be_for_any_number_of_arguments(rest, accepts_i1):
    load_scope(arguments=[I32, rest]).load()
    scope(f"^a(%i: i32): {END}"), scope(f"^a(%i: i32, %x: f32, %y: f32): {END}")
    with pytest.raises(ir.MLIRError, match="at least 1 argument"):
        scope(END)
    if not accepts_i1:
        with pytest.raises(ir.MLIRError, match="argument #2"):
            scope(f"^a(%i: i32, %x: f32, %y: i1): {END}")


def test_a_template_passes_its_arguments_on_to_regions():
    dialect = new_dialect()

    class Scope(dialect.Operation, Generic[T]):
        body: Region = region(arguments=[T])

    class Op(Scope[I32], name="op", traits=[ext.NoTerminatorTrait]):
        pass

    dialect.load()
    with pytest.raises(ir.MLIRError, match="must be i32, but got f32"):
        parse('"t.op"() ({ ^a(%x: f32): }) : () -> ()')


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: load_scope(blocks=-1), "a whole number"),
        (lambda: load_scope(arguments=I32), "a list of constraints"),
        (lambda: load_scope(arguments=[int]), "argument #0 must be constrained by a type"),
        (lambda: load_scope(arguments=[..., I32]), "only the last can be a Sequence"),
        (lambda: load_scope(blocks=0, arguments=[I32]), "no blocks has no arguments"),
        (lambda: load_scope(ext.SingleBlock, blocks=2), "contradicts SingleBlock"),
        (lambda: load_scope(ext.NoRegionArguments, arguments=[I32]), "contradicts NoRegion"),
        (
            lambda: load_op(
                None, traits=[AllTypesMatch("a", "b")], a=Operand[I32], b=Result[ext.F32]
            ),
            "to admit the same type",
        ),
        (lambda: load_op(None, traits=[AllTypesMatch("a", "b")], a=Operand), "names 'b'"),
        (lambda: load_op(None, traits=[AllTypesMatch("a", "b")], a=Operand, b=Results), "or none"),
    ],
)
def test_a_declaration_that_cannot_hold_is_refused(make, message):
    with pytest.raises(TypeError, match=message):
        make()
