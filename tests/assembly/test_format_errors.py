"""A mistake in a format is found at the class statement, with a caret under it."""

import pytest
from format_support import define
from mlir import ir
from support import new_dialect

from ext_dialects import I32, Operand, Region, Result, VariadicOperand
from ext_dialects.assembly import result_names

OP_FIELDS = {
    "x": Operand[I32],
    "xs": VariadicOperand[I32],
    "out": Result,
    "body": Region,
    "n": (int | None, None),
    "any": (ir.Attribute | None, None),
}

# The caret belongs where the § is.
OP_MISTAKES = [
    ("§$m", "no field 'm'"),
    ("§$bodi", r"did you mean '\$body'"),
    ("§body", r"did you mean '\$body'"),
    ("§attr_dict", "did you mean 'attr-dict'"),
    ("§to", "write a keyword in backquotes"),
    ("§params", "the format of an op has no 'params'"),
    ("$x §, $xs", "expected a literal in backquotes"),
    ("$x §`,", "no closing backquote"),
    ("§`a b`", "one keyword"),
    ("§`%`", "one keyword"),
    ("$x §$x", "repeats"),
    ("$x §operands", "repeats"),
    ("type($out) §type(results)", "repeats"),
    ("attr-dict §attr-dict-with-keyword", "repeats"),
    ("§$out", r"as 'type\(\$out\)'"),
    ("§results", r"as 'type\(results\)'"),
    ("§successors", "has no successors"),
    ("§prop-dict", "properties=True"),
    ("type(§$n)", "expected an operand, a result"),
    ("type §$x", r"expected '\('"),
    ("type($x§", r"expected '\)'"),
    ("§functional-type($x)", "takes two arguments"),
    ("qualified(§$x)", "expected an attribute or"),
    ("§ref($x)", "only be an argument"),
    ("$n§^", "belongs in the first branch"),
    ("($n^):($xs§^)?", "belongs in the first branch"),
    ("§($n)?", "needs an anchor"),
    ("($n^ $xs§^)?", "only one anchor"),
    ("(§`a`^)?", "anchor must be a variable"),
    ("($n^) §$x", r"expected '\?'"),
    ("($n^ §$x)?", "'x' cannot be in an optional group"),
    ("($n^ §type($out))?", "'out' cannot be in an optional group"),
    ("($n^ §attr-dict)?", "cannot be in an optional group"),
    ("(§($n^)? $xs^)?", "must begin with"),
    ("oilist(§$n)", "must begin with a literal"),
    ("§attr-dict $n $body", "attr-dict-with-keyword"),
    ("$any attr-dict §`:`", "start of the type"),
    ("$xs §`,` $x", "part of the list"),
    ("§custom<MyIRThing>($x)", r"static method parse_my_ir_thing\(parser\)"),
    ("custom<A>(ref(§$x))", "comes earlier"),
    ("custom<A>(§`a`)", r"expected a \$variable"),
    ("$x $body attr-dict type($out)§", "operand 'xs' is missing"),
    ("$x `(` $xs `)` $body type($out)§", "'attr-dict' is missing"),
    ("$x `(` $xs `)` $body attr-dict§", "type of 'out' is not written and cannot be inferred"),
    ("\n\t$x\n\t`a`\t§$y\n", "no field 'y'"),
    ("(" * 33 + "§" + "(" * 2000, "nested too deeply"),
]
TYPE_MISTAKES = [
    ("`<` $a `>`§", "parameter 'b' is missing"),
    ("$a §params", "repeats"),
    ("§attr-dict", "the format of a type has no 'attr-dict'"),
    ("(§$a^)?", "needs a plain Python default"),
    ("($b^):(§$a)?", "else branch"),
    ("§struct()", "at least one"),
    ("$b §`,` $a", "part of the list"),
]


def assert_caret(base, marked, message, **fields):
    with pytest.raises(TypeError, match=message) as caught:
        define(base, "x", marked.replace("§", ""), **fields)
    heading, line, caret = str(caught.value).splitlines()
    assert heading.startswith("X ('t.x'): assembly_format: ")
    assert line[len(caret) - 1 :] == marked.partition("§")[2].partition("\n")[0]
    assert caret.strip() == "^"


@pytest.mark.parametrize(("marked", "message"), OP_MISTAKES, ids=lambda text: text[:30])
def test_mistake_in_an_op(marked, message):
    t = new_dialect()
    assert_caret(t.Operation, marked, message, **OP_FIELDS)
    assert t.operations == []


@pytest.mark.parametrize(("marked", "message"), TYPE_MISTAKES)
def test_mistake_in_a_type(marked, message):
    assert_caret(new_dialect().Type, marked, message, a=int, b=(list[int], ()))


@pytest.mark.parametrize(
    ("text", "members", "message"),
    [
        (3, {}, "must be a string"),
        (None, {"get_asm_result_names": "a"}, "must be a method or result_names"),
        (None, {"get_asm_result_names": result_names("a")}, "one name for each result field"),
        (
            "custom<A>() attr-dict",
            {"parse_a": lambda self, parser: None},
            r"needs a static method parse_a\(parser\), but calling it so fails",
        ),
    ],
)
def test_mistake_in_a_member(text, members, message):
    with pytest.raises(TypeError, match=message):
        define(new_dialect().Operation, "x", text, members=members)
