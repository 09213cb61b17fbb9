"""Custom directives, and the misuse of their parsers and printers."""

import gc
import sys
import threading

import pytest
from format_support import define, in_function, load_op, parse, reprint
from mlir import ir
from support import new_dialect, run_passes

from ext_dialects import (
    I8,
    I32,
    IntegerAttrOf,
    NoTerminatorTrait,
    Operand,
    OptionalOperand,
    Region,
    Successor,
    VariadicOperand,
    _native,
)
from ext_dialects.assembly import ParseError

pytestmark = pytest.mark.isolated


def halves(parse=None, print=None):
    return {
        "parse_a": parse or (lambda parser, *refs: None),
        "print_a": print or (lambda printer, *arguments: None),
    }


@pytest.mark.parametrize(
    ("annotation", "reader", "writer", "text"),
    [
        (str, "parse_keyword", "print_keyword_or_string", "a.b"),
        (str, "parse_string", "print_string", '"a\\22"'),
        (str, "parse_optional_string", "print_string", '""'),
        (str, "parse_symbol_name", "print_symbol_name", '@"a b"'),
        (str, "parse_optional_keyword", "print_keyword_or_string", "a.b"),
        (float, "parse_float", "print_float", "-2.500000e-01"),
        (float, "parse_optional_float", "print_float", "-2.500000e-01"),
        (float, "parse_optional_float", "print_float", "0x7FF0000000000000"),
        (ir.Type, "parse_type", "print_type", "vector<2xi1>"),
        (ir.Type, "parse_optional_type", "print_type", "i1"),
        (ir.Attribute, "parse_attribute", "print_attribute", "1 : i8"),
        (ir.Attribute, "parse_optional_attribute", "print_attribute", "array<i8: 1>"),
        (Operand[I32], "parse_operand", "print_operand", "%arg0"),
        (Operand[I32], "parse_optional_operand", "print_operand", "%arg0"),
        (Region, "parse_region", "print_region", "{\n}"),
    ],
)
def test_what_is_parsed_prints_back(context, annotation, reader, writer, text):
    members = halves(lambda p: getattr(p, reader)(), lambda p, x: getattr(p, writer)(x))
    load_op("custom<A>($x) `end` attr-dict", members=members, x=annotation)
    assert reprint(f"t.op {text} end") == f"t.op {text} end"


def test_directive_of_a_type_on_its_dialect(context):
    t = new_dialect()
    t.parse_shape = lambda parser: parser.parse_dimension_list()
    t.print_shape = lambda printer, shape: printer.print_dimension_list(shape)
    cls = define(t.Type, "v", "`<` custom<Shape>($shape) `` $e `>`", shape=list[int], e=ir.Type)
    t.load()
    parsed = ir.Type.parse("!t.v<2x?xf32>")
    assert parsed == cls.get([2, ir.ShapedType.get_dynamic_size()], ir.F32Type.get())
    assert str(parsed) == "!t.v<2x?xf32>"


def test_refs_and_dictionaries(context):
    def parse_a(parser, count, values, types):
        assert (count, len(values), list(map(str, types))) == (2, 2, ["i32", "f32"])
        return parser.parse_optional_attr_dict(keyword=True)

    def print_a(printer, count, values, types, attributes):
        assert printer.op.count == count
        printer.print_optional_attr_dict(attributes, keyword=True)

    load_op(
        "$count $xs `:` type($xs) custom<A>(ref($count), ref($xs), ref(type($xs)), attr-dict)",
        members=halves(parse_a, print_a),
        count=int,
        xs=VariadicOperand,
    )
    for text in ("t.op 2 %arg0, %arg1 : i32, f32", "t.op 2 %arg0, %arg1 : i32, f32 attributes {a}"):
        assert reprint(text) == text


def test_successors_and_indentation(context):
    def parse_a(parser):
        blocks = []
        while parser.parse_optional_literal("or"):
            blocks.append(parser.parse_successor())
        return blocks

    def print_a(printer, blocks):
        printer.increase_indent()
        for block in blocks:
            printer.print_newline()
            printer.write("or ")
            printer.print_successor(block)

    load_op("custom<A>($to) attr-dict", members=halves(parse_a, print_a), to=list[Successor])
    text = str(parse("t.op or ^a or ^a ^a:"))
    assert "    t.op\n      or ^bb1\n      or ^bb1\n  ^bb1:" in text
    assert "\n    return" in text


