"""Runs a program of the random dialect. Integers are held as unsigned."""

import operator

from mlir import ir

BINARY = {
    "arith.addi": operator.add,
    "arith.andi": operator.and_,
    "arith.muli": operator.mul,
    "arith.mulf": operator.mul,
    "arith.ori": operator.or_,
    "arith.subi": operator.sub,
    "arith.xori": operator.xor,
    "o.add": operator.add,
}
KEEPS_NUMBER = ("arith.extui", "arith.trunci", "o.unbox", "tensor.collapse_shape")


def wrapped(value, type):
    if not isinstance(value, int):
        return value
    return value % 2 ** (type.width if isinstance(type, ir.IntegerType) else 32)


def number(op, name):
    return op.attributes[name].value if name in op.attributes else 0


def constant(op):
    value = op.attributes["value"]
    return [value[0], value[1]] if isinstance(value, ir.DenseElementsAttr) else value.value


class Machine:
    def __init__(self, dialect, module):
        self.dialect = dialect
        self.functions = {op.attributes["sym_name"].value: op for op in module.body}

    def observe(self, x, flag, aliased):
        """The result of `main`, its effects in order, and the memory that it leaves."""
        self.effects = []
        self.p = [3]
        self.q = self.p if aliased else [4]
        result = self.call("main", [x, flag, self.p, self.q])
        return result, self.effects, self.p, self.q

    def call(self, name, arguments):
        function = self.functions[name]
        type = function.attributes["function_type"].value
        arguments = [wrapped(*pair) for pair in zip(arguments, type.inputs, strict=True)]
        results = self.run(function.regions[0], arguments, {})
        if key := number(function, "key"):
            results = [each + key for each in results]
        return [wrapped(*pair) for pair in zip(results, type.results, strict=True)]

    def run(self, region, arguments, values):
        block = region.blocks[0]
        while True:
            values.update(zip(block.arguments, arguments, strict=True))
            *body, last = (op.operation for op in block)
            for op in body:
                results = self.execute(op, [values[each] for each in op.operands], values)
                for result, value in zip(op.results, results, strict=True):
                    values[result] = wrapped(value, result.type)
            arguments = [values[each] for each in last.operands]
            if len(last.successors) == 2:
                split = 1 + last.attributes["operandSegmentSizes"][1]
                block = last.successors[0 if arguments[0] else 1]
                arguments = arguments[1:split] if arguments[0] else arguments[split:]
            elif len(last.successors) == 1:
                block = last.successors[0]
            else:
                if last.name == "o.loud_return":
                    self.effects.append("return")
                key = number(last, "key")
                return [
                    wrapped(value + key, operand.type) if key else value
                    for value, operand in zip(arguments, last.operands, strict=True)
                ]

    def execute(self, op, operands, values):
        if op.name in BINARY:
            return [BINARY[op.name](*operands)]
        if op.name in KEEPS_NUMBER:
            return operands
        if spec := self.dialect.specs.get(op.name):
            return self.execute_ours(op, spec, operands, values)
        match op.name, *operands:
            case ("arith.constant",):
                return [constant(op)]
            case "arith.extsi", x:
                sign = 2 ** (op.operands[0].type.width - 1)
                return [(x ^ sign) - sign]
            case "arith.uitofp", x:
                return [float(x)]
            case "arith.cmpi", a, b:
                # The unsigned predicates, by their numbers.
                return [{6: a < b, 7: a <= b, 8: a > b, 9: a >= b}[number(op, "predicate")]]
            case "arith.select", condition, a, b:
                return [a if condition else b]
            case "tensor.from_elements", *elements:
                return [elements]
            case "tensor.extract", elements, *_, index:
                return [elements[index]]
            case "memref.load", cell:
                return [cell[0] + number(op, "nontemporal")]
            case "memref.store", x, cell:
                cell[0] = x
            case "vector.print", x:
                self.effects.append(x)
            case _:
                raise NotImplementedError(op.name)
        return []

    def execute_ours(self, op, spec, operands, values):
        key = number(op, "key")
        if spec.effect == "read":
            key += self.p[0]
        elif spec.effect == "write" or (spec.effect == "unknown" and spec.kind in LAWS):
            self.effects.append(op.name)
        if spec.has_region and len(op.regions[0].blocks):
            key += 1 + sum(self.run(op.regions[0], [], values))
        if spec.kind in LAWS:
            return [LAWS[spec.kind](key % 2**32, *operands)]
        match spec.kind, *operands:
            case ("const" | "other_const" as kind,):
                is_address = kind == "other_const" and str(op.result.type) == "!o.box"
                return [number(op, "value") + 10 * key + 1000 * is_address]
            case ("array",):
                return [constant(op)]
            case "load" | "load_add", cell, *added:
                return [sum(added, cell[0])]
            case "next" | "next_add", cell, *added:
                cell[0] = (cell[0] + 1) % 2**32
                self.effects.append("next")
                return [sum(added, cell[0])]
            case "clobber", x:
                self.p[0] = self.q[0] = x
                return []
            case "scale", x:
                return [x * float(self.dialect.factor)]
            case "call", *_:
                return self.execute_call(op, spec, key, operands)
        return self.execute_flow(op, spec, operands, values)

    def execute_call(self, op, spec, key, operands):
        if spec.extra == "flag" or (spec.extra and op.attributes["operandSegmentSizes"][0]):
            guard, *operands = operands
            if not guard:
                return [77]
        results = self.call(op.attributes["callee"].value, operands)
        return [each + key for each in results] if key else results

    def execute_flow(self, op, spec, operands, values):
        """Takes the second of two targets on its first few steps, where there is a choice."""
        targets = spec.edges["parent"]
        if spec.extra:
            condition, *operands = operands
            targets = [targets[0 if condition else 1]]
        for step in range(100):
            target = targets[-1] if step in (0, 1, 3) else targets[0]
            if target == "parent":
                return operands
            region = op.regions[spec.regions.index(target)]
            if len(region.blocks):
                operands = self.run(region, [step] * spec.produced + operands, values)
            targets = spec.edges[target]
        raise AssertionError("the first targets lead to the parent")


LAWS = {
    "involution": lambda key, a: a ^ (key + 1),
    "idempotent": lambda key, a: a | (1 << key % 8),
    "meet": lambda key, a, b: a if a == b else (a & b) + key,
    "commutative": lambda key, a, b, *extra: a + b + key + 3 * sum(extra),
    "cast": lambda key, a: a + key,
}
