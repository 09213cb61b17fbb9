"""What passes may assume of ConstantLike ops."""

import pytest
from mlir import ir
from mlir.dialects import arith
from support import body_names, declare, new_dialect, run_passes

import ext_dialects as ext
from ext_dialects import ConstantLike, Operand, Result, rewrite
from ext_dialects.rules import Constant, Int, Rule, rule

pytestmark = [pytest.mark.isolated, pytest.mark.usefixtures("context")]
PIPELINES = pytest.mark.parametrize("pipeline", ["canonicalize", "sccp", "sccp,canonicalize,cse"])


def fold_sum(op, constants):
    if constants.a is not None and constants.b is not None:
        return constants.a.value + constants.b.value


def load(value=ir.Attribute, properties=False, choose=None, **members):
    d = new_dialect(properties=properties)
    traits = [ext.VectorElementTypeInterface]
    type("N", (d.Type,), {}, name="n", traits=traits)
    fields = {"value": value, "out": Result}
    const = declare(d, "const", fields | {"unit": str}, ConstantLike, unit="m", **members)
    other = declare(d, "other", dict(fields), ConstantLike)
    declare(d, "sum", {"a": Operand, "b": Operand, "out": Result}, ext.Pure, fold=fold_sum)
    if choose:
        d.materialize_constant = lambda value, type: choose(const, other)(value, type)
    d.load()


def const(name, value, type, op="const", more=""):
    return f'%{name} = "t.{op}"() {{value = {value} {more}}} : () -> {type}\n'


def function(body, results, types, arguments=""):
    return ir.Module.parse(
        f"func.func @f({arguments}) -> ({types}) {{ {body}\n return {results} : {types} }}"
    )


def returned(module):
    last = module.body.operations[0].body.blocks[-1].operations[-1]
    return [value.owner for value in last.operands]


def described(module):
    return [
        (op.name, {name: str(op.attributes[name]) for name in op.attributes})
        for op in returned(module)
    ]


@PIPELINES
@pytest.mark.parametrize("properties", [False, True])
@pytest.mark.parametrize("type", ["!t.n", "i64", "index"])
def test_constants_merge_only_with_the_same_op_and_attributes(pipeline, properties, type):
    load(properties=properties)
    kinds = [("const", ""), ("const", ', unit = "km"'), ("const", ", note"), ("other", "")] * 2
    body = "".join(const(i, "5", type, *kind) for i, kind in enumerate(kinds))
    module = function(body, ", ".join(f"%{i}" for i in range(8)), ", ".join([type] * 8))
    kept = [(name, {**attributes, "value": ""}) for name, attributes in described(module)]
    run_passes(module, pipeline)
    assert [(name, {**each, "value": ""}) for name, each in described(module)] == kept
    assert len(body_names(module)) == 4


@PIPELINES
def test_constants_that_differ_do_not_join(pipeline):
    load()
    body = f"""{const("a", "5", "!t.n")} {const("b", "5", "!t.n", "other")}
        cf.cond_br %c, ^next(%a : !t.n), ^next(%b : !t.n)
      ^next(%r: !t.n):"""
    module = run_passes(function(body, "%r", "!t.n", "%c: i1"), pipeline)
    assert {"t.const", "t.other"} <= set(body_names(module))


@PIPELINES
@pytest.mark.parametrize(
    "type, op, more, folds",
    [
        ("!t.n", "const", "", True),
        ("!t.n", "const", ", note", True),
        ("!t.n", "const", ', unit = "km"', False),
        ("!t.n", "other", "", False),
        ("i64", "other", "", True),
        ("i64", "const", ', unit = "km"', False),
    ],
)
def test_a_fold_sees_a_constant_that_is_only_its_value(pipeline, type, op, more, folds):
    load()
    body = const("a", "5", type, op, more) + f'%r = "t.sum"(%a, %a) : ({type}, {type}) -> {type}'
    (result,) = returned(run_passes(function(body, "%r", type), pipeline))
    assert (result.name == "t.const" and result.value.value == 10) == folds


