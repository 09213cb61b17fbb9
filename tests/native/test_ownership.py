"""IR stays in its context, and outlives its uses."""

import gc
import io
import operator
import weakref

import pytest
from mlir import ir
from mlir import rewrite as stock_rewrite
from mlir.dialects import arith, func
from mlir.passmanager import PassManager
from myint import MyInt, NegOp
from support import body_names, op_names, run_passes

pytestmark = pytest.mark.isolated

TEXT = """func.func @f(%x: i32) -> i32 {
  %0 = arith.addi %x, %x : i32
  cf.br ^next
^next:
  return %0 : i32
}"""


class Sample:
    def __init__(self):
        MyInt.load()
        self.module = ir.Module.parse(TEXT)
        self.function = self.module.body.operations[0]
        self.block = self.function.entry_block
        self.op, self.branch = self.block
        self.value = self.block.arguments[0]
        self.type, self.location = self.value.type, self.op.location
        self.attribute, self.number = ir.UnitAttr.get(), ir.IntegerAttr.get(self.type, 1)
        self.dimension = ir.AffineDimExpr.get(0)
        self.ip = ir.InsertionPoint(self.op)
        self.detached = func.FuncOp(
            "g", ([], []), visibility="private", loc=self.location, ip=False
        )


def create(**arguments):
    return ir.Operation.create("builtin.unrealized_conversion_cast", **arguments)


def within(scope, action):
    with scope:
        action()


JOINS = {
    "clone": lambda a, b: b.op.clone(ip=a.ip),
    "clone by default": lambda a, b: within(a.ip, b.op.clone),
    "insert": lambda a, b: a.ip.insert(b.detached),
    "append": lambda a, b: a.block.append(b.detached),
    "move": lambda a, b: b.op.move_before(a.op),
    "move a block": lambda a, b: b.block.append_to(a.function.body),
    "operand": lambda a, b: create(operands=[b.value], ip=a.ip),
    "operand, detached": lambda a, b: create(operands=[b.value]),
    "result": lambda a, b: create(results=[b.type]),
    "attribute": lambda a, b: create(attributes={"a": b.attribute}),
    "successor": lambda a, b: create(successors=[b.block]),
    "location": lambda a, b: within(a.ip, lambda: create(loc=b.location)),
    "place": lambda a, b: create(ip=b.ip),
    "stock builder": lambda a, b: arith.addi(a.value, b.value),
    "group": lambda a, b: func.ReturnOp(b.block.arguments),
    "our builder": lambda a, b: NegOp(b.value, ip=a.ip),
    "set an operand": lambda a, b: a.op.operands.__setitem__(0, b.value),
    "set a successor": lambda a, b: a.branch.successors.__setitem__(0, b.block),
    "set an attribute": lambda a, b: a.op.attributes.__setitem__("a", b.attribute),
    "set a location": lambda a, b: setattr(a.op, "location", b.location),
    "set a type": lambda a, b: a.value.set_type(b.type),
    "set an argument's location": lambda a, b: a.value.set_location(b.location),
    "replace uses": lambda a, b: a.value.replace_all_uses_with(b.value),
    "replace an op's uses": lambda a, b: a.op.operation.replace_uses_of_with(a.value, b.value),
    "add an argument": lambda a, b: a.block.add_argument(b.type, a.location),
    "add a block": lambda a, b: a.function.body.blocks.append(b.type),
    "add a block by default": lambda a, b: b.block.create_after(b.type),
    "add a symbol": lambda a, b: ir.SymbolTable(a.module.operation).insert(b.detached),
    "array": lambda a, b: ir.ArrayAttr.get([b.attribute]),
    "longer array": lambda a, b: operator.add(ir.ArrayAttr.get([]), [b.attribute]),
    "memory space": lambda a, b: ir.UnrankedMemRefType.get(a.type, b.number),
    "map": lambda a, b: ir.AffineMap.get(1, 0, [b.dimension]),
    "dictionary": lambda a, b: ir.DictAttr.get({"a": b.attribute}),
    "function type": lambda a, b: ir.FunctionType.get([b.type], []),
    "fused location": lambda a, b: ir.Location.fused([a.location, b.location]),
    "passes": lambda a, b: PassManager().run(b.module.operation),
}


@pytest.mark.parametrize("join", JOINS)
def test_joining_two_contexts_is_refused(context, join):
    ours = Sample()
    with ir.Context():
        theirs = Sample()
    before = str(ours.module), str(theirs.module)
    with pytest.raises(ValueError, match="different Context"):
        JOINS[join](ours, theirs)
    assert (str(ours.module), str(theirs.module)) == before
    del theirs
    gc.collect()
    assert ours.module.operation.verify()


@pytest.mark.parametrize("build", [NegOp, lambda value, ip: arith.AddIOp(value, value, ip=ip)])
@pytest.mark.parametrize("parse", [ir.Module.parse, lambda text: ir.Operation.parse(text).clone()])
def test_ir_lives_while_other_ir_uses_it(context, parse, build):
    MyInt.load()
    module, source = ir.Module.create(), parse(TEXT)
    function = source.body.operations[0] if isinstance(source, ir.Module) else source
    user = build(function.arguments[0], ip=ir.InsertionPoint(module.body))
    del source, function
    gc.collect()
    assert "arith.addi" in str(user.operands[0].owner.owner)
    assert user.name in str(module)
    with pytest.raises(ir.MLIRError):
        module.operation.verify()
    user.erase()
    assert module.operation.verify()


