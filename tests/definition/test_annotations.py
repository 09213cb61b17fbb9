"""Python's other ways of spelling a field, and the errors for those that mean nothing."""

import dataclasses
import enum
from collections.abc import Sequence
from typing import Annotated, Any, ClassVar, Final, Generic, Literal, NewType, TypeVar

import numpy as np
import pytest
from definition_support import Color, accepts, define, load, verifies
from mlir import ir
from mlir.dialects import pdl, smt, transform
from numpy.typing import NDArray
from support import function_body, new_dialect, types
from typing_extensions import TypeAliasType

from ext_dialects import (
    F32,
    I8,
    I32,
    AnyFloat,
    AnyInteger,
    Operand,
    Result,
    TensorOf,
    Where,
    infer_result,
)

pytestmark = pytest.mark.usefixtures("context")
T, U = TypeVar("T"), TypeVar("U")
Pair = TypeAliasType("Pair", ir.TupleType[[U, T]], type_params=(T, U))
Many = TypeAliasType("Many", Sequence[Operand[T]], type_params=(T,))
Endless = TypeAliasType("Endless", "TensorOf[Endless]")


class Shape(enum.Enum):
    SQUARE = (2, 2)
    ROW = (1, 4)


@pytest.mark.parametrize(
    ("annotation", "good", "bad"),
    [
        (Annotated[Operand[I32], "a note"], "i32", "i8"),
        (Annotated[Sequence[Operand[AnyInteger]], Where(lambda t: t.width > 8)], "i32", "i8"),
        (tuple[Operand[I32], ...], "i32", "i8"),
        (Final[Operand[I32]], "i32", "i8"),
        (Operand[TensorOf["F32"]], "tensor<2xf32>", "tensor<2xi8>"),
        (Operand[Pair[I32, F32]], "tuple<f32, i32>", "tuple<i32, f32>"),
        (Many[I32], "i32", "i8"),
        (Operand[ir.VectorType[[T, 2], U][4, F32]], "vector<4x2xf32>", "vector<2x2xf32>"),
        (Operand[ir.RankedTensorType[(2, T), I8]], "tensor<2x5xi8>", "tensor<5x2xi8>"),
        (Operand[ir.UnrankedMemRefType[I8]], "memref<*xi8>", "memref<*xi1>"),
    ],
)
def test_spellings_of_an_operand(annotation, good, bad):
    d = new_dialect()

    class Op(d.Operation, name="op"):
        x: annotation

    d.load()
    assert accepts(good)
    assert not accepts(bad)


@pytest.mark.parametrize(
    ("annotation", "values"),
    [
        (NewType("Count", int), [3]),
        (tuple[int, ...], [(1, 2), ()]),
        (Annotated[int | None, "a note"], [1, None]),
        (Literal["a", None], ["a", None]),
        (Literal[Color.BLUE], [Color.BLUE]),
        (int | list[int] | str, [1, [1, 2], "a"]),
        (Color | int, [Color.BLUE, 2]),
        (list[int] | Shape | Color, [Shape.ROW, Color.RED, [3]]),
    ],
)
def test_plain_values_read_back(annotation, values):
    Op = load({"x": annotation})
    for value in values:
        op = Op(value)
        assert op.verify()
        assert (op.x, type(op.x)) == (value, type(value))


def test_a_literal_of_enum_members_admits_only_those():
    assert not verifies(load({"x": Literal[Color.BLUE]})(Color.RED))


@pytest.mark.parametrize("dtype", [np.uint8, np.int16, np.float32, np.bool_])
def test_an_array_takes_the_dtype_of_its_annotation(dtype):
    values = [0, 1] if dtype is np.bool_ else [200, 1]
    Op = load({"x": NDArray[dtype]})
    op = Op(np.array(values))
    assert op.verify()
    assert (op.x.dtype, op.x.tolist()) == (dtype, values)
    assert not verifies(Op(ir.Attribute.parse("dense<1.0> : tensor<2xf64>")))


def test_an_exact_dictionary():
    Op = load({"x": ir.DictAttr[{"a": 1}]})
    assert Op({"a": 1}).verify()
    assert not verifies(Op({"a": 2}))


@pytest.mark.isolated
@pytest.mark.parametrize(
    ("annotation", "members", "message"),
    [
        (Operand[I32] | Operand[F32], {}, r"as Operand\[A \| B\]"),
        (Operand[Pair[I32]], {}, r"Pair\[...\] takes 2, but got 1"),
        (Operand[ir.RankedTensorType[I32]], {}, "takes 2 in its brackets, but got 1"),
        (Operand[ir.TupleType[I32]], {}, "takes a list"),
        (ir.IntegerAttr[F32], {}, "cannot have the type F32Type"),
        (ir.FloatAttr[I32, 1.0], {}, "cannot have the type IntegerType"),
        (ir.TypeAttr[ir.StringAttr], {}, "takes a type"),
        (NDArray[np.datetime64], {}, "cannot hold datetime64"),
        (dict[str, int], {}, "use DictAttr"),
        ("ir.Integer", {}, "cannot evaluate 'ir.Integer'"),
        ("a b", {}, "cannot evaluate 'a b'"),
        (int, {"x": dataclasses.field(default=1)}, r"use attribute\(\)"),
        # The stock `get` would abort on each of these.
        (Operand[ir.OpaqueType["a b", "c"]], {}, "the name of a dialect"),
        (Operand[smt.BitVectorType[0]], {}, "a width of 1 or more"),
        (Operand[transform.ParamType[F32]], {}, "an integer type"),
        (Operand[pdl.RangeType[I32]], {}, "a type of the pdl dialect"),
    ],
)
def test_annotations_that_mean_nothing(annotation, members, message):
    with pytest.raises(TypeError, match=f"field 'x': .*{message}"):
        define({"x": annotation}, **members)


