"""The text of a random program over a random dialect and some stock ones."""

import itertools

CELL, BOX = "memref<i32>", "!o.box"


class Scope:
    """The values that an op may use, by type."""

    def __init__(self, random, values):
        self.random, self.values = random, {type: list(names) for type, names in values.items()}

    def nested(self):
        return Scope(self.random, self.values)

    def pick(self, type="i32"):
        # Mostly recent ones, so that ops meet.
        return self.random.choice(self.values[type][-self.random.choice([1, 2, 4, 99]) :])


class RandomProgram:
    def __init__(self, random, dialect):
        self.random, self.dialect = random, dialect
        self.lines, self.functions, self.counter = [], [], itertools.count()
        for index in range(random.randint(0, 2)):
            self.function(f"f{index}")
        self.function("main")
        self.text = "\n".join(self.lines)

    def chance(self, probability):
        return self.random.random() < probability

    def fresh(self, sigil="%v"):
        return f"{sigil}{next(self.counter)}"

    def define(self, scope, type, text):
        name = self.fresh()
        self.lines.append(f"{name} = {text}")
        scope.values.setdefault(type, []).append(name)
        return name

    def attributes(self, name, *others):
        key = self.dialect.specs[name].key
        if key == "required" or (key and self.chance(0.4)):
            others += (f"key = {self.random.randint(0, 2)}",)
        return "{" + ", ".join(others) + "}"

    def op(self, scope, name, operands, type="i32", *attributes, regions=None):
        """One of our ops. `operands` are pairs of a value and its type."""
        values, types = (", ".join(each[i] for each in operands) for i in (0, 1))
        if self.dialect.specs[name].has_region:
            regions = [self.region(scope, 0, 0) if self.chance(0.8) else "{}"]
        held = f"({', '.join(regions)})" if regions else ""
        text = f'"{name}"({values}) {held} {self.attributes(name, *attributes)} : ({types}) -> '
        if type is None:
            return self.lines.append(text + "()")
        return self.define(scope, type, text + type)

    def region(self, scope, num_arguments, depth):
        outer, self.lines, scope = self.lines, [], scope.nested()
        arguments = [self.fresh() for _ in range(num_arguments)]
        scope.values["i32"] += arguments
        self.lines.append(f"^entry({', '.join(f'{each}: i32' for each in arguments)}):")
        self.statements(scope, self.random.randint(0, 3), depth)
        self.op(scope, "o.yield", [(scope.pick(), "i32")], None)
        text, self.lines = "{\n" + "\n".join(self.lines) + "\n}", outer
        return text

    def width(self):
        return "i8" if self.dialect.converts and self.chance(0.3) else "i32"

    def narrowed(self, scope, type):
        value = scope.pick()
        if type == "i8":
            value = self.define(scope, type, f"arith.trunci {value} : i32 to i8")
        return value, type

    def widen(self, scope, value, type):
        if type == "i8":
            self.define(scope, "i32", f"arith.extsi {value} : i8 to i32")

    def function(self, name):
        is_main = name == "main"
        is_ours = self.chance(0.6)
        takes, gives = ("i32", "i32") if is_main else (self.width(), self.width())
        header = f"@{name}(%x: {takes}, %c: i1, %p: {CELL}, %q: {CELL}) -> {gives}"
        attributes = f"attributes {self.attributes('o.func')}" if is_ours else ""
        self.lines.append(
            f"{'o' if is_ours else 'func'}.func {'' if is_main else 'private'} {header} "
            f"{attributes} {{"
        )
        scope = Scope(self.random, {takes: ["%x"], "i1": ["%c"], CELL: ["%p", "%q"]})
        self.constant(scope, "i32")
        self.constant(scope, BOX)
        self.widen(scope, "%x", takes)
        self.statements(scope, self.random.randint(2, 12 if is_main else 4), 2)
        exits = [scope]
        if self.chance(0.4):
            exits = [scope.nested(), scope.nested()]
            self.branch(scope)
        for label, each in zip(("^yes", "^no"), exits, strict=False):
            if len(exits) == 2:
                each.values["i32"].append(self.fresh())
                self.lines.append(f"{label}({each.values['i32'][-1]}: i32):")
                self.statements(each, self.random.randint(0, 2), 1)
            if is_main:
                self.lines += [f"vector.print {each.pick()} : i32" for _ in range(3)]
            if is_ours:
                terminator = self.random.choice(["o.return"] * 4 + ["o.leave", "o.loud_return"])
                # Only a ReturnLike op is checked, and converted.
                type = gives if terminator == "o.leave" or self.chance(0.8) else self.width()
                self.op(each, terminator, [self.narrowed(each, type)], None)
            else:
                self.lines.append("return {} : {}".format(*self.narrowed(each, gives)))
        self.lines.append("}")
        self.functions.append((name, takes, gives))

    def branch(self, scope):
        condition, yes, no = scope.pick("i1"), scope.pick(), scope.pick()
        if self.chance(0.5):
            self.lines.append(f"cf.cond_br {condition}, ^yes({yes} : i32), ^no({no} : i32)")
        else:
            self.lines.append(
                f'"o.cond_br"({condition}, {yes}, {no})[^yes, ^no] '
                "{operandSegmentSizes = array<i32: 1, 1, 1>} : (i1, i32, i32) -> ()"
            )

    def statements(self, scope, count, depth):
        kinds = [self.constants, self.arithmetic, self.boxes, self.memory, self.memory, self.show]
        if depth:
            kinds += [self.law, self.law, self.call, lambda scope: self.flow(scope, depth - 1)]
        for _ in range(count):
            self.random.choice(kinds)(scope)

    def constant(self, scope, type):
        number = self.random.choice([0, 1, 5, 200, -1])
        if type == "i32" and self.chance(0.4):
            return self.define(scope, type, f"arith.constant {number} : i32")
        value = f"value = {number} : {self.random.choice(['i32', 'i32', 'i64'])}"
        return self.op(scope, self.random.choice(["o.const", "o.other_const"]), [], type, value)

    def constants(self, scope):
        self.constant(scope, self.random.choice(["i32", BOX]))
        if self.chance(0.2):
            self.array(scope)
        if self.chance(0.3):
            self.define(scope, "i1", f"arith.constant {self.random.choice(['true', 'false'])}")

    def array(self, scope):
        """Its numbers may be wider than its type."""
        element = self.random.choice(["i32", "i64"])
        value = f"value = dense<[[5, {self.random.randint(-2, 200)}]]> : tensor<1x2x{element}>"
        grid = self.op(scope, "o.array", [], "tensor<1x2xi32>", value)
        text = f"tensor.collapse_shape {grid} [[0, 1]] : tensor<1x2xi32> into tensor<2xi32>"
        row = self.define(scope, "tensor<2xi32>", text)
        index = self.define(scope, "index", "arith.constant 1 : index")
        self.define(scope, "i32", f"tensor.extract {row}[{index}] : tensor<2xi32>")

    def arithmetic(self, scope):
        a, b = scope.pick(), scope.pick()
        match self.random.choice(["addi", "addi", "muli", "add", "cmpi", "select", "scale"]):
            case "add":
                self.op(scope, "o.add", [(a, "i32"), (b, "i32")])
            case "cmpi":
                self.define(scope, "i1", f"arith.cmpi ult, {a}, {b} : i32")
            case "select":
                self.define(scope, "i32", f"arith.select {scope.pick('i1')}, {a}, {b} : i32")
            case "scale":
                real = self.define(scope, "f64", f"arith.uitofp {a} : i32 to f64")
                scaled = self.op(scope, "o.scale", [(real, "f64")], "f64")
                self.lines.append(f"vector.print {scaled} : f64")
            case name:
                self.define(scope, "i32", f"arith.{name} {a}, {b} : i32")

    def boxes(self, scope):
        a, b = scope.pick(BOX), scope.pick(BOX)
        match self.random.choice(["add", "add", "none", "none", "none", "select", "tensor"]):
            case "add":
                self.op(scope, "o.add", [(a, BOX), (b, BOX)], BOX)
            case "select":
                self.define(scope, BOX, f"arith.select {scope.pick('i1')}, {a}, {b} : {BOX}")
            case "tensor":
                type = f"tensor<2x{BOX}>"
                pair = self.define(scope, type, f"tensor.from_elements {a}, {b} : {type}")
                index = self.define(scope, "index", "arith.constant 1 : index")
                self.define(scope, BOX, f"tensor.extract {pair}[{index}] : {type}")
        self.op(scope, "o.unbox", [(scope.pick(BOX), BOX)])
        self.show(scope)

    def show(self, scope):
        self.lines.append(f"vector.print {scope.pick()} : i32")

    def write(self, scope):
        if self.chance(0.3):
            self.op(scope, "o.clobber", [(scope.pick(), "i32")], None)
        else:
            self.lines.append(f"memref.store {scope.pick()}, {scope.pick(CELL)}[] : {CELL}")

    def memory(self, scope):
        cell, other = scope.pick(CELL), scope.pick()
        name = self.random.choice(["o.load", "o.load", "o.next", "memref.load"])
        if name in self.dialect.specs:
            value = self.op(scope, name, [(cell, CELL)])
        else:
            marked = "{nontemporal = true}" if self.chance(0.3) else ""
            value = self.define(scope, "i32", f"memref.load {cell}[] {marked} : {CELL}")
        if self.chance(0.4):
            self.write(scope)
        match self.random.choice(["add", "add", "store", "sub", "none"]):
            case "add":
                self.define(scope, "i32", f"arith.addi {value}, {other} : i32")
            case "store":
                self.lines.append(f"memref.store {value}, {cell}[] : {CELL}")
            case "sub":
                again = self.op(scope, "o.load", [(cell, CELL)])
                self.define(scope, "i32", f"arith.subi {value}, {again} : i32")

    def law(self, scope):
        name = self.random.choice(
            self.dialect.named(*["involution", "idempotent", "meet", "commutative", "cast"])
        )
        spec = self.dialect.specs[name]
        a, b = scope.pick(), scope.pick()
        extra = [(scope.pick("i1"), "i1")] if spec.extra == "flag" else [(scope.pick(), "i32")]
        for _ in range(self.random.randint(1, 3)):
            operands = [(a, "i32")]
            if spec.kind in ("meet", "commutative"):
                operands.append((b, "i32"))
            if spec.extra == "flag" or (spec.extra and self.chance(0.7)):
                operands += extra
            if spec.extra != "flag":
                self.random.shuffle(operands)
            result = self.op(scope, name, operands)
            a = result if self.chance(0.7) else a
            if self.chance(0.2):
                self.write(scope)
        self.show(scope)

    def call(self, scope):
        if not self.functions:
            return
        callee, takes, gives = self.random.choice(self.functions)
        if self.chance(0.4):
            takes, gives = self.width(), self.width()
        name = self.random.choice(self.dialect.named("call"))
        extra, attributes = self.dialect.specs[name].extra, [f"callee = @{callee}"]
        guard = [(scope.pick("i1"), "i1")] * (extra == "flag" or bool(extra and self.chance(0.5)))
        if extra == "optional":
            attributes.append(f"operandSegmentSizes = array<i32: {len(guard)}, 4>")
        others = [(scope.pick(type), type) for type in ("i1", CELL, CELL)]
        operands = [*guard, self.narrowed(scope, takes), *others]
        self.widen(scope, self.op(scope, name, operands, gives, *attributes), gives)
        self.show(scope)

    def flow(self, scope, depth):
        name = self.random.choice(self.dialect.named("flow"))
        spec = self.dialect.specs[name]
        regions = [
            self.region(scope, spec.produced + 1, depth) if self.chance(0.75) else "{}"
            for _ in spec.regions
        ]
        operands = [(scope.pick("i1"), "i1")] * bool(spec.extra) + [(scope.pick(), "i32")]
        self.op(scope, name, operands, regions=regions)
        self.show(scope)
