"""Random definitions whose formats are as hard to read back as the checker allows."""

import enum
import math
import struct
from collections.abc import Sequence
from typing import Literal

import numpy as np
from format_support import define
from mlir import ir

from ext_dialects import (
    F32,
    I8,
    I32,
    UI64,
    Dialect,
    FloatAttrOf,
    IntegerAttrOf,
    NoTerminatorTrait,
    Operand,
    OptionalOperand,
    OptionalResult,
    Region,
    Result,
    Successor,
    TypedAttrInterface,
    VariadicOperand,
    VariadicResult,
)

# Few, and like the first tokens of values, so that elements often begin alike.
WORDS = ["a", "b", "to", "i32", "true", "loc", "unit", "dense", "x", "return", "attributes"]
MARKS = [",", ",", ",", ":", "=", "->", "|", "*", "-", "?", "+"]
BRACKETS = ["()", "[]", "<>", "{}"]
SPACES = ["``", "` `", "`\\n`"]

Word = enum.Enum("Word", {"a": "a", "to": "to", "odd": "not a word", "i32": "i32", "r": "return"})
Level = enum.Enum("Level", {"b": -1, "loc": 0, "true": 2**40})
Bits = enum.Flag("Bits", {"a": 1, "x": 2, "top": 2**63})

TYPES = ["i32", "f32", "tensor<?x2xi1>", "(i32) -> i1", "tuple<i32, tuple<>, i1>", "none"]
ATTRIBUTES = [
    *TYPES,
    *("1", "-2 : i8", "1.5", "0x7FC00001 : f32", "true", "unit", '""', '"s" : i32', "@a", "@a::@b"),
    *("[]", "[1, [2]]", "{}", "{k = 1}", "array<i32>", "array<f32: 0.1>", "strided<[1]>"),
    *("dense<1> : tensor<2xi8>", "affine_map<(d) -> (d)>", "affine_set<(d) : (d >= 0)>"),
    *("[affine_set<(d) : (d >= 0)>]", 'loc("f":1:2)', "#arith.fastmath<fast>"),
]
STRINGS = ["", "a", "a b", "t.op", '">\\\n', "\0é", "//", "("]
INTEGERS = [0, 1, -1, 7, 2**63 - 1, -(2**63)]
FLOATS = [0.0, -0.0, 1 / 3, -2.5, 1e300, 5e-324, math.inf, -math.inf, math.nan]
FLOATS.append(struct.unpack("d", struct.pack("Q", 0xFFF8000000000123))[0])
SMALL_FLOATS = [each for each in FLOATS if each != 1e300]


def one_of(values):
    return lambda rng: rng.choice(list(values))


def parsed(kind, texts):
    return lambda rng: kind.parse(rng.choice(texts))


def list_of(make):
    return lambda rng: [make(rng) for _ in range(rng.choice([0, 0, 1, 2, 3]))]


def either(*makers):
    return lambda rng: rng.choice(makers)(rng)


any_type, any_attribute = parsed(ir.Type, TYPES), parsed(ir.Attribute, ATTRIBUTES)
# Each is an annotation and a maker of its values. Those of the first list can be defaults.
PLAIN = [
    (int, one_of(INTEGERS)),
    (int, one_of([0, 1])),
    (float, one_of(FLOATS)),
    (bool, one_of([False, True])),
    (str, one_of(STRINGS)),
    (Word, one_of(Word)),
    (Level, one_of(Level)),
    (Bits, lambda rng: Bits(rng.randrange(4) | rng.choice([0, 2**63]))),
    (Literal["a", "b c"], one_of(["a", "b c"])),
    (int | str, one_of([1, -1, "a"])),
    (Word | Level, one_of([*Word, *Level])),
    (list[int], list_of(one_of(INTEGERS))),
    (list[str], list_of(one_of(STRINGS))),
    (list[Word], list_of(one_of(Word))),
    (list[list[float]], list_of(list_of(one_of(FLOATS)))),
    (IntegerAttrOf[I8], one_of([0, -128, 255])),
    (IntegerAttrOf[UI64], one_of([0, 2**64 - 1])),
    (FloatAttrOf[F32], one_of(SMALL_FLOATS)),
    (ir.DenseI64ArrayAttr, list_of(one_of(INTEGERS))),
    (ir.DenseBoolArrayAttr, list_of(one_of([False, True]))),
    (ir.DenseF32ArrayAttr, list_of(one_of(SMALL_FLOATS))),
    (ir.DenseF64ArrayAttr, list_of(one_of(FLOATS))),
]
OF_MLIR = [
    (ir.Attribute, any_attribute),
    (ir.Attribute, any_attribute),
    (ir.Type, any_type),
    (list[ir.Type], list_of(any_type)),
    (list[ir.Attribute], list_of(any_attribute)),
    (ir.IntegerAttr, parsed(ir.Attribute, ["1", "-1 : si3", "2 : index", "true"])),
    (ir.StringAttr, parsed(ir.Attribute, ['"a"', '"s" : i32'])),
    (ir.SymbolRefAttr, parsed(ir.Attribute, ["@a", '@"a b"::@c'])),
    (ir.DictAttr, parsed(ir.Attribute, ["{}", "{k = 1}"])),
    (ir.AffineMapAttr, parsed(ir.Attribute, ["affine_map<(d) -> (d)>"])),
    (ir.UnitAttr, lambda rng: ir.UnitAttr.get()),
    (np.ndarray, lambda rng: np.array(list_of(one_of(FLOATS))(rng), float)),
]
SIZES = {"single": [1], "optional": [0, 1], "variadic": [0, 1, 2]}
OPERANDS = {"single": Operand, "optional": OptionalOperand, "variadic": VariadicOperand}
RESULTS = {"single": Result, "optional": OptionalResult, "variadic": VariadicResult}


