"""Branches, region branches and loops, and ops that are malformed when a pass meets them."""

import runpy
from collections.abc import Sequence

import pytest
from mlir import ir
from mlir.dialects import arith
from support import ROOT, body_names, declare, function_body, new_dialect, run_passes

import ext_dialects as ext
from ext_dialects import I1, Operand, Region, Result, Successor


def load(properties=False):
    T = new_dialect(properties=properties)

    class Br(T.Operation, name="br", traits=[ext.BranchOpInterface, ext.Pure]):
        args: Sequence[Operand]
        dest: Successor

    class CondBr(T.Operation, name="cond_br", traits=[ext.BranchOpInterface(condition="c")]):
        c: Operand[I1]
        true_args: Sequence[Operand]
        false_args: Sequence[Operand]
        true_dest: Successor
        false_dest: Successor

    class Goto(T.Operation, name="goto", traits=[ext.Pure]):
        dest: Successor

    class Yield(T.Operation, name="yield", traits=[ext.ReturnLike, ext.Pure]):
        values: Sequence[Operand]

    class Stop(T.Operation, name="stop", traits=[ext.IsTerminatorTrait]):
        pass

    leave_unless = ext.RegionBranchTerminatorOpInterface(condition="c")

    class Condition(T.Operation, name="condition", traits=[leave_unless, ext.Pure]):
        c: Operand[I1]
        values: Sequence[Operand]

    either = ext.RegionBranchOpInterface({"parent": ["then", "other"]}, condition="c")

    class If(T.Operation, name="if", traits=[either, ext.Pure]):
        outputs: Sequence[Result]
        c: Operand[I1]
        then: Region
        other: Region

    again = ["body", "parent"]
    counted = ext.RegionBranchOpInterface(
        {"parent": again, "body": again}, operands="inits", produced={"body": 1}
    )

    class For(T.Operation, name="for", traits=[counted, ext.LoopLikeOpInterface, ext.Pure]):
        outputs: Sequence[Result]
        n: Operand
        inits: Sequence[Operand]
        body: Region

    tested = ext.RegionBranchOpInterface(
        {"parent": "before", "before": ["after", "parent"], "after": "before"}, operands="inits"
    )

    class While(T.Operation, name="while", traits=[tested, ext.LoopLikeOpInterface("after")]):
        outputs: Sequence[Result]
        inits: Sequence[Operand]
        before: Region
        after: Region

    class Scope(T.Operation, name="scope", traits=[ext.Pure]):
        body: Region

    class Use(T.Operation, name="use"):
        values: Sequence[Operand]

    class Constant(T.Operation, name="constant", traits=[ext.ConstantLike]):
        result: Result
        value: ir.Attribute

    T.load()
    return T


@pytest.fixture(params=[False, True], ids=["dictionary", "properties"])
def dialect(request, context):
    return load(request.param)


def function(body):
    return ir.Module.parse(f"""func.func @f(%x: i32, %c: i1) -> i32 {{
      %true = arith.constant true
      %false = arith.constant false
      %one = arith.constant 1 : i32
      %two = arith.constant 2 : i32
      {body}
    }}""")


def constant_returned(body):
    """What sccp finds that the function's last return gives, or None."""
    module = run_passes(function(body), "sccp")
    owner = module.body.operations[0].body.blocks[-1].operations[-1].operands[0].owner
    if isinstance(owner, ir.Block) or not owner.name.endswith(".constant"):
        return None
    return owner.attributes["value"].value


def listed(values):
    return ", ".join(values), ", ".join(["i32"] * len(values))


def br(dest, *values):
    names, types = listed(values)
    return f'"t.br"({names})[{dest}] : ({types}) -> ()\n'


def cond_br(c, true, true_values, false, false_values):
    values = [*true_values, *false_values]
    sizes = f"operandSegmentSizes = array<i32: 1, {len(true_values)}, {len(false_values)}>"
    types = ", ".join(["i1"] + ["i32"] * len(values))
    return (
        f'"t.cond_br"({", ".join([c, *values])})[{true}, {false}] {{{sizes}}} : ({types}) -> ()\n'
    )