@pytest.mark.parametrize(
    "op, more, folds",
    [("other", "", True), ("const", ", note", True), ("const", ', unit = "km"', False)],
)
def test_so_do_stock_folds_and_rules(op, more, folds):
    load()
    body = const("a", "5", "i64", op, more) + "%r = arith.muli %a, %a : i64"
    folded = run_passes(function(body, "%r", "i64"), "canonicalize")
    assert (body_names(folded) == ["arith.constant"]) == folds

    @rule
    def square(a: Int):
        return Rule(arith.muli(Constant(a), Constant(a)), to=Constant(a * a))

    patterns = rewrite.RewritePatternSet()
    patterns.add(square)
    assert rewrite.walk_and_apply_patterns(function(body, "%r", "i64"), patterns) == folds


@PIPELINES
def test_materialize_constant_says_which_op_is_the_plain_one(pipeline):
    load(choose=lambda const, other: other)
    body = const("a", "5", "!t.n") + const("b", "5", "!t.n", "other")
    body += '%r = "t.sum"(%b, %b) : (!t.n, !t.n) -> !t.n'
    module = run_passes(function(body, "%a, %b, %r", "!t.n, !t.n, !t.n"), pipeline)
    found = [(op.name, op.value.value) for op in returned(module)]
    assert found == [("t.const", 5), ("t.other", 5), ("t.other", 10)]


def test_a_constant_with_its_own_fold_says_what_it_stands_for():
    load(fold=lambda op, _: op.value.value * {"m": 1, "km": 1000}[op.unit])
    body = const("a", "5", "!t.n", more=', unit = "km"') + const("b", "7", "!t.n")
    body += '%r = "t.sum"(%a, %b) : (!t.n, !t.n) -> !t.n'
    (result,) = returned(run_passes(function(body, "%r", "!t.n"), "canonicalize"))
    assert (result.value.value, result.unit) == (5007, "m")


def test_a_fold_is_made_with_an_op_that_holds_an_int():
    load(value=int)
    body = const("a", "5", "i32") + '%r = "t.sum"(%a, %a) : (i32, i32) -> i32'
    (result,) = returned(run_passes(function(body, "%r", "i32"), "canonicalize"))
    assert (result.name, result.value) == ("t.const", 10)


GRID, ROW = "tensor<2x2xf32>", "tensor<4xf32>"
USES = [
    (GRID, f"tensor.collapse_shape %a [[0, 1]] : {GRID} into {ROW}", ROW),
    (GRID, f"tensor.extract_slice %a[0, 0][2, 2][1, 1] : {GRID} to {GRID}", GRID),
    (GRID, f"arith.negf %a : {GRID}", GRID),
    ("f32", f"tensor.splat %a : {ROW}", ROW),
    ("f32", f"tensor.from_elements %a, %a, %a, %a : {ROW}", ROW),
    ("f32", "vector.broadcast %a : f32 to vector<4xf32>", "vector<4xf32>"),
]


@PIPELINES
@pytest.mark.parametrize("type, use, result", USES)
def test_a_constant_is_converted_exactly(pipeline, type, use, result):
    load()
    numbers = "dense<[[1.0, 2.5], [3.0, -0.0]]>" if type == GRID else "2.5"
    ours = const("a", f"{numbers} : {type.replace('f32', 'f64')}", type)
    stock = f"%a = arith.constant {numbers} : {type}\n"
    modules = [
        run_passes(function(f"{each} %r = {use}", "%r", result), pipeline) for each in (ours, stock)
    ]
    found, expected = (returned(module)[0].value for module in modules)
    assert str(found).replace("f64", "f32") == str(expected)


@pytest.mark.parametrize("type, use, result", USES)
@pytest.mark.parametrize(
    "value",
    [
        "dense<0.1> : tensor<2x2xf64>",
        "dense<1.0> : tensor<4xf32>",
        "dense<1> : tensor<2x2xi32>",
        "1.0e300 : f64",
        "1.0e-300 : f64",
        '"text"',
        "[1.0]",
    ],
)
def test_or_else_a_stock_op_cannot_compute_with_it(type, use, result, value):
    load()
    with pytest.raises(ir.MLIRError, match=f"so its value must have type {type} or convert"):
        function(f"{const('a', value, type)} %r = {use}", "%r", result)


