"""The dialects and samples of release 1, which wrote `v1/` by running this file.

Frozen: a user's definitions do not change when the library does, and neither do these.
"""

import enum
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal, TypeVar

import numpy as np
from mlir import ir
from mlir.dialects import builtin
from numpy.typing import NDArray

import ext_dialects as ext
from ext_dialects import F32, I1, I8, I32, Operand, Region, Result, Successor, infer_result
from ext_dialects.assembly import result_names

FOLDER = Path(__file__).parent / "v1"
T = TypeVar("T")

Order = enum.Enum("Order", {"less": -1, "equal": 0, "more": 7})
Wide = enum.Enum("Wide", {"small": 1, "huge": 2**40})
Rounding = enum.Enum("Rounding", {"DOWN": "down", "EVEN": "to even"})
Corner = enum.Enum("Corner", {"origin": (0, 0), "far": (1, 1)})
Access = enum.Flag("Access", {"read": 1, "write": 2, "run": 8})

# Each is a field of an op and a parameter of an attribute: its annotation and its value.
PLAIN = {
    "integer": (int, -(2**63)),
    "real": (float, 0.1 + 0.2),
    "infinite": (float, -np.inf),
    "truth": (bool, True),
    "text": (str, 'größe "名"\n🙂'),
    "data": (bytes, b"\0\xff\\"),
    "sizes": (list[int], [3, -1]),
    "empty": (list[str], []),
    "rows": (Sequence[list[float]], [[0.5, -0.0], []]),
    "words": (tuple[str, ...], ("a", "é")),
    "order": (Order, Order.less),
    "wide": (Wide, Wide.huge),
    "rounding": (Rounding, Rounding.EVEN),
    "corner": (Corner, Corner.far),
    "orders": (list[Order], [Order.more, Order.equal]),
    "access": (Access, Access.read | Access.run),
    "no_access": (Access, Access(0)),
    "side": (Literal["left", "right"], "right"),
    "level": (Literal[1, 2], 2),
    "count_or_name": (int | str, "4"),
    "count_or_real": (int | float, 4.0),
    "byte": (Annotated[int, ext.IntegerAttrOf[I8]], -128),
    "unsigned": (Annotated[int, ext.IntegerAttrOf[ext.UI32]], 2**32 - 1),
    "offset": (Annotated[int, ext.IntegerAttrOf[ext.Index]], 9),
    "single": (Annotated[float, ext.FloatAttrOf[F32]], 1.5),
    "array": (np.ndarray, np.array([[1, -2], [3, 4]], np.int32)),
    "splat": (np.ndarray, np.full(3, 0.25)),
    "bits": (NDArray[np.bool_], np.array([True, False, True])),
    "pixels": (NDArray[np.uint8], np.array([0, 255], np.uint8)),
    # Over 100 elements, so that it is written in hex.
    "table": (NDArray[np.int8], np.arange(-50, 51, dtype=np.int8)),
    "halves": (NDArray[np.float16], np.array([0.5, -2], np.float16)),
    "weights": (NDArray[np.float32], np.array([1 / 3, 1e-20], np.float32)),
    "dense_bool": (ir.DenseBoolArrayAttr, [True, False]),
    "dense_i8": (ir.DenseI8ArrayAttr, [-128, 127]),
    "dense_i16": (ir.DenseI16ArrayAttr, [-300]),
    "dense_i32": (ir.DenseI32ArrayAttr, []),
    "dense_i64": (ir.DenseI64ArrayAttr, [2**40, -1]),
    "dense_f32": (ir.DenseF32ArrayAttr, [0.5, -8.0]),
    "dense_f64": (ir.DenseF64ArrayAttr, [0.25, -1024.0]),
}
ANNOTATIONS = {name: annotation for name, (annotation, _) in PLAIN.items()}
VALUES = {name: value for name, (_, value) in PLAIN.items()}


class Kinds(ext.Dialect, name="kinds"):
    @staticmethod
    def parse_shape(parser):
        return parser.parse_dimension_list()

    @staticmethod
    def print_shape(printer, shape):
        printer.print_dimension_list(shape)


