"""A trait is acted on only where the op has nothing that the trait does not speak of."""

from collections.abc import Sequence

import pytest
from mlir import ir
from support import body_names, declare, new_dialect, op_names, run_passes

import ext_dialects as ext
from ext_dialects import I1, I32, Operand, Pure, Region, Result

pytestmark = [pytest.mark.isolated, pytest.mark.usefixtures("context")]
UNARY = {"x": Operand, "y": Result}
VALUES = {"values": Sequence[Operand]}
PRINT = "({ vector.print %x : i32 })"


def load(fields, *traits, properties=False, **members):
    d = new_dialect(properties=properties)
    declare(d, "op", dict(fields), *traits, **members)
    declare(d, "yield", dict(VALUES), ext.ReturnLike, Pure)
    d.load()
    return d


def run(pipeline, body, others=""):
    text = f"{others} func.func @f(%x: i32, %c: i1) -> i32 {{ {body}\n return %r : i32 }}"
    return run_passes(ir.Module.parse(text), pipeline)


def returned(module):
    return module.body.operations[-1].entry_block.operations[-1].operands[0]


def twice(first="", second=""):
    return f'%a = "t.op"(%x) {first} : (i32) -> i32 %r = "t.op"(%a) {second} : (i32) -> i32'


@pytest.mark.parametrize("properties", [False, True])
@pytest.mark.parametrize("law, left", [(ext.Involution, 0), (ext.Idempotent, 1)])
def test_a_law_needs_the_attributes_to_agree(properties, law, left):
    load(UNARY | {"key": int}, law, Pure, properties=properties)
    assert len(body_names(run("canonicalize", twice("{key = 1}", "{key = 1}")))) == left
    for other in ("{key = 2}", "{key = 1, note}"):
        assert len(body_names(run("canonicalize", twice("{key = 1}", other)))) == 2


@pytest.mark.parametrize("law", [ext.Involution, ext.Idempotent, ext.CastOpInterface])
@pytest.mark.parametrize("effect", [ext.MemWrite, ext.MemRead])
def test_a_law_drops_no_effect(law, effect):
    load(UNARY, law, effect)
    assert body_names(run("canonicalize", twice())) == ["t.op"] * 2


@pytest.mark.parametrize("law", [ext.Involution, ext.Idempotent])
def test_an_op_that_declares_nothing_may_have_effects(law):
    load(UNARY, law)
    assert body_names(run("canonicalize", twice())) == ["t.op"] * 2


@pytest.mark.parametrize("law", [ext.Involution, ext.Idempotent, ext.CastOpInterface])
def test_a_law_drops_no_region(law):
    load(UNARY | {"body": Region}, law, ext.NoMemoryEffect, ext.NoTerminatorTrait)
    assert body_names(run("canonicalize", twice(PRINT, PRINT))).count("t.op") == 2


def test_a_law_of_two_operands_needs_default_attributes():
    load({"a": Operand, "b": Operand, "r": Result, "bias": int}, ext.Idempotent, Pure, bias=0)
    for bias, left in ((0, []), (3, ["t.op"])):
        body = f'%r = "t.op"(%x, %x) {{bias = {bias}}} : (i32, i32) -> i32'
        assert body_names(run("canonicalize", body)) == left


def test_a_cast_folds_only_with_default_attributes():
    load(UNARY | {"bits": int}, ext.CastOpInterface, Pure, bits=0)
    assert len(body_names(run("canonicalize", twice("{bits = 0}", "{bits = 8}")))) == 1


def test_sccp_keeps_no_stale_fact_through_a_law():
    load(UNARY, ext.Involution, Pure)
    module = ir.Module.parse("""func.func @f(%c: i1) {
      %one = arith.constant 1 : i32
      cf.br ^loop(%one : i32)
    ^loop(%x: i32):
      %a = "t.op"(%x) : (i32) -> i32
      %r = "t.op"(%a) : (i32) -> i32
      vector.print %r : i32
      %next = arith.addi %x, %one : i32
      cf.cond_br %c, ^loop(%next : i32), ^done
    ^done:
      return }""")
    assert "vector.print %c" not in str(run_passes(module, "sccp"))


@pytest.mark.parametrize(
    "fields, operands, types",
    [
        ({"a": Operand, "b": Operand, "mask": Operand | None}, "%k, %x, %x", "i32, i32, i32"),
        ({"a": Operand, "b": Operand, "flag": Operand}, "%k, %x, %c", "i32, i32, i1"),
        ({"a": Operand[I32], "b": Operand[I1]}, "%k, %c", "i32, i1"),
    ],
)
def test_commutative_moves_no_operand_into_another_role(fields, operands, types):
    load(fields | {"y": Result}, ext.Commutative, Pure)
    body = f'%k = arith.constant 1 : i32 %r = "t.op"({operands}) : ({types}) -> i32'
    op = returned(module := run("canonicalize", body)).owner
    assert op.a.owner.name == "arith.constant" and module.operation.verify()