def parse_boxed(parser):
    return parser.parse_integer() if parser.parse_optional_literal("boxed") else None


def print_boxed(printer, number):
    if number is not None:
        printer.write(f"boxed {number}")


DIRECTIVES = {"parse_boxed": staticmethod(parse_boxed), "print_boxed": staticmethod(print_boxed)}


class RandomDialect:
    """A type, an attribute and an op, each of which may hold those before it."""

    def __init__(self, rng):
        self.rng = rng
        options = {"properties": rng.random() < 0.5, "version": rng.choice([None, None, 1])}
        self.dialect = type("T", (Dialect,), dict(DIRECTIVES), name="t", **options)
        self.kinds = [*PLAIN, *OF_MLIR]
        self.formats, self.num_refused = [], 0
        self.add_enum()
        self.make_type = self.add_parametric(self.dialect.Type, "x")
        self.make_attribute = self.add_parametric(self.dialect.Attribute, "y")
        self.op, self.op_fields = self.until_accepted(self.try_op)

    def until_accepted(self, attempt):
        while True:
            try:
                cls, fields = attempt()
            except TypeError as error:
                assert "assembly_format" in str(error)
                self.num_refused += 1
            else:
                self.formats.append((cls.assembly_format, cls.__annotations__))
                return cls, fields

    def literal(self):
        return f"`{self.rng.choice(self.rng.choice([WORDS, MARKS, MARKS]))}`"

    def dress(self, body, can_lack):
        """Adds literals to `body`, whose anchor has a `^`, and may make it an optional group."""
        rng = self.rng
        parts = [body]
        if rng.random() < 0.25:
            opening, closing = rng.choice(BRACKETS)
            parts = [f"`{opening}`", body, f"`{closing}`"]
        parts[:0] = [self.literal() for _ in range(rng.choice([0, 0, 1, 1, 2, 3]))]
        if rng.random() < 0.15:
            parts.append(self.literal())
        if rng.random() < 0.12:
            parts.insert(rng.randint(0, len(parts)), rng.choice(SPACES))
        text = " ".join(parts)
        if not can_lack or rng.random() < 0.25:
            return text.replace("^", "")
        return f"({text}):({self.literal()})?" if rng.random() < 0.15 else f"({text})?"

    def join(self, pieces):
        """Each piece is a body and whether it can be left out. Some share a group."""
        rng, pieces, parts = self.rng, list(pieces), []
        while pieces:
            body, can_lack = pieces.pop()
            if can_lack and pieces and pieces[-1][1] and rng.random() < 0.15:
                other = self.dress(pieces.pop()[0], False)
                body = " ".join(rng.sample([body, other], 2))
            parts.append(self.dress(body, can_lack))
        return parts

    def attribute(self, name, may_be_none):
        """A field, the maker of its arguments, and its piece of the format."""
        rng = self.rng
        kind = annotation, make = rng.choice(self.kinds)
        body = f"qualified(${name})^" if rng.random() < 0.1 else f"${name}^"
        if may_be_none and rng.random() < 0.4:
            if annotation is int and rng.random() < 0.5:
                body = f"custom<Boxed>(${name})^"
            return (annotation | None, None), either(make, one_of([None])), (body, True)
        if kind in PLAIN and rng.random() < 0.7:
            default = make(rng)
            return (annotation, default), either(make, one_of([default])), (body, True)
        return annotation, make, (body, False)

    def add_enum(self):
        values, make = self.rng.choice([kind for kind in PLAIN if kind[0] in (Word, Level, Bits)])
        body = {"__annotations__": {"value": values}}
        cls = type("E", (self.dialect.Attribute,), body, name="e")
        self.kinds += [(cls, make), (list[cls], list_of(make))]

    def add_parametric(self, base, name):
        cls, makers = self.until_accepted(lambda: self.try_parametric(base, name))

        def make(rng):
            return cls.get(**{key: each(rng) for key, each in makers.items()})

        self.kinds += [(cls, make)] * 3 + [(list[cls], list_of(make))]
        return make

    def try_parametric(self, base, name):
        rng = self.rng
        names = rng.sample(["a", "b", "to", "p", "q"], rng.randint(1, 4))
        may_be_none = rng.random() < 0.6
        fields, makers, pieces = zip(*(self.attribute(n, may_be_none) for n in names), strict=True)
        count = rng.choice([0, 0, 0, rng.randint(1, len(names))])
        parts = self.join(pieces[count:])
        if count:
            members = ", ".join(f"${each}" for each in names[:count])
            parts.insert(rng.randint(0, len(parts)), self.dress(f"struct({members})", False))
        text = rng.choice([" ".join(parts)] * 6 + ["params", "struct(params)"])
        if rng.random() < 0.9:
            text = f"`<` {text} `>`"
        fields, makers = (dict(zip(names, each, strict=True)) for each in (fields, makers))
        traits, members = [], {}
        if base is self.dialect.Attribute and rng.random() < 0.25:
            items = list(fields.items())
            items.insert(rng.randint(0, len(items)), ("type", ir.Type))
            traits, fields, makers = [TypedAttrInterface], dict(items), makers | {"type": any_type}
        if rng.random() < 0.3:
            members["get_alias"] = lambda self: name if len(str(self)) % 3 else None
        return define(
            base, name, None if rng.random() < 0.1 else text, traits, members, **fields
        ), makers

    def values(self, name, markers):
        """An operand or result field, its arity and type, and its pieces of the format."""
        rng = self.rng
        arity = rng.choice(list(SIZES))
        field, can_lack = markers[arity], arity != "single"
        if rng.random() < 0.4 and (markers is OPERANDS or not can_lack):
            return field[I32], (arity, True), [(f"${name}^", can_lack)] * (markers is OPERANDS)
        if markers is RESULTS:
            return field, (arity, False), [(f"type(${name})^", can_lack)]
        if rng.random() < 0.5:
            return field, (arity, False), [(f"${name}^ {self.literal()} type(${name})", can_lack)]
        return field, (arity, False), [(f"${name}^", can_lack), (f"type(${name})^", can_lack)]

    def try_op(self):
        rng = self.rng
        fields, recipes, pieces = {}, {}, []
        for index, kind in enumerate(rng.choices("aaaaoorgs", k=rng.randint(1, 5))):
            name = f"{kind}{index}"
            if kind == "a":
                fields[name], recipes[name], piece = self.attribute(name, True)
                pieces += [piece] * (rng.random() < 0.85)
            elif kind == "g":
                fields[name] = Region
                pieces.append((f"${name}^", True))
            elif kind == "s":
                is_first = not any(key[0] == "s" for key in fields)
                recipes[name] = arity = rng.choice(["single", "variadic"]) if is_first else "single"
                fields[name] = Successor if arity == "single" else Sequence[Successor]
                pieces.append((f"${name}^", arity != "single"))
            else:
                markers = OPERANDS if kind == "o" else RESULTS
                fields[name], recipes[name], more = self.values(name, markers)
                pieces += more
        rng.shuffle(pieces)
        optional = [piece for piece in pieces if piece[1]]
        if len(optional) > 1 and rng.random() < 0.15:
            clauses = (f"`{rng.choice(WORDS)}` {self.dress(body, False)}" for body, _ in optional)
            parts = self.join(piece for piece in pieces if not piece[1])
            parts.insert(rng.randint(0, len(parts)), f"oilist({' | '.join(clauses)})")
        else:
            parts = self.join(pieces)
        dictionaries = [rng.choice(["attr-dict", "attr-dict", "attr-dict-with-keyword"])]
        if self.dialect._properties and rng.random() < 0.3:
            dictionaries.append("prop-dict")
        for each in dictionaries:
            parts.insert(rng.choice([len(parts), rng.randint(0, len(parts))]), each)
        traits = [NoTerminatorTrait] * any(name[0] == "g" for name in fields)
        return define(self.dialect.Operation, "op", " ".join(parts), traits, **fields), recipes

    def build_op(self, arguments, block):
        """`arguments` begins with an `i32`, and `block` is for successors."""
        rng, given = self.rng, {}
        for name, recipe in self.op_fields.items():
            if name[0] == "a":
                given[name] = recipe(rng)
                continue
            arity, is_i32 = (recipe, False) if name[0] == "s" else recipe
            values = arguments[:1] if is_i32 else arguments
            pool = {"s": [block], "o": values, "r": [each.type for each in values]}[name[0]]
            items = rng.choices(pool, k=rng.choice(SIZES[arity]))
            given[name] = items if arity == "variadic" else next(iter(items), None)
        op = self.op(**given)
        for region in op.regions:
            if rng.random() < 0.6:
                region.blocks.append(*(each.type for each in arguments[: rng.randint(0, 1)]))
        if rng.random() < 0.3:
            op.attributes[rng.choice(["k", "t.a b"])] = any_attribute(rng)
        return op