class TokenType(Kinds.Type, name="token"):
    pass


class BoxType(Kinds.Type, name="box.of"):
    content: ir.Type
    tag: ir.Attribute
    size: int = 1


class VecType(Kinds.Type, name="vec"):
    shape: list[int]
    element: ir.Type
    order: Order = Order.equal
    assembly_format = "`<` custom<Shape>($shape) `` $element (`,` $order^)? `>`"


class RecordType(Kinds.Type, name="record"):
    members: list[ir.Type]
    names: list[str]
    assembly_format = "`<` `(` $members `)` qualified($names) `>`"


class MarkAttr(Kinds.Attribute, name="mark"):
    pass


class TileAttr(Kinds.Attribute, name="tile"):
    sizes: list[int]
    access: Access = Access.read
    assembly_format = "`<` struct(params) `>`"


class RangeAttr(Kinds.Attribute, name="range"):
    stop: int
    step: int = 1
    assembly_format = "`<` params `>`"


class LayoutAttr(Kinds.Attribute, name="layout"):
    tile: TileAttr
    vec: VecType
    span: RangeAttr
    rank: int
    packed: bool = False
    assembly_format = """
        `<` $tile qualified($vec) struct($span, $rank) (`packed` $packed^):(`loose`)? `>`
    """


def with_plain_fields(base, name, **members):
    return type(name.title(), (base,), {"__annotations__": ANNOTATIONS, **members}, name=name)


BareAttr = with_plain_fields(Kinds.Attribute, "bare")
KeyedAttr = with_plain_fields(Kinds.Attribute, "keyed", assembly_format="`<` struct(params) `>`")


