"""Rules that capture regions and move them whole."""

import itertools
import random
from collections.abc import Sequence

import pytest
from mlir import ir
from mlir.dialects import affine, arith, builtin, cf, func, gpu, linalg, memref, scf, tensor, vector
from mlir.ir import Attribute, Type, Value
from region_dialect import Isolated, Loop, Once, Plain, Yield, lower_loop, parse
from rule_dialect import Neg, Sub, Use, pattern_set, reasons, rewrite
from support import body_names, declare, new_dialect

import ext_dialects as ext
from ext_dialects import Index, Operand, Region
from ext_dialects.rewrite import (
    ConversionTarget,
    Listener,
    PatternProfile,
    apply_partial_conversion,
    apply_patterns_and_fold_greedily,
    walk_and_apply_patterns,
)
from ext_dialects.rules import Constant, Rule, generated, rule

pytestmark = [pytest.mark.isolated, pytest.mark.usefixtures("context")]


@rule
def swap(c, a: Region, b: ir.Region):
    negated = arith.xori(c, Constant(True))
    return Rule(scf.IfOp(negated, regions=[a, b]), to=scf.IfOp(c, regions=[b, a]))


@rule
def taken(a: Region, b: Region):
    return Rule(scf.IfOp(Constant(True), regions=[a, b]), to=scf.ExecuteRegionOp([], regions=[a]))


@rule
def sink(t: Type, body: Region):
    return Rule(Neg(Neg(Once([t], body=body))), to=Once([t], body=body))


@rule
def sink_branch(c, a: Region, b: Region):
    return Rule(Neg(Neg(scf.IfOp(c, regions=[a, b]))), to=scf.IfOp(c, regions=[a, b]))


@rule
def same_branches(c, a: Region):
    return Rule(scf.IfOp(c, regions=[a, a]), to=scf.ExecuteRegionOp([], regions=[a]))


@rule
def same_values(t: Type, a: Region):
    return Rule(Sub(Once([t], body=a), Once([t], body=a)), to=arith.constant(t, 0))


@rule
def split(c, t: Type, a: Region):
    both = [a.with_terminator(scf.YieldOp)] * 2
    return Rule(arith.select(c, once := Once([t], body=a), once), to=scf.IfOp(c, regions=both))


def interpret(module, *arguments):
    """What the program shows to its Uses and stores, in order."""
    values, cell, events = {}, [0], []

    def run(region, given):
        (block,) = region.blocks
        values.update(zip(block.arguments, given, strict=True))
        for op in block.operations:
            xs = [values[each] for each in op.operands]
            if op.operation.name.endswith(("yield", "return")):
                return xs
            values.update(zip(op.results, evaluate(op.operation, xs), strict=True))

    def evaluate(op, xs):
        match op.name:
            case "arith.constant":
                return [int(op.attributes["value"].value)]
            case "arith.xori":
                return [xs[0] ^ xs[1]]
            case "arith.select":
                return [xs[2 - xs[0]]]
            case "r.neg":
                return [-xs[0]]
            case "r.sub":
                return [xs[0] - xs[1]]
            case "memref.load":
                return cell[:]
            case "memref.store" | "r.use":
                events.append((op.name, xs[0]))
                cell[0] = xs[0] if op.name == "memref.store" else cell[0]
                return []
            case "scf.if":
                return run(op.regions[1 - xs[0]], [])
            case "g.once" | "scf.execute_region":
                return run(op.regions[0], [])
        rounds, xs = (range(xs[0]), xs[1:]) if op.name == "g.loop" else (range(*xs[:3]), xs[3:])
        for i in rounds:
            xs = run(op.regions[0], [i, *xs])
        return xs

    run(module.body.operations[0].regions[0], arguments)
    return events


