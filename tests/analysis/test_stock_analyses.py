"""MLIR's analyses, against searches of the graph and runs of the programs."""

import itertools
import os

import pytest
from mlir import ir
from mlir.dialects import arith, cf, func, scf
from programs import Machine, all_ops, random_module
from support import declare, new_dialect

import ext_dialects as ext
from ext_dialects.analysis import (
    AliasAnalysis,
    AliasResult,
    CallGraph,
    DominanceInfo,
    Liveness,
    ModRefResult,
    PostDominanceInfo,
    backward_slice,
    forward_slice,
    is_pure,
    symbol_uses,
)

pytestmark = [pytest.mark.isolated, pytest.mark.usefixtures("context")]
SEEDS = range(1000 if os.environ.get("SOAK") else 25)


def reached(start, avoiding=None):
    found, pending = set(), [start]
    while pending:
        if (block := pending.pop()) not in found and block != avoiding:
            found.add(block)
            pending += block.operations[-1].successors
    return found


def by_name(module):
    return {op.attributes["n"].value: op for op in all_ops(module) if "n" in op.attributes}


def names(ops):
    return " ".join(op.attributes["n"].value for op in ops if "n" in op.attributes)


def test_dominance_is_that_of_the_paths():
    for seed in SEEDS:
        module = random_module(seed)
        info, post = DominanceInfo(module), PostDominanceInfo(module)
        for function in module.body:
            blocks = list(function.body)
            live = reached(blocks[0])
            ends = all(blocks[-1] in reached(block) for block in blocks)
            assert {block for block in blocks if info.is_reachable_from_entry(block)} == live
            for a, b in itertools.product(live, repeat=2):
                expected = b not in reached(blocks[0], avoiding=a)
                assert info.dominates(a, b) == expected
                assert info.properly_dominates(a, b) == (expected and a != b)
                assert info.dominates(a.operations[0], b.operations[-1]) == expected
                common = info.find_nearest_common_dominator(a, b)
                assert info.dominates(common, b) and (common == a) == expected
                if ends:
                    assert post.post_dominates(a, b) == (blocks[-1] not in reached(b, avoiding=a))
            for block in blocks:
                above = [a for a in live if block in live and info.properly_dominates(a, block)]
                nearest = [a for a in above if all(info.dominates(b, a) for b in above)]
                assert [info.get_immediate_dominator(block)] == (nearest or [None])
        for op in all_ops(module):
            assert all(info.properly_dominates(each, op) for each in op.operands)
            assert not any(info.properly_dominates(each, op) for each in op.results)
            assert info.properly_dominates(module.operation, op)
            assert not info.dominates(op, module.operation)


def test_no_value_is_used_after_it_is_dead():
    dead = 0
    for seed in SEEDS:
        module = random_module(seed)
        liveness = Liveness(module)
        (machine := Machine(module)).run(1, 2)
        awaited = set()
        for kind, frame, subject, *_ in reversed(machine.events):
            if kind == "use":
                awaited.add((frame, subject))
            elif kind == "define":
                awaited.discard((frame, subject))
            else:
                for value in (value for owner, value in awaited if owner == frame):
                    assert not liveness.is_dead_after(value, subject), seed
                dead += sum(liveness.is_dead_after(each, subject) for each in subject.operands)
    assert dead > 10 * len(SEEDS)


BRANCHES = """func.func @f(%c: i1, %x: i32, %y: i32, %n: index) -> i32 {
  %a = arith.addi %x, %x {n = "a"} : i32
  cf.cond_br %c, ^left, ^right
^left:
  %r = scf.if %c -> i32 {
    %b = arith.muli %a, %y {n = "b"} : i32
    scf.yield %b : i32
  } else {
    scf.yield %y : i32
  } {n = "if"}
  %s = scf.for %i = %n to %n step %n iter_args(%t = %r) -> i32 {
    %d = arith.subi %t, %a {n = "d"} : i32
    scf.yield %d : i32
  } {n = "for"}
  return {n = "end"} %s : i32
^right:
  return %x : i32
}"""