def define_ops(name, properties):
    class Ops(ext.Dialect, name=name, properties=properties):
        pass

    with_plain_fields(Ops.Operation, "bare")
    spelled = " ".join(f"`{field}` `=` ${field}" for field in PLAIN)
    with_plain_fields(Ops.Operation, "spelled", assembly_format=f"{spelled} attr-dict")

    class FuncOp(Ops.Operation, name="func", traits=[ext.FunctionOpInterface]):
        sym_name: str
        function_type: ir.FunctionType
        sym_visibility: str | None = None
        body: Region

    class GlobalOp(Ops.Operation, name="global", traits=[ext.Symbol]):
        sym_name: str
        type: ir.Type
        frozen: ir.UnitAttr | None = None
        label: str | None = ext.attribute(default=None, name="name")
        alignment: int = 8
        assembly_format = "(`frozen` $frozen^)? $sym_name `:` $type attr-dict-with-keyword"

    class CallOp(Ops.Operation, name="call", traits=[ext.CallOpInterface]):
        outputs: Sequence[Result]
        callee: ir.FlatSymbolRefAttr
        inputs: Sequence[Operand]
        assembly_format = (
            "$callee `(` operands `)` attr-dict `:` functional-type(operands, results)"
        )

    class CastOp(Ops.Operation, name="cast"):
        inputs: Sequence[Operand]
        outputs: Sequence[Result]
        assembly_format = "$inputs attr-dict `:` type(operands) `->` type(results)"

    class ConstantOp(Ops.Operation, name="constant", traits=[ext.ConstantLike]):
        value: ext.TypedAttrOf[T]
        result: Result[T] = infer_result()
        assembly_format = "attr-dict $value"

        def get_asm_result_names(self):
            return "cst"

    class LiteralOp(Ops.Operation, name="literal", traits=[ext.ConstantLike]):
        value: RangeAttr
        result: Result[VecType]
        assembly_format = "$value `as` type($result) attr-dict"

    class SplitOp(Ops.Operation, name="split"):
        whole: Operand[VecType]
        tile: TileAttr
        low: Result[I32] = infer_result()
        high: Result[F32] = infer_result()
        assembly_format = "qualified($tile) $whole attr-dict `:` qualified(type($whole))"
        get_asm_result_names = result_names()

    class SegmentsOp(Ops.Operation, name="segments"):
        first: Operand
        some: Sequence[Operand]
        maybe: Operand | None
        head: Result
        tail: Sequence[Result]
        extra: Result | None
        either: Region | None

    class GatherOp(Ops.Operation, name="gather"):
        inputs: Sequence[Operand]
        outputs: Sequence[Result]
        mask: Operand[I1] | None = None
        status: Result[I8] | None = None
        assembly_format = """
            `[` $inputs `]` (`if` $mask^):(`always`)? attr-dict `\\n`
            `:` functional-type($inputs, $outputs) (`status` ` ` type($status)^)?
        """

    class ClausesOp(Ops.Operation, name="clauses"):
        limit: Operand[I32] | None = None
        stride: int = 1
        nowait: ir.UnitAttr | None = None
        label: str | None = ext.attribute(default=None, name="name")
        rounding: Rounding = Rounding.DOWN
        assembly_format = f"""
            oilist(`limit` $limit | `stride` $stride | `nowait` $nowait | `named` $label)
            {"prop-dict" if properties else ""} attr-dict
        """

    class ScaleOp(Ops.Operation, name="scale"):
        input: Operand
        factor: int
        result: Result
        assembly_format = """
            $input custom<Factor>($factor, attr-dict) `:` type($input)
            custom<Target>(ref(type($input)), type($result))
        """

        @staticmethod
        def parse_factor(parser):
            return parser.parse_integer(), parser.parse_optional_attr_dict()

        @staticmethod
        def print_factor(printer, factor, attributes):
            printer.write(hex(factor))
            printer.print_optional_attr_dict(attributes)

        @staticmethod
        def parse_target(parser, source):
            return parser.parse_type() if parser.parse_optional_literal("to") else source

        @staticmethod
        def print_target(printer, source, target):
            if source != target:
                printer.write("to ")
                printer.print_type(target)

    class YieldOp(Ops.Operation, name="yield", traits=[ext.ReturnLike]):
        values: Sequence[Operand]
        assembly_format = "attr-dict ($values^ `:` type($values))?"

    class IfOp(Ops.Operation, name="if", traits=[ext.SingleBlockImplicitTerminator(YieldOp)]):
        condition: Operand[I1]
        then: Region
        otherwise: Region
        assembly_format = "$condition $then (`else` $otherwise^)? attr-dict"

    class CasesOp(Ops.Operation, name="cases", traits=[ext.SingleBlock, ext.NoTerminatorTrait]):
        first: Region
        others: Sequence[Region]
        assembly_format = "attr-dict-with-keyword regions"

    class BranchOp(Ops.Operation, name="br", traits=[ext.BranchOpInterface]):
        values: Sequence[Operand]
        target: Successor
        assembly_format = "$target (`(` $values^ `:` type($values) `)`)? attr-dict"

    class SwitchOp(Ops.Operation, name="switch"):
        fallback: Successor
        targets: Sequence[Successor]
        assembly_format = "successors attr-dict"

    class TryOp(Ops.Operation, name="try"):
        target: Successor
        handler: Successor | None
        assembly_format = "$target (`or` $handler^)? attr-dict"

    return Ops


DIALECTS = [Kinds, define_ops("plain", False), define_ops("props", True)]


