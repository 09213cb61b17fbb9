"""Sparse dataflow analyses, against what the programs do when run."""

import gc
import os
import weakref

import numpy
import pytest
from mlir import ir
from mlir.passmanager import PassManager
from programs import ARITHMETIC, Machine, all_ops, random_module
from support import declare, new_dialect

import ext_dialects as ext
from ext_dialects.analysis import ConvergenceError, SparseBackwardAnalysis, SparseForwardAnalysis
from ext_dialects.passes import Pass

pytestmark = [pytest.mark.isolated, pytest.mark.usefixtures("context")]
SEEDS = range(3000 if os.environ.get("SOAK") else 60)
INPUTS = [(0, 1), (5, -2), (4, 4)]


class Remainders(SparseForwardAnalysis):
    """What a value can be, modulo 4."""

    def entry_state(self, value):
        return frozenset(range(4))

    def join(self, a, b):
        return a | b

    def transfer(self, op, operands):
        name = op.operation.name
        if name == "arith.constant":
            return [frozenset([int(op.value.value) % 4])]
        if name in ARITHMETIC and name != "arith.cmpi":
            a, b = operands
            return [frozenset(ARITHMETIC[name](x, y) % 4 for x in a for y in b)]
        return [self.entry_state(each) for each in op.results]


class Needed(SparseBackwardAnalysis):
    def exit_state(self, value):
        return True

    def join(self, a, b):
        return a or b

    def transfer(self, op, results):
        return [any(results) or not results] * len(op.operands)


def named(module, states):
    """By the `n` attribute of the op that defines it."""
    ops = [op for op in all_ops(module) if "n" in op.attributes]
    return {op.attributes["n"].value: states[op.results[0]] for op in ops}


def test_forward_states_cover_every_run():
    exact = 0
    for seed in SEEDS:
        module = random_module(seed)
        before, states = str(module), Remainders().run(module)
        assert str(module) == before
        for arguments in INPUTS:
            (machine := Machine(module)).run(*arguments)
            for _, _, value, number in (e for e in machine.events if e[0] == "define"):
                assert number % 4 in states[value], seed
        exact += sum(len(s) == 1 for v, s in states.items() if isinstance(v, ir.BlockArgument))
    assert exact > len(SEEDS) / 2


def test_what_is_not_needed_does_not_matter():
    spared = 0
    for seed in SEEDS:
        module = random_module(seed)
        states = Needed().run(module)
        unneeded = [r for op in all_ops(module) for r in op.results if not states[r]]
        for arguments in INPUTS:
            assert Machine(module, unneeded).run(*arguments) == Machine(module).run(*arguments), (
                seed
            )
        spared += len(unneeded)
    assert spared > 5 * len(SEEDS)


CALLS = """
func.func private @twice(%x: i32) -> i32 {
  %0 = arith.addi %x, %x {n = "inside"} : i32
  return %0 : i32
}
func.func private @never(%x: i32) -> i32 {
  %0 = arith.addi %x, %x {n = "never"} : i32
  return %0 : i32
}
func.func private @outside(i32) -> i32
func.func @main(%x: i32) -> i32 {
  %one = arith.constant {n = "one"} 1 : i32
  %spare = arith.constant {n = "spare"} 3 : i32
  %0 = func.call @twice(%one) {n = "call"} : (i32) -> i32
  %1 = func.call @outside(%0) {n = "external"} : (i32) -> i32
  return %x : i32
}"""
ANY = frozenset(range(4))


def test_calls():
    module = ir.Module.parse(CALLS)
    assert named(module, Remainders().run(module)) == {
        **{"inside": {2}, "never": None, "one": {1}, "spare": {3}},
        **{"call": {2}, "external": ANY},
    }
    needed = {name for name, state in named(module, Needed().run(module)).items() if state}
    assert needed == {"inside", "one", "call"}


def test_one_function_or_one_loop_as_the_root():
    module = ir.Module.parse(CALLS)
    twice, _, _, main = module.body
    assert named(twice, Remainders().run(twice)) == {"inside": {0, 1, 2, 3}}
    assert named(twice, Needed().run(twice)) == {"inside": True}
    assert named(main, Remainders().run(main))["call"] == ANY
    with pytest.raises(ValueError, match="not inside 'func.func'"):
        Remainders().run(twice)[main.arguments[0]]
    module = ir.Module.parse("""func.func @f(%n: index, %x: i32) {
      %r = scf.for %i = %n to %n step %n iter_args(%s = %x) -> i32 {
        %two = arith.constant 2 : i32
        %0 = arith.muli %x, %two {n = "even"} : i32
        scf.yield %0 : i32
      }
      return }""")
    loop = module.body.operations[0].entry_block.operations[0]
    assert named(loop, Remainders().run(loop)) == {"even": {0, 2}}
    assert named(loop, Needed().run(loop)) == {"even": True}


