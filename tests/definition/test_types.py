"""Types and attributes defined in Python."""

import inspect
import io
from typing import Any, TypeVar

import pytest
from mlir import ir
from support import function_body, new_dialect, types

from ext_dialects import (
    F32,
    I32,
    Dialect,
    IntegerAttrOf,
    Operand,
    Result,
    VerifyError,
    infer_result,
)

T = TypeVar("T")


class Shapes(Dialect, name="shapes"):
    pass


class Vec(Shapes.Type, name="vec"):
    element: ir.IntegerType | ir.FloatType
    size: int

    def verify_invariants(self):
        if self.size < 0:
            raise VerifyError("cannot have a negative size")


class Box(Shapes.Type, name="box"):
    inner: Any


class Token(Shapes.Type, name="token"):
    pass


class Tag(Shapes.Attribute, name="tag"):
    subject: Box
    weight: IntegerAttrOf[I32] = 1


class Unbox(Shapes.Operation, name="unbox"):
    box: Operand[Box[T]]
    tag: Tag | None = None
    inner: Result[T] = infer_result()
    fixed: Result[Box[Vec[F32, 2]]] = infer_result()


@pytest.fixture(autouse=True)
def loaded(context):
    Shapes.load()


def test_get_and_read():
    f32 = ir.F32Type.get()
    vec = Vec.get(f32, size=3)
    assert (str(vec), repr(Token.get())) == ("!shapes.vec<f32, 3 : i64>", "Token(!shapes.token)")
    assert (vec.element, vec.size, vec.params[0]) == (f32, 3, ir.TypeAttr.get(f32))
    assert vec == Vec.get(f32, 3) == ir.Type.parse("!shapes.vec<f32, 3>") != Vec.get(f32, 4)
    assert len({vec, Vec(ir.Type(vec))}) == 1
    assert Tag.get(Box.get(vec)).subject.inner.size == 3
    assert list(inspect.signature(Vec.get).parameters) == ["element", "size", "context"]
    assert (Vec.type_name, Tag.attr_name, Shapes.attributes) == ("shapes.vec", "shapes.tag", [Tag])
    match vec:
        case Vec(ir.F32Type(), size):
            assert size == 3
        case _:
            pytest.fail("no match")


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (
            lambda: Vec.get(ir.IndexType.get(), 1),
            ValueError,
            "'!shapes.vec' parameter 'element' must be IntegerType or FloatType, but got index",
        ),
        (lambda: Vec.get(ir.F32Type.get()), TypeError, "missing the argument 'size'"),
        (lambda: Vec.get(ir.F32Type.get(), -1), ValueError, "negative size"),
        (lambda: Vec.get(ir.F32Type.get(ir.Context()), 1), RuntimeError, "not loaded"),
        (
            lambda: Box.get(ir.F32Type.get(ir.Context()), context=ir.Context.current),
            ValueError,
            "different Context",
        ),
        (lambda: Vec(Token.get()), ValueError, "cannot cast"),
        (lambda: Vec(3), TypeError, r"Vec.get"),
        (lambda: setattr(Box.get(1), "inner", 2), AttributeError, "cannot assign"),
        (lambda: ir.Type.parse("!shapes.vec<index, 1>"), ir.MLIRError, "parameter 'element'"),
        (lambda: ir.Type.parse("!shapes.vec<f32>"), ir.MLIRError, "expected 2 parameters"),
        (lambda: ir.Type.parse("!shapes.vec<f32, -1>"), ir.MLIRError, "negative size"),
        (lambda: ir.Type.parse("!shapes.nope"), ir.MLIRError, "has no type 'nope'"),
        (lambda: ir.Attribute.parse("#shapes.tag<i32>"), ir.MLIRError, "must be !shapes.box"),
    ],
)
def test_bad_parameters(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_nesting_and_round_trips():
    with function_body("!shapes.box<tuple<tensor<2x!shapes.token>>>") as (module, box):
        Unbox(box, Tag.get(box.type, 2))
    binary = io.BytesIO()
    module.operation.write_bytecode(binary)
    for copy in (ir.Module.parse(str(module)), ir.Module.parse(binary.getvalue())):
        (op,) = Unbox.walk(copy)
        assert str(copy) == str(module)
        assert type(op.inner.type.types[0].element_type) is Token
        assert (type(op.attributes["tag"]), op.tag.weight.value) == (Tag, 2)
        assert [op.fixed.type] == types("!shapes.box<!shapes.vec<f32, 2>>")


def test_dialects_use_each_others_types():
    a, b = new_dialect("a"), new_dialect("b")

    class InA(a.Type, name="ty"):
        other: "InB"

    class InB(b.Type, name="ty"):
        other: InA | Token

    class Make(b.Operation, name="make"):
        out: Result[InA[InB[Token]]] = infer_result()

    for first in (a, b):
        with ir.Context():
            first.load()
            assert str(Make().out.type) == "!a.ty<!b.ty<!shapes.token>>"


def test_a_template_type_admits_its_subclasses():
    d = new_dialect()

    class Handle(d.Type):
        pass

    class Close(d.Operation, name="close"):
        handle: Operand[Handle]

    class File(Handle, name="file"):
        pass

    d.load()
    with function_body("!t.file", "i32") as (_module, file, number):
        assert Close(file).verify()
        with pytest.raises(ir.MLIRError, match="must be !t.file"):
            Close(number).verify()
    assert isinstance(File.get(), Handle)
