"""The size and alignment of types, as MLIR's passes ask for them."""

import pytest
from mlir import ir
from support import new_dialect, op_names, run_passes

from ext_dialects import DataLayoutTypeInterface, MemRefElementTypeInterface

pytestmark = pytest.mark.isolated
TRAITS = [MemRefElementTypeInterface, DataLayoutTypeInterface]


def define(traits=TRAITS, **methods):
    dialect = new_dialect()
    members = {"__annotations__": {"width": int}, **methods}
    type("Bits", (dialect.Type,), members, name="bits", traits=traits)
    dialect.load()


def is_promoted(element, max_bytes):
    text = f"func.func @f() {{ %0 = memref.alloc() : memref<4x{element}>\n return }}"
    promote = f"func.func(promote-buffers-to-stack{{max-alloc-size-in-bytes={max_bytes}}})"
    return "memref.alloca" in op_names(run_passes(ir.Module.parse(text), promote))


def test_a_type_has_the_size_that_it_declares(context):
    asked = []
    define(size_in_bits=lambda self: asked.append(self.width) or self.width, alignment=lambda _: 4)
    for width in (8, 24, 64):
        for max_bytes in (width // 2 - 1, width // 2):
            assert is_promoted(f"!t.bits<{width}>", max_bytes) == is_promoted(
                f"i{width}", max_bytes
            )
    assert asked == [8, 24, 64]


def test_a_type_with_no_size_is_an_error_only_where_it_is_asked(context):
    define([MemRefElementTypeInterface])
    text = "func.func @f() { %0 = memref.alloc() : memref<4x!t.bits<8>>\n return }"
    module = ir.Module.parse(text)
    with pytest.raises(ir.MLIRError, match=r"size of !t.bits<8.*DataLayoutTypeInterface"):
        run_passes(module, "func.func(promote-buffers-to-stack)")
    assert "memref.alloc" in op_names(module)
    assert is_promoted("i8", 1024)


@pytest.mark.parametrize(
    ("size", "alignment", "message"),
    [
        (8, 3, "alignment of .* must be a power of two, but is 3"),
        (8, 0, "power of two"),
        (-1, 1, "size_in_bits of .* must be from 0"),
        (2**64, 1, "size_in_bits of .* must be from 0"),
        (None, 1, "size_in_bits of .* must return an int, but returned None"),
        (8, 4.0, "alignment of .* must return an int"),
    ],
)
def test_a_wrong_answer_is_an_error(context, size, alignment, message):
    define(size_in_bits=lambda _: size, alignment=lambda _: alignment)
    with pytest.raises(ir.MLIRError, match=message):
        is_promoted("!t.bits<8>", 1024)


def test_the_trait_needs_both_methods(context):
    with pytest.raises(TypeError, match=r"needs a method alignment\(self\)"):
        define(size_in_bits=lambda _: 8)