def use(value):
    return f'"t.use"({value}) : (i32) -> ()\n'


def yields(value, type="i32"):
    return f'"t.yield"({value}) : ({type}) -> ()\n'


RETURN = "return %r : i32"


def if_(c, then, other):
    return f'%r = "t.if"({c}) ({{ {then} }}, {{ {other} }}) : (i1) -> i32 {RETURN}'


def for_(init, body, arguments="%i: i32, %v: i32"):
    return f'%r = "t.for"(%x, {init}) ({{ ^b({arguments}): {body} }}) : (i32, i32) -> i32 {RETURN}'


def while_(c, after, before=""):
    return f"""%r = "t.while"(%one) ({{
      ^b(%v: i32): {before} "t.condition"({c}, %v) : (i1, i32) -> ()
    }}, {{ ^b(%w: i32): {after} }}) : (i32) -> i32 {RETURN}"""


JOIN = f"^b(%r: i32): {RETURN}"


@pytest.mark.parametrize(
    "body, message",
    [
        (br("^b") + JOIN, "branch has 0 operands for successor #0, but target block has 1"),
        (br("^b", "%x", "%x") + JOIN, "branch has 2 operands"),
        (br("^b", "%x") + "^b(%r: i8): return %x : i32", "type mismatch for bb argument #0"),
        (cond_br("%c", "^b", ["%x"], "^b", []) + JOIN, "0 operands for successor #1"),
        (if_("%c", yields("%x"), yields("%c", "i1")), "along control flow edge"),
        (if_("%c", yields("%x"), yields("", "")), "region branch point has 0 operands"),
        (if_("%c", yields("%x"), ""), "region branch point has 0 operands"),
        (if_("%c", yields("%x"), '"t.stop"() : () -> ()'), "#1 needs a terminator that is Return"),
        (for_("%x", yields("%x"), "%i: i32, %v: i8"), "along control flow edge"),
        (for_("%x", yields("%x"), ""), "region #0 must have at least 1 argument"),
    ],
)
def test_values_must_fit_where_they_go(dialect, body, message):
    with pytest.raises(ir.MLIRError, match=message):
        function(body)


@pytest.mark.parametrize(
    "body, expected",
    [
        (br("^b", "%two") + JOIN, 2),
        (cond_br("%true", "^b", ["%one"], "^b", ["%one"]) + JOIN, 1),
        (cond_br("%true", "^a", [], "^b", ["%one"]) + "^a:" + br("^b", "%two") + JOIN, 2),
        (cond_br("%false", "^a", [], "^b", ["%one"]) + "^a:" + br("^b", "%two") + JOIN, 1),
        (cond_br("%c", "^a", [], "^b", ["%one"]) + "^a:" + br("^b", "%two") + JOIN, None),
        (if_("%true", yields("%one"), yields("%two")), 1),
        (if_("%false", yields("%one"), yields("%two")), 2),
        (if_("%c", yields("%two"), yields("%two")), 2),
        (if_("%c", yields("%one"), yields("%two")), None),
        (
            if_(
                "%true",
                "scf.execute_region { scf.yield }" + br("^n") + "^n:" + yields("%one"),
                yields("%x"),
            ),
            1,
        ),
        (for_("%one", "%s = arith.muli %v, %v : i32" + yields("%s")), 1),
        (for_("%one", "%s = arith.addi %v, %v : i32" + yields("%s")), None),
        (for_("%one", yields("%i")), None),
        (for_("%x", yields("%one")), None),
        (while_("%false", yields("%two")), 1),
        (while_("%c", yields("%w")), 1),
        (while_("%c", yields("%two")), None),
    ],
)
def test_sccp(dialect, body, expected):
    assert constant_returned(body) == expected


def test_canonicalize_drops_dead_block_arguments(dialect):
    body = cond_br("%c", "^a", ["%one", "%x"], "^b", ["%x", "%two"])
    body += "^a(%dead: i32, %p: i32): return %p : i32 ^b(%q: i32, %unused: i32):" + use("%q")
    module = run_passes(function(body + "return %q : i32"), "canonicalize")
    (branch,) = dialect._by_name["operations", "t.cond_br"].walk(module)
    x = module.body.operations[0].arguments[0]
    assert (branch.true_args, branch.false_args) == ([x], [x])


