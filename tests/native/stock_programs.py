"""Prints what random, correct programs over the stock bindings see.

Usage: stock_programs.py FIRST_SEED COUNT [MODULE_TO_IMPORT]

A program is correct if it uses no handle on what has been erased. So each step finds its
handles afresh, but for a few kept ones that are dropped before anything erases their op.
"""

import importlib
import itertools
import os
import random
import sys

if __name__ == "__main__" and sys.argv[3:]:
    importlib.import_module(sys.argv[3])

from mlir import ir, rewrite
from mlir.dialects import arith, func, scf
from mlir.passmanager import PassManager

START = """
func.func private @helper(%a: i32) -> i32 {
  %0 = arith.muli %a, %a : i32
  return %0 : i32
}
func.func @main(%x: i32, %y: i32, %c: i1) -> i32 {
  %0 = arith.addi %x, %y : i32
  %1 = call @helper(%0) : (i32) -> i32
  cf.cond_br %c, ^left(%0 : i32), ^right
^left(%l: i32):
  cf.br ^join(%l : i32)
^right:
  cf.br ^join(%1 : i32)
^join(%r: i32):
  return %r : i32
}
"""
PIPELINES = ["canonicalize", "cse", "func.func(canonicalize,cse)", "inline", "symbol-dce", "sccp"]


def nested_ops(op):
    for region in op.regions:
        for block in region:
            for child in block:
                yield child
                yield from nested_ops(child)


def is_unused(op):
    return op.name.startswith("arith.") and not any(list(each.uses) for each in op.results)


def values_before(op):
    block = op.operation.block
    earlier = itertools.takewhile(lambda each: each != op, block)
    values = [*block.arguments, *(result for each in earlier for result in each.results)]
    return [value for value in values if str(value.type) == "i32"]