@pytest.mark.parametrize("effect", [ext.MemRead, ext.MemAlloc("y")])
def test_a_listed_effect_does_not_hide_those_of_a_region(effect):
    load(UNARY | {"body": Region}, effect, ext.NoTerminatorTrait)
    op = f'"t.op"(%x) {PRINT} : (i32) -> i32'
    module = run("cse,canonicalize", f"%a = {op} %b = {op} %r = arith.addi %x, %x : i32")
    assert body_names(module).count("vector.print") == 2
    module = run("cse", f"%a = {op} %b = {op} %r = arith.addi %a, %b : i32")
    assert body_names(module).count("vector.print") == 2


@pytest.mark.parametrize("isolated", [False, True])
def test_nothing_is_hoisted_where_it_cannot_stand(isolated):
    traits = [ext.LoopLikeOpInterface, ext.NoTerminatorTrait]
    d = load({"body": Region}, *traits, *[ext.IsIsolatedFromAboveTrait] * isolated)
    declare(d, "index", {"y": Result}, Pure, *[ext.HasParent("t.op")] * (not isolated))
    d.load()
    module = ir.Module.parse(
        '"t.op"() ({ %i = "t.index"() : () -> i32 vector.print %i : i32 }) : () -> ()'
    )
    run_passes(module, "loop-invariant-code-motion")
    assert op_names(module) == ["t.op", "t.index", "vector.print"]


DOUBLE = '{ ^b(%a: i32): %n = arith.addi %a, %a : i32 "t.yield"(%n) : (i32) -> () }'
STAGES = {"outs": Sequence[Result], "inits": Sequence[Operand], "pre": Region, "body": Region}


@pytest.mark.parametrize(
    "edges, regions, expected",
    [
        ({"parent": "pre", "pre": "body"}, f"{{}}, {DOUBLE}", 2),
        ({"parent": "pre", "pre": ["pre", "body"]}, f"{{}}, {DOUBLE}", 2),
        ({"parent": "pre", "pre": "body"}, f"{DOUBLE}, {{}}", 2),
        ({"parent": "pre", "pre": "body"}, "{}, {}", 1),
    ],
)
def test_an_empty_region_follows_its_edges(edges, regions, expected):
    load(STAGES, ext.RegionBranchOpInterface(edges, operands="inits"))
    body = f'%k = arith.constant 1 : i32 %r = "t.op"(%k) ({regions}) : (i32) -> i32'
    assert returned(run("sccp", body)).owner.value.value == expected


@pytest.mark.parametrize(
    "fields, trait, message",
    [
        (STAGES, ext.RegionBranchOpInterface({"parent": "pre"}), "from 'parent' to 'body'"),
        (UNARY | {"body": Region}, ext.ElementwiseMappable, "needs no regions"),
    ],
)
def test_what_cannot_hold_is_refused_at_the_class(fields, trait, message):
    with pytest.raises(TypeError, match=message):
        load(fields, trait)


CALL = {"outs": Sequence[Result], "callee": ir.SymbolRefAttr, "inputs": Sequence[Operand]}
FUNCTION = {"sym_name": str, "function_type": ir.FunctionType, "body": Region}
SAME = "func.func private @g(%x: i32) -> i32 { return %x : i32 }"
SEVEN = "%k = arith.constant 7 : i32"


@pytest.mark.parametrize(
    "fields, members, plain, other",
    [
        (
            {"guard": Operand | None},
            {},
            "(%k) {callee = @g, operandSegmentSizes = array<i32: 1, 0>} : (i32)",
            "(%k, %c) {callee = @g, operandSegmentSizes = array<i32: 1, 1>} : (i32, i1)",
        ),
        (
            {"then": Region},
            {},
            "(%k) ({}) {callee = @g} : (i32)",
            f"(%k) {PRINT} {{callee = @g}} : (i32)",
        ),
        (
            {"times": int},
            {"times": 1},
            "(%k) {callee = @g} : (i32)",
            "(%k) {callee = @g, times = 2} : (i32)",
        ),
    ],
    ids=["operand", "region", "attribute"],
)
@pytest.mark.parametrize("pipeline", ["inline", "sccp", "int-range-optimizations"])
def test_a_call_that_does_more_is_not_seen_through(fields, members, plain, other, pipeline):
    call = ext.CallOpInterface(arguments="inputs")
    load(CALL | fields, call, ext.NoTerminatorTrait, **members)
    for text, expected in ((plain, ".const"), (other, "t.op")):
        module = run(pipeline, f'{SEVEN} %r = "t.op"{text} -> i32', SAME)
        if pipeline != "int-range-optimizations" or expected == "t.op":
            assert expected in returned(module).owner.name
    assert SAME.replace("%x", "%arg0").split("{")[0] in str(module)


def test_a_call_with_a_condition_for_inlining_decides_for_itself():
    load(CALL | {"hint": str}, ext.CallOpInterface, ext.NoInline(when=lambda op: op.hint == "no"))
    for hint, left in (("yes", []), ("no", ["t.op"])):
        body = f'%r = "t.op"(%x) {{callee = @g, hint = "{hint}"}} : (i32) -> i32'
        assert body_names(run("inline", body, SAME)) == left