def test_canonicalize_merges_blocks(dialect):
    body = cond_br("%c", "^a", [], "^b", [])
    body += f"^a: {use('%one')} return %x : i32 ^b: {use('%two')} return %x : i32"
    module = run_passes(function(body), "canonicalize{region-simplify=aggressive}")
    (branch,) = dialect._by_name["operations", "t.cond_br"].walk(module)
    assert branch.true_dest == branch.false_dest
    assert [v.owner.value.value for v in (*branch.true_args, *branch.false_args)] == [1, 2]


def test_invariant_ops_are_hoisted_from_loop_regions(dialect):
    body = "%a = arith.muli %x, %x : i32 %b = arith.addi %a, %v : i32" + yields("%b")
    names = body_names(run_passes(function(for_("%one", body)), "loop-invariant-code-motion"))
    assert names[4:] == ["arith.muli", "t.for", "arith.addi", "t.yield"]

    loop = while_(
        "%c", "%a = arith.muli %x, %x : i32" + yields("%a"), "%b = arith.addi %x, %x : i32"
    )
    names = body_names(run_passes(function(loop), "loop-invariant-code-motion"))
    assert names[4:7] == ["arith.muli", "t.while", "arith.addi"]


def test_control_flow_sink_knows_which_regions_run_once(dialect):
    square = "%a = arith.muli %x, %x : i32"
    names = body_names(
        run_passes(function(square + if_("%c", yields("%a"), yields("%x"))), "control-flow-sink")
    )
    assert names.index("arith.muli") > names.index("t.if")
    names = body_names(run_passes(function(square + for_("%x", yields("%a"))), "control-flow-sink"))
    assert names.index("arith.muli") < names.index("t.for")


def create(name, **parts):
    return ir.Operation.create(name, **parts)


def branch_with(name, successors, operands=0, arguments=0):
    def build(x):
        region = x.owner.region
        dest = region.blocks.append(*[x.type] * arguments)
        create("t.stop", ip=ir.InsertionPoint(dest))
        source = region.blocks.append()
        create(
            name,
            operands=[x] * operands,
            successors=[dest] * successors,
            ip=ir.InsertionPoint(source),
        )

    return build


def branch_to(find_dest):
    def build(x):
        block = create("t.scope", regions=1).regions[0].blocks.append()
        create("t.goto", successors=[find_dest(x, block)], ip=ir.InsertionPoint(block))

    return build


def unfinished(name, regions, operands=0):
    def build(x):
        op = create(
            name, operands=[x] * operands, results=[x.type] * bool(operands), regions=regions
        )
        for region in op.regions:
            region.blocks.append()
        create("t.use", operands=list(op.results))

    return build


def misfit_yield(x):
    op = create("t.if", operands=[x], results=[x.type], regions=2)
    for region in op.regions:
        create("t.yield", operands=[x, x], ip=ir.InsertionPoint(region.blocks.append()))
    create("t.use", operands=[op.result])


def constant_with(results, operands=0, **attributes):
    def build(x):
        values = {name: ir.Attribute.parse(text) for name, text in attributes.items()}
        op = create(
            "t.constant", results=[x.type] * results, operands=[x] * operands, attributes=values
        )
        create("t.use", operands=[arith.addi(each, x) for each in op.results])

    return build


MALFORMED = {
    "too few branch operands": branch_with("t.br", 1, arguments=1),
    "too many branch operands": branch_with("t.br", 1, operands=2),
    "too many successors": branch_with("t.br", 2),
    "no segment sizes": branch_with("t.cond_br", 2, operands=2),
    "to the entry block": branch_to(lambda x, block: block),
    "to another region": branch_to(lambda x, block: x.owner),
    "an empty block": unfinished("t.scope", 1),
    "an unfinished if": unfinished("t.if", 2, 1),
    "a missing region": unfinished("t.if", 0, 1),
    "an unfinished loop": unfinished("t.for", 1, 1),
    "a yield that does not fit": misfit_yield,
    "a constant with no result": constant_with(0, value="true"),
    "a constant with two results": constant_with(2, value="true"),
    "a constant with an operand": constant_with(1, 1, value="true"),
    "a constant with no value": constant_with(1),
}
PIPELINES = ["canonicalize", "cse", "sccp", "inline", "loop-invariant-code-motion"]