def test_liveness():
    module = ir.Module.parse(BRANCHES)
    ops, liveness, function = by_name(module), Liveness(module), module.body.operations[0]
    (c, x, y, n), a = function.arguments, ops["a"].result
    entry, left, right = function.body
    assert list(liveness.get_live_out(entry)) == [c, x, y, n, a]
    assert liveness.get_live_in(left) == {c, y, n, a}
    assert liveness.get_live_in(right) == {x} and not liveness.get_live_out(right)
    assert liveness.currently_live_values(ops["for"]) == {
        n,
        a,
        *ops["if"].results,
        *ops["for"].results,
    }
    assert liveness.is_dead_after(y, ops["b"]) and not liveness.is_dead_after(a, ops["b"])
    assert not liveness.is_dead_after(a, ops["d"]) and liveness.is_dead_after(a, ops["for"])


def test_slices():
    module = ir.Module.parse(BRANCHES)
    ops = by_name(module)
    assert sorted(names(forward_slice(ops["a"])).split()) == ["b", "d"]
    assert sorted(names(forward_slice(ops["if"].result)).split()) == ["d", "end", "for"]
    assert (
        names(backward_slice(ops["end"])) == names(backward_slice(ops["for"].result)) == "a if for"
    )
    assert names(backward_slice(ops["d"])) == "a if for"
    assert backward_slice(module.body.operations[0].arguments[0]) == []
    with pytest.raises(TypeError, match="an op or a Value"):
        forward_slice(module)


def test_slices_are_closed_and_in_order():
    for seed in SEEDS[:8]:
        for op in all_ops(random_module(seed)):
            back, forth = backward_slice(op), forward_slice(op)
            for index, each in enumerate([*back, op]):
                sources = [v.owner for v in each.operands if isinstance(v, ir.OpResult)]
                assert all(source in back[:index] for source in sources)
            for index, each in enumerate([op, *forth]):
                users = [use.owner for result in each.results for use in result.uses]
                assert all(user in forth[index:] for user in users)


def test_slices_of_a_long_chain_and_of_a_cycle():
    size = 200_000
    adds = "".join(f"%{i + 1} = arith.addi %{i}, %{i} : i32\n" for i in range(size))
    module = ir.Module.parse(f"%0 = arith.addi %{size}, %{size} : i32\n{adds}")
    first = module.body.operations[0]
    assert len(forward_slice(first)) == len(backward_slice(first)) == size


MEMORY = """func.func @f(%given: memref<4xf32>, %c: i1, %x: f32, %i: index) {
  %a = memref.alloc() {n = "a"} : memref<4xf32>
  %b = "t.new"() {n = "b"} : () -> memref<4xf32>
  %view = memref.cast %a {n = "view"} : memref<4xf32> to memref<?xf32>
  %either = scf.if %c -> memref<4xf32> {
    memref.store %x, %a[%i] : memref<4xf32>
    scf.yield %a : memref<4xf32>
  } else {
    scf.yield %b : memref<4xf32>
  } {n = "either"}
  %0 = memref.load %view[%i] {n = "load"} : memref<?xf32>
  "t.opaque"() {n = "opaque"} : () -> ()
  "t.pure"() {n = "pure"} : () -> ()
  memref.dealloc %b {n = "free"} : memref<4xf32>
  return
}"""


def memory_module():
    dialect = new_dialect()
    declare(dialect, "new", {"out": ext.Result}, ext.MemAlloc("out"))
    declare(dialect, "opaque", {})
    declare(dialect, "pure", {}, ext.Pure)
    dialect.load()
    return ir.Module.parse(MEMORY)


