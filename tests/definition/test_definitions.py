"""Fields, inheritance, and mistakes in a class statement."""

import dataclasses
import inspect
from collections.abc import Sequence
from typing import Any, ClassVar, Generic, TypeVar

import pytest
from definition_support import define, load
from mlir import ir
from support import body_names, function_body, new_dialect, run_passes, run_script, types

from ext_dialects import (
    F32,
    I32,
    AnyFloat,
    ConstantLike,
    IntegerAttrOf,
    Operand,
    Operation,
    OptionalOperand,
    Pure,
    Region,
    Result,
    Successor,
    TensorOf,
    VariadicOperand,
    VariadicResult,
    attribute,
    infer_result,
    operand,
    result,
)
from ext_dialects.rewrite import OpAdaptor

pytestmark = pytest.mark.usefixtures("context")
T = TypeVar("T")


def test_one_variadic_needs_no_segment_sizes():
    Op = load({"first": Operand, "rest": Sequence[Operand[Any]], "last": Operand})
    with function_body("i32", "f32") as (module, a, b):
        op = Op(a, [a, b], b)
        empty = Op(a, (), b)
    assert "operandSegmentSizes" not in str(module)
    assert (op.first, op.rest, op.last, empty.rest) == (a, [a, b], b, [])
    assert len(Op.walk(ir.Module.parse(str(module)))[0].rest) == 2


@pytest.mark.parametrize("properties", [False, True])
def test_several_groups_and_assignment(properties):
    fields = {
        "xs": VariadicOperand,
        "y": OptionalOperand,
        "z": Operand,
        "outs": VariadicResult,
        "flag": Result | None,
    }
    Op = load(fields, dialect=new_dialect(properties=properties), flag=None)
    with function_body("i32", "f32") as (module, a, b):
        op = Op([a, a], None, b, types("i8", "i9"))
    assert "operandSegmentSizes = array<i32: 2, 0, 1>" in str(op)
    assert (op.y, op.flag, op.outs.types) == (None, None, types("i8", "i9"))
    op.xs, op.y, op.z = [b], a, a
    assert (op.xs, op.y, op.z, list(op.operands)) == ([b], a, a, [b, a, a])
    assert ir.Module.parse(str(module)).operation.verify()
    with pytest.raises(AttributeError, match="cannot be assigned"):
        op.flag = a


@pytest.mark.parametrize(
    ("sizes", "message"),
    [
        ("array<i32: -1, 2>", "size of 0 or more, but got -1"),
        ("array<i32: 1, 1>", "must add up to"),
        ("array<i32: 1>", "of 2 sizes"),
        ("array<i64: 1, 0>", "array<i32>"),
        (None, "but got none"),
    ],
)
def test_bad_segment_sizes(sizes, message):
    load({"xs": Sequence[Operand], "ys": Sequence[Operand]})
    attributes = {"operandSegmentSizes": ir.Attribute.parse(sizes)} if sizes else {}
    with function_body("i32") as (_module, a):
        op = ir.Operation.create("t.op", operands=[a], attributes=attributes).opview
    with pytest.raises(ir.MLIRError, match=message):
        op.verify()
    with pytest.raises(ValueError, match=message):
        _ = op.ys


def test_regions_and_successors():
    d = new_dialect()

    class Switch(d.Operation, name="switch"):
        default: Successor
        cases: Sequence[Successor]

    class Choice(d.Operation, name="choice"):
        first: Region
        others: Sequence[Region]

    d.load()
    choice = Choice(others=2)
    assert (len(Choice().others), len(choice.others), len(choice.regions)) == (0, 2, 3)
    entry, left, right = (choice.first.blocks.append() for _ in range(3))
    for block in (entry, left, right):
        switch = Switch(left, [right, left], ip=ir.InsertionPoint(block))
    assert choice.verify()
    switch.default = right
    assert (switch.default, switch.cases) == (right, [right, left])