@pytest.mark.isolated
@pytest.mark.parametrize("build", MALFORMED.values(), ids=MALFORMED)
def test_passes_report_malformed_ops(context, build):
    load()
    for pipeline in PIPELINES:
        with function_body("i1") as (module, x):
            build(x)
        with pytest.raises(ir.MLIRError):
            run_passes(module, pipeline)


def constant(value, type="i32"):
    return f'%k = "t.constant"() {{value = {value}}} : () -> {type}\n'


@pytest.mark.isolated
@pytest.mark.parametrize(
    "value, type, cast, expected",
    [
        ("7 : i64", "i32", "addi %k, %one : i32", 8),
        ("-7 : i8", "i32", "divsi %k, %two : i32", -3),
        ("200 : ui8", "i32", "maxsi %k, %two : i32", 200),
        ("true", "i32", "addi %k, %one : i32", 2),
        ("255 : i64", "i8", "extsi %k : i8 to i32", -1),
        ("5 : i8", "index", "index_cast %k : index to i32", 5),
        ("1.0 : f64", "f32", "bitcast %k : f32 to i32", 0x3F800000),
    ],
)
def test_a_number_folds_as_the_type_of_its_result(context, value, type, cast, expected):
    load()
    body = f"{constant(value, type)} %r = arith.{cast} {RETURN}"
    assert constant_returned(body) == expected
    assert body_names(run_passes(function(body), "canonicalize")) == ["arith.constant"]


@pytest.mark.isolated
@pytest.mark.parametrize(
    "value", ["4294967296 : i64", "1.0 : f32", '"text"', "unit", "dense<1> : tensor<2xi32>"]
)
def test_any_other_constant_is_kept_from_stock_arithmetic(context, value):
    load()
    with pytest.raises(
        ir.MLIRError, match=r"used by 'arith.addi', so its value must have type i32"
    ):
        function(f"{constant(value)} %r = arith.addi %k, %one : i32 {RETURN}")
    module = function(f"{constant(value)} {use('%k')} return %k : i32")
    assert body_names(run_passes(module, "sccp,canonicalize")) == ["t.constant", "t.use"]


def test_the_flow_example(context):
    example = runpy.run_path(str(ROOT / "examples/dialects/flow.py"))
    example["Flow"].load()
    module = ir.Module.parse(example["PROGRAM"])
    assert str(ir.Module.parse(str(module))) == str(module)
    assert '"flow.' not in str(module)
    run_passes(module, "sccp,canonicalize,loop-invariant-code-motion")
    names = body_names(module)
    assert "flow.if" not in names and names.index("arith.muli") < names.index("flow.repeat")
    assert "arith.muli %arg1, %c2_i32" in str(module)

    bare = """func.func @f(%c: i1, %n: index) {
      flow.if %c {}
      flow.repeat %n { ^body(%i: index): }
      return
    }"""
    module = ir.Module.parse(bare)
    assert body_names(module).count("flow.yield") == 2 and "yield" not in str(module)


@pytest.mark.isolated
@pytest.mark.parametrize("copies", [0, 2])
def test_a_pattern_that_builds_a_branch_with_the_wrong_operands(context, copies):
    flow = runpy.run_path(str(ROOT / "examples/dialects/flow.py"))
    flow["Flow"].load()

    def rebuild(op, rewriter):
        if len(op.values) == 1:
            rewriter.replace_op(op, flow["BranchOp"](list(op.values) * copies, op.dest))

    definition = ext.DynamicOpDefinition("flow.br")
    definition.set_get_canonicalization_patterns_fn(lambda set, _: set.add("flow.br", rebuild))
    with pytest.raises(ir.MLIRError, match=f"left an invalid op.*{copies} operands"):
        run_passes(ir.Module.parse(flow["PROGRAM"]), "canonicalize")


