"""What the elements of a format parse and print."""

import enum
from typing import Literal, TypeVar

import pytest
from format_support import define, generic, load_op, parse, reprint
from mlir import ir
from support import new_dialect

from ext_dialects import (
    F32,
    F64,
    I1,
    I8,
    I32,
    ElementsAttrOf,
    FloatAttrOf,
    IntegerAttrOf,
    IsTerminatorTrait,
    NoTerminatorTrait,
    Operand,
    OptionalOperand,
    OptionalResult,
    Region,
    Result,
    SameOperandsAndResultType,
    SameTypeOperands,
    SingleBlock,
    SingleBlockImplicitTerminator,
    Successor,
    TensorOf,
    VariadicOperand,
    VariadicResult,
    attribute,
    infer_result,
)
from ext_dialects.assembly import result_names

pytestmark = pytest.mark.usefixtures("context")

T = TypeVar("T")
Access = enum.Flag("Access", "read write run")
Mode = enum.Enum("Mode", {"UP": "up", "HALF": "half way"})


def assert_stable(*bodies):
    for body in bodies:
        assert reprint(body) == body


@pytest.mark.parametrize("properties", [False, True])
@pytest.mark.parametrize(
    ("annotation", "text", "stored"),
    [
        (int, "-3", "-3 : i64"),
        (float, "1.500000e+00", "1.500000e+00 : f64"),
        (FloatAttrOf[F32], "0x7FC00000", "0x7FC00000 : f32"),
        (IntegerAttrOf[I8], "7", "7 : i8"),
        (ir.IntegerAttr, "7 : i8", "7 : i8"),
        (bool, "false", "false"),
        (str, '"a\\0A"', '"a\\0A"'),
        (Literal[1, 2], "2", "2 : i64"),
        (Mode, "up", '"up"'),
        (Mode, '"half way"', '"half way"'),
        (Access, "read | run", "5 : i32"),
        (Access, "none", "0 : i32"),
        (list[Access], "[write, read | write]", "[2 : i32, 3 : i32]"),
        (list[int], "[]", "[]"),
        (ir.DenseI64ArrayAttr, "[1, 2]", "array<i64: 1, 2>"),
        (ir.DenseBoolArrayAttr, "[true]", "array<i1: true>"),
        (ir.SymbolRefAttr, "@a::@b", "@a::@b"),
        (ir.TypeAttr, "(i32) -> i1", "(i32) -> i1"),
        (ElementsAttrOf[ir.VectorType[[2], I8]], "dense<[1, 2]>", "dense<[1, 2]> : vector<2xi8>"),
    ],
)
@pytest.mark.parametrize("optional", [False, True])
def test_attribute_styles(annotation, text, stored, optional, properties):
    field = (annotation | None, None) if optional else annotation
    cls = load_op("$a `:` `x` attr-dict", properties=properties, a=field)
    assert_stable(f"t.op {text} : x", *(["t.op : x"] if optional else []))
    (op,) = cls.walk(parse(f"t.op {text} : x"))
    assert str(op.attributes["a"]) == stored


def test_symbol_name_and_renamed_attribute():
    load_op("$title attr-dict", title=(str, attribute(name="sym_name")))
    module = ir.Module.parse('t.op @"a b"')
    assert 't.op @"a b"' in str(module)
    assert 'sym_name = "a b"' in generic(module)


@pytest.mark.parametrize("properties", [False, True])
def test_defaults_are_left_out(properties):
    load_op("(`by` $step^):(`once`)? attr-dict", properties=properties, step=(int, 1), n=(int, 4))
    assert_stable("t.op by 2", "t.op once {a, n = 5 : i64, z}")
    assert reprint("t.op by 1 {n = 4}") == "t.op once"


def test_prop_dict():
    load_op("$a prop-dict attr-dict-with-keyword", properties=True, a=int, b=(str | None, None))
    assert_stable("t.op 1", 't.op 1 <{b = "x"}> attributes {c}')


def test_oilist():
    load_op(
        "oilist(`size` `(` $size `)` | `fast` $fast | `on` $on) attr-dict",
        size=(int | None, None),
        fast=(ir.UnitAttr | None, None),
        on=(OptionalOperand[I32], None),
    )
    assert reprint("t.op on %arg0 fast size(3)") == "t.op size(3) fast on %arg0"
    assert_stable("t.op", "t.op fast")
    with pytest.raises(ir.MLIRError, match="'fast' can appear only once"):
        parse("t.op fast size(1) fast")


def test_whitespace():
    load_op(r"`a` `` `=` ` ` `(` $x `)` `\n` `b` attr-dict", x=int)
    assert_stable("t.op a= (1)\n b")


