import re

import pytest
from mlir import ir
from mlir.passmanager import PassManager
from notebook_support import HOSTILE, hostile_source, page, random_source, shown
from support import declare, new_dialect, run_passes

from ext_dialects.notebook import changes
from ext_dialects.passes import Pass

SOURCE = """
  func.func @f(%x: i32) -> i32 {
    %dead = arith.muli %x, %x : i32
    %0 = arith.addi %x, %x : i32
    %1 = arith.xori %0, %x : i32
    return %1 : i32
  }
  func.func @g(%x: i32) -> i32 {
    %0 = call @f(%x) : (i32) -> i32
    return %0 : i32
  }"""


def outline(result):
    return [(step.name, step.op, step.changed) for step in result.steps]


def edits(step):
    return [line[0] + line[1:].strip() for line in step.diff if line[0] in "+-"]


def patched(text, diff):
    old, new, done = text.split("\n"), [], 0
    for line in diff:
        if header := re.fullmatch(r"@@ -(\d+),\d+ \+(\d+),\d+ @@", line):
            new += old[done : int(header[1]) - 1]
            done = int(header[1]) - 1
            assert len(new) == int(header[2]) - 1
            continue
        if line[0] != "+":
            assert old[done] == line[1:]
            done += 1
        if line[0] != "-":
            new.append(line[1:])
    return "\n".join(new + old[done:])


def local(op):
    return op.operation.get_asm(use_local_scope=True)


@pytest.mark.parametrize(
    "make",
    [
        lambda: "func.func(cse), symbol-dce",
        lambda: " builtin.module(func.func(cse), symbol-dce)\n",
        lambda: ["func.func(cse)", "builtin.module(symbol-dce)"],
        lambda: PassManager.parse("builtin.module(func.func(cse), symbol-dce)"),
    ],
)
def test_each_pass_on_each_op_of_a_copy(context, make):
    module = ir.Module.parse(SOURCE)
    before, threads = str(module), context.get_num_threads()
    result = changes(make(), module)
    assert outline(result) == [
        ("cse", "func.func @f", True),
        ("cse", "func.func @g", False),
        ("symbol-dce", "builtin.module", False),
    ]
    assert str(result).endswith("symbol-dce on builtin.module: no change")
    assert shown(result)["text/plain"] == str(result)
    assert (str(module), context.get_num_threads()) == (before, threads)
    assert str(result.result) == str(run_passes(module, "cse"))


@pytest.mark.parametrize("seed", range(20))
def test_applying_the_diffs_gives_the_final_ir(context, seed):
    module = ir.Module.parse(random_source(seed, 25))
    pipeline = "cse, sccp, canonicalize, convert-scf-to-cf, cse, convert-arith-to-llvm"
    text, result = local(module), changes(pipeline, module, exact=True)
    for step in result.steps:
        text = patched(text, step.diff)
        assert page(step).texts["pre"] == step.diff
    assert text == local(run_passes(module, pipeline))

    def unnamed(text):
        return re.sub(r"%[\w-]+", "%", text)

    for step in changes(pipeline, ir.Module.parse(random_source(seed, 25))).steps:
        assert patched(unnamed(step.before), map(unnamed, step.diff)) == unnamed(step.after)


def test_renumbering_is_no_change(context):
    module = ir.Module.parse(SOURCE)
    assert edits(changes("cse", module).steps[0]) == ["-%0 = arith.muli %arg0, %arg0 : i32"]
    assert len(edits(changes("cse", module, exact=True).steps[0])) == 7


@pytest.mark.parametrize("seed", range(30))
def test_another_operand_is_a_change(context, seed):
    module, targets = ir.Module.parse(random_source(seed, 12)), []

    def rewire(copy):
        for function in copy.regions[0].blocks[0]:
            block = function.entry_block
            users = [op for op in block if len(op.operands) and op.operands[-1].owner != block]
            users[seed % len(users)].operands[-1] = block.arguments[0]
            targets.append(users[seed % len(users)].name.removeprefix("func."))

    lines = edits(changes(Pass(rewire), module).steps[0])
    assert [line[0] for line in lines] == list("-+-+")
    assert all(name in line for name, line in zip(targets, lines[1::2], strict=True))


def test_passes_that_a_pass_runs(context):
    first, *inner = changes("inline", ir.Module.parse(SOURCE)).steps
    assert (first.name, first.depth, first.changed) == ("inline", 0, True)
    assert {(step.name, step.depth) for step in inner} == {("canonicalize", 1)}