def random_program(rng):
    names = (f"%v{i}" for i in itertools.count())

    def block(values, depth, lines):
        values, pending = list(values), []

        def emit(text):
            values.append(next(names))
            lines.append(f"{values[-1]} = {text}")
            return values[-1]

        def region(terminator, *arguments):
            inner = []
            last = block([*values, *arguments], depth - 1, inner)
            return "\n".join([*inner, f'"{terminator}"({last}) : (i32) -> ()'])

        for _ in range(rng.randint(1, 2 + 3 * depth)):
            x, y = rng.choice(values), rng.choice(values)
            kinds = [
                "load",
                "load",
                "sub",
                "store",
                "use",
                *["if", "once", "twice", "loop"] * depth,
            ]
            match "finish" if pending and rng.random() < 0.6 else rng.choice(kinds):
                case "load":
                    emit("memref.load %m[] : memref<i32>")
                case "sub":
                    emit(f'"r.sub"({x}, {y}) : (i32, i32) -> i32')
                case "store":
                    lines.append(f"memref.store {x}, %m[] : memref<i32>")
                case "use":
                    lines.append(f'"r.use"({x}) : (i32) -> ()')
                case "if":
                    c, a = rng.choice(["%c", "%not", "%true"]), region("scf.yield")
                    b = rng.choice([a, region("scf.yield"), region("scf.yield")])
                    pending.append([emit(f"scf.if {c} -> i32 {{ {a} }} else {{ {b} }}")])
                case "once" | "twice" as kind:
                    text = f'"g.once"() ({{ {region("g.yield")} }}) : () -> i32'
                    pending.append([emit(text) for _ in range(1 + (kind == "twice"))])
                case "loop":
                    i, carried = next(names), next(names)
                    body = f"^bb({i}: index, {carried}: i32): {region('g.yield', carried)}"
                    emit(f'"g.loop"(%n, {x}) ({{ {body} }}) : (index, i32) -> i32')
                case "finish":
                    x, *other = pending.pop(rng.randrange(len(pending)))
                    if other:
                        emit(f'"r.sub"({x}, {other[0]}) : (i32, i32) -> i32')
                    elif rng.random() < 0.2:
                        emit(f"arith.select %c, {x}, {x} : i32")
                    else:
                        once = emit(f'"r.neg"({x}) : (i32) -> i32')
                        emit(f'"r.neg"({values.pop() and once}) : (i32) -> i32')
                    if rng.random() < 0.7:
                        values.remove(x)
        return values[-1]

    lines = ["%true = arith.constant true", "%not = arith.xori %c, %true : i1"]
    last = block(["%x"], 2, lines)
    return "\n".join([*lines, f'"r.use"({last}) : (i32) -> ()'])


def convert(module, patterns):
    target = ConversionTarget()
    target.add_legal_dialect("arith", "memref")
    target.add_legal_op("scf.for", "scf.yield", "scf.execute_region")
    apply_partial_conversion(module, target, patterns)


@pytest.mark.parametrize(
    "driver", [apply_patterns_and_fold_greedily, walk_and_apply_patterns, convert]
)
def test_random_programs_keep_their_effects(driver):
    rules = [swap, taken, lower_loop, sink, sink_branch, same_branches, same_values, split]
    inputs = [(3, 0, 2, None), (5, 1, 1, None)]
    with PatternProfile(trace=True) as profile:
        for seed in range(150):
            module = parse(random_program(random.Random(seed)))
            expected = [interpret(module, *each) for each in inputs]
            driver(module, pattern_set(*rules))
            assert module.operation.verify(), seed
            assert [interpret(module, *each) for each in inputs] == expected, seed
    matched = {each.pattern for each in profile.trace if each.matched}
    # The other drivers fold first, and that swaps the branches.
    assert matched >= {"taken", "lower_loop", "same_branches", "same_values"}
    if driver is walk_and_apply_patterns:
        assert matched == {each.name for each in rules}


STORE = "memref.store %x, %m[] : memref<i32>"
LOAD = "%l = memref.load %m[] : memref<i32>"
USE = '"r.use"(%x) : (i32) -> ()'
NOT = "%true = arith.constant true\n %not = arith.xori %c, %true : i1\n"


