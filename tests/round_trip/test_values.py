"""A field of a Python type reads back what it was given, or the error names the field and value."""

import enum
import io
import itertools
import math
import random
import struct
from typing import Annotated, Literal

import numpy as np
import pytest
from format_support import define
from mlir import ir
from numpy.typing import NDArray
from support import new_dialect

from ext_dialects import ElementsAttrOf, FloatAttrOf, IntegerAttrOf

pytestmark = pytest.mark.isolated

DTYPES = ["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8", "c8", "c16"]
# With the largest finite number of each.
FLOAT_FORMATS = {
    "f4E2M1FN": 6,
    "f6E2M3FN": 7.5,
    "f6E3M2FN": 28,
    "f8E3M4": 15.5,
    "f8E4M3": 240,
    "f8E4M3FN": 448,
    "f8E4M3FNUZ": 240,
    "f8E4M3B11FNUZ": 30,
    "f8E5M2": 57344,
    "f8E5M2FNUZ": 57344,
    "f8E8M0FNU": 2.0**127,
    "bf16": (2 - 2**-7) * 2.0**127,
    "f16": 65504,
    "tf32": (2 - 2**-10) * 2.0**127,
    "f32": (2 - 2**-23) * 2.0**127,
    "f64": None,
    "f80": None,
    "f128": None,
}
_names = (f"t{index}" for index in itertools.count())


class Holder:
    """An op and an attribute that each have one field, `v`."""

    def __init__(self, annotation):
        self.dialect = new_dialect(next(_names))
        self.op = define(self.dialect.Operation, "op", "$v attr-dict-with-keyword", v=annotation)
        self.attribute = define(self.dialect.Attribute, "a", "`<` $v `>`", v=annotation)
        self.dialect.load()

    def readings(self, value):
        """What the two read as: at once, and from each saved form."""
        module = ir.Module.create()
        op = self.op(value, ip=ir.InsertionPoint(module.body))
        op.attributes["held"] = self.attribute.get(value)
        buffer = io.BytesIO()
        module.operation.write_bytecode(buffer)
        forms = str(module), module.operation.get_asm(print_generic_op_form=True), buffer.getvalue()
        for each in (module, *map(ir.Module.parse, forms)):
            op = each.body.operations[0]
            yield op.v
            yield op.attributes["held"].v

    def check_keeps(self, value, key=lambda value: (type(value), value)):
        for read in self.readings(value):
            assert key(read) == key(value)

    def check_refuses(self, value):
        for make in (self.op, self.attribute.get):
            with pytest.raises((ValueError, TypeError), match="'v'"):
                make(value)


def bits(number):
    return struct.pack("d", number)


def layout(array):
    return array.shape, array.dtype, array.tobytes()


def sample_arrays(dtype, rng):
    for shape in [(), (0,), (2, 0), (1,), (7,), (8,), (9,), (3, 5), (101,), (4, 64)]:
        size = math.prod(shape)
        raw = rng.integers(0, 2 if dtype.kind == "b" else 256, size * dtype.itemsize, np.uint8)
        noise = raw.view(dtype).reshape(shape)
        yield from (noise, noise.T, np.zeros(shape, dtype), np.ones(shape, dtype))
        if size:
            yield np.full(shape, noise.flat[0])


@pytest.mark.parametrize("code", DTYPES)
def test_arrays_of_every_dtype(context, code):
    dtype = np.dtype(code)
    for holder in (Holder(np.ndarray), Holder(NDArray[dtype.type])):
        for array in sample_arrays(dtype, np.random.default_rng(0)):
            holder.check_keeps(array, layout)
        swapped = np.arange(3).astype(dtype.newbyteorder())
        holder.check_keeps(swapped, np.ndarray.tolist)


@pytest.mark.parametrize("code", DTYPES)
def test_an_array_is_converted_only_if_nothing_changes(context, code):
    holder = Holder(NDArray[np.dtype(code).type])
    for number in (0, 1, -1, 200, -200, 2**31, 2**63, 2**64 - 1):
        if np.dtype(code).kind in "fc":
            continue
        limits = (0, 1) if code == "?" else (np.iinfo(code).min, np.iinfo(code).max)
        if limits[0] <= number <= limits[1]:
            holder.check_keeps(np.array([number]), np.ndarray.tolist)
        else:
            holder.check_refuses(np.array([number]))
    holder.check_refuses(np.array(["1"]))
    holder.check_refuses(np.ma.array([1, 0], mask=[True, False]))


@pytest.mark.parametrize("prefix", ["i", "si", "ui"])
def test_integers_at_the_ends_of_every_width(context, prefix):
    for width in [*range(2, 67), 127, 128, 129, 1000]:
        element = ir.Type.parse(f"{prefix}{width}")
        low = 0 if prefix == "ui" else -(2 ** (width - 1))
        high = low + 2**width - 1
        scalar = Holder(Annotated[int, IntegerAttrOf[element]])
        array = Holder(Annotated[np.ndarray, ElementsAttrOf[ir.ShapedType[element]]])
        for number in (low, low + 1, 0, high - 1, high):
            scalar.check_keeps(number)
            array.check_keeps(np.array([number, 0, number], object), np.ndarray.tolist)
        for number in (low - 1, high + 1):
            scalar.check_refuses(number)
            array.check_refuses(np.array([number, 0], object))
            with pytest.raises(ir.MLIRError):
                ir.Module.parse(f"{scalar.op.OPERATION_NAME} {number}")