@pytest.mark.parametrize("wrap", ["{}", "module @inner {{ {} }}"])
def test_a_function_whose_address_is_taken_has_unknown_callers(wrap):
    text = CALLS.replace("return %x", "%f = func.constant @twice : (i32) -> i32\n return %x")
    module = ir.Module.parse(f"module {{ {wrap.format(text)} }}")
    assert named(module, Remainders().run(module))["inside"] == ANY


def test_nothing_crosses_a_call_that_does_more_than_call():
    dialect = new_dialect()
    fields = {"out": ext.Result, "callee": ir.FlatSymbolRefAttr, "args": ext.VariadicOperand}
    declare(dialect, "call", {**fields, "times": int}, ext.CallOpInterface)
    dialect.load()
    call = '"t.call"(%one) {callee = @twice, times = 3, n = "call"}'
    module = ir.Module.parse(CALLS.replace('func.call @twice(%one) {n = "call"}', call))
    states = named(module, Remainders().run(module))
    assert states["call"] == states["inside"] == ANY
    assert named(module, Needed().run(module))["one"]


def test_regions_that_the_solver_cannot_follow():
    module = ir.Module.parse("""func.func @f(%t: tensor<4xi32>) -> tensor<4xi32> {
      %c = arith.constant {n = "c"} 1 : i32
      %0 = linalg.map ins(%t : tensor<4xi32>) outs(%t : tensor<4xi32>) (%a: i32, %b: i32) {
        %s = arith.addi %a, %c {n = "sum"} : i32
        linalg.yield %s : i32
      }
      %1 = scf.forall (%i) in (4) shared_outs(%o = %0) -> tensor<4xi32> {
        scf.forall.in_parallel {
          tensor.parallel_insert_slice %t into %o[0][4][1] : tensor<4xi32> into tensor<4xi32>
        }
      } {n = "forall"}
      return %1 : tensor<4xi32> }""")
    assert named(module, Remainders().run(module)) == {"c": {1}, "sum": ANY, "forall": ANY}
    assert all(named(module, Needed().run(module)).values())


def test_a_cycle_in_a_graph_region():
    module = ir.Module.parse("""
      %0 = arith.addi %1, %1 {n = "a"} : i32
      %1 = arith.addi %0, %0 {n = "b"} : i32""")
    assert named(module, Remainders().run(module)) == {"a": ANY, "b": ANY}


LOOP = """func.func @f(%n: index) -> i32 {
  %one = arith.constant 1 : i32
  %r = scf.for %i = %n to %n step %n iter_args(%s = %one) -> i32 {
    %0 = arith.addi %s, %one : i32
    scf.yield %0 : i32
  } {n = "loop"}
  return %r : i32
}"""


class Largest(SparseForwardAnalysis):
    ceiling = float("inf")

    def entry_state(self, value):
        return 0

    def join(self, a, b):
        return max(a, b)

    def transfer(self, op, operands):
        return [min(sum(operands) or 1, self.ceiling)]


def test_an_analysis_that_does_not_converge():
    module = ir.Module.parse(LOOP)
    with pytest.raises(
        ConvergenceError, match=r"Largest does not converge.* from 20\d\d to 20\d\d"
    ):
        Largest().run(module)
    slow = Largest()
    slow.ceiling, slow.max_changes = 5000, 6000
    assert named(module, slow.run(module)) == {"loop": 5000}


def test_a_backward_analysis_that_does_not_converge():
    class Distance(SparseBackwardAnalysis):
        entry_state, join = Largest.entry_state, Largest.join

        def transfer(self, op, results):
            return [(results[0] or 0) + 1] * len(op.operands)

    with pytest.raises(ConvergenceError, match="Distance"):
        Distance().run(ir.Module.parse(LOOP))


def test_states_may_be_none_or_containers_that_are_changed_in_place():
    class Sources(SparseForwardAnalysis):
        def entry_state(self, value):
            return None

        def join(self, a, b):
            a |= b
            return a

        def transfer(self, op, operands):
            state = operands[0] if operands else set()
            state.add(op.operation.name)
            return [state]

    module = ir.Module.parse(LOOP)
    states = Sources().run(module)
    one, loop, _ = module.body.operations[0].entry_block
    assert states[one.result] == {"arith.constant"}
    assert states[loop.inner_iter_args[0]] == {"arith.constant", "arith.addi"}
    assert states[loop.induction_variable] is None and loop.induction_variable in states


def test_the_work_is_linear_in_the_calls_of_a_function():
    count, joins = 3000, []

    class Counting(Remainders):
        def join(self, a, b):
            joins.append(1)
            return a | b

    calls = "".join(
        f"%c{i} = func.call @twice(%x{i}) : (i32) -> i32\n%x{i + 1} = arith.addi %c{i}, %x0 : i32\n"
        for i in range(count)
    )
    main = f"func.func @g() {{ %x0 = arith.constant 1 : i32\n{calls} return }}"
    assert len(Counting().run(ir.Module.parse(CALLS + main))) > 2 * count
    assert len(joins) < 20 * count