def test_an_alias_that_contains_itself():
    with pytest.raises(TypeError, match="field 'x': the constraint contains itself"):

        class Op(new_dialect().Operation, name="op"):
            x: Operand[Endless]


def test_a_variable_in_annotated_is_bound_by_the_type_beside_it():
    same = Annotated[AnyFloat, T]
    Op = load({"a": Operand[T], "b": Operand[same], "out": Result[same]}, out=infer_result())
    with function_body("f32", "f64", "i8") as (_module, single, double, integer):
        assert Op(double, double).out.type == double.type
        for operands in [(single, double), (integer, integer)]:
            with pytest.raises(ValueError, match="operand 'b' must be FloatType and T"):
                Op(*operands)


@pytest.mark.isolated
def test_an_opaque_type_needs_unregistered_dialects():
    with pytest.raises(TypeError, match="field 'x'.*allow_unregistered_dialects"):
        load({"x": Operand[ir.OpaqueType["foo", "bar"]]})


def test_strings_see_the_class_body_as_other_annotations_do():
    d = new_dialect()

    class Op(d.Operation, name="op"):
        T = TypeVar("T", bound=I8)
        Wide: ClassVar[Any] = I32
        sizes: "list[int]"
        narrow: "Result[T]" = infer_result()
        wide: "Result[Wide]" = infer_result()

        def list(self):
            return self.sizes

    d.load()
    op = Op([1])
    assert (op.list(), op.results.types) == ([1], types("i8", "i32"))


def test_arguments_of_a_parametric_class():
    d = new_dialect()

    class Box(d.Type, Generic[T], name="box"):
        inner: ir.Type

    class Sized(d.Type, name="sized"):
        size: int

    class Either(d.Type, name="either"):
        choice: ir.TypeAttr[I8] | ir.TypeAttr[F32]

    for constraint, message in [(Sized[F32], "cannot be a type"), (Box[int], "must be a type")]:
        with pytest.raises(TypeError, match=message):
            define({"x": Operand[constraint]}, d)

    class Op(d.Operation, name="op"):
        x: Operand[Box["F32"] | Either[I8]]

    d.load()
    assert accepts("!t.box<f32>")
    assert accepts("!t.either<i8>")
    assert not accepts("!t.box<i8>")


def test_parameters_that_depend_on_their_own_class():
    d = new_dialect()

    class Node(d.Type, name="node"):
        next: "Node[Any] | I32"

    with pytest.raises(TypeError, match="write Node without brackets"):
        d.load()


def test_a_type_narrows_a_generic_template():
    d = new_dialect()

    class Couple(d.Type, Generic[T]):
        first: T
        second: T

    class Floats(Couple[AnyFloat], name="floats"):
        pass

    d.load()
    f32, f64, i8 = types("f32", "f64", "i8")
    assert Floats.get(f32, f32).second == f32
    for parameters in [(f32, f64), (i8, i8)]:
        with pytest.raises(ValueError, match="must be T"):
            Floats.get(*parameters)


def test_names_that_are_keywords():
    d = new_dialect()
    Ty = type("Ty", (d.Type,), {"__annotations__": {"in": int}}, name="ty")
    d.load()
    assert getattr(Ty.get(3), "in") == 3


def test_a_types_verifier_must_be_callable():
    with pytest.raises(TypeError, match="must be a method"):
        type("Ty", (new_dialect().Type,), {"verify_invariants": True}, name="ty")


def test_operand_and_result_are_the_stock_classes():
    Op = load({"out": Result})
    with function_body("i8") as (_module, x):
        assert isinstance(x, Operand) and not isinstance(x, Result)
        assert isinstance(Op(x.type).out, Result)


def test_a_format_may_use_a_class_that_waits_for_a_name(context):
    dialect = new_dialect()

    class Box(dialect.Type, name="box"):
        element: "Later"
        assembly_format = "`<` $element `>`"

    class Make(dialect.Operation, name="make"):
        result: Result[Box]
        assembly_format = "attr-dict `:` type($result)"

    class Later(dialect.Type, name="later"):
        pass

    dialect.load()
    assert "t.make : <!t.later>" in str(ir.Module.parse("t.make : <!t.later>"))