class Program:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.pick = self.random.choice
        self.module, self.other = ir.Module.parse(START), ir.Module.create()
        self.i32 = ir.IntegerType.get_signless(32)
        self.kept, self.owners = [], []
        self.names = (f"f{i}" for i in itertools.count())

    def inner_ops(self):
        return [op for op in nested_ops(self.module.operation) if not isinstance(op, func.FuncOp)]

    def some_op(self):
        return self.pick(self.inner_ops())

    def some_value(self):
        op = self.some_op()
        return self.pick(values_before(op) or [self.constant(ir.InsertionPoint(op)).result])

    def constant(self, ip):
        return arith.ConstantOp(self.i32, self.random.randrange(4), ip=ip)

    def erase(self, op):
        self.kept = [each for each in self.kept if each != op]
        op.erase()

    def new_function(self, **place):
        name = self.pick(["helper", next(self.names)]) if place else next(self.names)
        return func.FuncOp(name, ([], []), visibility="private", **place)

    def do_build(self):
        anchor = self.some_op()
        block = anchor.operation.block
        values = values_before(anchor) or [self.constant(ir.InsertionPoint(anchor)).result]
        operands = [self.pick(values), self.pick(values)]
        how = self.random.randrange(4)
        if how == 0:
            with ir.InsertionPoint(anchor):
                return self.pick([arith.addi, arith.muli, arith.subi])(*operands)
        if how == 1:
            where = {"ip": ir.InsertionPoint(anchor), "loc": ir.Location.name("given")}
            return ir.Operation.create("arith.xori", [self.i32], operands, **where)
        if how == 2:
            op = arith.AndIOp(*operands, ip=False)
            before = op.attached, op.result.owner.attached
            ir.InsertionPoint.at_block_terminator(block).insert(op)
            return before, op.attached, op
        return self.constant(ir.InsertionPoint.at_block_begin(block))

    def do_build_a_region(self):
        with ir.InsertionPoint(self.some_op()):
            op = scf.ExecuteRegionOp([self.i32])
            with ir.InsertionPoint(op.region.blocks.append()):
                scf.YieldOp([self.constant(None)])
        return op

    def do_read_an_op(self):
        op = self.some_op()
        block = op.operation.block
        return (
            (type(op).__name__, op.name, op.location, op.attached, op.parent.name),
            [*op.operands, *op.results, *op.operands[::-1], *op.results.types],
            op.operands + op.operands[1:],
            [len(each.arguments) for each in (*op.successors, *block.predecessors)],
            (op == op.operation, op == self.some_op(), op == 1, {op: 1}.get(op.operation)),
            (dict(op.attributes.items()), len(op.regions), block.operations[-1].name),
            op.is_before_in_block(block.operations[-1]),
        )

    def do_read_a_value(self):
        value = self.some_value()
        copy = ir.Value(value)
        return (
            (type(value).__name__, type(value.owner).__name__, value.type, value.get_name()),
            (copy == value, hash(copy) == hash(value), value.location),
            [(type(use).__name__, use.owner.name, use.operand_number) for use in value.uses],
        )

    def do_keep(self):
        self.kept.append(self.some_op())
        return self.kept

    def do_reuse_an_iterator(self):
        block = self.some_op().operation.block
        iterator, show = self.pick(
            [
                (iter(block), lambda op: op.name),
                (iter(block.operations), lambda op: op.name),
                (iter(block.region), lambda each: len(each.operations)),
                (iter(block.region.blocks), lambda each: len(each.arguments)),
                (self.some_value().uses, lambda use: use.operand_number),
            ]
        )
        first = [show(each) for each in iterator]
        taken = next(iterator, None)
        return type(iterator).__name__, first, taken is None, [show(each) for each in iterator]

    def do_change_while_looping(self):
        seen = []
        for op in self.some_op().operation.block:
            seen.append(op.name)
            if is_unused(op) and self.random.random() < 0.5:
                self.erase(op)
            elif self.random.random() < 0.2:
                self.constant(ir.InsertionPoint(op))
        return seen

    def do_redirect_uses(self):
        value = self.some_value()
        block = value.owner if isinstance(value, ir.BlockArgument) else value.owner.operation.block
        new = self.constant(ir.InsertionPoint.at_block_begin(block)).result
        if self.random.random() < 0.5:
            return value.replace_all_uses_with(new)
        for use in value.uses:
            if self.random.random() < 0.7:
                use.owner.operands[use.operand_number] = new
        return len(list(value.uses))

    def do_walk(self):
        order = self.pick([ir.WalkOrder.PRE_ORDER, ir.WalkOrder.POST_ORDER])
        seen = []

        def visit(op):
            seen.append((type(op).__name__, op.name, op.attached))
            if is_unused(op) and self.random.random() < 0.3:
                self.erase(op)
                return ir.WalkResult.SKIP
            return self.random.choices(list(ir.WalkResult), [30, 1, 3])[0]

        self.module.operation.walk(visit, walk_order=order)
        return seen

    def do_move(self):
        block = self.some_op().operation.block
        op = self.constant(ir.InsertionPoint.at_block_terminator(block))
        how, target = self.random.randrange(3), self.some_op()
        if op == target:
            return None
        if how == 0:
            op.move_before(target)
        elif how == 1:
            ir.InsertionPoint(target).insert(op.detach_from_parent())
        else:
            op.clone(ir.InsertionPoint(target))
        return op.attached, op.parent.name

    def do_change_arguments(self):
        block = self.some_op().operation.block
        added = block.add_argument(self.i32, ir.Location.current)
        arguments, seen = block.arguments, (added.arg_number, added.owner == block)
        block.erase_argument(added.arg_number)
        return seen, [arguments[i].type for i in range(len(block.arguments))]

    def do_move_a_block(self):
        first, second = (self.new_function(ip=False) for _ in range(2))
        block = first.body.blocks.append(self.i32)
        func.ReturnOp([], ip=ir.InsertionPoint(block.create_after()))
        block.append_to(second.body)
        return len(first.body.blocks), block.arguments[0].type, second.body.blocks[0] == block

    def use_symbols(self, op):
        table = ir.SymbolTable(op)
        function = self.new_function(ip=False)
        # The stock handle would take the op with it.
        self.owners.append(function)
        name = table.insert(function).value
        seen = [name, name in table, "nobody" in table, table["main"].name]
        if self.random.random() < 0.5:
            table.erase(function)
            return seen, name in table
        ir.SymbolTable.set_visibility(function, "public")
        func.ReturnOp([], ip=ir.InsertionPoint(function.add_entry_block()))
        return seen

    def do_use_symbols(self):
        found = []
        ir.SymbolTable.walk_symbol_tables(
            self.module.operation, True, lambda op, visible: found.append((op.name, visible))
        )
        return found, self.use_symbols(self.module.operation)

    def do_run_passes(self):
        self.kept.clear()
        PassManager.parse(f"builtin.module({self.pick(PIPELINES)})").run(self.module.operation)

    def do_run_a_python_pass(self):
        with ir.InsertionPoint(self.module.body):
            function = self.new_function()
        seen = []

        def outline(op, _):
            self.other.body.append(function)
            seen.extend([ir.Location.current, self.use_symbols(op)])
            seen.append(self.constant(ir.InsertionPoint(self.some_op())).location)

        manager = PassManager()
        manager.add(outline)
        manager.run(self.module.operation)
        return seen, function, self.kept

    def do_apply_a_pattern(self):
        def to_addition(op, rewriter):
            with rewriter.ip:
                rewriter.replace_op(op, arith.AddIOp(op.lhs, op.rhs))

        self.kept.clear()
        patterns = rewrite.RewritePatternSet()
        patterns.add(arith.SubIOp, to_addition)
        rewrite.walk_and_apply_patterns(self.module.operation, patterns.freeze())

    def do_make_a_mistake(self):
        op = self.some_op()
        block = op.operation.block
        erased = self.constant(ir.InsertionPoint(op))
        erased.erase()
        mistake = self.pick(
            [
                lambda: op.operands[9],
                lambda: op.results["x"],
                lambda: block.operations[999],
                lambda: block.arguments[-9],
                lambda: op.attributes["none"],
                lambda: erased.name,
                lambda: str(erased),
                lambda: erased.clone,
                lambda: self.constant(ir.InsertionPoint(block)),
                lambda: ir.InsertionPoint(op).insert(
                    op.operation.block.operations[0].parent.parent
                ),
                lambda: self.constant(False).parent,
                lambda: ir.SymbolTable(op),
                lambda: ir.SymbolTable(self.module.operation)["nobody"],
                lambda: arith.AddIOp(1, 2),
                lambda: op.walk(lambda _: 1 / 0),
                lambda: op.walk(),
            ]
        )
        try:
            mistake()
        except Exception as error:
            return type(error).__name__
        return None


STEPS = [name for name in vars(Program) if name.startswith("do_")]


def show(seen):
    if isinstance(seen, dict):
        seen = list(seen.items())
    if isinstance(seen, list | tuple):
        return f"[{', '.join(map(show, seen))}]"
    return str(seen)


def run(seed):
    with ir.Context(), ir.Location.name("outer"):
        program = Program(seed)
        for step in program.random.choices(STEPS, k=40):
            print(seed, step, show(getattr(program, step)()))
        print(program.module.operation.verify(), program.module, program.other)
        program.module.operation.print(enable_debug_info=True)
    return program


if __name__ == "__main__":
    first, count = map(int, sys.argv[1:3])
    programs = [run(seed) for seed in range(first, first + count)]
    # The stock bindings would free the inserted symbols twice.
    sys.stdout.flush()
    os._exit(0)
