"""A dialect of ops on tensors, and the way from a module of them to its results."""

import ctypes
import re

import numpy as np
from mlir import ir
from mlir.dialects import arith, memref, scf
from mlir.dialects.transform import interpreter
from mlir.execution_engine import ExecutionEngine
from mlir.runtime import get_ranked_memref_descriptor
from support import LIBRARY_SUFFIX, MLIR_OPT, run_passes

import ext_dialects as ext
from ext_dialects import (
    BufferizableOpInterface,
    DestinationStyleOpInterface,
    Operand,
    Result,
    TilingInterface,
)

Shaped = Operand[ir.ShapedType]
ANY = "!transform.any_op"
# Copies between strided memrefs call into it.
RUNTIME = MLIR_OPT.parents[1] / f"lib/libmlir_c_runner_utils{LIBRARY_SUFFIX}"


class T(ext.Dialect, name="t"):
    pass


def index(number):
    return arith.constant(ir.IndexType.get(), number)


def accumulate(value, target, indices):
    memref.store(arith.addi(memref.load(target, indices), value), target, indices)


INTO = DestinationStyleOpInterface("out")
OVER = DestinationStyleOpInterface("out", reads_inits=False)
SAME = "..."


class Base(T.Operation, traits=[ext.Pure, BufferizableOpInterface]):
    pass


class Add(
    Base,
    name="add",
    traits=[OVER, TilingInterface({"a": SAME, "b": SAME, "out": SAME}, parallel=SAME)],
):
    a: Shaped
    b: Shaped
    out: Shaped
    result: Result | None = None

    def generate_scalar_implementation(self, ivs):
        total = arith.addi(memref.load(self.a, ivs), memref.load(self.b, ivs))
        memref.store(total, self.out, ivs)


class Transpose(
    Base, name="transpose", traits=[OVER, TilingInterface({"out": "ij", "a": "ji"}, parallel="ij")]
):
    a: Shaped
    out: Shaped
    result: Result | None = None

    def generate_scalar_implementation(self, ivs):
        memref.store(memref.load(self.a, ivs[::-1]), self.out, ivs)


class Matmul(
    Base,
    name="matmul",
    traits=[INTO, TilingInterface({"out": "ij", "a": "ik", "b": "kj"}, parallel="ij")],
):
    a: Shaped
    b: Shaped
    out: Shaped
    result: Result | None = None

    def generate_scalar_implementation(self, ivs):
        i, j, k = ivs
        product = arith.muli(memref.load(self.a, [i, k]), memref.load(self.b, [k, j]))
        accumulate(product, self.out, [i, j])


class Scan(
    Base, name="scan", traits=[OVER, TilingInterface({"a": "ij", "out": "ij"}, parallel="i")]
):
    a: Shaped
    out: Shaped
    result: Result | None = None

    def generate_scalar_implementation(self, ivs):
        i, j = ivs
        memref.store(memref.load(self.a, ivs), self.out, ivs)
        later = scf.IfOp(arith.cmpi(arith.CmpIPredicate.ne, j, index(0)))
        with ir.InsertionPoint(later.then_block):
            accumulate(memref.load(self.out, [i, arith.subi(j, index(1))]), self.out, ivs)
            scf.YieldOp([])


class Sums(
    Base,
    name="sums",
    traits=[
        DestinationStyleOpInterface("plain", "squares"),
        TilingInterface({"a": "ij", "plain": "i", "squares": "i"}, parallel="i"),
    ],
):
    """Its inits come first, and there are two."""

    plain: Shaped
    squares: Shaped
    a: Shaped
    first: Result | None = None
    second: Result | None = None

    def generate_scalar_implementation(self, ivs):
        value = memref.load(self.a, ivs)
        accumulate(value, self.plain, ivs[:1])
        accumulate(arith.muli(value, value), self.squares, ivs[:1])


