"""What each kind of constraint admits, converts and infers."""

import enum
import importlib
from collections.abc import Sequence
from typing import Annotated, Any, Literal, TypeVar

import numpy as np
import pytest
from definition_support import Access, Color, Mode, accepts, load, verifies
from mlir import ir
from support import declare, function_body, new_dialect, types

import ext_dialects as ext
from ext_dialects import (
    F32,
    I8,
    I32,
    I64,
    Index,
    IntegerAttrOf,
    Operand,
    Result,
    TensorOf,
    Where,
    infer_result,
)

pytestmark = pytest.mark.usefixtures("context")
T, U, N = TypeVar("T"), TypeVar("U"), TypeVar("N")


@pytest.mark.parametrize(
    ("constraints", "good", "bad"),
    [
        ([Sequence[Operand[Any]]], ["i32", "f32"], None),
        ([Sequence[Operand[T]]], ["f32", "f32"], ["i32", "f32"]),
        ([Operand[T], Operand[TypeVar("T")]], ["i32", "f32"], None),
        ([Operand[TypeVar("U", ir.IntegerType, ir.IndexType)]], ["index"], ["f32"]),
        ([Operand[T | U], Operand[T], Operand[U]], ["i1", "i2", "i1"], ["i1", "i2", "i3"]),
        (
            [Operand[ir.TupleType[[T, I32]] | ir.TupleType[[I8, T]]], Operand[T]],
            ["tuple<i8, i32>", "i32"],
            ["tuple<i8, i32>", "f32"],
        ),
        ([Operand[TensorOf[T]], Operand[T]], ["tensor<*xf32>", "f32"], ["tensor<2xf32>", "f64"]),
        (
            [Operand[ir.RankedTensorType[[N, Any], T]], Operand[ir.VectorType[[N], T]]],
            ["tensor<2x3xi8>", "vector<2xi8>"],
            ["tensor<2x3xi8>", "vector<3xi8>"],
        ),
        ([Operand[ir.RankedTensorType[[2, 3], F32]]], ["tensor<2x3xf32>"], ["tensor<3x2xf32>"]),
        ([Operand[ir.FunctionType[[T], [T]]]], ["(i1) -> i1"], ["(i1) -> i2"]),
        ([Operand[ext.MemRefOf[ir.FloatType]]], ["memref<?xbf16>"], ["memref<2xi8>"]),
        ([Operand[ir.ShapedType]], ["vector<2xi8>"], ["i8"]),
        ([Operand[ext.AnySignlessInteger]], ["i3"], ["ui3"]),
        ([Operand[ext.UI8 | ir.IntegerType[9, "signed"]]], ["si9"], ["i8"]),
        ([Operand[Annotated[ir.IntegerType, Where(lambda t: t.width % 8 == 0)]]], ["i16"], ["i17"]),
    ],
)
def test_operand_constraints(constraints, good, bad):
    load({f"x{i}": constraint for i, constraint in enumerate(constraints)})
    assert accepts(*good)
    assert bad is None or not accepts(*bad)


def test_many_operands_under_a_union_of_variables():
    load({"xs": Sequence[Operand[T | U]]})
    assert accepts(*["i1", "i2"] * 2000)
    assert not accepts(*["i1", "i2"] * 2000, "i3")


SAMPLE_TYPES = (
    "i32 index f32 bf16 f8E5M2 none complex<f32> tensor<2xi8> tensor<*xi8> memref<2xi8> "
    "memref<*xi8> vector<2xi8> tuple<> ()->() !llvm.ptr !llvm.struct<()> !pdl.value "
    "!gpu.async.token !smt.bool !smt.int !smt.bv<3> !transform.any_op !quant.uniform<i8:f32,1.0>"
)
SAMPLE_ATTRIBUTES = (
    '1 true 1.0 "s" [] {} unit @a @a::@b i32 array<i64:1> array<i1:true> array<f32:1.0> '
    "dense<1>:tensor<i8> dense<1.0>:tensor<f32> affine_map<()->()> strided<[1]>"
)


def stock_classes():
    dialects = [
        "amdgpu",
        "gpu",
        "llvm",
        "nvgpu",
        "pdl",
        "quant",
        "smt",
        "sparse_tensor",
        "transform",
    ]
    modules = [ir, *(importlib.import_module(f"mlir.dialects.{name}") for name in dialects)]
    classes = {
        member for module in modules for member in vars(module).values() if isinstance(member, type)
    }
    return sorted((cls for cls in classes if issubclass(cls, ir.Type | ir.Attribute)), key=str)