def test_aliases_and_accesses():
    module = memory_module()
    ops, aliases = by_name(module), AliasAnalysis(module)
    a, b, given = ops["a"].result, ops["b"].out, module.body.operations[0].arguments[0]
    assert aliases.alias(a, b) is aliases.alias(b, given) is AliasResult.NO_ALIAS
    assert not aliases.alias(a, b)
    assert aliases.alias(a, ops["view"].result) is AliasResult.MUST_ALIAS
    assert aliases.alias(b, ops["either"].result) is AliasResult.MAY_ALIAS
    subjects = [ops[name] for name in ("load", "either", "free", "opaque", "pure")]
    spell = lambda value: [aliases.get_mod_ref(op, value).name for op in subjects]  # noqa: E731
    assert spell(a) == ["REF", "MOD", "NO_MOD_REF", "MOD_REF", "NO_MOD_REF"]
    assert spell(b) == ["NO_MOD_REF", "NO_MOD_REF", "MOD", "MOD_REF", "NO_MOD_REF"]
    assert aliases.get_mod_ref(ops["opaque"], a) & ModRefResult.MOD
    assert names(filter(is_pure, ops.values())) == "view pure"


def test_an_interface_that_raises():
    dialect = new_dialect()
    traits = [ext.MemoryEffectsOpInterface, ext.AlwaysSpeculatable]
    declare(dialect, "odd", {"out": ext.Result}, *traits, get_effects=lambda *_: 1 / 0)
    dialect.load()
    module = ir.Module.parse('%0 = "t.odd"() : () -> i32  %1 = "t.odd"() : () -> i32')
    a, b = module.body
    for ask in (lambda: is_pure(a), lambda: AliasAnalysis(module).alias(a.out, b.out)):
        with pytest.raises(ZeroDivisionError):
            ask()


SYMBOLS = """
func.func private @print() attributes {n = "print"}
func.func @even() attributes {n = "even"} { func.call @odd() {n = "1"} : () -> () return }
func.func @odd() attributes {n = "odd"} {
  "x.region"() ({ func.call @even() {n = "2"} : () -> () }) : () -> ()
  func.call @print() : () -> ()
  return
}
func.func @main() attributes {n = "main"} {
  "x.ref"() {n = "3", to = [@inner::@even, @inner::@even]} : () -> ()
  return
}
module @inner {
  func.func @even() attributes {n = "own"} { func.call @even() {n = "4"} : () -> () return }
}"""


def test_symbol_uses(context):
    context.allow_unregistered_dialects = True
    module = ir.Module.parse(
        SYMBOLS.replace('func.call @even() {n = "2"}', '"x.c"() {n = "2", f = @even}')
    )
    ops = by_name(module)
    assert names(symbol_uses(ops["even"], module)) == names(symbol_uses("even", module)) == "2"
    assert names(symbol_uses(ops["own"], module)) == "3 4"
    assert names(symbol_uses(module.body.operations[-1], module)) == "3"
    assert names(symbol_uses("even", module.body.operations[-1])) == "4"
    assert symbol_uses("nobody", module) == symbol_uses(ops["odd"], ops["main"]) == []
    with pytest.raises(ValueError, match="is not a symbol"):
        symbol_uses(ops["1"], module)


def test_the_call_graph(context):
    context.allow_unregistered_dialects = True
    text = SYMBOLS.replace('"x.region"() ({', "scf.execute_region {").replace(
        "}) : () -> ()", "scf.yield }"
    )
    module = ir.Module.parse(text)
    ops, graph = by_name(module), CallGraph(module)
    assert names(graph.functions()) == "print even odd main own"
    assert names(graph.callees(ops["odd"])) == "even print"
    assert names(graph.callers(ops["even"])) == names(graph.callers(ops["print"])) == "odd"
    assert names(filter(graph.calls_unknown, graph.functions())) == "odd"
    assert [names(each) for each in graph.sccs()] == ["print", "even odd", "main", "own"]
    assert CallGraph(ops["even"]).calls_unknown(ops["even"])
    with pytest.raises(ValueError, match="not a function of this call graph"):
        graph.callees(ops["1"])