def test_directive_begins_an_optional_group(context):
    members = halves(lambda p: p.parse_optional_integer(), lambda p, n: p.write(hex(n.value)))
    load_op(
        "(custom<A>($n)^ `bits`)? attr-dict", members=members, n=(IntegerAttrOf[I8] | None, None)
    )
    assert reprint("t.op -16 bits") == "t.op -0x10 bits"
    assert reprint("t.op") == "t.op"
    with pytest.raises(ir.MLIRError, match=":2:6: .*999999999999999999999 does not fit in i8"):
        parse("t.op 999999999999999999999 bits")


def test_parse_errors_are_located_and_cannot_be_caught(context):
    def parse_a(parser):
        if parser.parse_optional_literal("no"):
            raise ParseError("not that \udcff")
        for _ in range(2):
            with pytest.raises(ParseError):
                parser.parse_integer()

    load_op("custom<A>() attr-dict", members=halves(parse_a))
    with pytest.raises(ir.MLIRError, match=":2:6: .*not that"):
        parse("t.op no")
    with pytest.raises(ir.MLIRError, match=":2:6: .*expected integer value") as caught:
        parse("t.op x")
    assert len(caught.value.error_diagnostics) == 1


@pytest.mark.parametrize(
    ("parse_a", "message"),
    [
        (lambda p: 1 / 0, "ZeroDivisionError"),
        (lambda p: None, "must return a tuple of 3 values"),
        (lambda p: (1, [], []), r"the value for \$x must be a parsed operand, but got int"),
        (lambda p: (None, ["i32"], []), r"the value for type\(\$x\) must be"),
        (lambda p: (p.parse_region(), None, []), "must be a parsed operand"),
        (lambda p: (None, None, [p.parse_region()] * 2), "returned already"),
        (lambda p: (None, None, [p.parse_region()][:0]), "every region that it parses"),
        (lambda p: p.parse_region([1]), r"a \(name, type\) tuple"),
        (lambda p: p.parse_literal("%"), "neither a keyword nor punctuation"),
        (lambda p: p.parse_attribute(ir.IndexType.get(ir.Context())), "different Context"),
    ],
)
def test_mistakes_of_a_parser(context, parse_a, message):
    load_op(
        "custom<A>($x, type($x), $body) attr-dict",
        members=halves(parse_a),
        x=OptionalOperand,
        body=list[Region],
    )
    with pytest.raises(ir.MLIRError, match=message) as caught:
        parse("%0 = arith.addi %1, %1 : i32 \n t.op { %1 = arith.constant 1 : i32 }")
    assert isinstance(caught.value.__cause__, Exception)


@pytest.mark.parametrize(
    ("print_a", "message"),
    [
        (lambda p: 1 / 0, "division by zero"),
        (lambda p: p.decrease_indent(), "needs an increase_indent"),
        (lambda p: p.print_region(p.op.operation.parent.regions[0]), "belong to the op"),
        (lambda p: p.print_type("i32"), "must be"),
        (lambda p: p.op.erase(), "only a pattern may change the IR"),
    ],
)
def test_mistakes_of_a_printer(context, print_a, message):
    load_op("custom<A>() attr-dict", members=halves(print=print_a))
    with pytest.raises(Exception, match=message) as caught:
        str(parse("t.op"))
    assert "the printer of custom<A> in 't.op'" in caught.value.__notes__[0]


@pytest.mark.parametrize("show", [str, repr])
def test_printing_a_type_raises_what_its_directive_does(context, show):
    t = new_dialect()
    members = halves(print=lambda printer: printer.op)
    made = [define(base, "x", "custom<A>()", members=members) for base in (t.Type, t.Attribute)]
    t.load()
    type_, attr = (cls.get() for cls in made)
    for subject in (type_, attr, ir.TupleType.get_tuple([type_]), ir.ArrayAttr.get([attr])):
        with pytest.raises(TypeError, match="only the directive of an op"):
            show(subject)