def test_a_region_is_moved_and_the_driver_hears_of_it():
    module = parse(f"{NOT} scf.if %not {{ {STORE} }} else {{ {USE} }}")
    (use,) = Use.walk(module)
    heard = []

    class Notes(Listener):
        def notify_operation_inserted(self, op):
            heard.append(op.name)

        def notify_block_inserted(self, block):
            heard.append(block.operations[0].name)

        def notify_operation_erased(self, op):
            heard.append(f"-{op.name}")

    walk_and_apply_patterns(module, pattern_set(swap), listener=Notes())
    assert heard == ["scf.if", "r.use", "memref.store", "-scf.if"]
    assert use.parent.regions[0].blocks[0].operations[0] == use


def sunk(inside, between="", after="", name="once"):
    return parse(f"""%o = "g.{name}"() ({{ {inside}
        "g.yield"(%x) : (i32) -> () }}) : () -> i32
        {between}
        %a = "r.neg"(%o) : (i32) -> i32
        %b = "r.neg"(%a) : (i32) -> i32
        "r.use"(%b) : (i32) -> ()
        {after}""")


SHARED = '"r.use"(%o) : (i32) -> ()'


@pytest.mark.parametrize(
    "inside, between, after, outcome",
    [
        ("", STORE, SHARED, 2),
        (LOAD, LOAD, SHARED, 2),
        (STORE, "", "", 1),
        (USE, "", "", 1),
        (LOAD, STORE, "", "cannot be moved past 'memref.store'"),
        (f"scf.if %c {{ {LOAD} }}", USE, "", "cannot be moved past 'r.use'"),
        (USE, LOAD, "", "cannot be moved past 'memref.load'"),
        (STORE, "", SHARED, "can neither keep nor move it"),
        (USE, "", SHARED, "can neither keep nor move it"),
        ("%p = memref.alloc() : memref<i32>", "", SHARED, "allocates memory"),
    ],
)
def test_effects_in_a_region_below_the_root(inside, between, after, outcome):
    module = sunk(inside, between, after)
    with PatternProfile(trace=True) as profile:
        walk_and_apply_patterns(module, pattern_set(sink))
    assert module.operation.verify()
    if isinstance(outcome, str):
        assert outcome in profile.trace[-1].reason
        assert str(module) == str(sunk(inside, between, after))
    else:
        assert profile.trace[-1].matched and body_names(module).count("g.once") == outcome


def test_an_effect_is_not_repeated_by_keeping_the_op():
    @rule
    def both(t: Type, body: Region):
        once = Once([t], body=body)
        return Rule(Neg(Neg(once)), to=Sub(once, Once([t], body=body)))

    assert "can neither keep nor move it" in reasons(sunk(STORE), both)


def test_an_op_that_declares_nothing_has_the_effects_of_its_region():
    @rule
    def inline(t: Type, body: Region):
        return Rule(Neg(Neg(Plain([t], body=body))), to=Once([t], body=body))

    @rule
    def defer(t: Type, body: Region):
        return Rule(Neg(Neg(Once([t], body=body))), to=Plain([t], body=body))

    assert "neither keep nor move" in reasons(sunk(USE, after=SHARED, name="plain"), inline)
    assert body_names(rewrite(sunk(USE, name="plain"), inline)).count("r.use") == 2
    assert "'g.plain' may run it later" in reasons(sunk(USE), defer)


def walked(module, each):
    """Why the rule does not match, under a driver that neither folds nor erases dead ops."""
    before = str(module)
    with PatternProfile(trace=True) as profile:
        walk_and_apply_patterns(module, pattern_set(each))
    assert module.operation.verify()
    assert any(attempt.matched for attempt in profile.trace) == (str(module) != before)
    return profile.trace[-1].reason


def scratch(t):
    cell = memref.AllocaOp(ir.Type.parse("memref<i32>"), [], [])
    return [memref.StoreOp(Constant(0, t), cell, []), memref.LoadOp(cell, [])]


def run(t, region):
    return scf.ExecuteRegionOp([t], regions=[region]).result


