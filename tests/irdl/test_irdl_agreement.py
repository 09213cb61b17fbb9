"""Our verifier against MLIR's IRDL verifier, on random definitions and random ops."""

import collections
import functools
import itertools
import operator
import random
import warnings
from typing import Annotated, Any, Literal, NamedTuple, TypeVar

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from mlir import ir
from mlir.dialects import irdl
from support import new_dialect

import ext_dialects as ed
from ext_dialects.irdl import from_irdl

T = TypeVar("T")
U = TypeVar("U", ed.I32, ed.F32)
TYPES = ["i32", "f32", "index", "si8", "f80", "tensor<2xf32>", "!t.box<i32>", "!t.pair<f32, i32>"]
ATTRIBUTES = ["1", "1 : i32", '"a"', '"c"', "true", "[1]", "unit", "i32", "#t.tag<1>"]


class Sample(NamedTuple):
    """`make(classes)` gives an annotation, and `members` is what may well satisfy it."""

    make: Any
    members: list[str]


def leaf(annotation, *members):
    return Sample(lambda classes: annotation, list(members))


def applied(name, *arguments):
    choices = itertools.product(*(argument.members[:3] for argument in arguments))
    members = [f"!t.{name}<{', '.join(choice)}>" for choice in choices]
    return Sample(lambda classes: classes[name][tuple(a.make(classes) for a in arguments)], members)


def union(samples):
    return Sample(
        lambda classes: functools.reduce(operator.or_, [s.make(classes) for s in samples]),
        [member for sample in samples for member in sample.members],
    )


type_samples = st.recursive(
    st.sampled_from(
        [
            leaf(T, "i32", "f32"),
            leaf(U, "i32", "f32"),
            leaf(ed.I32, "i32"),
            leaf(ed.F32, "f32"),
            leaf(ed.AnyType, *TYPES),
            leaf(ed.AnyInteger, "i32", "si8"),
            leaf(ed.AnyFloat, "f32", "f80"),
            leaf(ed.AnySignlessInteger, "i32", "si8"),
            leaf(ed.TensorOf[T], "tensor<2xf32>", "tensor<*xi32>"),
            leaf(Annotated[T, ed.Where(lambda type: str(type) != "f32")], "i32", "f32"),
            Sample(lambda classes: classes["box"], ["!t.box<i32>", "!t.box<index>"]),
        ]
    ),
    lambda inner: st.one_of(
        st.builds(applied, st.just("box"), inner),
        st.builds(applied, st.just("pair"), inner, inner),
        st.builds(union, st.lists(inner, min_size=2, max_size=3)),
    ),
    max_leaves=4,
)
attribute_samples = type_samples | st.sampled_from(
    [
        leaf(Any, *ATTRIBUTES),
        leaf(str, '"a"'),
        leaf(bool, "true", "false"),
        leaf(int, "1", "1 : i32"),
        leaf(Literal["a", "b"], '"a"', '"b"'),
        leaf(ir.ArrayAttr, "[1]"),
        leaf(ed.IntegerAttrOf[T], "1 : i32", "1"),
        Sample(lambda classes: classes["tag"][1], ["#t.tag<1>", "#t.tag<2>"]),
    ]
)
arities = st.sampled_from(["", "", "", "Optional", "Variadic"])
values = st.lists(st.tuples(arities, type_samples), max_size=3)
definitions = st.tuples(
    values,
    values,
    st.lists(st.tuples(st.sampled_from(["", "", "", "Optional"]), attribute_samples), max_size=2),
    st.integers(0, 1),
)


def define(operands, results, attributes, regions):
    dialect = new_dialect()

    def make(base, name, **fields):
        return type(name.title(), (base,), {"__annotations__": fields}, name=name)

    classes = {
        "box": make(dialect.Type, "box", item=ir.Type),
        "pair": make(dialect.Type, "pair", first=ir.Type, second=ir.Type),
        "tag": make(dialect.Attribute, "tag", number=ir.IntegerAttr),
    }
    fields = {f"body{i}": ed.Region for i in range(regions)}
    for kind, group in (("Operand", operands), ("Result", results)):
        for i, (arity, sample) in enumerate(group):
            fields[f"{kind.lower()}{i}"] = getattr(ed, arity + kind)[sample.make(classes)]
    for i, (arity, sample) in enumerate(attributes):
        fields[f"a{i}"] = sample.make(classes) | None if arity else sample.make(classes)
    make(dialect.Operation, "op", **fields)
    return dialect


def random_op(rng, operands, results, attributes, regions):
    def is_slip():
        return rng.random() < 0.04

    entries = [
        f"a{i} = {rng.choice(ATTRIBUTES if is_slip() else sample.members)}"
        for i, (arity, sample) in enumerate(attributes)
        if not (is_slip() or (arity and rng.random() < 0.5))
    ]

    def types_of(kind, group):
        most = {"Optional": 1, "Variadic": 3}
        sizes = [rng.randint(0, most[arity]) if arity else 1 for arity, _ in group]
        sizes = [rng.randint(0, 2) if is_slip() else size for size in sizes]
        if sum(bool(arity) for arity, _ in group) > 1 and not is_slip():
            written = ", ".join(str(size - is_slip()) for size in sizes)
            entries.append(f"{kind}SegmentSizes = array<i32: {written}>")
        return [
            rng.choice(TYPES if is_slip() else sample.members)
            for size, (_, sample) in zip(sizes, group, strict=True)
            for _ in range(size)
        ]

    inputs, outputs = types_of("operand", operands), types_of("result", results)
    sources = [
        f"%{i} = builtin.unrealized_conversion_cast to {type}\n" for i, type in enumerate(inputs)
    ]
    return (
        f'{"".join(sources)}"t.op"({", ".join(f"%{i}" for i in range(len(inputs)))}) '
        f"{'({})' * (regions ^ is_slip())} {{{', '.join(entries)}}} "
        f": ({', '.join(inputs)}) -> ({', '.join(outputs)})"
    )


def accepts(context, text):
    try:
        ir.Module.parse(text, context)
    except ir.MLIRError:
        return False
    return True


@pytest.mark.isolated
def test_the_verifiers_agree():
    outcomes = collections.Counter()

    @settings(max_examples=150)
    @given(definitions, st.integers(0, 2**32))
    def check(definition, seed):
        dialect = define(*definition)
        ours, theirs, imported = (ir.Context(load_on_create_dialects=[]) for _ in range(3))
        with warnings.catch_warnings(record=True, action="always") as caught:
            module = dialect.to_irdl(theirs)
        losses = [loss for warning in caught for loss in warning.message.losses]
        irdl.load_dialects(module)
        dialect.load(ours)
        from_irdl(module)[0].load(imported)

        rng = random.Random(seed)
        for _ in range(25):
            text = random_op(rng, *definition)
            is_valid, is_valid_irdl = accepts(ours, text), accepts(theirs, text)
            assert accepts(imported, text) == is_valid_irdl, f"{module}\n{text}"
            if not losses:
                assert is_valid == is_valid_irdl, f"{module}\n{text}"
            elif not any(loss.rejects_valid_ir for loss in losses):
                assert is_valid_irdl or not is_valid, f"{module}\n{text}"
            outcomes[bool(losses), is_valid] += 1

    check()
    assert len(outcomes) == 4
    assert min(outcomes.values()) > 100, outcomes