@pytest.mark.parametrize("properties", [False, True])
def test_segment_sizes(properties):
    load_op(
        "`(` $a `)` `[` $b `]` attr-dict `:` `(` type($c) `)` `(` type($d) `)`",
        properties=properties,
        a=VariadicOperand[I32],
        b=OptionalOperand[F32],
        c=VariadicResult,
        d=OptionalResult,
    )
    assert_stable("%0:3 = t.op(%arg0, %arg0) [] : (i1, i8) (f32)", "t.op() [%arg1] : () ()")
    assert "operandSegmentSizes = array<i32: 0, 1>" in generic(parse("t.op() [%arg1] : () ()"))


def test_all_operands_keep_their_sizes_in_the_dictionary():
    load_op(
        "operands attr-dict `:` functional-type(operands, results)",
        a=VariadicOperand,
        b=VariadicOperand,
    )
    assert_stable("t.op %arg0, %arg1 {operandSegmentSizes = array<i32: 1, 1>} : (i32, f32) -> ()")
    with pytest.raises(ir.MLIRError, match="'operandSegmentSizes' must be an array<i32>"):
        parse("t.op %arg0 : (i32) -> ()")


def test_all_regions_and_successors():
    load_op("successors regions attr-dict-with-keyword", to=list[Successor], body=list[Region])
    assert reprint("t.op ^a, ^a {}, {} attributes {x} ^a:").startswith(
        "t.op ^bb1, ^bb1 {\n}, {\n} attributes {x}"
    )


def test_an_empty_block_is_not_an_empty_region():
    load_op("(`then` $body^)? attr-dict-with-keyword", traits=[NoTerminatorTrait], body=Region)
    assert_stable("t.op", "t.op then {\n^bb0:\n}")


def test_single_block():
    cls = load_op("$body attr-dict", traits=[NoTerminatorTrait, SingleBlock], body=Region)
    assert_stable("t.op {\n}", '"t.op"() ({\n}) : () -> ()')
    assert len(cls.walk(parse("t.op {}"))[0].body.blocks) == 1


def test_implicit_terminator():
    t = new_dialect()
    end = define(
        t.Operation, "end", "$x attr-dict", traits=[IsTerminatorTrait], x=VariadicOperand[I32]
    )
    traits = [SingleBlockImplicitTerminator(end)]
    define(t.Operation, "op", "$body attr-dict", traits=traits, body=Region)
    t.load()
    assert_stable("t.op {\n}", "t.op {\n  t.end %arg0\n}", "t.op {\n  t.end {x}\n}")
    assert len(end.walk(parse("t.op {}"))) == 1


def test_optional_ending_does_not_read_what_follows():
    t = new_dialect()
    define(t.Operation, "use", "attr-dict ($x^ `:` type($x))?", x=VariadicOperand)
    define(t.Operation, "say", "attr-dict `it` $x", x=(ir.Attribute | None, None))
    define(t.Operation, "go", "$to attr-dict", to=list[Successor])
    t.load()
    module = parse("""
        t.use
        %a, %b = arith.addui_extended %arg0, %arg0 : i32, i1
        t.use
          %a : i32
        t.say it
        "t.go"() : () -> ()
      ^a(%c: i32):
        t.go
      ^b:""")
    for text in (str(module), module.operation.get_asm(enable_debug_info=True)):
        assert generic(ir.Module.parse(text)) == generic(module)
    assert "t.use %sum : i32" in str(module)


def test_types_follow_from_variables():
    load_op(
        "$a `,` $rest attr-dict `:` type($out)",
        a=Operand[T],
        rest=VariadicOperand[T],
        out=Result[ir.VectorType[[4], T]],
        ok=Result[I1],
    )
    assert_stable("%0:2 = t.op %arg0, %arg0, %arg0 : vector<4xi32>")
    with pytest.raises(ir.MLIRError, match="result 'out' must be VectorType"):
        parse("%0:2 = t.op %arg0, %arg0 : i32")


def test_types_follow_from_traits():
    load_op("$a `,` $b attr-dict `:` type($b)", traits=[SameTypeOperands], a=Operand, b=Operand)
    assert_stable("t.op %arg1, %arg1 : f32")


def test_types_follow_from_infer_return_types():
    kept = []

    def infer_return_types(adaptor):
        kept.append(adaptor.a)
        return [ir.IntegerType.get_signless(1), *[adaptor.a.type] * adaptor.count]

    load_op(
        "$a `x` $count attr-dict `:` type($a)",
        members={"infer_return_types": staticmethod(infer_return_types)},
        a=Operand[I32],
        count=(int, 1),
        ok=(Result, infer_result()),
        copies=(VariadicResult, infer_result()),
    )
    assert "-> (i1, i32, i32)" in generic(parse("%0:3 = t.op %arg0 x 2 : i32"))
    assert str(kept[0].type) == "i32"
    # An operand that is defined later is only a placeholder while the op is parsed.
    ir.Module.parse("%0:2 = t.op %1 x 1 : i32 \n %1 = arith.constant 1 : i32")
    with pytest.raises(ir.MLIRError, match="operand 'a' must be i32, but got f32"):
        parse("%0:3 = t.op %arg1 x 2 : f32")