@pytest.mark.parametrize("cls", stock_classes(), ids=lambda cls: cls.__name__)
def test_each_stock_class_admits_what_it_can_cast(cls):
    def can_cast(sample):
        try:
            cls(sample)
        except ValueError:
            return False
        return True

    Op = load({"x": cls})
    assert not any(
        isinstance(node, ext.definition.conditions.Predicate)
        for node in Op._description.fields[0].constraint.walk()
    )
    is_type = issubclass(cls, ir.Type)
    samples = (
        types(*SAMPLE_TYPES.split())
        if is_type
        else map(ir.Attribute.parse, SAMPLE_ATTRIBUTES.split())
    )
    for sample in samples:
        assert verifies(Op(sample)) == can_cast(sample), sample


@pytest.mark.parametrize(
    ("annotation", "value", "text"),
    [
        (ir.IntegerAttr, -3, "-3 : i64"),
        (IntegerAttrOf[I8], 255, "-1 : i8"),
        (IntegerAttrOf[ext.I128], 1 << 100, f"{1 << 100} : i128"),
        (IntegerAttrOf[ext.I128], -(1 << 100), f"{-(1 << 100)} : i128"),
        (IntegerAttrOf[Index], np.int32(2), "2 : index"),
        (IntegerAttrOf[I32], Color.BLUE, "5 : i32"),
        (ir.FloatAttr[F32], 2, "2.000000e+00 : f32"),
        (ir.FloatAttr | ir.IntegerAttr, 2, "2 : i64"),
        (ir.IntegerAttr | ir.BoolAttr, True, "true"),
        (IntegerAttrOf[I8] | IntegerAttrOf[I32], 300, "300 : i32"),
        (ir.StringAttr, 'a"\né', '"a\\22\\0A\\C3\\A9"'),
        (ir.FlatSymbolRefAttr, "f", "@f"),
        (ir.FlatSymbolRefAttr["f"], "f", "@f"),
        (ir.UnitAttr, True, "unit"),
        (ir.DenseI32ArrayAttr, [1, -2], "array<i32: 1, -2>"),
        (ir.DenseBoolArrayAttr, [True, False], "array<i1: true, false>"),
        (ir.DenseF64ArrayAttr, np.array([0.5]), "array<f64: 5.000000e-01>"),
        (ext.ArrayAttrOf[IntegerAttrOf[I8]], (1, 2), "[1 : i8, 2 : i8]"),
        (Any, {"a": [1.5, "x"]}, '{a = [1.500000e+00, "x"]}'),
        (
            ir.DenseElementsAttr,
            np.arange(4, dtype=np.int16).reshape(2, 2).T,
            "dense<[[0, 2], [1, 3]]> : tensor<2x2xi16>",
        ),
        (ir.DenseElementsAttr, np.array([True, False]), "dense<[true, false]> : tensor<2xi1>"),
        (ir.DenseElementsAttr, np.zeros((0, 2)), "dense<> : tensor<0x2xf64>"),
        (
            ext.ElementsAttrOf[TensorOf[F32]],
            [1, 2],
            "dense<[1.000000e+00, 2.000000e+00]> : tensor<2xf32>",
        ),
        (ir.IntegerAttr[I32, 4], 4, "4 : i32"),
    ],
)
def test_plain_values_become_attributes(annotation, value, text):
    op = load({"x": annotation})(value)
    assert str(op.attributes["x"]) == text
    assert op.verify()


@pytest.mark.parametrize(
    ("annotation", "value"),
    [
        (int, 3),
        (float, 0.5),
        (bool, False),
        (str, "é"),
        (bytes, b"\xff"),
        (list[int], [1, 2]),
        (Sequence[Color], [Color.RED]),
        (Color, Color.BLUE),
        (Mode, Mode.FAST),
        (Access, Access.READ | Access.WRITE),
        (Access, Access(0)),
        (Literal["a", "b"], "b"),
        (Annotated[int, IntegerAttrOf[ext.I128]], -(1 << 90)),
    ],
)
def test_plain_fields_read_back_as_they_were_given(annotation, value):
    op = load({"x": annotation})(value)
    assert ir.Operation.parse(str(op)).x == value
    assert type(op.x) is type(value)


def test_type_fields_read_as_types():
    (i32,) = types("i32")
    op = load({"plain": ir.IntegerType, "wrapped": ir.TypeAttr, "several": Sequence[ir.Type]})(
        i32, i32, [i32]
    )
    assert (op.plain, op.wrapped, op.several) == (i32, ir.TypeAttr.get(i32), [i32])
    assert op.plain.value == op.wrapped.value


