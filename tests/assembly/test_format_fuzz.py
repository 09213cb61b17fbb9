"""Random formats round-trip, and mangled formats and text fail cleanly."""

import enum
import itertools
import random
import re

import pytest
from format_support import define, generic, in_function, load_op
from hypothesis import given, settings
from hypothesis import strategies as st
from mlir import ir
from stock_formats import BODIES, as_twin, declare
from support import function_body, new_dialect

from ext_dialects import (
    I32,
    NoTerminatorTrait,
    Operand,
    OptionalOperand,
    OptionalResult,
    Region,
    Result,
    VariadicOperand,
    VariadicResult,
)

pytestmark = pytest.mark.isolated

Color = enum.Enum("Color", {"RED": "red", "ODD": "not a keyword"})
Bits = enum.Flag("Bits", "a b c")
TYPES = ["i32", "f32", "tensor<?x2xi1>", "(i32) -> i1"]
INTEGERS = st.integers(-(2**63), 2**63 - 1)
ATTRIBUTES = [
    (int, INTEGERS),
    (float, st.floats()),
    (bool, st.booleans()),
    (str, st.text(max_size=4)),
    (Color, st.sampled_from(Color)),
    (Bits, st.integers(0, 7).map(Bits)),
    (list[int], st.lists(INTEGERS, max_size=2)),
    (list[Color], st.lists(st.sampled_from(Color), max_size=2)),
    (ir.DenseI64ArrayAttr, st.lists(INTEGERS, max_size=2)),
]
BRACKETS = st.sampled_from(["`(` {} `)`", "`[` {} `]`", "`<` {} `>`", "`=` {} `*`", "`->` {} `+`"])
SIZES = {"single": (1, 1), "optional": (0, 1), "variadic": (0, 3)}
OPERANDS = {"single": Operand, "optional": OptionalOperand, "variadic": VariadicOperand}
RESULTS = {"single": Result, "optional": OptionalResult, "variadic": VariadicResult}


def clause(draw, name, body, can_lack):
    """Puts `body`, whose anchor has a `^`, in brackets, and perhaps in an optional group."""
    text = f"`k{name}` " + draw(BRACKETS).format(body)
    if can_lack and draw(st.booleans()):
        return f"({text})" + draw(st.sampled_from(["?", f":(`no{name}`)?"]))
    return text.replace("^", "")


def draw_attribute(draw, name, arities):
    """A field, its part of the format, and its argument."""
    annotation, values = draw(st.sampled_from(ATTRIBUTES))
    arity = draw(st.sampled_from(arities))
    field, value = annotation, draw(values)
    if arity != "single":
        default = draw(values) if arity == "default" else None
        field = (annotation | None if default is None else annotation, default)
        value = draw(st.sampled_from([value, default]))
    return field, clause(draw, name, f"${name}^", arity != "single"), value


def draw_values(draw, name, markers, choices):
    arity = draw(st.sampled_from(list(SIZES)))
    field, body = markers[arity], f"type(${name})^"
    if markers is OPERANDS:
        body = f"${name}^ `:` type(${name})"
        if draw(st.booleans()):
            field, body, choices = field[I32], f"${name}^", choices[:1]
    least, most = SIZES[arity]
    items = draw(st.lists(st.sampled_from(choices), min_size=least, max_size=most))
    value = items if arity == "variadic" else items[0] if items else None
    return field, clause(draw, name, body, arity != "single"), value