def test_optional_and_default_attributes():
    Op = load(
        {
            "a": ir.BoolAttr,
            "b": ir.ArrayAttr,
            "c": ir.DictAttr,
            "d": ir.StringAttr | None,
            "e": IntegerAttrOf[I32],
        },
        a=attribute(default_factory=lambda: ir.BoolAttr.get(True)),
        b=attribute(default=[1]),
        c=ir.Attribute.parse("{x}"),
        d=None,
        e=7,
    )
    op = Op()
    assert (op.a.value, str(op.b), str(op.c), op.d, op.e.value) == (True, "[1]", "{x}", None, 7)
    op = Op(a=ir.BoolAttr.get(False), b=ir.ArrayAttr.get([]), c=ir.DictAttr.get({}), d="")
    assert (op.a.value, len(op.b), len(op.c), op.d.value) == (False, 0, 0, "")
    op.d, op.e = None, 9
    assert "d" not in op.attributes
    assert str(op.e) == "9 : i32"
    assert ir.Operation.parse('"t.op"() {a = true, c = {}} : () -> ()').e.value == 7


def test_specifiers_shape_the_signature():
    Op = load(
        {"a": Operand | None, "b": Operand, "c": Operand, "r": Result, "s": Result[I32], "n": int},
        a=None,
        c=operand(kw_only=True),
        r=result(default_factory=ir.IndexType.get),
        s=infer_result(),
        n=attribute(default=1, name="n.x"),
    )
    kinds = {
        name: parameter.kind.name for name, parameter in inspect.signature(Op).parameters.items()
    }
    assert [name for name in kinds if kinds[name] == "POSITIONAL_OR_KEYWORD"] == ["b", "r", "n"]
    assert [name for name in kinds if kinds[name] == "KEYWORD_ONLY"] == ["a", "c", "s", "loc", "ip"]
    with function_body("i32") as (_module, x):
        op = Op(x, c=x)
    assert op.results.types == types("index", "i32")
    assert op.attributes["n.x"].value == 1
    assert op.verify()


def test_inheritance_is_as_in_dataclasses():
    d = new_dialect()

    class Root(Operation, traits=[Pure]):
        a: Operand[Any]
        limit: ClassVar[int] = 3

    class Left(Root):
        b: Operand[Any]

    class Right(Root):
        a: Operand[F32]
        _: dataclasses.KW_ONLY
        c: int

    class Mixin:
        note: str = "not a field"

    class Diamond(Mixin, Left, Right, dialect=d, name="diamond"):
        out: Result[I32] = infer_result()

    d.load()
    assert list(inspect.signature(Diamond).parameters) == ["a", "b", "c", "out", "loc", "ip"]
    with function_body("i32", "f32") as (module, i, f):
        good, bad = Diamond(f, i, c=1), Diamond(i, i, c=1)
    assert good.verify()
    assert isinstance(good, Left) and isinstance(good, Right) and good.limit == 3
    with pytest.raises(ir.MLIRError, match="operand 'a' must be f32"):
        bad.verify()
    assert body_names(run_passes(module, "cse")) == []


def test_a_subclass_cannot_hide_a_field_by_assigning_it():
    class Template(Operation):
        count: int

    with pytest.raises(TypeError, match="'count' hides an inherited field"):

        class Op(Template, dialect=new_dialect(), name="op"):
            count = 4


def test_the_arguments_of_a_generic_template_narrow_it():
    d, U = new_dialect(), TypeVar("U")

    class Binary(d.Operation, Generic[T]):
        lhs: Operand[T]
        rhs: Operand[T]
        out: Result[T] = infer_result()

    class OnTensors(Binary[TensorOf[U]], Generic[U]):
        def __init__(self, x):
            super().__init__(x, x)

    class Square(OnTensors[F32], name="square"):
        pass

    class Scale(Binary[AnyFloat], name="scale"):
        factor: Operand[T]

    d.load()
    with function_body("f32", "f64", "i32", "tensor<2xf32>", "tensor<2xi32>") as (_module, *values):
        single, double, integer, floats, integers = values
        assert Square(floats).out.type == floats.type
        assert Scale(double, double, integer).out.type == double.type
        for build in (
            lambda: Square(integers),
            lambda: Scale(single, double, integer),
            lambda: Scale(integer, integer, integer),
        ):
            with pytest.raises(ValueError, match="operand '.hs' must be T"):
                build()
    with pytest.raises(TypeError, match=r"base Binary\[...\]: field 'lhs'"):

        class Wrong(Binary[ir.StringAttr], name="wrong"):
            pass