@pytest.mark.isolated
@pytest.mark.parametrize("pipeline", ["lift-cf-to-scf", "func.func(lift-cf-to-scf)"])
def test_lifting_a_conditional_branch_is_refused(context, pipeline):
    flow = runpy.run_path(str(ROOT / "examples/dialects/flow.py"))
    flow["Flow"].load()
    module = ir.Module.parse(flow["PROGRAM"])
    before = str(module)
    with pytest.raises(ir.MLIRError, match="cannot lift 'flow.cond_br'"):
        run_passes(module, pipeline)
    assert str(module) == before


def load_switch(properties, **members):
    dialect = new_dialect(properties=properties)
    fields = {"flag": Operand, "other_args": Sequence[Operand], "case_args": Sequence[Operand]}
    fields |= {"cases": Sequence[Successor], "other": Successor}
    trait = ext.BranchOpInterface("case_args", "other_args")
    switch = declare(dialect, "switch", fields, trait, ext.Pure, **members)
    dialect.load()
    return switch


def switch_function(switch, flag):
    """Its two cases take one value and none. Each block stores, and the last reads that."""
    module = ir.Module.parse(
        f"""func.func @f(%x: i32, %y: i32) -> i32 {{
              %p = memref.alloca() : memref<i32>   memref.store %y, %p[] : memref<i32>
              %flag = {flag}   cf.br ^empty
            ^one(%a: i32): memref.store %a, %p[] : memref<i32>   cf.br ^empty
            ^empty: %l = memref.load %p[] : memref<i32>   return %l : i32
            ^other(%b: i32, %c: i32): return %c : i32 }}"""
    )
    entry, one, empty, other = module.body.operations[0].body.blocks
    (x, y), (*_, flag, branch) = entry.arguments, entry.operations
    branch.erase()
    with ir.InsertionPoint(entry):
        return module, switch(flag, [y, x], [x], [one, empty], other)


@pytest.mark.parametrize("properties", [False, True])
def test_passes_add_operands_to_one_of_several_cases(context, properties):
    module, op = switch_function(load_switch(properties), "arith.addi %x, %y : i32")
    assert list(op.attributes["case_args_segments"]) == [1, 0] and module.operation.verify()
    run_passes(module, "mem2reg")
    x, y = module.body.operations[0].arguments
    assert (op.case_args, op.other_args) == ([x, y], [y, x])
    assert list(op.attributes["case_args_segments"]) == [1, 1]
    run_passes(module, "canonicalize")
    assert op.other_args in ([x], []) and ir.Module.parse(str(module)).operation.verify()


@pytest.mark.parametrize(("flag", "returned"), [(0, 7), (1, 8), (2, 7)])
def test_a_method_says_where_constants_lead(context, flag, returned):
    def choose(self, constants):
        return constants.flag and [*self.cases, self.other][constants.flag.value]

    switch = load_switch(False, get_successor_for_operands=choose)
    module, _ = switch_function(switch, f"arith.constant {flag} : i32")
    text = str(run_passes(module, "mem2reg")).replace("%arg0: i32, %arg1: i32) -> i32 {", CONSTANTS)
    assert f"return %c{returned}_i32" in str(run_passes(ir.Module.parse(text), "sccp"))


CONSTANTS = ") -> i32 { %arg0 = arith.constant 7 : i32 %arg1 = arith.constant 8 : i32"


@pytest.mark.isolated
@pytest.mark.parametrize("sizes", [[1], [0, 0], [2, -1], [0, 1], None])
def test_cases_whose_operands_do_not_add_up_are_invalid(context, sizes):
    module, op = switch_function(load_switch(False), "arith.addi %x, %y : i32")
    op.attributes["case_args_segments"] = ir.DenseI32ArrayAttr.get(sizes or [])
    if sizes is None:
        del op.attributes["case_args_segments"]
    with pytest.raises(ir.MLIRError, match=r"shares out 1 operand among 2|target block has"):
        run_passes(module, "canonicalize")