def test_what_is_erased_or_elsewhere_is_refused():
    module, other = ir.Module.parse(BRANCHES), ir.Module.parse(BRANCHES)
    ops, info = by_name(module), DominanceInfo(module.body.operations[0])
    with pytest.raises(ValueError, match="not in the IR that is analyzed"):
        info.dominates(ops["a"], by_name(other)["b"])
    with pytest.raises(TypeError, match="the block must be"):
        info.dominates(ops["a"].operation.block, ops["b"])
    module.body.operations[0].erase()
    with pytest.raises(RuntimeError, match="root of this analysis has been erased"):
        info.dominates(module.operation, module.operation)


def test_unfinished_ir_gives_an_answer_or_an_error():
    module = ir.Module.parse(BRANCHES)
    ops, function = by_name(module), module.body.operations[0]
    entry, left, right = function.body
    stray = cf.BranchOp([], right, ip=False)
    for ask in (PostDominanceInfo(module).post_dominates, DominanceInfo(module).dominates):
        with pytest.raises(ValueError, match="does not end a block of the same region"):
            ask(entry, right)
    stray.erase()
    stray = arith.AddIOp(ops["a"].result, ops["a"].result, ip=False)
    with pytest.raises(ValueError, match="'arith.addi'.* is not in its region"):
        Liveness(module).get_live_in(left)
    stray.erase()
    empty = right.create_after()
    assert not Liveness(module).get_live_in(empty)
    assert DominanceInfo(module).find_nearest_common_dominator(empty, left) is None
    assert not PostDominanceInfo(module).post_dominates(empty, left)
    with ir.InsertionPoint(ops["end"]):
        branch = scf.IfOp(function.arguments[0], [ops["a"].result.type], has_else=True)
        call = ir.Operation.create("func.call")
        load = ir.Operation.create("memref.load", [ops["a"].result.type])
    for ask in (
        lambda: AliasAnalysis(module).alias(branch.result, ops["a"].result),
        lambda: AliasAnalysis(module).get_mod_ref(load, ops["a"].result),
        lambda: is_pure(load),
        CallGraph(module).functions,
    ):
        with pytest.raises(ValueError, match="cannot analyze invalid IR"):
            ask()
    assert isinstance(call.opview, func.CallOp)


def test_ops_that_make_their_own_results_or_run_later():
    module = ir.Module.parse("""func.func @f(%n: index, %x: f32) {
      %m = memref.alloc() {n = "m"} : memref<f32>
      %t = async.execute attributes {n = "later"} {
        memref.store %x, %m[] : memref<f32>
        async.yield
      }
      %r = scf.parallel (%i) = (%n) to (%n) step (%n) init(%x) -> f32 {
        scf.reduce(%x : f32) { ^b(%a: f32, %b: f32): scf.reduce.return %a : f32 }
      } {n = "sum"}
      return }""")
    ops, function = by_name(module), module.body.operations[0]
    for name in ("later", "sum"):
        assert AliasAnalysis(module).alias(ops[name].results[0], ops["m"].result)
    assert not Liveness(module).is_dead_after(ops["m"].result, ops["later"])
    assert not DominanceInfo(module).properly_dominates(function, function)


def test_liveness_of_a_value_with_many_uses():
    use = "%r# = arith.muli %x, %x : i32 scf.if %c { %s# = arith.subi %x, %x : i32 }\n"
    body = "".join(use.replace("#", str(i)) for i in range(20))
    module = ir.Module.parse(f"func.func @f(%x: i32, %c: i1) {{ {body} return }}")
    function, info = module.body.operations[0], Liveness(module)
    x, ops = function.arguments[0], list(function.entry_block)[:-1]
    inner = [op.then_block.operations[0] for op in ops[1::2]]
    assert [op for op in ops + inner if info.is_dead_after(x, op)] == [ops[-1], inner[-1]]
    ops[-1].erase()
    assert [op for op in ops[:-1] if info.is_dead_after(x, op)] == [ops[-2]]