class Window(Base, name="window", traits=[INTO, TilingInterface]):
    """`out[i] += a[i + k] * b[k]`, which letters cannot say."""

    a: Shaped
    b: Shaped
    out: Shaped
    result: Result | None = None

    def get_loop_iterator_types(self):
        return ["parallel", "reduction"]

    def get_iteration_domain(self):
        return [TilingInterface.dim(self.out, 0), TilingInterface.dim(self.b, 0)]

    def get_tiled_implementation(self, offsets, sizes):
        add, part = TilingInterface.add, TilingInterface.slice
        return Window(
            part(self.a, [add(*offsets)], [add(*sizes, -1)]),
            part(self.b, offsets[1:], sizes[1:]),
            part(self.out, offsets[:1], sizes[:1]),
        )

    def get_result_tile_position(self, result_number, offsets, sizes):
        return offsets[:1], sizes[:1]

    def get_iteration_domain_tile_from_result_tile(self, result_number, offsets, sizes):
        return [*offsets, 0], [*sizes, TilingInterface.dim(self.b, 0)]

    def generate_scalar_implementation(self, ivs):
        i, k = ivs
        product = arith.muli(memref.load(self.a, [arith.addi(i, k)]), memref.load(self.b, [k]))
        accumulate(product, self.out, [i])


def schedule(module, body):
    """Runs transform ops, in which `?` stands for the type of a handle and `@x` for t.x's ops."""
    names = dict.fromkeys(re.findall(r"@([\w.]+)", body))
    matches = "".join(
        f'%{name} = transform.structured.match ops{{["{name if "." in name else "t." + name}"]}} '
        "in %root : (?) -> ?\n"
        for name in names
    )
    text = f"(%root: ?) {{\n{matches}{body.replace('@', '%')}\ntransform.yield }}"
    script = ir.Module.parse(
        "module attributes {transform.with_named_sequence} { transform.named_sequence @s"
        f"{text.replace('?', ANY)} }}"
    )
    interpreter.apply_named_sequence(module, script.body.operations[0], script)
    return module


def tile(name, sizes, how="for"):
    """A transform op that leaves its handles in `%t`."""
    count = 1 if how == "forall" else np.count_nonzero(sizes)
    op = "fuse" if how == "fuse" else f"tile_using_{how}"
    return (
        f"%t:{count + 1} = transform.structured.{op} @{name} tile_sizes {list(sizes)} "
        f": (?) -> ({', '.join('?' * (count + 1))})\n"
    )


def bufferize(module):
    options = "bufferize-function-boundaries function-boundary-type-conversion=identity-layout-map"
    return run_passes(module, f"one-shot-bufferize{{{options}}}")


def type_of(shape, kind="tensor"):
    return f"{kind}<{''.join(f'{size}x' for size in shape)}i64>"


def program(types, body, returned, helpers=""):
    """A function of `%0`, `%1` and so on, which copies what it returns to further arguments."""
    arguments = [f"%{number}: {each}" for number, each in enumerate(types)]
    copies = []
    for number, (value, each) in enumerate(returned):
        buffer = each.replace("tensor", "memref")
        arguments.append(f"%out{number}: {buffer}")
        copies.append(
            f"bufferization.materialize_in_destination {value} in writable %out{number} "
            f": ({each}, {buffer}) -> ()"
        )
    return ir.Module.parse(
        f"{helpers} func.func @f({', '.join(arguments)}) attributes {{llvm.emit_c_interface}} {{\n"
        + "\n".join([body, *copies, "return }"])
    )


def execute(module, inputs, shapes):
    """The results of a bufferized `program`."""
    run_passes(module, "canonicalize, scf-forall-to-for, buffer-deallocation-pipeline")
    for name in sorted(set(re.findall(r'"t\.(\w+)"', str(module)))):
        schedule(module, f"%loops = transform.structured.convert_to_loops @{name} : (?) -> ?")
    run_passes(
        module,
        "convert-bufferization-to-memref, convert-linalg-to-loops, expand-strided-metadata, "
        "lower-affine, convert-scf-to-cf, convert-to-llvm, reconcile-unrealized-casts",
    )
    outputs = [np.zeros(shape, np.int64) for shape in shapes]
    arrays = [*(np.array(each, np.int64) for each in inputs), *outputs]
    pointers = [ctypes.pointer(ctypes.pointer(get_ranked_memref_descriptor(x))) for x in arrays]
    ExecutionEngine(module, opt_level=0, shared_libs=[str(RUNTIME)]).invoke("f", *pointers)
    return outputs