@pytest.mark.parametrize(("name", "largest"), FLOAT_FORMATS.items())
def test_floats_of_every_format(context, name, largest):
    holder = Holder(Annotated[float, FloatAttrOf[ir.Type.parse(name)]])
    for number in (1.0, 0.5, float(largest or 1.7976931348623157e308)):
        holder.check_keeps(number, bits)
    if largest:
        holder.check_refuses(largest * 2.0)
        with pytest.raises(ir.MLIRError, match=f"'v': .* does not fit in {name}"):
            ir.Module.parse(f"{holder.op.OPERATION_NAME} {largest * 2.0:.17e}")
    rng = random.Random(0)
    for number in (rng.uniform(1, 6) for _ in range(20)):
        rounded = holder.op(number).v
        assert abs(rounded - number) <= number / 3
        holder.check_keeps(rounded, bits)
    for number in (math.inf, -math.inf, math.nan, -1.0):
        try:
            holder.check_keeps(number, repr)
        except ValueError as error:
            assert f"{number} does not fit in {name}" in str(error)
            assert "FN" in name


@pytest.mark.parametrize("cls", [ir.DenseF32ArrayAttr, ir.DenseF64ArrayAttr])
def test_float_arrays_keep_every_bit(context, cls):
    numbers = [1 / 3, 16777217.0, -0.0, 1e-45, math.inf, -math.inf, math.nan]
    assert set(Holder(cls).readings(numbers)) == {cls.get(numbers)}


def test_strings_and_bytes(context):
    text, data = Holder(str), Holder(bytes)
    for value in ("", "\0", '"\\', "é😀", "a\udc80"):
        text.check_keeps(value)
    data.check_keeps(bytes(range(256)))
    text.check_refuses(b"a")
    text.check_refuses("\ud800")
    data.check_refuses("a")


@pytest.mark.parametrize("top", [1, 2**31 - 1, 2**31, 2**32, 2**63 - 1, 2**63, 2**64 - 1])
def test_enums_up_to_64_bits(context, top):
    cls = enum.Enum("E", {"zero": 0, "top": top})
    holder = Holder(cls)
    for member in cls:
        holder.check_keeps(member)
    holder.check_refuses(enum.IntEnum("Other", {"zero": 0}).zero)
    holder.check_refuses(5)


@pytest.mark.parametrize("base", [enum.Flag, enum.IntFlag])
@pytest.mark.parametrize("bit", [1, 30, 31, 32, 62, 63])
def test_flags_up_to_64_bits(context, base, bit):
    cls = base("F", {"low": 1, "top": 1 << bit})
    holder = Holder(cls)
    for value in (cls(0), cls.low, cls.top, cls.low | cls.top):
        holder.check_keeps(value)
    holder.check_refuses(4)


def test_an_enum_past_64_bits_is_refused(context):
    with pytest.raises(TypeError, match="do not fit in 64 bits"):
        Holder(enum.Enum("E", {"low": -1, "top": 2**63}))


A = enum.Enum("A", {"P": 0, "Q": 1})
B = enum.IntEnum("B", {"Q": 1, "R": 2})
S = enum.StrEnum("S", {"a": "a"})
CHOICES = {
    int: [0, 1, -(2**63)],
    float: [1.0, math.inf],
    bool: [True, False],
    str: ["a", "", "B.Q"],
    bytes: [b"a", b"\xff"],
    A: list(A),
    B: list(B),
    S: list(S),
    Literal[1, "a"]: [1, "a"],
    list[int]: [[], [1]],
    list[bool]: [[True]],
    list[A]: [[A.Q]],
    list[B]: [[B.Q]],
    tuple[str, ...]: [(), ("a",)],
}


def spelling(value):
    """A member of a `StrEnum` and its string stand for each other, as do a list and a tuple."""
    if isinstance(value, list | tuple):
        return [*map(spelling, value)]
    return repr(str(value) if isinstance(value, str) else value)


def test_random_unions_never_change_a_value(context):
    rng = random.Random(0)
    kept = refused = 0
    for _ in range(150):
        first, second, third = rng.sample(list(CHOICES), 3)
        holder = Holder(first | second | third)
        for value in (*CHOICES[first], *CHOICES[second], *CHOICES[third]):
            try:
                holder.op(value)
            except ValueError as error:
                assert "'v'" in str(error)
                assert "would read back as" in str(error)
                refused += 1
            else:
                holder.check_keeps(value, spelling)
                kept += 1
    assert kept > 10 * refused


def test_members_of_two_enums_with_one_value(context):
    holder = Holder(A | B)
    for member in (*A, *B):
        holder.check_keeps(member, id)


def test_a_union_takes_the_choice_that_the_value_is_of(context):
    arrays = Holder(NDArray[np.float32] | NDArray[np.int64] | NDArray[np.float64] | list[int])
    for value in (np.array([2**40 + 1]), np.array([1 / 3]), [1]):
        arrays.check_keeps(value, repr)
    Holder(list[float] | list[int]).check_keeps([1], repr)
    Holder(list[np.ndarray]).check_keeps([np.array([1j])], repr)


@pytest.mark.parametrize("text", [None, "`<` $v `>`"])
@pytest.mark.parametrize("annotation", [int, int | str])
def test_a_parameter_does_not_wrap_in_the_parser(context, text, annotation):
    t = new_dialect()
    define(t.Type, "x", text, v=annotation)
    t.load()
    with pytest.raises(ir.MLIRError, match=f"'v': {2**63} does not fit in i64"):
        ir.Type.parse(f"!t.x<{2**63}>")