def build_ops(dialect, location):
    """A module with every op of the dialect. The location of each op is its key in `FIELDS`."""
    classes = {cls.OPERATION_NAME.partition(".")[2]: cls for cls in dialect.operations}

    def add(label, /, *arguments, **fields):
        return classes[label.split()[0]](*arguments, **fields, loc=ir.Location.name(label))

    i1, i8, i32, f32 = map(ir.Type.parse, ["i1", "i8", "i32", "f32"])
    vec = VecType.get([2, ir.ShapedType.get_dynamic_size()], f32)
    tile = TileAttr.get([4, 8])
    record = RecordType.get([VecType.get([], i8, Order.more), TokenType.get()], ["ü", "b"])
    module = builtin.ModuleOp(loc=location)
    with ir.InsertionPoint(module.body):
        add("bare", **VALUES)
        add("spelled", **VALUES)
        add("global short", "g", BoxType.get(record, MarkAttr.get()))
        layout = LayoutAttr.get(tile, vec, RangeAttr.get(5), 2)
        box = BoxType.get(ir.TupleType.get_tuple([TokenType.get()]), layout, 3)
        add("global long", "größe 1", box, frozen=True, label="名", alignment=16)
        add("func declared", "callee", ir.FunctionType.get([i32], [i32, f32]), "private")
        main = add("func defined", "main", ir.FunctionType.get([i32, f32, i1], [i32]))
    for key, names in (("arg_attrs", [[], ["user.in"], []]), ("res_attrs", [["user.out"]])):
        marks = [ir.DictAttr.get(dict.fromkeys(each, MarkAttr.get())) for each in names]
        main.attributes[key] = ir.ArrayAttr.get(marks)

    blocks = main.body.blocks
    entry = blocks.append(i32, f32, i1, arg_locs=[ir.Location.name(name) for name in "abc"])
    a, b, c = entry.arguments
    one, two, three = blocks.append(), blocks.append(), blocks.append()
    last = blocks.append(i32, arg_locs=[ir.Location.name("d")])
    with ir.InsertionPoint(entry):
        add("call", [i32, f32], "callee", [a])
        add("cast", [b, c], [i8])
        add("constant integer", ir.IntegerAttr.get(i8, -3))
        add("constant float", ir.FloatAttr.get(f32, 2.5))
        add("constant own", ir.StringAttr.get_typed(TokenType.get(), "t"))
        literal = add("literal", RangeAttr.get(9, 3), vec)
        add("split", literal, TileAttr.get([], Access.read | Access.write))
        full = add("segments full", a, [b, a], c, i8, [f32, i32], i1, either=1)
        full.either.blocks.append()
        with ir.InsertionPoint(full.either.blocks[0]):
            add("yield some", [b, a])
        add("segments short", a, [], None, i8, [], None, either=0)
        add("gather full", [a, b], [f32, f32], c, i8)
        add("gather short", [], [])
        add("clauses full", a, 4, True, "é", Rounding.EVEN)
        add("clauses short")
        add("scale same", a, 255, i32)
        noted = add("scale other", a, 2, f32)
        for label, count in (("if both", 2), ("if one", 1)):
            for region in list(add(label, c).regions)[:count]:
                with ir.InsertionPoint(region.blocks.append()):
                    classes["yield"]([])
        for region in add("cases", others=2).regions:
            region.blocks.append()
        add("switch", one, [three, two])
    for label, block, fields in (
        ("try both", one, (two, three)),
        ("try one", two, (three, None)),
        ("br", three, ([a], last)),
        ("yield last", last, (list(last.arguments),)),
    ):
        with ir.InsertionPoint(block):
            add(label, *fields)
    for op in (main, noted, full):
        op.attributes["user.nöte"] = ir.StringAttr.get("ñ")


LOCATIONS = {
    "plain": 'loc(callsite("größe"("model.py":3:4 to 5:6) at "main.py":7:1))',
    "props": 'loc(fused<#kinds.mark>["a.py":1:2, "b"])',
}


def build():
    module = ir.Module.create(ir.Location.name("root"))
    module.operation.attributes["user.bare"] = BareAttr.get(**VALUES)
    module.operation.attributes["user.keyed"] = KeyedAttr.get(**VALUES)
    with ir.InsertionPoint(module.body):
        for dialect in DIALECTS[1:]:
            location = ir.Attribute.parse(LOCATIONS[dialect.name])
            build_ops(dialect, ir.Location.from_attr(location))
    return module


def is_implicit(op):
    """Whether the custom syntax leaves the op out, and so has no place for its location."""
    return op.name.endswith(".yield") and not op.operands


