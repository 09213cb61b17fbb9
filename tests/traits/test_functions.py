"""Symbols, functions, calls and the inliner."""

import gc
import weakref
from collections.abc import Sequence

import pytest
from mlir import ir
from support import new_dialect, op_names, run_passes

import ext_dialects as ext
from ext_dialects import Operand, Region, Result


def load(properties=False, convert=None):
    T = new_dialect(properties=properties)

    class Func(T.Operation, name="func", traits=[ext.FunctionOpInterface]):
        sym_name: str
        function_type: ir.FunctionType
        sym_visibility: str | None = None
        body: Region

    class Return(T.Operation, name="return", traits=[ext.ReturnLike, ext.HasParent(Func)]):
        values: Sequence[Operand]

    class Call(T.Operation, name="call", traits=[ext.CallOpInterface]):
        outputs: Sequence[Result]
        callee: ir.SymbolRefAttr
        inputs: Sequence[Operand]

    class FarCall(Call, name="far_call", traits=[ext.NoInline]):
        pass

    class Apply(T.Operation, name="apply", traits=[ext.CallOpInterface("function")]):
        outputs: Sequence[Result]
        function: Operand
        inputs: Sequence[Operand]

    class Neg(T.Operation, name="neg"):
        output: Result
        input: Operand

    class Cast(Neg, name="cast", traits=[ext.CastOpInterface]):
        pass

    class Pinned(Neg, name="pinned", traits=[ext.NoInline]):
        pass

    class Maybe(Neg, name="maybe", traits=[ext.NoInline(when=lambda op: "pin" in op.attributes)]):
        pass

    class Prologue(Neg, name="prologue", traits=[ext.HasParent(Func)]):
        pass

    class Trap(T.Operation, name="trap", traits=[ext.IsTerminatorTrait]):
        pass

    class Block(T.Operation, name="block", traits=[ext.SingleBlock, ext.NoTerminatorTrait]):
        body: Region

    class Global(T.Operation, name="global", traits=[ext.Symbol]):
        sym_name: str

    class Table(
        T.Operation, name="table", traits=[ext.Symbol, ext.SymbolTable, ext.NoTerminatorTrait]
    ):
        sym_name: str | None = None
        body: Region

    class Address(T.Operation, name="address", traits=[ext.SymbolUserOpInterface(to=Global)]):
        one: ir.SymbolRefAttr | None = None
        many: Sequence[ir.FlatSymbolRefAttr] | None = None

    if convert:
        T.materialize_call_conversion = staticmethod(lambda value, type: convert(Cast, value, type))
    T.load()
    return {cls.__name__: cls for cls in T.operations}


@pytest.fixture(params=[False, True], ids=["dictionary", "properties"])
def ops(request, context):
    return load(request.param)


def run(pipeline, text):
    return op_names(run_passes(ir.Module.parse(text), pipeline))


def ret(value="%r", type="i32"):
    return f'"t.return"({value}) : ({type}) -> ()'


def unary(name, attributes=""):
    return f'%r = "t.{name}"(%x) {{{attributes}}} : (i32) -> i32 '


NEGATE = unary("neg") + ret()


def program(body=NEGATE, call="call", attributes="", type="i32"):
    return f"""
    t.func private @g(%x: i32) -> i32 {attributes} {{ {body} }}
    t.func @main(%x: {type}) -> {type} {{
      %r = "t.{call}"(%x) {{callee = @g}} : ({type}) -> {type}
      {ret(type=type)}
    }}"""


@pytest.mark.parametrize(
    "text",
    [
        "D.func private @f(i32, f32 {a.b}) -> (i1 {a.c = 1 : i8}, i8)",
        'D.func nested @"a b"() attributes {other}',
        'D.func @f(%arg0: i32 {a.b}) -> i32 attributes {x = 1 : i8} {\n  "t.trap"() : () -> ()\n}',
    ],
)
def test_functions_have_the_syntax_of_func(ops, text):
    ours, stock = (ir.Module.parse(text.replace("D.", name + ".")) for name in ("t", "func"))
    assert str(ours) == str(stock).replace("func.func", "t.func")
    generic = ours.operation.get_asm(print_generic_op_form=True)
    assert str(ir.Module.parse(generic)) == str(ours)