def test_an_inner_op_keeps_its_surroundings(context):
    module, seen = ir.Module.parse(SOURCE), []
    look = Pass(lambda op: seen.append(len(op.parent.regions[0].blocks[0].operations)), "look")
    result = changes([look, "cse"], module.body.operations[1])
    assert outline(result) == [("look", "func.func @g", False), ("cse", "func.func @g", False)]
    assert seen == [2] and result.result.parent != module.operation


def test_a_change_to_an_elided_constant(context):
    def constant(start):
        return f"dense<{list(range(start, start + 100))}> : tensor<100xi32>"

    def replace(op):
        op.attributes["a.b"] = ir.Attribute.parse(constant(1))

    module = ir.Module.parse(f"module attributes {{a.b = {constant(0)}}} {{}}")
    result = changes([Pass(replace), Pass(replace)], module)
    assert [step.changed for step in result.steps] == [True, False]
    assert "changed only what is elided" in str(result)


def raises(op):
    raise KeyError("<b>lost</b>")


def breaks(op):
    list(op.entry_block)[-1].erase()


@pytest.mark.parametrize(("body", "message"), [(raises, "<b>lost</b>"), (breaks, "terminator")])
def test_a_failure_ends_the_steps(context, body, message):
    result = changes(["cse", Pass(body, anchor="func.func"), "cse"], ir.Module.parse(SOURCE))
    assert [(step.name, step.failed) for step in result.steps] == [
        ("cse", False),
        (body.__name__, True),
    ]
    for text in (str(result), page(result).text):
        assert f"{body.__name__} on func.func @f: failed" in text and message in text
    with pytest.raises(ir.MLIRError, match=message):
        _ = result.result


def test_bad_input_raises(context):
    module = ir.Module.parse(SOURCE)
    with pytest.raises(ValueError, match="'nothing' does not refer to a registered pass"):
        changes("nothing", module)
    with pytest.raises(ValueError, match="restricted to 'func.func'"):
        changes("affine-loop-tile", module)
    with pytest.raises(TypeError, match="text and Pass objects, but got 3"):
        changes(3, module)
    with pytest.raises(ir.MLIRError, match="can't run 'func.func' pass manager"):
        changes(PassManager.parse("func.func(cse)"), module)
    with pytest.raises(ValueError, match="[cC]ontext"):
        changes(PassManager.parse("any(cse)", ir.Context()), module)
    assert str(changes([], module)) == "No pass ran."


@pytest.mark.isolated
def test_inside_a_pass(context):
    manager = PassManager()
    manager.add(Pass(lambda op: changes("cse", op)))
    with pytest.raises(ir.MLIRError, match="cannot be called from a pass"):
        manager.run(ir.Module.parse(SOURCE).operation)


@pytest.mark.isolated
def test_python_verifiers_and_a_manager_that_is_used_again(context):
    dialect, calls = new_dialect(), []
    declare(dialect, "op", {}, verify_invariants=lambda self: calls.append(1))
    dialect.load()
    function = 'func.func @f{}() {{ "t.op"() : () -> () \n return }}'
    module = ir.Module.parse("".join(map(function.format, range(50))))
    manager = PassManager.parse("builtin.module(func.func(canonicalize))")

    def count_calls():
        calls.clear()
        manager.run(module.operation)
        return len(calls)

    usual = count_calls()
    for _ in range(2):
        steps = changes(manager, module).steps
        assert [step.op for step in steps] == [f"func.func @f{n}" for n in range(50)]
    assert count_calls() == usual > 0


@pytest.mark.parametrize("text", [*HOSTILE, b"\xff\xc3\n\r\x01"])
def test_text_stays_text(context, text):
    context.allow_unregistered_dialects = True
    module = ir.Module.parse(hostile_source(text))
    name = text if isinstance(text, str) else "name"
    manager = PassManager.parse("builtin.module(func.func(cse))")
    manager.add(lambda op, _: None, name)
    result = changes(manager, module)
    found = page(result).texts
    assert found["b"] == ["cse", name]
    assert found["code"][0] + "() {" == str(module.body.operations[0]).partition("\n")[0]
    assert found["pre"] == result.steps[0].diff != []


def test_what_is_huge_is_cut_and_says_so(context):
    result = changes("convert-arith-to-llvm", ir.Module.parse(random_source(0, 2000)))
    assert len(page(result).texts["pre"]) == 200 < len(result.steps[0].diff)
    assert "Only the first 200 of" in page(result).text
    result = changes("func.func(cse)", ir.Module.parse(random_source(0, 6, functions=300)))
    assert len(page(result).texts["b"]) == 100 and "Of 300 steps" in page(result).text