@pytest.mark.parametrize(
    "make, then, otherwise, matches",
    [
        (lambda t, a: scratch(t), STORE, "", False),
        (lambda t, a: run(t, a), STORE, USE, False),
        (lambda t, a: run(t, a), LOAD, STORE, False),
        (lambda t, a: Sub(run(t, a), run(t, a)), STORE, "", False),
        (lambda t, a: Sub(run(t, a), run(t, a)), LOAD, "", True),
        (lambda t, a: run(t, a), STORE, "", True),
    ],
)
def test_an_op_is_taken_over_only_if_its_effects_happen_once(make, then, otherwise, matches):
    @rule
    def change(c, t: Type, a: Region, b: Region):
        return Rule(Neg(scf.IfOp(c, [t], regions=[a, b])), to=make(t, a))

    end = "\n scf.yield %x : i32"
    module = parse(f"""%o = scf.if %c -> i32 {{ {then} {end} }} else {{ {otherwise} {end} }}
        %a = "r.neg"(%o) : (i32) -> i32""")
    reason = walked(module, change)
    assert not reason if matches else "neither keep nor move" in reason
    assert str(module).count("memref.store") == (STORE in (then, otherwise))


def test_a_moved_region_does_not_stand_for_the_write_of_another_op():
    @rule
    def no_init(n, t: Type, a: Region, b: Region):
        def loop(init):
            return Loop(n, [init], [t], body=b)

        return Rule(Neg(loop(Once([t], body=a))), to=loop(Constant(0, t)))

    end = '"g.yield"(%x) : (i32) -> ()'
    module = parse(f"""%o = "g.once"() ({{ {USE} {end} }}) : () -> i32
        %l = "g.loop"(%n, %o) ({{ ^bb(%i: index, %v: i32): {STORE} {end} }}) : (index, i32) -> i32
        %a = "r.neg"(%l) : (i32) -> i32""")
    assert not walked(module, no_init)
    assert [each for each in body_names(module) if each in ("r.use", "memref.store")] == [
        "r.use",
        "memref.store",
    ]


def test_the_region_of_an_op_that_declares_itself_pure_counts():
    @rule
    def again(x, t: Type, low: Attribute, high: Attribute, body: Region, i):
        def extract():
            return tensor.ExtractOp(tensor.PadOp(t, x, [], [], low, high, regions=[body]), [i])

        return Rule(extract(), to=extract())

    def module(between):
        return parse(f"""%t = tensor.empty() : tensor<2xi32>
            %p = tensor.pad %t low[1] high[1] {{ ^bb(%i: index): {LOAD}
              tensor.yield %l : i32 }} : tensor<2xi32> to tensor<4xi32>
            {between}
            %e = tensor.extract %p[%n] : tensor<4xi32>""")

    assert "cannot be moved past 'memref.store'" in walked(module(STORE), again)
    assert not walked(module(""), again)


def test_a_list_holds_ops_with_regions_and_no_results():
    @rule
    def two_ifs(c, a: Region, b: Region):
        halves = [(c, a), (arith.xori(c, Constant(True)), b)]
        ifs = [scf.IfOp(test, regions=[region, None]) for test, region in halves]
        return Rule(scf.IfOp(c, regions=[a, b]), to=ifs)

    @rule
    def around(t: Type, a: Region):
        ended = a.with_terminator(scf.YieldOp)
        return Rule(Once([t], body=a), to=[Use([]), scf.ExecuteRegionOp([], regions=[ended])])

    @rule
    def before_a_value(n, x, t: Type, a: Region):
        loop = scf.ForOp(n, n, n, regions=[a.with_terminator(scf.YieldOp)])
        return Rule(Loop(n, [x], [t], body=a), to=[loop, Constant(3)])

    module = parse(BRANCH)
    assert not walked(module, two_ifs)
    names = [each for each in body_names(module) if each in ("scf.if", "memref.store", "r.use")]
    assert names == ["scf.if", "memref.store", "scf.if", "r.use"]
    module = sunk(STORE)
    assert not walked(module, around) and "scf.execute_region -> i32" in str(module)
    body = '^bb(%i: index): "g.yield"() : () -> ()'
    module = parse(f'%r = "g.loop"(%n, %x) ({{ {body} }}) : (index, i32) -> i8')
    assert not walked(module, before_a_value) and "arith.constant 3 : i8" in str(module)