# What the sample means, in the notation of `assert_reads_as`.
TOKEN = {"type_name": "kinds.token"}
MARK = {"attr_name": "kinds.mark"}
VEC = {"shape": [2, -(2**63)], "element": "f32", "order": Order.equal}
RECORD = {
    "members": [{"shape": [], "element": "i8", "order": Order.more}, TOKEN],
    "names": ["ü", "b"],
}
LAYOUT = {
    "tile": {"sizes": [4, 8], "access": Access.read},
    "vec": VEC,
    "span": {"stop": 5, "step": 1},
    "rank": 2,
    "packed": False,
}
NOTE = {"user.nöte": {"value": "ñ"}}
ROOT = {"attributes": {"user.bare": VALUES, "user.keyed": VALUES}}
FIELDS = {
    "bare": VALUES,
    "spelled": VALUES,
    "global short": {
        "sym_name": "g",
        "type": {"content": RECORD, "tag": MARK, "size": 1},
        "frozen": None,
        "label": None,
        "alignment": 8,
    },
    "global long": {
        "sym_name": "größe 1",
        "type": {"content": "tuple<!kinds.token>", "tag": LAYOUT, "size": 3},
        "frozen": "unit",
        "label": "名",
        "alignment": 16,
    },
    "func declared": {
        "sym_name": "callee",
        "function_type": "(i32) -> (i32, f32)",
        "sym_visibility": "private",
        "body": [],
    },
    "func defined": {
        "sym_name": "main",
        "function_type": "(i32, f32, i1) -> i32",
        "sym_visibility": None,
        "body": ["switch", "try both", "try one", "br", "yield last"],
        "attributes": {
            "arg_attrs": ["{}", {"user.in": MARK}, "{}"],
            "res_attrs": [{"user.out": MARK}],
            **NOTE,
        },
    },
    "call": {"outputs": [{"type": "i32"}, {"type": "f32"}], "callee": "@callee", "inputs": ["a"]},
    "cast": {"inputs": ["b", "c"], "outputs": [{"type": "i8"}]},
    "constant integer": {"value": {"value": -3}, "result": {"type": "i8"}},
    "constant float": {"value": {"value": 2.5}, "result": {"type": "f32"}},
    "constant own": {"value": {"value": "t", "type": TOKEN}, "result": {"type": TOKEN}},
    "literal": {"value": {"stop": 9, "step": 3}, "result": {"type": VEC}},
    "split": {
        "whole": "literal",
        "tile": {"sizes": [], "access": Access.read | Access.write},
        "low": {"type": "i32"},
        "high": {"type": "f32"},
    },
    "segments full": {
        "first": "a",
        "some": ["b", "a"],
        "maybe": "c",
        "head": {"type": "i8"},
        "tail": [{"type": "f32"}, {"type": "i32"}],
        "extra": {"type": "i1"},
        "either": ["yield some"],
        "attributes": NOTE,
    },
    "yield some": {"values": ["b", "a"]},
    "segments short": {
        "first": "a",
        "some": [],
        "maybe": None,
        "tail": [],
        "extra": None,
        "either": None,
    },
    "gather full": {
        "inputs": ["a", "b"],
        "outputs": [{"type": "f32"}, {"type": "f32"}],
        "mask": "c",
        "status": {"type": "i8"},
    },
    "gather short": {"inputs": [], "outputs": [], "mask": None, "status": None},
    "clauses full": {
        "limit": "a",
        "stride": 4,
        "nowait": "unit",
        "label": "é",
        "rounding": Rounding.EVEN,
    },
    "clauses short": {
        "limit": None,
        "stride": 1,
        "nowait": None,
        "label": None,
        "rounding": Rounding.DOWN,
    },
    "scale same": {"input": "a", "factor": 255, "result": {"type": "i32"}},
    "scale other": {"input": "a", "factor": 2, "result": {"type": "f32"}, "attributes": NOTE},
    "if both": {"condition": "c", "then": [{"operations": [{"values": []}]}], "otherwise": [{}]},
    "if one": {"condition": "c", "then": [{}], "otherwise": []},
    "cases": {"first": [{"operations": []}], "others": [[{}], [{}]]},
    "switch": {"fallback": "try both", "targets": ["br", "try one"]},
    "try both": {"target": "try one", "handler": "br"},
    "try one": {"target": "br", "handler": None},
    "br": {"values": ["a"], "target": "yield last"},
    "yield last": {"values": ["d"]},
}