@pytest.mark.parametrize("value, type", [("-1 : i64", "ui8"), ("200 : i64", "si8")])
def test_a_number_keeps_its_sign(value, type):
    load()
    with pytest.raises(ir.MLIRError, match="must have type"):
        function(
            f"{const('a', value, type)} %r = tensor.splat %a : tensor<2x{type}>",
            "%r",
            f"tensor<2x{type}>",
        )


SLICE = "%r = tensor.extract_slice %t[%i][2][1] : tensor<4xf32> to tensor<2xf32>"


@pytest.mark.parametrize("pipeline", ["inline", "sccp"])
def test_a_misfit_that_a_pass_brings_to_a_stock_op_is_an_error(pipeline):
    load()
    module = ir.Module.parse(f"""
    func.func private @g(%t: {ROW}, %i: index) -> tensor<2xf32> {{
      {SLICE}
      return %r : tensor<2xf32>
    }}
    func.func @f(%t: {ROW}) -> tensor<2xf32> {{
      {const("i", '"text"', "index")}
      %r = call @g(%t, %i) : ({ROW}, index) -> tensor<2xf32>
      return %r : tensor<2xf32>
    }}""")
    with pytest.raises(ir.MLIRError, match="used by 'tensor.extract_slice', so its value"):
        run_passes(module, pipeline)


def test_an_index_that_may_mean_something_else_cannot_reach_a_stock_op():
    load()
    body = const("i", "1 : index", "index", "const", ', unit = "KB"') + SLICE
    with pytest.raises(ir.MLIRError, match="take an index at its value .* give it a fold"):
        function(body, "%r", "tensor<2xf32>", f"%t: {ROW}")


@pytest.mark.parametrize("op, more", [("other", ""), ("const", ", note")])
@pytest.mark.parametrize("pipeline", ["reify-result-shapes", "one-shot-bufferize"])
def test_stock_passes_take_any_index_that_is_a_number(op, more, pipeline):
    load()
    pad = """%r = tensor.pad %t low[%i] high[%i] { ^b(%j: index): tensor.yield %v : f32 }
        : tensor<?xf32> to tensor<?xf32>"""
    body = const("i", "1 : index", "index", op, more) + pad
    module = function(body, "%r", "tensor<?xf32>", "%t: tensor<?xf32>, %v: f32")
    assert run_passes(module, pipeline).operation.verify()


@pytest.mark.parametrize("op, more", [("other", ""), ("const", ", note")])
@pytest.mark.parametrize("pipeline", ["canonicalize", "one-shot-bufferize,canonicalize"])
def test_stock_patterns_take_any_index_that_is_a_number(op, more, pipeline):
    load()
    body = const("i", "1 : index", "index", op, more) + SLICE
    module = run_passes(function(body, "%r", "tensor<2xf32>", f"%t: {ROW}"), pipeline)
    assert "[1] [2] [1]" in str(module)


@PIPELINES
@pytest.mark.parametrize("value", ["0 : i32", '"text"', "dense<1> : tensor<2xi8>", "unit"])
@pytest.mark.parametrize(
    "use, result",
    [
        ("arith.select %c, %a, %x : !t.n", "!t.n"),
        ("tensor.from_elements %a, %a : tensor<2x!t.n>", "tensor<2x!t.n>"),
        ("tensor.splat %a : tensor<2x!t.n>", "tensor<2x!t.n>"),
        ("vector.from_elements %a, %b : vector<2x!t.n>", "vector<2x!t.n>"),
        ("vector.broadcast %a : !t.n to vector<2x!t.n>", "vector<2x!t.n>"),
    ],
)
def test_a_constant_of_our_type_feeds_any_op(pipeline, value, use, result):
    load()
    body = const("a", value, "!t.n") + const("b", "1", "!t.n") + f"%r = {use}"
    module = run_passes(function(body, "%r", result, "%c: i1, %x: !t.n"), pipeline)
    assert returned(module)[0].name == use.split()[0]


@PIPELINES
def test_so_does_what_folds_to_one(pipeline):
    load()
    body = const("a", "5", "!t.n") + '%s = "t.sum"(%a, %a) : (!t.n, !t.n) -> !t.n'
    body += "%r = tensor.from_elements %s, %s : tensor<2x!t.n>"
    (result,) = returned(module := run_passes(function(body, "%r", "tensor<2x!t.n>"), pipeline))
    assert result.operands[0].owner.value.value == 10 and module.operation.verify()