def test_discardable_attributes_go_with_a_region():
    hint = "llvm.loop_annotation = #llvm.loop_annotation<mustProgress = true>"
    body = '^bb(%i: index): "g.yield"() : () -> ()'
    module = parse(f'"g.loop"(%n) ({{ {body} }}) {{{hint}, tag}} : (index) -> ()')
    assert not walked(module, lower_loop)
    loop = module.body.operations[0].entry_block.operations[2]
    assert isinstance(loop, scf.ForOp) and "tag" in loop.attributes
    assert "mustProgress = true" in str(loop.attributes["llvm.loop_annotation"])
    module = parse(f'"g.loop"(%n) ({{ {body} }}) {{unsignedCmp}} : (index) -> ()')
    assert "has another 'unsignedCmp'" in walked(module, lower_loop)

    @rule
    def adopt(body: Region):
        return Rule(generated(builtin.ModuleOp)(regions=[body]), to=Once([], body=body))

    module = parse('builtin.module attributes {gpu.container_module} { "g.yield"() : () -> () }')
    with PatternProfile(trace=True) as profile:
        walk_and_apply_patterns(module.body.operations[0], pattern_set(adopt))
    assert "to be attached to 'builtin.module'" in profile.trace[0].reason


def test_discardable_attributes_of_two_ops_must_agree():
    @rule
    def join(c, t: Type, a: Region, b: Region):
        ended = [each.with_terminator(scf.YieldOp) for each in (a, b)]
        chosen = arith.select(c, Once([t], body=a), Once([t], body=b))
        return Rule(chosen, to=scf.IfOp(c, regions=ended))

    def module(second):
        once = '"g.once"() ({ "g.yield"(%x) : (i32) -> () })'
        return parse(f"""%a = {once} {{tag = 1}} : () -> i32
            %b = {once} {{tag = {second}}} : () -> i32
            %s = arith.select %c, %a, %b : i32""")

    assert "has another 'tag'" in walked(module(2), join)
    assert not walked(agreed := module(1), join) and str(agreed).count("tag = 1") == 3


def test_the_generated_constructor_takes_variables():
    @rule
    def hide(name: Attribute, t: Type, body: Region):
        new = generated(func.FuncOp)(name, t, sym_visibility="private", regions=[body])
        return Rule(generated(func.FuncOp)(name, t, regions=[body]), to=new)

    @rule
    def stride(n, low: Attribute, high: Attribute, body: Region):
        def loop(step):
            return generated(affine.AffineForOp)([], [], [n], [], low, high, step, regions=[body])

        return Rule(loop(1), to=loop(2))

    @rule
    def flip(condition: Attribute, xs: Sequence[Value], a: Region, b: Region):
        branch = generated(affine.AffineIfOp)
        old, new = (branch([], xs, condition, regions=each) for each in ([a, b], [b, a]))
        return Rule(old, to=new)

    module = ir.Module.parse("func.func @f() attributes {llvm.emit_c_interface} { return }")
    assert not walked(module, hide)
    assert "private @f() attributes {llvm.emit_c_interface}" in str(module)
    module = parse("affine.for %i = 0 to %n {}")
    assert not walked(module, stride) and "to %arg2 step 2" in str(module)
    module = parse(f"affine.if affine_set<(i) : (i >= 0)>(%n) {{ {STORE} }} else {{ {USE} }}")
    assert not walked(module, flip) and body_names(module)[1] == "r.use"