@pytest.mark.parametrize("answer", [None, "x", [], [1, 2], iter([1])])
def test_a_transfer_with_the_wrong_answer(answer):
    class Wrong(Largest):
        def transfer(self, op, operands):
            return answer

    with pytest.raises(TypeError, match="Wrong.transfer must return a list.* each result"):
        Wrong().run(ir.Module.parse(LOOP))


@pytest.mark.parametrize("method", ["entry_state", "join", "transfer"])
def test_a_method_that_raises_or_changes_the_ir(method):
    module = ir.Module.parse(LOOP)
    with pytest.raises(ZeroDivisionError) as raised:
        type("Broken", (Largest,), {method: lambda *_: 1 / 0})().run(module)
    assert f"in Broken.{method} on '" in raised.value.__notes__[0]
    with pytest.raises(RuntimeError, match="only a pattern may change the IR"):
        type("Rude", (Largest,), {method: lambda *_: module.body.operations[0].erase()})().run(
            module
        )
    assert module.operation.verify()


def test_a_missing_or_misspelt_method():
    with pytest.raises(TypeError, match="abstract.*transfer"):
        type("Half", (SparseForwardAnalysis,), {})()
    with pytest.raises(TypeError, match="rename it to 'transfer'"):
        type("Slip", (Largest,), {"tranfser": lambda *_: []})


def test_invalid_ir_is_refused():
    module = ir.Module.parse(LOOP)
    module.body.operations[0].entry_block.operations[1].body.operations[1].erase()
    for analysis in (Remainders(), Needed()):
        with pytest.raises(ValueError, match="cannot analyze invalid IR"):
            analysis.run(module)


def test_states_last_until_the_ir_changes():
    module, found = ir.Module.parse(CALLS), {}

    def read(op):
        found.update(named(op, states))

    states, manager = Remainders().run(module), PassManager()
    manager.add(Pass(read))
    manager.run(module.operation)
    assert found["call"] == {2}
    kept = dict(states)
    for value, state in states.items():
        if isinstance(value, ir.OpResult):
            value.owner.attributes["count"] = ir.StringAttr.get(str(len(state)))
    for use in (lambda: states[value], lambda: len(states), states.items, states.values):
        with pytest.raises(RuntimeError, match="changed since Remainders ran"):
            use()
    assert kept[value] == state


def test_states_keep_their_module_and_are_collected():
    analysis = Remainders()
    analysis.states = analysis.run(ir.Module.parse(CALLS))
    gc.collect()
    assert str(next(iter(analysis.states)).type) == "i32"
    alive = weakref.ref(analysis)
    del analysis
    gc.collect()
    assert alive() is None


def test_an_edge_into_an_empty_region():
    module = ir.Module.parse("""func.func @f() -> i32 {
      acc.kernels {}
      %0 = arith.constant {n = "after"} 1 : i32
      return %0 : i32 }""")
    assert named(module, Remainders().run(module)) == {"after": {1}}
    assert named(module, Needed().run(module)) == {"after": True}


def test_calls_that_do_not_get_what_is_returned():
    module = ir.Module.parse("""
    async.func private @later() -> (!async.token, !async.value<i32>) {
      %0 = arith.constant {n = "returned"} 1 : i32
      return %0 : i32
    }
    llvm.func weak @replaceable() -> i32 {
      %0 = arith.constant 1 : i32
      llvm.return %0 : i32
    }
    func.func @f() -> !async.value<i32> {
      %t, %v = async.call @later() {n = "token"} : () -> (!async.token, !async.value<i32>)
      %0 = llvm.call @replaceable() {n = "weak"} : () -> i32
      return %v : !async.value<i32>
    }""")
    assert named(module, Remainders().run(module)) == {"returned": {1}, "token": ANY, "weak": ANY}
    assert named(module, Needed().run(module))["returned"]


def test_a_reference_from_outside_a_nested_module(context):
    context.allow_unregistered_dialects = True
    inner = CALLS.replace("private @twice", "nested @twice")
    module = ir.Module.parse(f'module @in {{ {inner} }} "x.call"() {{f = @in::@twice}} : () -> ()')
    assert named(module, Remainders().run(module))["inside"] == ANY


@pytest.mark.parametrize("grow", [lambda n: 256 * n, lambda n: n * n + 1])
def test_states_that_grow_fast(grow):
    class Growing(Largest):
        def transfer(self, op, operands):
            return [grow(max(operands, default=1))]

    with pytest.raises(ConvergenceError, match="Growing does not converge"):
        Growing().run(ir.Module.parse(LOOP))


def test_arrays_as_states():
    class Bounds(SparseForwardAnalysis):
        def entry_state(self, value):
            return numpy.zeros(2)

        def join(self, a, b):
            return numpy.maximum(a, b)

        def transfer(self, op, operands):
            return [numpy.minimum(sum(operands, numpy.ones(2)), [3, 5])]

    module = ir.Module.parse(LOOP)
    assert named(module, Bounds().run(module))["loop"].tolist() == [3, 5]