def test_a_function_is_built_and_nested_on(ops):
    module = ir.Module.create()
    i32 = ir.IntegerType.get_signless(32)
    function = ops["Func"](
        "f", ir.FunctionType.get([i32], [i32]), ip=ir.InsertionPoint(module.body)
    )
    with ir.InsertionPoint(block := function.body.blocks.append(i32)):
        ops["Return"]([ops["Cast"](i32, block.arguments[0])])
    assert op_names(run_passes(module, "t.func(canonicalize)")) == ["t.func", "t.return"]
    assert ir.SymbolTable(module.operation)["f"] == function


def test_a_function_can_hold_alloca(ops):
    body = f"""%m = memref.alloca() : memref<i32>
      memref.store %x, %m[] : memref<i32>
      %r = memref.load %m[] : memref<i32> {ret()}"""
    assert run("mem2reg", f"t.func @f(%x: i32) -> i32 {{ {body} }}") == ["t.func", "t.return"]


def test_a_stock_pass_sets_the_visibility(ops):
    module = run_passes(ir.Module.parse(program()), "symbol-privatize")
    assert [op.sym_visibility for op in ops["Func"].walk(module)] == ["private", "private"]


CALL = '"t.call"() {callee = @g} : () -> ()'
GLOBAL = '"t.global"() {sym_name = "g"} : () -> ()'


@pytest.mark.parametrize(
    "text, message",
    [
        (CALL, "attribute 'callee' refers to @g, which is not defined"),
        (GLOBAL + CALL, "calls a 't.global', which is not a function"),
        ("t.func private @g(i1)" + CALL, "has 0 arguments, but the callee declares 1"),
        ("func.func private @g() -> i1" + CALL, "has 0 results, but the callee declares 1"),
        (program(type="i8"), "argument #0 has type i8, but the callee declares i32"),
        (program(ret("", "")), "has 0 returned values, but the function declares 1"),
        (f"t.func @f(%r: i32) -> i8 {{ {ret()} }}", "returned value #0 has type i32"),
        ("t.func @f()", "declaration cannot have public visibility"),
        (GLOBAL + GLOBAL, "redefinition of symbol named 'g'"),
        (f'"t.table"() ({{ {GLOBAL} {GLOBAL} }}) : () -> ()', "redefinition of symbol named 'g'"),
        ('"t.table"() ({}) : () -> ()', "must have one block"),
        (f'"t.block"() ({{ {GLOBAL} }}) : () -> ()', "parent must have the SymbolTable trait"),
        ('"t.global"() {sym_name = "g", sym_visibility = "x"} : () -> ()', "visibility expected"),
        (f'{GLOBAL} "t.table"() ({{ {CALL} }}) : () -> ()', "not defined"),
        ('"t.address"() {one = @g} : () -> ()', "'one' refers to @g, which is not defined"),
        (GLOBAL + '"t.address"() {many = [@g, @h]} : () -> ()', "'many' refers to @h"),
        ('t.func private @g() "t.address"() {one = @g} : () -> ()', "must refer to a 't.global'"),
        (
            '"t.func"() ({ ^b(%x: i1): "t.trap"() : () -> () }) '
            '{sym_name = "f", function_type = () -> ()} : () -> ()',
            "entry block must have 0 arguments",
        ),
        (
            't.func @f(%f: (i8) -> ()) { "t.apply"(%f) : ((i8) -> ()) -> () "t.trap"() : () -> () '
            "}",
            "has 0 arguments, but the callee declares 1",
        ),
    ],
)
def test_the_verifier_rejects(ops, text, message):
    with pytest.raises(ir.MLIRError, match=message):
        ir.Module.parse(text)