def test_members_that_code_for_upstream_uses():
    Op = load({"xs": Sequence[Operand], "y": Operand | None, "z": Operand}, traits=[Pure])
    with function_body("i32", "f32") as (module, a, b):
        op = Op.build_generic(results=[], operands=[[a, a], None, b]).opview
    assert (op.xs, op.y, op.z) == ([a, a], None, b)
    assert module.operation.verify()
    assert op.operation.has_trait(Pure) and not op.operation.has_trait(ConstantLike)
    with pytest.raises(TypeError, match="defined in Python, but got 'builtin.module'"):
        module.operation.has_trait(Pure)
    assert Op.Adaptor is OpAdaptor


def test_own_init_and_match_statements():
    d = new_dialect()

    class Square(d.Operation, name="square"):
        lhs: Operand
        rhs: Operand

        def __init__(self, x, *, loc=None, ip=None):
            super().__init__(x, x, loc=loc, ip=ip)

    class Scaled(Square, name="scaled"):
        factor: int

    class Lazy(d.Operation, name="lazy"):
        def __init__(self):
            pass

    d.load()
    assert list(inspect.signature(Square).parameters) == ["x", "loc", "ip"]
    with function_body("i32") as (module, x):
        Square(x), Scaled(x, x, 2)
    matched = []
    for op in x.owner:
        match op:
            case Scaled(_, _, 2):
                matched.append("scaled")
            case Square(lhs, rhs=rhs) if lhs == rhs:
                matched.append("square")
    assert matched == ["square", "scaled"]
    assert module.operation.verify()
    with pytest.raises(TypeError, match=r"must call super\(\).__init__"):
        Lazy()


def test_postponed_annotations_and_forward_references():
    done = run_script("""
        from __future__ import annotations
        from typing import ClassVar, TypeVar
        from mlir import ir
        from ext_dialects import *

        def make(width):
            class D(Dialect, name="d"): pass
            T = TypeVar("T", bound=ir.IntegerType[width])
            class Op(D.Operation, name="op"):
                table: ClassVar[Undefined]
                first: Result[T] = infer_result()
                second: Result[Later] = infer_result()
            class Later(D.Type, name="later"): pass
            return D, Op

        D, Op = make(5)
        with ir.Context():
            D.load()
            print(Op())
            class Typo(D.Operation, name="typo"):
                x: Operand[Nope]
            D.load()
    """)
    assert "() -> (i5, !d.later)" in done.stdout
    assert "NameError: Typo: field 'x': name 'Nope' is not defined" in done.stderr


def test_fields_named_like_stock_members():
    Op = load(
        {"value": int, "operands": Sequence[Operand], "result": Result[I32]}, result=infer_result()
    )
    with function_body("i32") as (_module, x):
        op = Op(1, [x])
    assert (op.value, op.operands, op.result) == (1, [x], op.results[0])


@pytest.mark.parametrize(
    ("annotations", "members", "message"),
    [
        *(
            ({name: Operand}, {}, f"field '{name}': the name is taken")
            for name in ("name", "operands", "attributes", "loc", "ip", "walk")
        ),
        ({"x": Operand[ir.IntegerAttr]}, {}, "field 'x'.*must be constrained by a type"),
        ({"x": Operand[I32, F32]}, {}, "takes one constraint"),
        ({"x": object}, {}, "no type or attribute class"),
        ({"x": Operand}, {"x": None}, "only an optional field"),
        ({"x": Operand}, {"x": 3}, "cannot be the default"),
        ({"x": Operand}, {"x": result()}, r"result\(\) does not fit"),
        ({}, {"x": operand()}, "has no annotation"),
        ({"x": Result[ir.IntegerType]}, {"x": infer_result()}, "gives one type"),
        ({"x": Result[T]}, {"x": infer_result()}, "gives one type"),
        ({"a": Sequence[Region], "b": Sequence[Region]}, {}, "only one region field"),
        ({"x": Sequence[Operand | None]}, {}, "cannot be optional"),
        ({"x": Operand[ir.IntegerType[1 << 30]]}, {}, "takes a width"),
        ({"a": int, "b": int}, {"b": attribute(name="a")}, "two attributes are named 'a'"),
        ({}, {"x": Operand[I32]}, "field 'x' needs a colon"),
        ({}, {"__post_init__": lambda self: None}, "is never called"),
        ({}, {"fold": 3}, "must be a method"),
        ({}, {"__slots__": ("x",)}, "__slots__"),
        ({}, {"traits": [int]}, "is not a trait"),
        ({}, {"traits": Pure}, "must be a list"),
        ({"x": Operand}, {"traits": [ConstantLike]}, "ConstantLike needs"),
    ],
)
def test_mistakes_are_reported_at_the_class_statement(annotations, members, message):
    d = new_dialect()
    with pytest.raises(TypeError, match=message):
        define(annotations, d, **members)
    assert d.operations == []


