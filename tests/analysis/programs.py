"""Random programs over i32 with branches, regions, loops and calls, and a machine to run them."""

import itertools
import random

from flow import Flow
from mlir import ir


class Writer:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.numbers = itertools.count()
        self.lines, self.callees = [], []

    def new(self):
        return f"%v{next(self.numbers)}"

    def define(self, text):
        self.lines.append(f"{(name := self.new())} = {text}")
        return name

    def condition(self, values):
        if self.random.random() < 0.15:
            return self.define(f"arith.constant {self.random.choice(['true', 'false'])}")
        a, b = self.random.choices(values, k=2)
        return self.define(f"arith.cmpi slt, {a}, {b} : i32")

    def region(self, values, depth, end):
        values = self.ops(values, depth + 1)
        self.lines.append(f"{end} {self.random.choice(values)} : i32")

    def ops(self, values, depth):
        values, pick = list(values), self.random.choice
        for _ in range(self.random.randint(1, 4)):
            kind = self.random.randrange(9 if depth < 2 else 5)
            if kind == 0:
                new = self.define(f"arith.constant {self.random.randint(-3, 6)} : i32")
            elif kind == 1 and self.callees:
                arguments = f"{pick(values)}, {pick(values)}"
                new = self.define(
                    f"func.call @{pick(self.callees)}({arguments}) : (i32, i32) -> i32"
                )
            elif kind < 5:
                name = pick(["addi", "muli", "subi"])
                new = self.define(f"arith.{name} {pick(values)}, {pick(values)} : i32")
            elif kind < 7:
                dialect = pick(["scf", "flow"])
                new = self.define(f"{dialect}.if {self.condition(values)} -> i32 {{")
                self.region(values, depth, f"{dialect}.yield")
                self.lines.append("} else {")
                self.region(values, depth, f"{dialect}.yield")
                self.lines.append("}")
            else:
                new = self.loop(values, depth)
            values.append(new)
        return values

    def loop(self, values, depth):
        count = self.define(f"arith.constant {self.random.randint(0, 3)} : index")
        index, carried, first = self.new(), self.new(), self.random.choice(values)
        if self.random.random() < 0.5:
            zero, one = (self.define(f"arith.constant {n} : index") for n in (0, 1))
            head = f"scf.for {index} = {zero} to {count} step {one} iter_args({carried} = {first})"
            new, end = self.define(head + " -> i32 {"), "scf.yield"
        else:
            head = f"flow.repeat {count} from {first} : i32 -> i32"
            new, end = self.define(f"{head} {{ ^b({index}: index, {carried}: i32):"), "flow.yield"
        self.region([*values, carried], depth, end)
        self.lines.append("}")
        return new

    def function(self, name, visibility):
        pick, count = self.random.choice, self.random.randint(1, 5)
        self.lines.append(f"func.func {visibility} @{name}(%a: i32, %b: i32) -> i32 {{")
        shared = values = self.ops(["%a", "%b"], 0)
        for block in range(1, count + 1):
            targets = [f"^b{self.random.randint(1, count)}({pick(values)} : i32)" for _ in "ab"]
            if self.random.random() < 0.2:
                self.lines.append(f"cf.br {targets[0]}")
            else:
                branch = pick(["cf.cond_br", "flow.cond_br"])
                self.lines.append(f"{branch} {self.condition(values)}, {', '.join(targets)}")
            self.lines.append(f"^b{block}({(argument := self.new())}: i32):")
            values = self.ops([*shared, argument], 0)
        self.lines.append(f"return {pick(values)} : i32 }}")
        self.callees.append(name)


def random_module(seed):
    if not ir.Context.current.is_registered_operation("flow.if"):
        Flow.load()
    writer = Writer(seed)
    for name, visibility in (("f", "private"), ("g", "private"), ("main", "")):
        writer.function(name, visibility)
    return ir.Module.parse("\n".join(writer.lines))


def all_ops(root):
    ops = []
    root.operation.walk(lambda op: ops.append(op.opview) or ir.WalkResult.ADVANCE)
    return ops[:-1]


class OutOfFuel(Exception):
    pass


ARITHMETIC = {
    "arith.addi": lambda a, b: a + b,
    "arith.subi": lambda a, b: a - b,
    "arith.muli": lambda a, b: a * b,
    "arith.cmpi": lambda a, b: a < b,
}


class Machine:
    """`events` has ("define", frame, value, number), ("use", frame, value) and ("done", frame, op).

    Each value in `spoilt` gets another number than it should.
    """

    def __init__(self, module, spoilt=()):
        self.functions = {op.sym_name.value: op for op in module.body}
        self.spoilt, self.events, self.frames = set(spoilt), [], itertools.count()

    def run(self, *arguments):
        """None if it takes too long."""
        try:
            return self.call("main", arguments)
        except OutOfFuel:
            return None

    def call(self, name, arguments):
        return self.region(self.functions[name].body, arguments, next(self.frames), {})

    def region(self, region, arguments, frame, numbers):
        def define(values, given):
            for value, number in zip(values, given, strict=True):
                numbers[value] = (number + (value in self.spoilt) + 2**31) % 2**32 - 2**31
                self.events.append(("define", frame, value, numbers[value]))

        block = region.blocks[0]
        while True:
            define(block.arguments, arguments)
            for op in block:
                if len(self.events) > 1500:
                    raise OutOfFuel
                name, given = op.operation.name, [numbers[each] for each in op.operands]
                self.events += [("use", frame, each) for each in op.operands]
                if name.endswith((".yield", ".return")):
                    return given
                if name.endswith("br"):
                    taken = 0 if len(given) == 1 or given[0] else 1
                    block, arguments = op.successors[taken], [given[taken - len(op.successors)]]
                    break
                define(op.results, self.results(op, name, given, frame, numbers))
                self.events.append(("done", frame, op))

    def results(self, op, name, given, frame, numbers):
        if name == "arith.constant":
            return [int(op.value.value)]
        if name == "func.call":
            return self.call(op.callee.value, given)
        if name.endswith(".if"):
            return self.region(op.regions[not given[0]], [], frame, numbers)
        if name in ARITHMETIC:
            return [ARITHMETIC[name](*given)]
        carried = given[-1:]
        for index in range(*given[:-1]):
            carried = self.region(op.regions[0], [index, *carried], frame, numbers)
        return carried