@pytest.mark.parametrize(
    "make, parameters",
    [
        (lambda a, r: func.FuncOp(a, a, regions=[r]), "sym_name, function_type, sym_visibility="),
        (lambda a, r: func.FuncOp(a, ([], []), regions=[r]), "sym_name"),
        (lambda a, r: affine.AffineForOp(a, a, regions=[r]), "results_, lowerBoundOperands"),
        (lambda a, r: affine.AffineIfOp(a, regions=[r, None]), "results_"),
        (lambda a, r: tensor.EmptyOp(a), "result, dynamicSizes"),
    ],
)
def test_a_constructor_that_needs_real_values_points_to_the_generated_one(make, parameters):
    def function(a: Attribute, r: Region):
        return Rule(make(a, r), to=[])

    with pytest.raises(TypeError, match=rf"call generated\(\w+\)\({parameters}"):
        rule(function)


@pytest.mark.parametrize(
    "terminator, reason",
    [
        (Yield, "terminator of its own dialect"),
        (vector.YieldOp, "terminator of its own dialect"),
        (gpu.TerminatorOp, "expects parent op"),
        (gpu.BarrierOp, "needs a terminator"),
        (gpu.YieldOp, ""),
    ],
)
def test_a_terminator_is_checked_before_a_verifier_that_casts_it(terminator, reason):
    @rule
    def warp(n, body: Region):
        new = gpu.WarpExecuteOnLane0Op([], n, 32, [], regions=[body.with_terminator(terminator)])
        return Rule(Loop(n, [], [], body=body), to=new)

    found = walked(parse('"g.loop"(%n) ({ "g.yield"() : () -> () }) : (index) -> ()'), warp)
    assert reason in found and bool(found) == bool(reason)


def test_a_region_that_the_rule_leaves_out_must_be_empty():
    @rule
    def only_then(a: Region):
        return Rule(
            scf.IfOp(Constant(True), regions=[a, None]), to=scf.ExecuteRegionOp([], regions=[a])
        )

    text = f"{NOT} scf.if %true {{ {STORE} }}"
    assert "scf.execute_region" in body_names(rewrite(parse(text), only_then))
    module = parse(f"%true = arith.constant true\n scf.if %true {{ {STORE} }} else {{ {USE} }}")
    assert "region #1, which the rule leaves out" in reasons(module, only_then)


def test_an_attribute_that_the_rule_leaves_out_must_be_absent():
    @rule
    def adopt(a: Region):
        return Rule(
            scf.ExecuteRegionOp([], regions=[a]), to=Once([], body=a.with_terminator(Yield))
        )

    body = f"{{ {USE}\n scf.yield }}"
    assert "has 'no_inline' set" in reasons(parse(f"scf.execute_region no_inline {body}"), adopt)
    tagged = parse(f"scf.execute_region {{ {USE}\n scf.yield {{tag}} }}")
    assert "'g.yield' would drop" in reasons(tagged, adopt)
    assert body_names(rewrite(parse(f"scf.execute_region {body}"), adopt))[0] == "g.once"


BRANCH = f"scf.if %c {{ {STORE} }} else {{ {USE} }}"


@pytest.mark.parametrize(
    "make, reason",
    [
        (lambda c, a: Once([], body=a), "'scf.yield' op expects parent op"),
        (lambda c, a: Isolated([], body=a.with_terminator(Yield)), "defined outside the region"),
        (lambda c, a: scf.IfOp(c, regions=[None, a]), "region with 1 blocks"),
        (lambda c, a: scf.ForOp(c, c, c, regions=[a]), "each induction variable"),
        (lambda c, a: Once([], body=a.with_terminator(Use)), "needs a terminator"),
        (lambda c, a: scf.ExecuteRegionOp([c.type], regions=[a]), "invalid"),
    ],
)
def test_an_invalid_move_changes_nothing(make, reason):
    @rule
    def move(c, a: Region, b: Region):
        return Rule(scf.IfOp(c, regions=[a, b]), to=make(c, a))

    assert reason in reasons(parse(BRANCH), move)