def test_two_classes_cannot_share_a_name():
    _, d = define({})
    with pytest.raises(TypeError, match="Op already has that name"):
        type("Other", (d.Operation,), {}, name="op")


@pytest.mark.parametrize(
    ("annotation", "members", "message"),
    [
        (Operand[ir.VectorType[[0], F32]], {}, "field 'x'"),
        (IntegerAttrOf[I32], {"x": 1 << 40}, "does not fit in i32"),
        (ir.StringAttr, {"x": 1}, "default of attribute 'x'"),
    ],
)
def test_mistakes_that_need_a_context_are_reported_at_load(context, annotation, members, message):
    with pytest.raises((TypeError, ValueError), match=message):
        load({"x": annotation}, **members)
    assert not context.is_registered_operation("t.op")


def test_mixing_contexts():
    Op = load({"x": Operand, "a": Any, "r": Result})
    with function_body("i32") as (_module, x):
        pass
    with ir.Context(), ir.Location.unknown(), function_body("i32") as (_other, y):
        foreign = ir.UnitAttr.get()
    for arguments in [(y, 1, x.type), (x, foreign, x.type), (x, [foreign], x.type), (x, 1, y.type)]:
        with pytest.raises(ValueError, match="of 't.op' belongs to a different Context"):
            Op(*arguments)
    with pytest.raises(ValueError, match="different Context"):
        Op(x, 1, x.type, ip=ir.InsertionPoint.at_block_begin(y.owner))


@pytest.mark.parametrize("properties", [False, True])
def test_text_and_bytecode_round_trips(properties, tmp_path):
    fields = {"count": int, "label": str | None, "step": int, "out": Result[I32]}
    Op = load(
        fields,
        dialect=new_dialect(properties=properties),
        traits=[Pure],
        label=None,
        step=1,
        out=infer_result(),
    )
    module = ir.Module.create()
    with ir.InsertionPoint(module.body):
        ops = [Op(1, step=5), Op(1, step=5), Op(2, "x")]
        ops[2].attributes["extra"] = ir.UnitAttr.get()
        ir.Operation.create(
            "builtin.unrealized_conversion_cast", types("i1"), [op.out for op in ops]
        )
    assert ("<{count = 1 : i64, step = 5 : i64}>" in str(module)) == properties
    with open(tmp_path / "m.mlirbc", "wb") as file:
        module.operation.write_bytecode(file)
    for copy in (
        ir.Module.parse(str(module)),
        ir.Module.parse((tmp_path / "m.mlirbc").read_bytes()),
    ):
        assert str(copy) == str(module)
        assert [(op.count, op.label, op.step) for op in Op.walk(copy)] == [
            (1, None, 5),
            (1, None, 5),
            (2, "x", 1),
        ]
    assert ops[0].clone().step == 5


def test_properties_take_part_in_cse():
    d = new_dialect(properties=True)
    Op = load({"n": int, "out": Result[I32]}, dialect=d, traits=[Pure], out=infer_result())
    with function_body() as (module,):
        for n in (1, 2, 1):
            ir.Operation.create("vector.print", operands=[Op(n).out])
    assert [op.n for op in Op.walk(run_passes(module, "cse"))] == [1, 2]
    with pytest.raises(ir.MLIRError, match='no property "m"'):
        ir.Module.parse('%0 = "t.op"() <{n = 1, m = 2}> : () -> i32')