def test_parser_and_printer_die_with_the_call(context):
    kept = []

    def parse_a(parser):
        kept.extend([parser, parser.parse_operand()])
        return kept[1]

    members = halves(parse_a, lambda printer, x: kept.append(printer))
    load_op("custom<A>($x) attr-dict", members=members, x=Operand[I32])
    str(parse("t.op %arg0"))
    with pytest.raises(RuntimeError, match="this parser can be used only"):
        kept[0].parse_type()
    with pytest.raises(RuntimeError, match="this printer can be used only"):
        kept[-1].write("x")
    with pytest.raises(ir.MLIRError, match="parsed by another call"):
        parse("t.op %arg0")
    for each in kept:
        with pytest.raises(TypeError):
            type(each)()


def test_parser_is_not_for_other_threads_or_inner_directives(context):
    parsers, errors = [], []

    def misuse():
        with pytest.raises(RuntimeError) as caught:
            parsers[0].parse_type()
        errors.append(caught.value)

    def parse_a(parser):
        parsers.append(parser)
        if len(parsers) == 1:
            thread = threading.Thread(target=misuse)
            thread.start()
            thread.join()
        else:
            misuse()
        return parser.parse_region()

    options = {"members": halves(parse_a), "traits": [NoTerminatorTrait], "body": Region}
    load_op("custom<A>($body) attr-dict", **options)
    parse("t.op { t.op {} }")
    assert len(errors) == 2


def test_a_printer_may_print_the_ir_around_it(context):
    seen = []
    members = halves(print=lambda printer: seen.append(str(printer.op.operation.parent)))
    load_op("custom<A>() attr-dict", members=members)
    assert reprint("t.op\n" * 12) == "\n".join(["t.op"] * 12)
    assert seen[0].count('"t.op"()') == 12


def test_directives_run_under_a_pass_on_threads(context):
    t = new_dialect()
    define(t.Type, "x", "`<` custom<A>() `>`", members=halves(print=lambda p: p.write("mine")))
    t.load()
    text = "".join(f"func.func @f{i}(%a: !t.x<>) {{ return }}" for i in range(8))
    module = ir.Module.parse(text)
    run_passes(module, "func.func(snapshot-op-locations)")
    assert str(module).count("!t.x<mine>") == 8


def test_directives_do_not_keep_their_context_alive():
    gc.collect()
    before = _native.count_contexts()
    with ir.Context() as context:
        load_op("custom<A>() attr-dict", members=halves(lambda parser, kept=context: None))
        assert "t.op" in str(ir.Module.parse(in_function("t.op")))
    del context
    gc.collect()
    gc.collect()
    assert _native.count_contexts() == before


@pytest.mark.isolated
@pytest.mark.parametrize("limit", [1_000, 1_000_000])
def test_endless_recursion_is_an_exception(context, limit):
    sys.setrecursionlimit(limit)
    t = new_dialect()
    members = halves(lambda p: p.parse_type(), lambda p: p.print_type(loop.get()))
    loop = define(t.Type, "x", "`<` custom<A>() `>`", members=members)
    members = halves(lambda p: p.parse_region())
    define(t.Operation, "op", "custom<A>($body) attr-dict", members=members, body=Region)
    t.load()
    with pytest.raises(RecursionError):
        str(loop.get())
    with pytest.raises(ir.MLIRError, match="RecursionError"):
        parse("t.op {" * 20_000 + "}" * 20_000)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("up", "'up'"),
        ("1.5", "1.5"),
        ("- 2.0", "-2.0"),
        ("3", "3"),
        ("0x10", "16"),
        ("end", "None"),
    ],
)
def test_an_optional_keyword_or_float_leaves_other_text_alone(context, text, expected):
    def read(parser):
        found = parser.parse_optional_keyword(["up", "down"]) or parser.parse_optional_float()
        found = found or parser.parse_optional_integer()
        parser.parse_optional_keyword("end")
        return repr(found)

    op = load_op("custom<A>($a) attr-dict", members=halves(read), a=str)
    assert op.walk(parse(f"t.op {text} {{}}"))[0].a == expected