def test_random_op_formats_round_trip():
    @settings(max_examples=150)
    @given(st.data())
    def check(data):
        draw = data.draw
        with ir.Context(), ir.Location.unknown(), function_body(*TYPES) as (module, *values):
            fields, parts, arguments = {}, ["attr-dict-with-keyword"], {}
            for index, kind in enumerate(draw(st.lists(st.sampled_from("aaorg"), max_size=6))):
                name = f"{kind}{index}"
                if kind == "g":
                    fields[name], part = Region, clause(draw, name, f"${name}^", True)
                elif kind == "a":
                    arities = ["single", "optional", "default"]
                    fields[name], part, arguments[name] = draw_attribute(draw, name, arities)
                else:
                    pool = (
                        (OPERANDS, values) if kind == "o" else (RESULTS, [v.type for v in values])
                    )
                    fields[name], part, arguments[name] = draw_values(draw, name, *pool)
                if kind != "a" or draw(st.integers(0, 4)):
                    parts.append(part)
            has_regions = any(name[0] == "g" for name in fields)
            cls = load_op(
                " ".join(draw(st.permutations(parts))),
                properties=draw(st.booleans()),
                traits=[NoTerminatorTrait] * has_regions,
                **fields,
            )
            for op in (cls(**arguments), cls(**arguments)):
                for region in op.regions:
                    if draw(st.booleans()):
                        region.blocks.append(values[0].type)
                if draw(st.booleans()):
                    op.attributes["extra"] = ir.UnitAttr.get()
        text = str(module)
        assert '"t.op"' not in text
        assert generic(ir.Module.parse(text, module.context)) == generic(module)

    check()


def test_random_type_formats_round_trip():
    @settings(max_examples=80)
    @given(st.data())
    def check(data):
        draw = data.draw
        names = [f"p{index}" for index in range(draw(st.integers(1, 4)))]
        drawn = [draw_attribute(draw, name, ["single", "default"]) for name in names]
        fields, parts, values = zip(*drawn, strict=True)
        body = draw(st.sampled_from([" ".join(parts), "params", "struct(params)"]))
        with ir.Context():
            t = new_dialect()
            cls = define(t.Type, "x", f"`<` {body} `>`", **dict(zip(names, fields, strict=True)))
            t.load()
            made = cls.get(**dict(zip(names, values, strict=True)))
            assert ir.Type.parse(str(made)) == made

    check()


def mangle(rng, text, pattern):
    tokens = re.findall(pattern, text)
    for _ in range(rng.randint(1, 2)):
        at = rng.randrange(len(tokens))
        tokens[at : at + rng.randint(0, 2)] = rng.choices(tokens, k=rng.randint(0, 2))
        tokens = tokens or [""]
    return "".join(tokens)


def twin_texts(twin):
    header = "func.func private @g(i32, f32) -> i32 func.func private @h()"
    for body in BODIES:
        function = "func.func @f(%i: i32, %f: f32, %c: i1, %n: index) { § \n return }"
        yield header + function, as_twin(body, twin)


def test_mangled_formats_are_refused_or_work():
    rng = random.Random(0)
    accepted = refused = 0
    for original in itertools.islice(itertools.cycle(declare(False).operations), 1500):
        pattern = rng.choice([r"`[^`]*`\s*|[$\w-]+\s*|\S\s*", r"(?s)."])
        text = mangle(rng, original.assembly_format, pattern)
        body = {key: value for key, value in vars(original).items() if key.startswith("p")}
        fields = {
            field.name: field.annotation
            if field.default is None
            else (field.annotation, field.default)
            for field in original._description.fields
        }
        t = new_dialect()
        try:
            define(
                t.Operation,
                "op",
                text,
                members={k: v for k, v in body.items() if "_" in k},
                **fields,
            )
        except TypeError as error:
            assert str(error).endswith("^"), text
            refused += 1
            continue
        accepted += 1
        with ir.Context():
            t.load()
            for tail in ("", "%arg0, %arg0 : i32", "{} ^a"):
                try:
                    str(ir.Module.parse(in_function(f"t.op {tail}")))
                except ir.MLIRError as error:
                    assert error.error_diagnostics
    assert accepted > 100 < refused


@pytest.mark.parametrize("properties", [False, True])
def test_mangled_text_gets_a_located_error_or_parses(context, properties):
    rng = random.Random(properties)
    twin = declare(properties)
    twin.load()
    parsed = failed = 0
    for frame, body in list(twin_texts(twin)) * 200:
        text = frame.replace("§", mangle(rng, body, r"[%^@]?[\w.]+\s*|\S\s*"))
        try:
            module = ir.Module.parse(text)
        except ir.MLIRError as error:
            assert error.__cause__ is None, text
            assert error.error_diagnostics[0].location.is_a_file(), text
            failed += 1
            continue
        parsed += 1
        assert generic(ir.Module.parse(str(module))) == generic(module), text
    assert parsed > 100 < failed