@pytest.mark.parametrize(
    ("annotation", "value", "error", "message"),
    [
        (IntegerAttrOf[I8], 256, ValueError, "attribute 'x' of 't.op': 256 does not fit in i8"),
        (IntegerAttrOf[I8], -129, ValueError, "does not fit"),
        (IntegerAttrOf[ext.SI8], 128, ValueError, "does not fit"),
        (IntegerAttrOf[ext.UI8], -1, ValueError, "does not fit"),
        (int, 1 << 64, ValueError, "does not fit"),
        (ir.FloatAttr[ext.F16], 1e10, ValueError, "does not fit in f16"),
        (ir.FloatAttr[ir.Float4E2M1FNType], float("nan"), ValueError, "does not fit"),
        (ir.DenseI8ArrayAttr, [300], ValueError, "does not fit"),
        (ext.ElementsAttrOf[TensorOf[I8]], np.array([300]), ValueError, "does not fit"),
        (ext.ElementsAttrOf[ir.RankedTensorType[[3], I8]], [1, 2], ValueError, "shape"),
        (int, 1.5, TypeError, r"must be IntegerAttr\[i64\], but got float"),
        (str, 1, TypeError, "must be StringAttr"),
        (Any, object(), TypeError, "must be an attribute"),
        (Color, 2, ValueError, "must be a Color"),
    ],
)
def test_values_that_do_not_fit(annotation, value, error, message):
    with pytest.raises(error, match=message):
        load({"x": annotation})(value)


def test_a_list_that_holds_itself():
    value = []
    value.append(value)
    with pytest.raises(RecursionError):
        load({"x": Any})(value)


@pytest.mark.parametrize(
    ("annotation", "text"), [(Color, "2 : i32"), (Access, "2 : i32"), (Mode, '"slow"')]
)
def test_enums_are_verified(annotation, text):
    assert not verifies(load({"x": annotation})(ir.Attribute.parse(text)))


def test_a_number_takes_the_type_of_a_variable():
    Op = load({"amount": IntegerAttrOf[T], "x": Operand[T]})
    with function_body("i8") as (_module, x):
        assert str(Op(3, x).amount) == "3 : i8"
        assert not verifies(Op(ir.Attribute.parse("3 : i9"), x))


@pytest.mark.parametrize(
    ("constraint", "expected"),
    [
        (T, "f32"),
        (Index, "index"),
        (TypeVar("V", bound=I64), "i64"),
        (ir.OpaqueType["foo", "bar"], "!foo.bar"),
        (ir.RankedTensorType[[2, 3], ir.F32Type[()]], "tensor<2x3xf32>"),
        (ir.VectorType[[N], ir.F32Type], "vector<4xf32>"),
        (ir.ComplexType[T], "complex<f32>"),
        (ir.TupleType[[T, I8]], "tuple<f32, i8>"),
        (ir.TupleType[[I8]], "tuple<i8>"),
    ],
)
def test_inferred_results(context, constraint, expected):
    context.allow_unregistered_dialects = True
    Op = load(
        {"x": Operand[ir.RankedTensorType[[N], T]], "out": Result[constraint]}, out=infer_result()
    )
    with function_body("tensor<4xf32>") as (_module, x):
        op = Op(x)
        generic = ir.Operation.create("t.op", operands=[x], infer_type=True)
    assert str(op.out.type) == str(generic.result.type) == expected
    assert ir.InferTypeOpInterface(Op).inferReturnTypes([x]) == [op.out.type]
    assert op.verify()


def test_inference_that_cannot_succeed():
    Op = load(
        {"a": Operand[T], "b": Operand[T], "out": Result[ir.ComplexType[T]]}, out=infer_result()
    )
    with function_body("i32", "index") as (_module, x, y):
        with pytest.raises(
            ValueError, match=r"'t.op' op operand 'b' must be T \(= i32\), but got index"
        ):
            Op(x, y)
        with pytest.raises(ValueError, match="cannot infer result 'out'"):
            Op(y, y)


def test_inference_by_a_method():
    def infer_return_types(fields):
        return [ir.IntegerType.get_signless(fields.x.type.width * 2)] * fields.copies

    Op = load(
        {"x": Operand, "copies": int, "outs": Sequence[Result]},
        outs=infer_result(),
        infer_return_types=staticmethod(infer_return_types),
    )
    with function_body("i8", "f32", "index") as (_module, x, _, index):
        op = Op(x, 2)
        assert op.outs.types == types("i16", "i16")
        assert op.verify()
        op.copies = 1
        with pytest.raises(ir.MLIRError, match="must be the inferred"):
            op.verify()
        with pytest.raises(AttributeError, match="width"):
            Op(index, 1)


def test_a_predicate_that_raises():
    Op = load({"x": Annotated[Any, lambda attribute: 1 / 0]})
    with pytest.raises(ir.MLIRError, match="ZeroDivisionError"):
        Op(1).verify()


def test_a_union_is_read_as_the_first_choice_whose_conditions_hold(context):
    level = enum.Enum("Level", {"LOW": 0, "HIGH": 1})
    is_set = Where(lambda attribute: attribute.value > 0)
    dialect = new_dialect()
    declare(dialect, "op", {"level": Annotated[level, is_set] | IntegerAttrOf[I32]})
    dialect.load()
    low, high = (ir.Operation.parse(f'"t.op"() {{level = {n} : i32}} : () -> ()') for n in (0, 1))
    assert high.level is level.HIGH and str(low.level) == "0 : i32"
