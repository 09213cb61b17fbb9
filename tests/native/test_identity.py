"""A handle means what it always meant, or raises."""

import collections
import contextlib
import inspect
import os

import pytest
from mlir import ir
from mlir import rewrite as stock_rewrite
from mlir.dialects import arith, func
from mlir.passmanager import PassManager
from myint import MyInt, NegOp
from support import body_names, function_body, op_names, run_passes

from ext_dialects import rewrite
from ext_dialects.passes import Pass

pytestmark = pytest.mark.isolated

BRANCHY = """
func.func @f(%x: i32) -> i32 {
  cf.br ^a(%x : i32)
^a(%p: i32):
  %dead = arith.addi %p, %p : i32
  cf.br ^b(%p : i32)
^b(%q: i32):
  return %q : i32
}
"""
UNREACHABLE = """
func.func @f() {
  return
^loop(%p: i32):
  %sum = arith.addi %p, %p : i32
  cf.br ^loop(%sum : i32)
}
"""


def in_a_pipeline(module):
    manager = PassManager()
    manager.add("canonicalize")
    manager.add(Pass(lambda op: None))
    manager.run(module.operation)


ERASERS = {
    "pass": lambda module: run_passes(module, "canonicalize"),
    "nested pass": lambda module: run_passes(module, "func.func(canonicalize)"),
    "pipeline": in_a_pipeline,
    "driver": lambda m: rewrite.apply_patterns_and_fold_greedily(m, rewrite.RewritePatternSet()),
    "stock driver": lambda module: stock_rewrite.apply_patterns_and_fold_greedily(
        module, stock_rewrite.RewritePatternSet().freeze()
    ),
    "erase": lambda module: module.body.operations[0].erase(),
    "symbol table": lambda module: ir.SymbolTable(module.operation).__delitem__("f0"),
}


def doomed(module):
    """A handle of each kind on what every eraser erases."""
    block = module.body.operations[0].body.blocks[1]
    op, branch = block.operations
    return [
        *(op, op.operation, op.result, ir.Value(op.result), op.results, op.operands[1:]),
        op.attributes,
        *(block, block.arguments[0], op.lhs, block.arguments, block.operations),
        *(block.successors, block.predecessors, branch.successors, next(op.lhs.uses)),
        *(ir.InsertionPoint(op), ir.InsertionPoint(block)),
    ]


READS_NOTHING = ("context", "current", "operation", "opview", "attributes")


def reads_of(handle):
    """Every way to read through the handle that takes no other one."""
    cls = type(handle)
    for name, member in inspect.getmembers_static(cls):
        if isinstance(member, property) and name not in READS_NOTHING:
            yield name, lambda name=name: getattr(handle, name)
    if isinstance(handle, ir.Value | ir.Block | ir.Operation | ir.OpView):
        yield "str", lambda: str(handle)
    elif not isinstance(handle, ir.InsertionPoint | ir.OpOperand):
        yield "item", lambda: handle[0]
        yield "loop", lambda: list(handle)


@pytest.mark.parametrize("loaded", [False, True])
@pytest.mark.parametrize("eraser", ERASERS)
def test_every_read_of_what_was_erased_raises(context, eraser, loaded):
    if loaded:
        MyInt.load()
    module = ir.Module.parse("".join(UNREACHABLE.replace("@f", f"@f{i}") for i in range(8)))
    handles = doomed(module)
    ERASERS[eraser](module)
    _takes_the_memory = ir.Module.parse(BRANCHY)
    for handle in handles:
        for name, read in reads_of(handle):
            with pytest.raises(RuntimeError, match="invalidated"):
                read()
                pytest.fail(f"{type(handle).__name__}.{name} did not raise")


