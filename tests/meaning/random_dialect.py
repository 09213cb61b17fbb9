"""A random dialect, `o`, and what each of its ops means.

Every op obeys the traits that it lists, and nothing more: its other attributes, operands, regions
and effects all change what it does.
"""

import dataclasses
import itertools
from collections.abc import Sequence

from mlir import ir
from mlir.dialects import arith, memref
from support import new_dialect

import ext_dialects as ext
from ext_dialects import F64, I1, I32, Operand, Region, Result, Successor
from ext_dialects.rules import Constant, Int, Rule, rule

EFFECTS = {"pure": [ext.Pure], "read": [ext.MemRead], "write": [ext.MemWrite], "unknown": []}
LAWS = {
    "involution": ext.Involution,
    "idempotent": ext.Idempotent,
    "meet": ext.Idempotent,
    "commutative": ext.Commutative,
    "cast": ext.CastOpInterface,
}


@dataclasses.dataclass
class Spec:
    """How to write and run one op."""

    kind: str
    effect: str = "unknown"
    key: str | None = None
    """How it declares the attribute `key`, which counts as 0 when it is absent."""
    extra: str | None = None
    """How it declares an i1 or i32 operand that its trait does not speak of."""
    has_region: bool = False
    edges: dict | None = None
    regions: tuple = ()
    produced: int = 0