@pytest.mark.parametrize("trait", [ext.NoInline, ext.NoInline(when=lambda op: True)])
def test_a_call_that_opts_out_of_inlining_is_not_plain_for_that(trait):
    load(CALL | {"times": int}, ext.CallOpInterface, trait)
    body = f'{SEVEN} %r = "t.op"(%k) {{callee = @g, times = 2}} : (i32) -> i32'
    assert returned(run("sccp", body, SAME)).owner.name == "t.op"


@pytest.mark.parametrize("pipeline", ["sccp", "int-range-optimizations"])
@pytest.mark.parametrize("type, attributes", [("i32", "{bias = 1}"), ("i8", "")])
def test_a_stock_call_does_not_see_through_such_a_return(pipeline, type, attributes):
    load(VALUES | {"bias": int | None}, ext.ReturnLike)
    callee = f"""func.func private @g() -> i32 {{ %k = arith.constant 7 : {type}
      "t.op"(%k) {attributes} : ({type}) -> () }}"""
    module = run(pipeline, "%r = call @g() : () -> i32", callee)
    assert "call @g()" in str(returned(module).owner) and "private @g" in str(module)


def test_a_function_that_a_call_only_names_is_not_specialized():
    load(CALL | {"on_error": ir.SymbolRefAttr}, ext.CallOpInterface)
    body = f"""{SEVEN} %a = func.call @g(%k) : (i32) -> i32
        %r = "t.op"(%x) {{callee = @h, on_error = @g}} : (i32) -> i32"""
    module = run("sccp", body, SAME + SAME.replace("@g", "@h"))
    assert "constant" not in str(module.body.operations[0])


def test_a_function_of_another_symbol_table_keeps_its_symbols():
    load(CALL, ext.CallOpInterface)
    library = """module @lib {
      func.func private @g(%x: i32) -> i32
      func.func @h(%x: i32) -> i32 { %r = call @g(%x) : (i32) -> i32 return %r : i32 }
    }"""
    module = run("inline", '%r = "t.op"(%x) {callee = @lib::@h} : (i32) -> i32', SAME + library)
    assert returned(module).owner.name == "t.op"


@pytest.mark.parametrize(
    "fields, traits, attributes",
    [
        (VALUES, [ext.IsTerminatorTrait], ""),
        (VALUES, [ext.ReturnLike, ext.MemWrite], ""),
        (VALUES | {"bias": int | None}, [ext.ReturnLike], "{bias = 1}"),
    ],
    ids=["not ReturnLike", "effect", "attribute"],
)
def test_a_return_that_inlining_would_change_stays(fields, traits, attributes):
    d = load(CALL, ext.CallOpInterface)
    declare(d, "func", dict(FUNCTION), ext.FunctionOpInterface)
    declare(d, "return", dict(fields), *traits)
    d.load()
    callee = f"""t.func private @g(%x: i32, %c: i1) -> i32 {{
      cf.cond_br %c, ^a, ^b
    ^a: vector.print %x : i32
      "t.return"(%x) {attributes} : (i32) -> ()
    ^b: "t.yield"(%x) : (i32) -> () }}"""
    module = run("inline", '%r = "t.op"(%x, %c) {callee = @g} : (i32, i1) -> i32', callee)
    assert returned(module).owner.name == "t.op"


def converting():
    d = new_dialect()
    cast = declare(d, "cast", {"y": Result, "x": Operand}, Pure)
    d.materialize_call_conversion = lambda value, type: cast(type, value)
    declare(d, "op", dict(CALL), ext.CallOpInterface)
    declare(d, "func", dict(FUNCTION), ext.FunctionOpInterface)
    declare(d, "return", dict(VALUES), ext.ReturnLike)
    d.load()


@pytest.mark.parametrize("pipeline", ["sccp", "int-range-optimizations"])
@pytest.mark.parametrize(
    "takes, gives, returns", [("i8", "i32", "i32"), ("i32", "i8", "i32"), ("i32", "i32", "i8")]
)
def test_no_fact_crosses_a_conversion(pipeline, takes, gives, returns):
    converting()
    callee = f"""t.func private @g(%x: {takes}) -> {gives} {{
      vector.print %x : {takes}
      %r = arith.constant 100 : {returns}
      "t.return"(%r) : ({returns}) -> () }}"""
    module = run(pipeline, f'{SEVEN} %r = "t.op"(%k) {{callee = @g}} : (i32) -> i32', callee)
    assert returned(module).owner.name == "t.op"
    assert "private @g" in str(module) and "vector.print %arg0" in str(module)


def test_facts_still_cross_the_other_calls_of_such_a_dialect():
    converting()
    module = run("sccp", f'{SEVEN} %r = "t.op"(%k) {{callee = @g}} : (i32) -> i32', SAME)
    assert returned(module).owner.value.value == 7


def test_an_inlined_return_passes_through_the_type_of_its_function():
    converting()
    callee = 't.func private @g(%x: i32) -> i8 { "t.return"(%x) : (i32) -> () }'
    module = run("inline", '%r = "t.op"(%x) {callee = @g} : (i32) -> i32', callee)
    assert str(returned(module).owner.x.type) == "i8"