def test_what_was_erased_cannot_be_built_on(context):
    module = ir.Module.parse(BRANCHY)
    block = module.body.operations[0].body.blocks[1]
    value, arguments = block.arguments[0], block.arguments
    run_passes(module, "canonicalize")
    entry = module.body.operations[0].entry_block
    before = str(module)
    with ir.InsertionPoint.at_block_begin(entry):
        for use in (
            lambda: arith.addi(value, value),
            lambda: func.CallOp([], "f", [value]),
            lambda: ir.Operation.create("vector.print", operands=arguments),
            lambda: ir.Operation.create("vector.print", operands=collections.deque([value])),
            lambda: ir.Operation.create("cf.br", successors=[block]),
            lambda: entry.arguments[0].replace_all_uses_with(value),
            lambda: entry.operations[-1].operands.__setitem__(0, value),
            lambda: entry.arguments + arguments,
            lambda: block.append_to(entry.region),
            lambda: block.add_argument(entry.arguments[0].type, ir.Location.current),
        ):
            with pytest.raises(RuntimeError, match="invalidated"):
                use()
    assert str(module) == before


def test_handles_kept_from_one_pass_to_the_next(context):
    MyInt.load()
    module = ir.Module.parse("".join(BRANCHY.replace("@f", f"@f{i}") for i in range(50)))
    kept, outcomes = [], []

    def collect(op):
        kept.extend(function.body.blocks[1].operations[0] for function in op.regions[0].blocks[0])

    def report(op):
        for each in kept:
            with pytest.raises(RuntimeError, match="invalidated"):
                str(each)
            outcomes.append(each)

    manager = PassManager()
    for step in (Pass(collect), "func.func(canonicalize)", Pass(report)):
        manager.add(step)
    manager.run(module.operation)
    assert len(outcomes) == 50


@pytest.mark.parametrize("loaded", [False, True])
def test_a_diagnostic_handler_sees_what_workers_erased(context, loaded):
    if loaded:
        MyInt.load()
    text = "".join(UNREACHABLE.replace("@f", f"@f{i}") for i in range(2000))
    module, alive = ir.Module.parse(text), []
    kept = [function.body.blocks[1].operations[0] for function in module.body]

    def handler(diagnostic):
        alive.append(0)
        for op in kept:
            with contextlib.suppress(RuntimeError):
                alive[-1] += bool(op.name)
        return True

    context.emit_error_diagnostics = True
    with context.attach_diagnostic_handler(handler), pytest.raises(ir.MLIRError):
        run_passes(module, "func.func(canonicalize),transform-interpreter")
    assert alive == [0]


def test_a_loop_stays_in_its_block_unless_all_the_rest_moves(context):
    module = ir.Module.parse(CHAIN + CHAIN.replace("@f", "@g"))
    block, elsewhere = (function.entry_block for function in module.body)
    ops, hoisted, split = list(block), iter(block), iter(block)
    next(hoisted), next(split), next(split)
    ops[1].move_before(elsewhere.operations[0])
    assert list(hoisted) == ops[2:]
    ops[0].move_before(elsewhere.operations[0])
    with pytest.raises(RuntimeError, match="erased or moved"):
        next(hoisted)
    rest = block.create_after()
    for op in ops[2:]:
        rest.append(op)
    assert list(split) == ops[2:]


def test_a_function_as_a_pass_may_change_all_but_its_own_op(context):
    module = ir.Module.parse(CHAIN + CHAIN.replace("@f", "@g") + CHAIN.replace("@f", "@h"))
    first, second, third = module.body

    def reorder(op, _):
        op.move_after(third)
        second.erase()
        for remove in (op.erase, op.detach_from_parent, module.operation.erase):
            with pytest.raises(RuntimeError, match="only what is inside its op"):
                remove()

    manager = PassManager()
    manager.add(reorder)
    manager.run(first)
    assert list(module.body) == [third, first]


def test_a_block_that_moves_keeps_its_handles(context):
    module = ir.Module.parse(BRANCHY)
    block = module.body.operations[0].body.blocks[2]
    run_passes(module, "convert-func-to-llvm")
    assert block.owner.operation.name == "llvm.func"
    assert block.arguments[0].owner == block


def test_an_op_that_leaves_during_a_pass_keeps_its_handles(context):
    module, other = ir.Module.parse("func.func private @g()"), ir.Module.create()
    function = module.body.operations[0]
    manager = PassManager()
    manager.add(lambda op, _: other.body.append(function))
    manager.run(module.operation)
    assert function.parent == other.operation


