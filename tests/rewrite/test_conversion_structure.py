"""Conversions of blocks and branches, and what becomes of the ops that patterns build."""

import flow
import pytest
from mlir import ir
from mlir.dialects import arith
from support import body_names, declare, new_dialect

from ext_dialects import I32, Result
from ext_dialects.rewrite import (
    ConversionTarget,
    RewritePatternSet,
    TypeConverter,
    apply_full_conversion,
    apply_partial_conversion,
)

pytestmark = [pytest.mark.isolated, pytest.mark.usefixtures("context")]

# `{a}` and `{l}` are lists of values with their types, and `{L}` declares the second.
BRANCHES = {
    "cf.br": "cf.br ^next({a})",
    "cf.cond_br": "cf.cond_br %c, ^next({a}), ^next({a})",
    "cf.switch": "cf.switch %n : i32, [default: ^next({a}), 1: ^next({a}), 2: ^next({a})]",
    "flow.br": "flow.br ^next({a})",
    "flow.cond_br": "flow.cond_br %c, ^next({a}), ^next({a})",
    "loop": "cf.br ^again({a}) ^again({L}): cf.cond_br %c, ^again({l}), ^next({l})",
}


def program(branch, types):
    def names(letter):
        return [f"%{letter}{i}" for i in range(len(types) + 1)]

    all_types = [*types, "f32"]
    lists = {}
    for letter in "abl":
        lists[letter] = f"{', '.join(names(letter))} : {', '.join(all_types)}"
        lists[letter.upper()] = ", ".join(map("{}: {}".format, names(letter), all_types))
    return ir.Module.parse(
        f"""func.func @f(%c: i1, %n: i32, {lists["A"]}) -> ({", ".join(all_types)}) {{
          {BRANCHES[branch].format(**lists)}
        ^next({lists["B"]}):
          return {lists["b"]}
        }}"""
    )


@pytest.mark.parametrize("branch", BRANCHES)
@pytest.mark.parametrize("converted", [["i64"], ["i8", "i64"], []], ids=["1:1", "1:N", "1:0"])
@pytest.mark.parametrize("asks_of_blocks", [True, False])
def test_the_arguments_of_later_blocks_are_converted(branch, converted, asks_of_blocks):
    flow.Flow.load()
    converter = TypeConverter()
    converter.add_conversion(
        lambda t: list(map(ir.Type.parse, converted)) if str(t) == "i16" else t
    )
    patterns, target = RewritePatternSet(), ConversionTarget()
    patterns.add_structural_conversions(converter)
    target.mark_unknown_op_dynamically_legal(converter)
    if not asks_of_blocks:
        target.add_dynamically_legal_op("func.func", when=lambda op: "i16" not in str(op.type))
    module = program(branch, ["i16"])
    apply_full_conversion(module, target, patterns)
    assert module.operation.verify() and str(module) == str(program(branch, converted))


@pytest.mark.parametrize("entry", ["", "cf.br ^z(%a : i16) ^dead:"], ids=["legal", "unreached"])
def test_a_branch_that_is_left_behind_fails_the_conversion(entry):
    converter = TypeConverter()
    converter.add_conversion(lambda t: ir.Type.parse("i64") if str(t) == "i16" else t)
    patterns, target = RewritePatternSet(), ConversionTarget()
    patterns.add_structural_conversions(converter)
    target.mark_unknown_op_dynamically_legal(converter)
    target.add_legal_dialect("arith", *["cf"] * (not entry))
    module = ir.Module.parse(f"""func.func @f(%a: i16) -> i16 {{ {entry}
      %k = arith.constant 1 : i16
      cf.br ^z(%k : i16)
    ^z(%r: i16): return %r : i16 }}""")
    before = str(module)
    with pytest.raises(ir.MLIRError, match="not converted with the block that it goes to"):
        apply_partial_conversion(module, target, patterns)
    assert str(module) == before


def lower(target_says, apply=apply_partial_conversion, declines=False):
    """Converts t.a to t.b, and that to a constant unless its pattern declines."""
    d = new_dialect()
    a, b = (declare(d, name, {"out": Result[I32]}) for name in "ab")
    d.load()

    def a_to_b(op, rewriter):
        rewriter.replace_op(op, b(op.out.type))

    def b_to_constant(op, rewriter):
        if not declines:
            rewriter.replace_op(op, arith.constant(op.out.type, 7))

    patterns, target = RewritePatternSet(), ConversionTarget()
    patterns.add(a, a_to_b)
    patterns.add(b, b_to_constant, benefit=0)
    target.add_illegal_op(a)
    target.add_legal_op("builtin.module")
    target_says(target)
    module = ir.Module.parse('%0 = "t.a"() : () -> i32 %1 = "t.a"() : () -> i32')
    apply(module, target, patterns)
    return body_names(module)


@pytest.mark.parametrize(
    "target_says, declines, left",
    [
        (lambda target: None, False, "arith.constant"),
        (lambda target: None, True, "t.b"),
        (lambda target: target.mark_unknown_op_dynamically_legal(lambda op: None), True, "t.b"),
        (lambda target: target.add_illegal_dialect("arith"), False, "t.b"),
    ],
)
def test_a_partial_conversion_keeps_new_ops_of_which_nothing_is_said(target_says, declines, left):
    assert lower(target_says, declines=declines) == [left] * 2


def test_a_failure_names_the_new_op():
    def forbid(target):
        target.add_illegal_op("t.b", "arith.constant")

    with pytest.raises(
        ir.MLIRError, match="'b_to_constant' built 'arith.constant', which the target calls illegal"
    ):
        lower(forbid)


def test_a_full_conversion_needs_new_ops_to_be_legal():
    with pytest.raises(ir.MLIRError, match="'a_to_b' built 't.b', which the target does not call"):
        lower(lambda target: None, apply_full_conversion, declines=True)


def test_a_failure_names_the_pattern_that_built_the_op():
    d = new_dialect()
    a, fine, bad = (declare(d, name, {}) for name in ("a", "fine", "bad"))
    d.load()

    def split(op, rewriter):
        fine()
        bad()
        rewriter.erase_op(op)

    patterns, target = RewritePatternSet(), ConversionTarget()
    patterns.add(a, split)
    patterns.add(fine, lambda op, rewriter: rewriter.erase_op(op))
    target.add_illegal_op(a, fine, bad)
    with pytest.raises(ir.MLIRError, match="'split' built 't.bad'"):
        apply_partial_conversion(ir.Module.parse('"t.a"() : () -> ()'), target, patterns)
