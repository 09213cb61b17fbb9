"""Fields that are annotated with a NumPy array. NumPy is imported only once there is one."""

from __future__ import annotations

from typing import Any, get_args

from mlir import ir

from .. import _native
from .codec import Codec
from .constraints import Base, Constraint, Exact


def is_array_class(cls: type) -> bool:
    return (cls.__module__, cls.__name__) == ("numpy", "ndarray")


def read_array(arguments: tuple[Any, ...]) -> tuple[Constraint, Codec]:
    """`NDArray[scalar]` is `ndarray[shape, dtype[scalar]]`."""
    import numpy

    scalar = next(iter(get_args(arguments[1])), Any) if len(arguments) == 2 else Any
    if not (isinstance(scalar, type) and issubclass(scalar, numpy.generic)):
        return Base.of(ir.DenseElementsAttr), _CODEC
    if scalar not in numpy.sctypeDict.values():
        raise TypeError(f"NDArray[...] takes one dtype, but {scalar.__name__} is abstract")
    shaped = Base.of(ir.ShapedType, _element_type(numpy.dtype(scalar)))
    codec = _CODEC._replace(takes=lambda value: getattr(value, "dtype", None) == scalar)
    return Base.of(ir.DenseElementsAttr, shaped), codec


def _element_type(dtype: Any) -> Exact:
    width = 1 if dtype.kind == "b" else 8 * dtype.itemsize
    if dtype.kind in "biu":
        return Exact(ir.IntegerType, (width, "unsigned" if dtype.kind == "u" else "signless"))
    if dtype.kind == "f" and width <= 64:
        return Exact(getattr(ir, f"F{width}Type"), ())
    if dtype.kind == "c" and width <= 128:
        return Exact(ir.ComplexType, (Exact(getattr(ir, f"F{width // 2}Type"), ()),))
    raise TypeError(f"an array attribute cannot hold {dtype}")


def _keeps(given: Any, read: Any) -> bool:
    """Floats are rounded to their format, and conversion has refused any that overflow."""
    import numpy

    if numpy.ma.is_masked(given):
        return False
    given = numpy.asarray(given)
    if read.dtype.kind in "fc" or (given.dtype == read.dtype and read.dtype.kind != "O"):
        return True
    # NumPy would compare them as floats if only one is signed and has 64 bits.
    common = numpy.result_type(given, read)
    exact = object if common.kind == "f" else common
    return bool((given.astype(exact) == read.astype(exact)).all())


_CODEC = Codec(decode=_native.read_array, keeps=_keeps, takes=lambda v: hasattr(v, "__array__"))