def test_new_ir_never_equals_what_was_erased(context):
    MyInt.load()

    def build():
        made = []
        for _ in range(100):
            op = NegOp(x)
            block = function.body.blocks.append(x.type)
            func.ReturnOp([], ip=ir.InsertionPoint(block))
            made += [op, op.result, block, block.arguments[0]]
        return made

    with function_body("i32") as (module, x):
        function = module.body.operations[0]
        facts = {handle: index for index, handle in enumerate(build())}
    run_passes(module, "canonicalize")
    assert body_names(module) == []
    with ir.InsertionPoint.at_block_begin(function.entry_block):
        assert not [handle for handle in build() if handle in facts or handle in list(facts)]
    assert [facts.pop(handle) for handle in list(facts)] == list(range(400))


def test_an_op_stays_a_key_when_it_changes(context):
    with function_body("i32", "i32") as (_, x, y):
        op = arith.AddIOp(x, x)
    facts = {op: "fact"}
    op.operands[0] = y
    op.attributes["seen"] = ir.UnitAttr.get()
    assert facts[op.operation] == "fact"


def test_a_list_raises_only_for_the_items_that_are_gone(context):
    with function_body("i32", "i64") as (_module, x, _):
        arguments = x.owner.arguments
    x.owner.erase_argument(1)
    assert arguments[0] == x
    for read in (lambda: arguments[1], lambda: arguments.types, lambda: arguments + arguments):
        with pytest.raises(RuntimeError, match="fewer items"):
            read()


def test_loops_over_blocks_and_uses_that_a_pass_changes(context):
    module = ir.Module.parse(BRANCHY)
    body = module.body.operations[0].body
    blocks, begun, uses = iter(body), iter(body), body.blocks[1].arguments[0].uses
    next(begun), next(begun)
    assert next(blocks) == body.blocks[0]
    run_passes(module, "canonicalize")
    assert list(blocks) == []
    for iterator in (begun, uses):
        with pytest.raises(RuntimeError, match=r"erased|invalidated"):
            next(iterator)


def test_a_loop_over_uses_stays_with_its_value(context):
    with function_body("i32", "i32") as (_, x, y):
        ops = [arith.AddIOp(y, y), arith.MulIOp(x, x), arith.SubIOp(x, x)]
    users = []
    for use in x.uses:
        users.append(use.owner)
        use.owner.operation.replace_uses_of_with(x, y)
    assert users == [ops[2], ops[1]]


def test_a_use_whose_op_has_lost_operands(context):
    module = ir.Module.parse("""func.func @f(%c: i1, %x: i32) {
      cf.br ^loop(%x, %x : i32, i32)
    ^loop(%unused: i32, %i: i32):
      %next = arith.muli %i, %i : i32
      vector.print %next : i32
      cf.cond_br %c, ^loop(%x, %next : i32, i32), ^end
    ^end:
      return
    }""")
    (use,) = module.body.operations[0].arguments[0].uses
    branch = use.owner
    run_passes(module, "canonicalize")
    assert len(branch.operands) == 2
    with pytest.raises(RuntimeError, match="gained or lost operands"):
        _ = use.operand_number


CHAIN = """func.func @f(%x: i32) {
  %0 = arith.addi %x, %x : i32
  %1 = arith.muli %x, %x : i32
  %2 = arith.subi %x, %x : i32
  return
}"""


@pytest.mark.parametrize("order", ir.WalkOrder)
@pytest.mark.parametrize(
    ("erased", "rest"),
    [
        ([0], ["arith.muli", "arith.subi", "func.return"]),
        ([1], ["arith.subi", "func.return"]),
        ([1, 2], ["func.return"]),
        ([2], ["arith.muli", "func.return"]),
        (["function"], []),
        ([0, 1], "loop over a list"),
    ],
)
def test_a_walk_skips_what_its_callback_erases(context, order, erased, rest):
    module, seen = ir.Module.parse(CHAIN), []

    def visit(op):
        if op.name == "arith.addi":
            ops = dict(enumerate(op.block), function=op.parent)
            for key in erased:
                ops[key].erase()
        elif op.name not in ("func.func", "builtin.module"):
            seen.append(op.name)
        return ir.WalkResult.ADVANCE

    if isinstance(rest, str):
        with pytest.raises(RuntimeError, match=rest):
            module.operation.walk(visit, order)
    else:
        module.operation.walk(visit, order)
        assert seen == rest