def test_ops_deep_in_a_region_must_suit_its_new_place():
    @rule
    def lower(body: Region):
        loop = affine.AffineForOp(0, 4, regions=[body])
        bounds = [arith.constant(Index, each) for each in (0, 4, 1)]
        return Rule(loop, to=scf.ForOp(*bounds, regions=[body.with_terminator(scf.YieldOp)]))

    def loop(dialect):
        store = f"scf.if %c {{ {dialect}.store %c, %m[%i] : memref<4xi1> }}"
        return parse(f"affine.for %i = 0 to 4 {{ {store} }}", "%c: i1, %m: memref<4xi1>")

    assert "scf.for" in body_names(rewrite(loop("memref"), lower))
    assert "cannot be used as a dimension" in reasons(loop("affine"), lower)


def test_a_graph_region_moves_only_if_it_is_in_order():
    dialect = new_dialect()
    graph = declare(dialect, "graph", {"body": Region}, ext.HasOnlyGraphRegion)
    dialect.load()

    @rule
    def order(body: Region):
        return Rule(graph(body=body), to=Plain([], body=body))

    lines = ['%a = "r.neg"(%x) : (i32) -> i32', '"r.use"(%a) : (i32) -> ()']
    first, second = (
        parse(f'"t.graph"() ({{ {a}\n {b}\n "g.yield"() : () -> () }}) : () -> ()')
        for a, b in (lines, lines[::-1])
    )
    assert body_names(rewrite(first, order))[0] == "g.plain"
    assert "does not dominate" in reasons(second, order)


def test_a_region_of_several_blocks():
    @rule
    def adopt(body: Region):
        return Rule(
            Plain([], body=body),
            to=scf.ExecuteRegionOp([], regions=[body.with_terminator(scf.YieldOp)]),
        )

    end = '"g.yield"() : () -> ()'
    module = parse(f'"g.plain"() ({{ cf.cond_br %c, ^a, ^b ^a: {end} ^b: {end} }}) : () -> ()')
    walk_and_apply_patterns(module, pattern_set(adopt))
    assert module.operation.verify()
    assert body_names(module) == ["scf.execute_region", "cf.cond_br", "scf.yield", "scf.yield"]


def test_the_body_of_a_generic():
    @rule
    def fresh_out(ins: Sequence[Value], c, o, maps: Attribute, kinds: Attribute, body: Region):
        def generic(out):
            return linalg.GenericOp([], ins, [out], maps, kinds, regions=[body])

        return Rule(
            generic(linalg.fill(c, outs=[o])),
            to=generic(o),
            when=lambda body: not list(body.blocks[0].arguments[-1].uses),
        )

    def module(used, extra=""):
        t, same = "tensor<4xf32>", "affine_map<(i) -> (i)>"
        return parse(
            f"""%o = linalg.fill ins(%f : f32) outs(%t : {t}) -> {t}
            %r = linalg.generic {{indexing_maps = [{same}, {same}], iterator_types = ["parallel"]
                {extra}}} ins(%t : {t}) outs(%o : {t}) {{
              ^bb(%a: f32, %b: f32): %s = arith.mulf %a, {used} : f32
              linalg.yield %s : f32 }} -> {t}
            "r.use"(%r) : ({t}) -> ()""",
            f"%t: {t}, %f: f32",
        )

    assert body_names(rewrite(module("%f"), fresh_out))[:2] == ["linalg.generic", "arith.mulf"]
    assert "a condition is false" in reasons(module("%b"), fresh_out)
    assert "'library_call' set" in reasons(module("%f", ', library_call = "f"'), fresh_out)


def test_optional_and_variadic_regions_and_a_constructor_of_its_own():
    def __init__(self, x):
        ext.Operation.__init__(self, x, cases=1)
        self.cases[0].blocks.append()

    dialect = new_dialect()
    fields = {"x": Operand, "cases": Sequence[Region]}
    switch = declare(
        dialect,
        "switch",
        {"x": Operand, "first": Region, "second": Region | None},
        ext.NoTerminatorTrait,
    )
    single = declare(dialect, "single", fields, ext.NoTerminatorTrait, __init__=__init__)
    dialect.load()

    @rule
    def merge(x, a: Region, b: Region):
        return Rule(switch(x, first=a, second=b), to=single(x, cases=[b, a]))

    module = parse(f'"t.switch"(%x) ({{ {STORE} }}, {{ {USE} }}) : (i32) -> ()')
    assert body_names(rewrite(module, merge)) == ["t.single", "r.use", "memref.store"]
    module = parse(f'"t.switch"(%x) ({{ {STORE} }}) : (i32) -> ()')
    assert "another number of regions" in reasons(module, merge)