def test_symbol_dce(ops):
    private = '"t.global"() {sym_name = "%s", sym_visibility = "%s"} : () -> ()'
    text = f"""
    {program()}
    t.func private @unused() {{ "t.trap"() : () -> () }}
    "t.table"() ({{ {private % ("used", "nested")} {private % ("dead", "private")} }})
        {{sym_name = "table"}} : () -> ()
    "t.address"() {{one = @table::@used}} : () -> ()
    """
    module = run_passes(ir.Module.parse(text), "symbol-dce")
    assert [op.sym_name for op in ops["Func"].walk(module)] == ["g", "main"]
    assert [op.sym_name for op in ops["Global"].walk(module)] == ["used"]


def test_inline(ops):
    assert run("inline", program()) == ["t.func", "t.neg", "t.return"]


@pytest.mark.parametrize(
    "op, is_inlined",
    [
        (unary("neg"), True),
        (unary("pinned"), False),
        (unary("maybe"), True),
        (unary("maybe", "pin"), False),
    ],
)
def test_a_stock_function_is_inlined_unless_an_op_opts_out(ops, op, is_inlined):
    names = run(
        "inline",
        f"""func.func private @g(%x: i32) -> i32 {{ {op} return %r : i32 }}
        func.func @main(%x: i32) -> i32 {{ %r = call @g(%x) : (i32) -> i32 return %r : i32 }}""",
    )
    assert ("func.call" not in names) == is_inlined


def test_calls_and_functions_of_both_kinds_mix(ops):
    text = f"""
    func.func private @h(%x: i32) -> i32 {{ {unary("neg")} return %r : i32 }}
    t.func private @g(%x: i32) -> i32 {{ {unary("call", "callee = @h")} {ret()} }}
    func.func @main(%x: i32) -> i32 {{ {unary("call", "callee = @g")} return %r : i32 }}"""
    assert run("inline", text) == ["func.func", "t.neg", "func.return"]


@pytest.mark.isolated
@pytest.mark.parametrize(
    "text",
    [
        program(call="far_call"),
        program(attributes="attributes {no_inline}"),
        program(unary("pinned") + ret()),
        program('"t.trap"() : () -> ()'),
        program(unary("call", "callee = @g") + ret()),
        't.func private @g() t.func @main() { "t.call"() {callee = @g} : () -> () "t.trap"() : () '
        "-> () }",
    ],
    ids=["call", "function", "op", "no return", "recursive", "declaration"],
)
def test_what_is_not_inlined(ops, text):
    assert run("inline", text).count("t.func") == 2


BLOCKS = f"""%c = arith.trunci %x : i32 to i1
    cf.cond_br %c, ^a, ^b
  ^a: {unary("neg")} cf.cond_br %c, ^c, ^d
  ^b: {ret("%x")}
  ^c: {ret()}
  ^d: "t.trap"() : () -> ()"""


@pytest.mark.isolated
def test_inlining_several_blocks(ops):
    names = run("inline{default-pipeline=cse}", program(BLOCKS))
    assert [names.count(name) for name in ("t.func", "t.return", "cf.br", "t.trap")] == [1, 1, 2, 1]


@pytest.mark.isolated
@pytest.mark.parametrize(
    "body, is_inlined",
    [(unary("neg") + ret(), True), (BLOCKS, False), (unary("prologue") + ret(), False)],
)
def test_inlining_respects_the_region_of_the_call(ops, body, is_inlined):
    text = f"""t.func private @g(%x: i32) -> i32 {{ {body} }}
    t.func @main(%x: i32) {{
      "t.block"() ({{ {unary("call", "callee = @g")} }}) : () -> ()
      {ret("", "")}
    }}"""
    assert ("t.call" not in run("inline", text)) == is_inlined


def test_sccp_goes_through_calls(ops):
    text = f"""t.func private @g(%x: i32) -> i32 {{ %r = arith.addi %x, %x : i32 {ret()} }}
    t.func @main() -> i32 {{
      %x = arith.constant 21 : i32 {unary("call", "callee = @g")} {ret()}
    }}"""
    module = run_passes(ir.Module.parse(text), "sccp")
    assert ops["Return"].walk(module)[1].values[0].owner.value.value == 42


