"""Integer ranges, through `int-range-optimizations`."""

import itertools
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from mlir import ir
from support import body_names, declare, new_dialect, run_passes

import ext_dialects as ext
from ext_dialects import InferIntRangeInterface, IntRange, Operand, Result

FIELDS = {"x": Operand, "result": Result}


def load(infer, fields=FIELDS, *traits):
    dialect = new_dialect()
    declare(
        dialect, "op", fields, ext.Pure, InferIntRangeInterface, *traits, infer_result_ranges=infer
    )
    constant = {"value": ir.Attribute, "result": Result}
    declare(dialect, "const", constant, ext.ConstantLike, InferIntRangeInterface)
    dialect.load()


def optimized(body, type_="i8", returned="i1"):
    text = f"func.func @f(%x: T) -> {returned} {{ {body} return %r : {returned} }}"
    return run_passes(ir.Module.parse(text.replace("T", type_)), "int-range-optimizations")


def decided(predicate, bound, producer='%y = "t.op"(%x) : (T) -> T'):
    """What the comparison of `%y` with a constant is known to be, if anything."""
    module = optimized(
        f"{producer} %c = arith.constant {bound} : T %r = arith.cmpi {predicate}, %y, %c : T"
    )
    found = re.search(r"constant (true|false)", str(module))
    return found and found[1] == "true"


@pytest.mark.parametrize(
    ("answer", "predicate", "bound", "expected"),
    [
        (IntRange(0, 9), "slt", 10, True),
        (IntRange(0, 9), "slt", 9, None),
        (IntRange(-3, 9), "sge", -3, True),
        (IntRange(-3, 9), "ult", 10, None),
        (IntRange(200, 255), "ugt", 100, True),
        (IntRange(200, 255), "sgt", 0, False),
        ([IntRange(7, 7)], "eq", 7, True),
        (None, "slt", 127, None),
        ([None], "slt", 127, None),
    ],
)
def test_a_range_decides_comparisons(context, answer, predicate, bound, expected):
    load(lambda self, ranges: answer)
    assert decided(predicate, bound) is expected


def test_the_ranges_of_operands_arrive_by_field(context):
    seen = []
    fields = {"x": Operand, "more": ext.VariadicOperand, "result": Result}
    load(lambda self, ranges: seen.append(ranges), fields)
    optimized(
        """%c = "t.const"() {value = -2 : i100} : () -> i100
           %v = "t.const"() {value = dense<[3, 9]> : vector<2xi8>} : () -> vector<2xi8>
           %f = arith.constant 1.0 : f32
           %t = arith.constant true
           %r = "t.op"(%x, %c, %v, %f, %t) : (T, i100, vector<2xi8>, f32, i1) -> i1""",
        "ui8",
    )
    assert seen[-1].x == IntRange(0, 255)
    assert seen[-1].more == [IntRange(-2, -2), IntRange(3, 9), None, IntRange(1, 1)]
    assert seen[-1].more[0].umin == 2**100 - 2


def test_a_value_that_grows_in_a_loop_has_no_bound(context):
    load(lambda self, ranges: IntRange(ranges.x.low + 1, ranges.x.high + 1).wrap(self.x.type))
    loop = """%z = arith.constant 0 : T  %one = arith.constant 1 : T
              %y = scf.for %i = %z to %x step %one iter_args(%a = %z) -> T : T {
                %b = "t.op"(%a) : (T) -> T
                scf.yield %b : T }"""
    assert decided("slt", 100, loop) is None


def test_the_arguments_of_its_regions_can_be_anything(context):
    load(lambda self, ranges: IntRange(0, 1), FIELDS | {"body": ext.Region}, ext.NoTerminatorTrait)
    module = optimized(
        """%r = "t.op"(%x) ({ ^b(%a: i8):
             %z = arith.constant 0 : i8   %m = arith.maxsi %a, %z : i8
             %p = arith.cmpi sge, %m, %z : i8   %q = arith.cmpi eq, %m, %z : i8
             vector.print %p : i1   vector.print %q : i1 }) : (T) -> i1"""
    )
    assert "cmpi sge" not in str(module) and "cmpi eq" in str(module)


@pytest.mark.isolated
@pytest.mark.parametrize("type_", ["tensor<?xi8>", "tensor<*xi8>", "memref<2xi8>", "si8", "i0"])
def test_one_number_is_fine_where_no_stock_constant_can_hold_it(context, type_):
    load(lambda self, ranges: None if type_ == "i0" else IntRange(3, 3))
    module = optimized('%r = "t.op"(%x) : (T) -> T', type_, type_)
    assert body_names(module) == ["t.const" if type_ == "si8" else "t.op"]


@pytest.mark.isolated
@pytest.mark.parametrize(
    ("answer", "type_", "message"),
    [
        (IntRange(0, 256), "i8", "from 0 to 256, which does not fit i8"),
        (IntRange(-1, 200), "i8", "does not fit i8"),
        (IntRange(0, 1), "f32", "must be None, since f32 is no integer"),
        ((0, 9), "i8", "must return 1 range, but returned 2"),
        (range(9), "i8", "must be an IntRange or None"),
    ],
)
def test_a_wrong_range_is_an_error(context, answer, type_, message):
    load(lambda self, ranges: answer)
    with pytest.raises(ir.MLIRError, match=r"in infer_result_ranges on 't\.op'") as raised:
        optimized('%r = "t.op"(%x) : (T) -> T', type_, type_)
    assert message in str(raised.value.__cause__)


@given(st.integers(-40, 40), st.integers(0, 20), st.integers(1, 4))
def test_a_wrapped_range_has_each_wrapped_number(low, span, width):
    with ir.Context():
        wrapped = IntRange(low, low + span).wrap(ir.IntegerType.get_signless(width))
    size = 2**width
    found = {number % size for number in range(wrapped.low, wrapped.high + 1)}
    assert found >= {number % size for number in range(low, low + span + 1)}
    assert any(
        least <= wrapped.low and wrapped.high < least + size for least in (0, -size // 2)
    ) and len(found) in (span + 1, size)


def test_mistakes_in_the_class_are_refused():
    with pytest.raises(ValueError, match="cannot be empty"):
        IntRange(1, 0)
    for traits, members in itertools.permutations([[InferIntRangeInterface], []]):
        with pytest.raises(TypeError, match="infer_result_ranges"):
            methods = {"infer_result_ranges": lambda *_: None} if members else {}
            declare(new_dialect(), "op", FIELDS, *traits, **methods)