# IRDL has no formats or properties, so what is exported is a dialect without them.
class Units(ext.Dialect, name="units"):
    pass


class UnitAttr(Units.Attribute, name="unit"):
    symbol: Literal["m", "µs"]


class Shapes(ext.Dialect, name="shapes"):
    pass


class NoneType(Shapes.Type, name="none"):
    pass


class PointType(Shapes.Type, name="point"):
    element: F32 | ext.F64
    unit: UnitAttr


class NormOp(Shapes.Operation, name="norm"):
    point: Operand[PointType[T, UnitAttr]]
    order: Order
    label: str = ext.attribute(name="name")
    length: Result[T] = infer_result()


class GroupOp(Shapes.Operation, name="group"):
    members: Sequence[Operand[ir.IntegerType]]
    scale: Operand[F32] | None
    outputs: Sequence[Result[NoneType]]
    status: Result[I1] | None
    body: Region


def build_for_irdl():
    i1, i32, f32 = map(ir.Type.parse, ["i1", "i32", "f32"])
    module = ir.Module.create()
    with ir.InsertionPoint(module.body):
        types = [PointType.get(f32, UnitAttr.get("µs")), i32]
        point, count = builtin.UnrealizedConversionCastOp(
            types, [], loc=ir.Location.name("in")
        ).results
        norm = NormOp(point, Order.more, "größe", loc=ir.Location.name("norm"))
        GroupOp([count, count], norm, [NoneType.get()], None, loc=ir.Location.name("group full"))
        GroupOp([], None, [], i1, loc=ir.Location.name("group short"))
    return module


IRDL_FIELDS = {
    "norm": {
        "point": {"type": {"element": "f32", "unit": {"symbol": {"value": "µs"}}}},
        "order": {"value": 7},
        "name_": {"value": "größe"},
        "length": {"type": "f32"},
    },
    "group full": {
        "members": ["in", "in"],
        "scale": "norm",
        "outputs": [{"type": {"type_name": "shapes.none"}}],
        "status": None,
        "body": [],
    },
    "group short": {"members": [], "scale": None, "outputs": [], "status": {"type": "i1"}},
}
# Each is a change to the sample that breaks one constraint, and a part of the error.
IRDL_MISTAKES = [
    ("order = 7", "order = 6", "order"),
    ('name = "', 'other = "', "'name'"),
    ("point<f32", "point<f64", "length"),
    ("point<f32", "point<f16", "element"),
    ("C2\\B5s", "C2\\B5m", "symbol"),
    ("array<i32: 2, 1>", "array<i32: 3, 0>", "members"),
    ("-> !shapes.none", "-> i8", "outputs"),
    ("-> i1", "-> i8", "status"),
]


def save(module, name, **options):
    assert module.operation.verify()
    if name.endswith(".mlirbc"):
        with (FOLDER / name).open("wb") as file:
            module.operation.write_bytecode(file)
    else:
        text = module.operation.get_asm(**options)
        (FOLDER / name).write_text(text, "utf-8")


def main():
    FOLDER.mkdir()  # Refuses to replace what the release wrote.
    with ir.Context(), ir.Location.unknown():
        for dialect in (*DIALECTS, Shapes):
            dialect.load()
        sample = build()
        save(sample, "custom.mlir", enable_debug_info=True)
        save(sample, "generic.mlir", print_generic_op_form=True, enable_debug_info=True)
        save(sample, "bytecode.mlirbc")
        with warnings.catch_warnings(action="ignore", category=ext.IRDLWarning):
            exported = Shapes.to_irdl()
        save(exported, "irdl.mlir")
        save(exported, "irdl.mlirbc")
        save(
            build_for_irdl(), "irdl_sample.mlir", print_generic_op_form=True, enable_debug_info=True
        )


if __name__ == "__main__":
    main()