class RandomDialect:
    def __init__(self, random):
        self.random = random
        self.dialect = new_dialect("o", properties=random.random() < 0.5)
        self.specs, self.classes = {}, {}
        self.converts = random.random() < 0.4
        if self.converts:
            self.dialect.materialize_call_conversion = staticmethod(convert)
        self.box = type("Box", (self.dialect.Type,), {}, name="box")
        self.add_constants()
        self.add_laws()
        self.add_memory()
        self.add_functions()
        self.add_control_flow()
        self.factor = random.choice([3, 2**53 + 1, 2**60, 10**20, -(10**30)])
        self.rules = self.make_rules()

    def named(self, *kinds):
        return [name for name, spec in self.specs.items() if spec.kind in kinds]

    def add(self, name, spec, fields, *traits, **members):
        if spec.key:
            fields["key"] = int | None if spec.key == "optional" else int
            members |= {"optional": {"key": None}, "default": {"key": 0}}.get(spec.key, {})
        if spec.has_region:
            fields["body"] = Region
        self.specs[f"o.{name}"] = spec
        self.classes[name] = type(
            name.title(),
            (self.dialect.Operation,),
            {"__annotations__": fields, **members},
            name=name,
            traits=[*traits, *EFFECTS[spec.effect]],
        )

    def some_key(self):
        return self.random.choice([None, None, "required", "default", "optional"])

    def add_constants(self):
        for name in ("const", "other_const"):
            spec = Spec(name, key=self.random.choice([None, "default", "optional"]))
            self.add(name, spec, {"value": ir.IntegerAttr, "out": Result}, ext.ConstantLike)
        fields = {"value": ir.DenseElementsAttr, "out": Result}
        self.add("array", Spec("array"), fields, ext.ConstantLike)

        def fold(op, constants):
            if constants.a is not None and constants.b is not None:
                total = (constants.a.value + constants.b.value) % 2**32
                return ir.IntegerAttr.get(ir.IntegerType.get_signless(32), total)
            return op.a if constants.b is not None and constants.b.value == 0 else None

        fields = {"a": Operand, "b": Operand, "out": Result}
        self.add("add", Spec("add", "pure"), fields, ext.Commutative, fold=fold)
        self.add("unbox", Spec("unbox", "pure"), {"x": Operand[self.box], "out": Result[I32]})

    def add_laws(self):
        choose = self.random.choice
        for index in range(6):
            kind = choose(list(LAWS))
            # A cast is free of effects unless it lists some.
            effect = choose(
                ["pure", "pure", "read", "write", "pure" if kind == "cast" else "unknown"]
            )
            spec = Spec(kind, effect, self.some_key(), has_region=self.random.random() < 0.25)
            fields = {"a": Operand[I32]}
            if kind in ("meet", "commutative"):
                fields["b"] = Operand[I32]
            if kind == "commutative":
                spec.extra = choose([None, "flag", "optional", "variadic"])
                extras = {
                    "flag": Operand[I1],
                    "optional": Operand[I32] | None,
                    "variadic": Sequence[Operand[I32]],
                }
                fields |= {"extra": extras[spec.extra]} if spec.extra else {}
            self.add(f"{kind}{index}", spec, fields | {"out": Result[I32]}, LAWS[kind])

    def add_memory(self):
        for name, effect, has_x in [
            ("load", ext.MemRead, False),
            ("load_add", ext.MemRead, True),
            ("next", ext.MemWrite, False),
            ("next_add", ext.MemWrite, True),
        ]:
            fields = {"cell": Operand, **({"x": Operand[I32]} if has_x else {}), "out": Result[I32]}
            traits = [self.random.choice([effect, effect("cell")]), ext.MemRead("cell")]
            self.add(name, Spec(name), fields, *traits, out=ext.infer_result())
        self.add("clobber", Spec("clobber"), {"x": Operand[I32]})
        fields = {"x": Operand[F64], "out": Result[F64]}
        self.add("scale", Spec("scale", "pure"), fields, out=ext.infer_result())

    def add_functions(self):
        choose = self.random.choice
        fields = {"sym_name": str, "function_type": ir.FunctionType, "body": Region}
        spec = Spec("func", key=choose([None, None, "default"]))
        self.add("func", spec, fields, ext.FunctionOpInterface)
        for name, trait in (("return", ext.ReturnLike), ("leave", ext.IsTerminatorTrait)):
            spec = Spec("return", choose(["pure", "unknown"]), choose([None, None, "optional"]))
            self.add(name, spec, {"values": Sequence[Operand]}, trait)
        fields = {"values": Sequence[Operand]}
        self.add("loud_return", Spec("return", "write"), fields, ext.ReturnLike)
        for index in range(3):
            spec = Spec("call")
            if index:
                spec.key, spec.has_region = self.some_key(), self.random.random() < 0.3
                spec.extra = choose([None, "flag", "optional"])
            fields = {"callee": ir.FlatSymbolRefAttr, "out": Result}
            if spec.extra:
                fields["guard"] = Operand[I1] if spec.extra == "flag" else Operand[I1] | None
            fields["inputs"] = Sequence[Operand]
            self.add(f"call{index}", spec, fields, ext.CallOpInterface(arguments="inputs"))

    def add_control_flow(self):
        random = self.random
        self.add("yield", Spec("yield", "pure"), {"values": Sequence[Operand]}, ext.ReturnLike)
        fields = {"condition": Operand[I1], "yes": Sequence[Operand], "no": Sequence[Operand]}
        fields |= {"yes_dest": Successor, "no_dest": Successor}
        self.add("cond_br", Spec("cond_br"), fields, ext.BranchOpInterface(condition="condition"))
        for index in range(3):
            regions = tuple(f"r{i}" for i in range(random.randint(1, 3)))
            # The first target leads onward, so that every region is reached and every run ends.
            path = ["parent", *regions, "parent"]
            edges = {}
            for source, target in itertools.pairwise(path):
                edges[source] = list(dict.fromkeys([target, random.choice([target, *path])]))
            spec = Spec("flow", random.choice(list(EFFECTS)), edges=edges, regions=regions)
            spec.produced = random.randint(0, 1)
            spec.extra = "flag" if len(edges["parent"]) == 2 and random.random() < 0.7 else None
            flow = ext.RegionBranchOpInterface(
                edges,
                operands="inits",
                condition="condition" if spec.extra else None,
                produced=dict.fromkeys(regions, spec.produced),
            )
            fields = {"condition": Operand[I1]} if spec.extra else {}
            fields |= {"inits": Sequence[Operand], "outs": Sequence[Result]}
            traits = [flow, *random.choice([[], [ext.LoopLikeOpInterface]])]
            self.add(f"flow{index}", spec, fields | dict.fromkeys(regions, Region), *traits)

    def make_rules(self):
        """Each is true of ops that run one right after the other."""
        ops, factor = self.classes, self.factor
        load, load_add, step, step_add = (ops[n] for n in ("load", "load_add", "next", "next_add"))

        def fuse_stock_load(cell, x):
            return Rule(arith.addi(memref.load(cell, []), x), to=load_add(cell, x))

        def fuse_load(cell, x):
            return Rule(arith.addi(load(cell), x), to=load_add(cell, x))

        def fuse_next(cell, x):
            return Rule(arith.addi(step(cell), x), to=step_add(cell, x))

        def store_back(cell):
            return Rule(memref.StoreOp(load(cell), cell, []), to=[])

        def same_loads(cell):
            return Rule(arith.subi(load(cell), load(cell)), to=Constant(0))

        def sum_constants(a: Int, b: Int):
            return Rule(arith.addi(Constant(a), Constant(b)), to=Constant(a + b))

        def lower_scale(x):
            return Rule(ops["scale"](x), to=arith.mulf(x, Constant(factor)))

        functions = [fuse_stock_load, fuse_load, fuse_next, store_back, same_loads]
        return [rule(each) for each in (*functions, sum_constants, lower_scale)]


def convert(value, type):
    """Calls and functions differ only between i8 and i32."""
    return (arith.ExtUIOp if type.width == 32 else arith.TruncIOp)(type, value)
