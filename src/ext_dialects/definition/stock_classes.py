"""What is known of the type and attribute classes of the stock bindings."""

from __future__ import annotations

import re
from typing import Any

from mlir import ir

from .conditions import Predicate
from .constraints import AllOf, AnyAttribute, Base, Constraint, Exact, Wrapped
from .families import family_of

_MAX_INTEGER_WIDTH = (1 << 24) - 1
_NAMESPACE = re.compile(r"[A-Za-z_][A-Za-z0-9_$]*")


def class_constraint(cls: Any) -> Constraint:
    """The constraint that admits every member of `cls`."""
    if cls is ir.Attribute:
        return AnyAttribute()
    if cls is ir.TypeAttr:
        return Wrapped((class_constraint(ir.Type),))
    is_one_float = issubclass(cls, ir.FloatType) and cls is not ir.FloatType
    if is_one_float or cls in (ir.IndexType, ir.NoneType, ir.UnitAttr):
        return Exact(cls, ())
    if family := family_of(cls):
        return Base(cls, family)
    if "static_typeid" in vars(cls) and hasattr(cls, "static_typeid"):
        return Base(cls, None)

    # A class from elsewhere, which only its own cast can test.
    def is_member(entity: object) -> bool:
        try:
            cls(entity)
        except ValueError:
            return False
        return True

    return AllOf((class_constraint(cls.__base__), Predicate(is_member, cls.__name__)))


def _broken_precondition(cls: type, arguments: tuple[Any, ...]) -> str | None:
    """What the stock `get` needs and would abort without."""
    first = arguments[0] if arguments else None
    name = f"{cls.__module__.rpartition('.')[2]}.{cls.__name__}"
    if cls in (ir.OpaqueType, ir.OpaqueAttr):
        if not (isinstance(first, str) and _NAMESPACE.fullmatch(first)):
            return "the name of a dialect first"
    elif name == "_mlirDialectsSMT.BitVectorType":
        if not (isinstance(first, int) and first > 0):
            return "a width of 1 or more"
    elif name == "_mlirDialectsTransform.ParamType":
        if isinstance(first, Exact) and first.cls is not ir.IntegerType:
            return "an integer type"
    elif name == "_mlirDialectsPDL.RangeType":
        element = first.cls if isinstance(first, Exact) else cls
        if element is cls or element.__module__ != cls.__module__:
            return "a type of the pdl dialect that is no range"
    return None


def exact_constraint(cls: type, arguments: tuple[Any, ...]) -> Exact:
    if cls is ir.IntegerType:
        width, signedness = (*arguments, "signless")[:2] if 1 <= len(arguments) <= 2 else (None, "")
        signedness = getattr(signedness, "name", signedness)
        if not (
            type(width) is int
            and 0 <= width <= _MAX_INTEGER_WIDTH
            and str(signedness).lower() in ("signless", "signed", "unsigned")
        ):
            raise TypeError(
                f"IntegerType[...] takes a width up to {_MAX_INTEGER_WIDTH} and, optionally, "
                f"'signed' or 'unsigned', but got {arguments}"
            )
        arguments = (width, signedness.lower())
    elif cls is ir.UnrankedMemRefType and len(arguments) == 1:
        arguments = (*arguments, None)
    elif problem := _broken_precondition(cls, arguments):
        raise TypeError(f"{cls.__name__}[...] takes {problem}, but got {list(arguments)}")
    elif not hasattr(cls, "get") and cls is not ir.TupleType:
        raise TypeError(f"{cls.__name__} is abstract, and takes no arguments in brackets")
    return Exact(cls, arguments)