def test_mismatched_calls_are_inlined_through_casts(context):
    kept = []
    load(convert=lambda Cast, value, type: kept.append(Cast(type, value)) or kept[-1])
    module = run_passes(ir.Module.parse(program(type="i8")), "inline")
    assert op_names(module) == ["t.func", "t.cast", "t.neg", "t.cast", "t.return"]
    assert "(i8) -> i32" in str(module) and "(i32) -> i8" in str(module)


@pytest.mark.isolated
@pytest.mark.parametrize("blocks", ["", "cf.br ^b ^b:"])
@pytest.mark.parametrize("can_cast", [True, False])
def test_a_return_of_another_type_is_inlined_through_a_cast(context, blocks, can_cast):
    load(convert=lambda Cast, value, type: Cast(type, value) if can_cast else None)
    text = program(f'{blocks} %r = "t.neg"(%x) : (i32) -> i8 {ret(type="i8")}')
    module = run_passes(ir.Module.parse(text), "inline{default-pipeline=cse}")
    cast = "t.cast" if can_cast else "builtin.unrealized_conversion_cast"
    assert "t.call" not in op_names(module) and op_names(module).count(cast) == 1


def test_hooks_do_not_keep_a_context_alive():
    def use_a_context():
        with ir.Context() as context:

            def convert(Cast, value, type, context=context):
                return Cast(type, value)

            load(convert=convert)
            assert "t.cast" in run("inline", program(type="i8"))
        return weakref.ref(convert)

    hook = use_a_context()
    for _ in range(3):
        gc.collect()
    assert hook() is None


@pytest.mark.isolated
@pytest.mark.parametrize("refused", ["i32", "i8"])
def test_a_call_that_cannot_be_converted_stays(context, refused):
    load(convert=lambda Cast, value, type: None if str(type) == refused else Cast(type, value))
    names = run("inline", program(type="i8"))
    assert "t.call" in names and "t.cast" not in names


@pytest.mark.isolated
@pytest.mark.parametrize(
    "convert, message",
    [
        (lambda Cast, value, type: 1 / 0, "ZeroDivisionError"),
        (lambda Cast, value, type: value, "one new op"),
        (lambda Cast, value, type: Cast(value.type, value), "of type i32"),
        (lambda Cast, value, type: Cast(type, Cast(type, value)), "takes only the value"),
        (lambda Cast, value, type: "cast", "its result must be"),
    ],
)
def test_a_faulty_conversion_fails_the_pass(context, convert, message):
    load(convert=convert)
    module = ir.Module.parse(program(type="i8"))
    with pytest.raises(ir.MLIRError, match=message):
        run_passes(module, "inline")
    assert module.operation.verify() and "t.call" in op_names(module)


@pytest.mark.isolated
@pytest.mark.parametrize("pipeline", ["inline", "symbol-dce", "sccp", "canonicalize"])
@pytest.mark.parametrize(
    "name, attribute, value",
    [
        ("Func", "function_type", None),
        ("Func", "function_type", "i32"),
        ("Func", "function_type", "() -> ()"),
        ("Func", "sym_name", None),
        ("Func", "sym_visibility", '"secret"'),
        ("Func", "arg_attrs", "[1, 2]"),
        ("Call", "callee", None),
        ("Call", "callee", "3"),
    ],
)
def test_passes_survive_ops_that_were_never_verified(context, pipeline, name, attribute, value):
    ops = load()
    module = ir.Module.parse(program())
    op = ops[name].walk(module)[0]
    if value is None:
        del op.attributes[attribute]
    else:
        op.attributes[attribute] = ir.Attribute.parse(value)
    assert "@main" in module.operation.get_asm(assume_verified=True)
    with pytest.raises(ir.MLIRError):
        run_passes(module, pipeline)