def test_no_region_makes_a_stock_verifier_abort():
    one = arith.constant
    makers = [
        lambda n, c, ts, r: scf.ForOp(n, n, n, regions=[r]),
        lambda n, c, ts, r: scf.ForOp(n, n, n, [c], regions=[r]),
        lambda n, c, ts, r: scf.IfOp(c, regions=[r, r]),
        lambda n, c, ts, r: scf.WhileOp(ts, [n], regions=[r, r]),
        lambda n, c, ts, r: scf.ExecuteRegionOp(ts, regions=[r]),
        lambda n, c, ts, r: scf.ParallelOp(ts, [n], [n], [one(Index, 1)], [], regions=[r]),
        lambda n, c, ts, r: scf.ForallOp([0, 0], [4, 4], [1, 1], regions=[r]),
        lambda n, c, ts, r: scf.IndexSwitchOp(ts, n, [1], regions=[r, r]),
        lambda n, c, ts, r: affine.AffineForOp(0, 4, regions=[r]),
        lambda n, c, ts, r: affine.AffineForOp(0, 4, iter_args=[c], regions=[r]),
        lambda n, c, ts, r: tensor.GenerateOp(n.type, [], regions=[r]),
        lambda n, c, ts, r: linalg.MapOp([], [c], n, regions=[r]),
    ]
    terminators = [Yield, scf.YieldOp, scf.ConditionOp, affine.AffineYieldOp, cf.BranchOp]
    heads = ["", "^bb(%i: index):", "^bb(%i: index, %b: i1):"]
    bodies = [""] + [
        f'{head} "g.yield"({values}) : ({types}) -> ()'
        for head in heads
        for values, types in [("", ""), ("%c", "i1")]
    ]
    matches = 0
    for make, terminator in itertools.product(makers, terminators):

        @rule
        def move(n, c, ts: Sequence[Type], r: Region, make=make, terminator=terminator):
            return Rule(Loop(n, [c], ts, body=r), to=make(n, c, ts, r.with_terminator(terminator)))

        for body, result in itertools.product(bodies, ["()", "i1"]):
            module = parse(f'"g.loop"(%n, %c) ({{ {body} }}) : (index, i1) -> {result}')
            before = str(module)
            changed = walk_and_apply_patterns(module, pattern_set(move))
            assert module.operation.verify() and changed == (str(module) != before)
            matches += changed
    assert matches >= 7


def _many(rs: Sequence[Region]):
    pass


@pytest.mark.parametrize(
    "make, message",
    [
        (lambda x, r: Rule(Once([]), to=[]), "'g.once' needs body="),
        (lambda x, r: Rule(Once([], body=x), to=[]), "must be a parameter annotated Region"),
        (lambda x, r: Rule(scf.IfOp(x, regions=[r]), to=[]), r"has 2 region\(s\), but got 1"),
        (lambda x, r: Rule(Use([x]), to=Once([], body=r)), "'r' is not bound"),
        (lambda x, r: Rule(Once([], body=r), to=r), "must be a value or an op"),
        (lambda x, r: Rule(Once([], body=r.with_terminator(Yield)), to=[]), "only for a region"),
        (lambda x, r: Rule(Once([], body=r), to=r.with_terminator("y")), "the class of an op"),
        (lambda x, r: Rule(cf.BranchOp([x], None), to=[]), "has successors"),
        (lambda x, r: generated(Once), "the class of a stock op"),
        (lambda x, r: rule(_many), "captures one region"),
    ],
)
def test_mistakes(make, message):
    def function(x, r: Region):
        return make(x, r)

    with pytest.raises((TypeError, ValueError), match=message):
        rule(function)