def test_a_walk_whose_callback_runs_a_pass(context):
    module = ir.Module.parse(BRANCHY)

    def visit(op):
        if op.name == "arith.addi":
            run_passes(module, "canonicalize")
        return ir.WalkResult.ADVANCE

    with pytest.raises(RuntimeError, match="have been erased"):
        module.operation.walk(visit)
    with pytest.raises(RuntimeError, match="must return a WalkResult, but returned NoneType"):
        module.operation.walk(lambda op: None)


def test_a_walk_of_symbol_tables_skips_what_is_erased(context):
    module, seen = ir.Module.parse("module @a {} module @b {} module @c {}"), []

    def visit(op, _):
        if not seen:
            module.body.operations[1].erase()
        seen.append(op.attributes.get("sym_name"))

    ir.SymbolTable.walk_symbol_tables(module.operation, True, visit)
    assert [name and name.value for name in seen] == ["a", "c", None]


def test_a_symbol_table_after_passes(context):
    module = ir.Module.parse("func.func private @g() { return }\nfunc.func @f() { return }")
    table = ir.SymbolTable(module.operation)
    run_passes(module, "symbol-dce,convert-func-to-llvm")
    assert table["f"].operation.name == "llvm.func"
    assert "g" not in table
    assert table.insert(func.FuncOp("g", ([], []), visibility="private")).value == "g"
    table["g"].erase()
    with pytest.raises(KeyError):
        table["g"]


def test_a_symbol_table_that_is_kept_lets_go_of_what_it_erased(context):
    module = ir.Module.parse("func.func private @kept()")
    table, addresses = ir.SymbolTable(module.operation), set()
    for _ in range(50_000):
        function = func.FuncOp("g", ([], []), visibility="private")
        assert table.insert(function).value == "g"
        addresses.add(hash(function))
        table.erase(function)
    assert "kept" in table
    # A sanitizer's allocator holds back freed memory itself.
    assert len(addresses) < 25_000 or "ASAN_OPTIONS" in os.environ


def test_a_symbol_table_whose_op_is_erased(context):
    module = ir.Module.parse("module { func.func private @g() }\nmodule {}")
    table = ir.SymbolTable(module.body.operations[0])
    module.body.operations[0].erase()
    for use in (lambda: "g" in table, lambda: table["g"]):
        with pytest.raises(RuntimeError, match="invalidated"):
            use()


def test_a_symbol_table_in_a_pattern(context):
    module = ir.Module.parse("func.func private @old()\n" + CHAIN)

    def declare(op, rewriter):
        table = ir.SymbolTable(module.operation)
        if "old" in table:
            table.insert(func.FuncOp("f", ([], []), visibility="private", ip=False))
            del table["old"]

    patterns = rewrite.RewritePatternSet()
    patterns.add(func.ReturnOp, declare)
    assert rewrite.apply_patterns_and_fold_greedily(module, patterns)
    assert [op.name.value for op in module.body] == ["f", "f_0"]


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda m, f: ir.SymbolTable(m).erase(f.entry_block.operations[0]), "not a symbol"),
        (lambda m, f: ir.SymbolTable(ir.Module.create().operation).insert(f), "in another op"),
        (
            lambda m, f: (MyInt.load(), f.clone(ir.InsertionPoint(f)), ir.SymbolTable(m)),
            "two symbols named",
        ),
        (lambda m, f: m.block, "not in a block"),
        (lambda m, f: ir.InsertionPoint(m), "not in a block"),
        (lambda m, f: ir.InsertionPoint.after(m), "not in a block"),
        (lambda m, f: f.is_before_in_block(f.entry_block.operations[0]), "not in the same block"),
        (lambda m, f: m.regions[0].blocks[0].append_to(f.body), "destination is inside it"),
    ],
)
def test_mistakes_on_which_mlir_would_abort(context, mistake, message):
    module = ir.Module.parse(CHAIN)
    with pytest.raises(ValueError, match=message):
        mistake(module.operation, module.body.operations[0])
    assert "arith.subi" in op_names(module)