def test_modules_that_use_each_other_die_with_their_context():
    count = ir.Context._get_live_count()
    with ir.Context(), ir.Location.unknown():
        modules = [ir.Module.parse(TEXT) for _ in range(200)]
        functions = [module.body.operations[0] for module in modules]
        for user, definer in zip(functions, functions[1:] + functions[:1], strict=True):
            user.entry_block.operations[0].operands[0] = definer.arguments[0]
    del modules, functions, user, definer
    assert ir.Context._get_live_count() == count


def test_a_module_inside_another(context):
    for survivor in ("outer", "inner"):
        modules = {"outer": ir.Module.create(), "inner": ir.Module.parse(TEXT)}
        modules["outer"].body.append(modules["inner"].operation)
        module = modules[survivor]
        del modules
        if survivor == "outer":
            assert "arith.addi" in op_names(module)
        else:
            with pytest.raises(RuntimeError, match="invalidated"):
                str(module)


def test_erasing_or_detaching_the_op_of_a_module(context):
    module = ir.Module.parse(TEXT)
    module.operation.detach_from_parent()
    assert "arith.addi" in op_names(module)
    module.operation.erase()
    for use in (lambda: module.body, lambda: run_passes(module, "cse"), lambda: hash(module)):
        with pytest.raises(RuntimeError, match="invalidated"):
            use()
    gone = weakref.ref(module)
    module = None
    assert gone() is None


def test_an_op_with_several_handles_has_one_owner(context):
    module = ir.Module.parse(TEXT)
    first, second, third = (module.body.operations[0].operation for _ in range(3))
    first.detach_from_parent()
    second.detach_from_parent()
    del first
    module.body.append(third)
    with pytest.raises(ValueError, match="already attached"):
        ir.InsertionPoint(module.body).insert(second)
    second.detach_from_parent()
    del second
    assert "arith.addi" in str(third)


@pytest.mark.parametrize(
    "erase",
    [
        lambda module: module.body.operations[0].erase(),
        lambda module: ir.SymbolTable(module.operation).__delitem__("f"),
        lambda module: module.operation.erase(),
    ],
)
@pytest.mark.parametrize(
    "use",
    [
        lambda block: create(operands=block.arguments),
        lambda block: create(operands=block.operations[0].results),
        lambda block: ir.Operation.create("cf.br", successors=[block]),
    ],
)
def test_erasing_what_other_ir_uses_is_refused(context, use, erase):
    module = ir.Module.parse(TEXT)
    user = use(module.body.operations[0].entry_block)
    with pytest.raises(ValueError, match="still uses it"):
        erase(module)
    del user
    erase(module)


def test_garbage_does_not_count_as_a_user(context):
    module = ir.Module.parse(TEXT)
    value = module.body.operations[0].arguments[0]
    for _ in range(5):
        value = arith.addi(value, value)
    del value
    module.body.operations[0].erase()
    assert op_names(module) == []


def test_the_stock_rewriter_cannot_erase_a_used_op(context):
    def erase(op, rewriter):
        with pytest.raises(ValueError, match="still uses it"):
            rewriter.erase_op(op)
        return True

    patterns, module = stock_rewrite.RewritePatternSet(), ir.Module.parse(TEXT)
    patterns.add(arith.AddIOp, erase)
    stock_rewrite.walk_and_apply_patterns(module.operation, patterns.freeze())
    assert "arith.addi" in body_names(module)


@pytest.mark.parametrize("pipeline", ["symbol-dce", "inline"])
def test_a_pass_cannot_delete_what_a_detached_op_uses(context, pipeline):
    MyInt.load()
    module = ir.Module.parse(TEXT + TEXT.replace("@f", "private @g"))
    copies = [function.entry_block.operations[0].clone() for function in module.body]
    with pytest.raises(ValueError, match="'arith.addi'.* is not in the IR, but uses a value"):
        run_passes(module, pipeline)
    copies.pop().erase()
    assert op_names(run_passes(module, pipeline)).count("func.func") == 1
    assert copies[0].lhs == module.body.operations[0].arguments[0]


def test_each_pass_is_checked_while_a_detached_op_uses_the_ir(context):
    MyInt.load()
    module = ir.Module.parse(TEXT)
    copy = module.body.operations[0].entry_block.operations[0].clone()
    with pytest.raises(ir.MLIRError, match="symbol-dce cannot run: 'arith.addi'"):
        run_passes(module, "symbol-privatize,symbol-dce")
    assert copy.lhs == module.body.operations[0].arguments[0]


@pytest.mark.parametrize(
    "use",
    [
        lambda op, _: str(op),
        lambda op, _: str(op.result),
        lambda op, _: op.write_bytecode(io.BytesIO()),
        lambda op, _: op.clone(),
        lambda op, module: module.body.append(op) or str(module),
        lambda op, module: module.body.append(op) or module.dump(),
        lambda op, module: module.body.append(op) or op.get_asm(assume_verified=True),
    ],
)
def test_a_detached_op_whose_operand_a_pass_has_erased(context, use):
    MyInt.load()
    module = ir.Module.parse("func.func @f(%x: i32) { %0 = arith.muli %x, %x : i32 func.return }")
    op = NegOp(module.body.operations[0].entry_block.operations[0])
    assert body_names(run_passes(module, "canonicalize")) == []
    with pytest.raises(ValueError, match="a pass has erased one of its operands"):
        use(op, module)