def test_generic_form_keeps_what_the_format_would_lose():
    t = new_dialect()
    pair = dict.fromkeys("ab", (int | None, None))
    define(t.Operation, "pair", "(`at` $a^ `and` $b)? attr-dict", **pair)
    define(t.Operation, "text", "$a attr-dict", a=str)
    same = {"traits": [SameOperandsAndResultType], "a": Operand, "b": Result}
    define(t.Operation, "same", "$a attr-dict `:` type($a)", **same)
    define(
        t.Operation,
        "wrap",
        "$a attr-dict `:` type($a)",
        a=Operand[T],
        b=Result[ir.MemRefType[[], T]],
    )
    t.load()
    assert_stable(
        "t.pair at 1 and 2",
        "%0 = t.wrap %arg0 : i32",
        '%0 = "t.wrap"(%arg0) : (i32) -> memref<i32, 1>',
        '"t.pair"() {b = 2 : i64} : () -> ()',
        '"t.text"() {a = "x" : i32} : () -> ()',
        '%0 = tensor.empty() : tensor<2xf32>\n%1 = "t.same"(%0) : (tensor<2xf32>) -> tensor<?xf32>',
    )


@pytest.mark.isolated
@pytest.mark.parametrize("assume_verified", [False, True])
def test_invalid_ops_print(assume_verified):
    load_op(
        "$mode $sizes $x attr-dict `:` type($y)",
        mode=Access,
        sizes=ir.DenseI32ArrayAttr,
        x=Operand[I32],
        y=Result,
    )
    i32 = ir.Type.parse("i32")
    value = ir.Operation.create("t.op", results=[i32])
    assert '"t.op"()' in value.get_asm(assume_verified=assume_verified)
    wrong = dict.fromkeys(("mode", "sizes"), ir.StringAttr.get("oops"))
    op = ir.Operation.create("t.op", results=[i32], operands=[value.result], attributes=wrong)
    text = op.get_asm(assume_verified=assume_verified)
    assert text.count('"oops"') == 2
    assert '"t.op"' in text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("t.op sideways (%arg0) : (i32) -> ()", ":2:6: .*expected one of: up, half way"),
        ("t.op up %arg0", ":2:8: expected '\\('"),
        ("t.op up (%arg0) : i32", ":2:19: .*expected a function type, but got 'i32'"),
        ("t.op up (%arg0) : () -> ()", "operand 'a' has 1 value, but 0 types"),
        ("t.op up (%arg0) : (f32) -> ()", "expects different type than prior uses"),
        ("t.op up () : () -> (i1, i1)", "expected one type for result 'b', but got 2"),
        ('t.op up () {mode = "up"} : () -> ()', "'mode' occurs more than once"),
    ],
)
def test_bad_text_gets_a_located_error(text, message):
    load_op(
        "$mode `(` $a `)` attr-dict `:` functional-type($a, $b)",
        mode=Mode,
        a=VariadicOperand,
        b=OptionalResult,
    )
    with pytest.raises(ir.MLIRError, match=message):
        parse(text)


@pytest.mark.parametrize(
    ("text", "good", "bad"),
    [
        ("`<` params `>`", ["<1>", "<1, up>", '<1, "half way", i1, f32>'], ["<>", "<1,>", ""]),
        (
            "`<` struct(params) `>`",
            ["<n = 1>", "<n = 1, mode = up, rest = [i1]>"],
            ["<mode = up>", "<n = 1, n = 2>", "<size = 1>", "<n = 1,>"],
        ),
        (
            "`<` $n (`:` struct($mode, $rest)^)? `>`",
            ["<1>", "<1 : rest = [i1, i8]>"],
            ["<1 : n = 1>"],
        ),
        (
            "`<` $n (`(` $rest^ `)`)? ($mode^):(`any`)? `>`",
            ["<1 any>", "<1(i1) up>"],
            ["<1>", "<1(2) up>"],
        ),
    ],
)
@pytest.mark.parametrize("sigil", "!#")
def test_parametric_formats(sigil, text, good, bad):
    t = new_dialect()
    base, stock = (t.Type, ir.Type) if sigil == "!" else (t.Attribute, ir.Attribute)
    define(base, "x", text, n=int, mode=(Mode, Mode.HALF), rest=(list[ir.Type], ()))
    t.load()
    for suffix in good:
        assert str(stock.parse(f"{sigil}t.x{suffix}")) == f"{sigil}t.x{suffix}"
    for suffix in bad:
        with pytest.raises(ir.MLIRError, match="expected|twice"):
            stock.parse(f"{sigil}t.x{suffix}")


def test_an_empty_format_takes_no_parameters():
    t = new_dialect()
    define(t.Type, "x", "")
    t.load()
    assert str(ir.Type.parse("!t.x")) == "!t.x"
    with pytest.raises(ir.MLIRError, match="expected no parameters"):
        ir.Type.parse("!t.x<1>")


def test_known_classes_are_written_without_their_names():
    t = new_dialect()
    box = define(t.Type, "box", "`<` $inner `>`", inner=ir.Type)
    tag = define(t.Attribute, "tag", "`<` $of `>`", of=box)
    fields = {"a": tag, "b": Result[box]}
    define(t.Operation, "short", "$a attr-dict `:` type($b)", **fields)
    define(t.Operation, "long", "qualified($a) `to` qualified(type($b)) attr-dict", **fields)
    t.load()
    assert_stable("%0 = t.short <<i1>> : <i8>", "%0 = t.long #t.tag<<i1>> to !t.box<i8>")
    assert reprint("%0 = t.short #t.tag<!t.box<i1>> {x} : !t.box<i8>") == (
        "%0 = t.short <<i1>> {x} : <i8>"
    )


def test_toy_syntax():
    t = new_dialect("toy")
    tensor = TensorOf[F64]
    record = define(t.Type, "struct", "`<` $items `>`", items=list[ir.Type])
    define(t.Operation, "constant", "attr-dict $value", value=ElementsAttrOf[T], out=Result[T])
    define(
        t.Operation,
        "transpose",
        "`(` $x `:` type($x) `)` attr-dict `to` type(results)",
        x=Operand[tensor],
        out=Result[tensor],
    )
    define(
        t.Operation,
        "generic_call",
        "$callee `(` $xs `)` attr-dict `:` functional-type($xs, results)",
        callee=ir.FlatSymbolRefAttr,
        xs=VariadicOperand,
        out=Result,
    )
    define(
        t.Operation,
        "struct_access",
        "$x `[` $index `]` attr-dict `:` qualified(type($x)) `->` type($out)",
        x=Operand[record],
        index=int,
        out=Result,
    )
    t.load()
    pair = "!toy.struct<tensor<*xf64>, tensor<*xf64>>"
    assert_stable(
        "%0 = toy.constant dense<1.000000e+00> : tensor<2x3xf64>\n"
        "%1 = toy.transpose(%0 : tensor<2x3xf64>) to tensor<*xf64>\n"
        f"%2 = toy.generic_call @f(%1) : (tensor<*xf64>) -> {pair}\n"
        f"%3 = toy.struct_access %2[0] : {pair} -> tensor<*xf64>"
    )


@pytest.mark.parametrize(
    ("names", "printed"),
    [
        (result_names(), "%low, %rest:2"),
        (result_names(None, "r"), "%0, %r:2"),
        (lambda op: "a b", "%a_b:3"),
        (lambda op: ["x", None, "1é"], "%x, %0, %_1C3A9"),
        (lambda op: "a\udcff", "%a3F:3"),
        (lambda op: None, "%0:3"),
        (lambda op: str(len(str(op)) > 0), "%True:3"),
    ],
)
def test_result_names(names, printed):
    load_op(None, members={"get_asm_result_names": names}, low=Result, rest=VariadicResult)
    assert reprint('%0:3 = "t.op"() : () -> (i1, i1, i1)').startswith(f"{printed} = ")


@pytest.mark.parametrize(
    ("answer", "error", "message"),
    [(["a", "b"], ValueError, "more names than"), ([1], TypeError, "a str or None")],
)
def test_bad_result_names(answer, error, message):
    load_op(None, members={"get_asm_result_names": lambda op: answer}, out=Result)
    with pytest.raises(error, match=message):
        str(parse('%0 = "t.op"() : () -> i1'))


def test_a_subclass_inherits_or_drops_the_format():
    t = new_dialect()
    base = define(t.Operation, "a", "$n attr-dict", n=int)
    type("B", (base,), {}, name="b")
    define(base, "c", None)
    t.load()
    assert_stable("t.b 1", '"t.c"() {n = 1 : i64} : () -> ()')


def test_many_optional_groups_in_a_row():
    """The ways through them are too many to list."""
    names = [f"a{i}" for i in range(80)]
    text = " ".join(f"(`k_{name}` ${name}^)?" for name in names)
    cls = load_op(text + " attr-dict", **dict.fromkeys(names, (int | None, None)))
    read = ir.Operation.parse(str(cls(a3=1, a79=2)))
    assert {name: x for name in names if (x := getattr(read, name))} == {"a3": 1, "a79": 2}
