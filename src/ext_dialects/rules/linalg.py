"""Lets a rule call the functions of `mlir.dialects.linalg`, which need real types and bodies."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable
from typing import Any

from mlir import ir

from .._native._module.rules import is_tracing
from .terms import OpShape, ResultField, items_of

_WITH_OWN_BODY = ("linalg.generic", "linalg.map", "linalg.reduce")


def is_structured(cls: Any) -> bool:
    name = getattr(cls, "OPERATION_NAME", "")
    return name.startswith("linalg.") and cls._ODS_REGIONS == (1, True)


def is_named(cls: Any) -> bool:
    """Whether its body follows from its types and attributes."""
    return is_structured(cls) and cls.OPERATION_NAME not in _WITH_OWN_BODY


def needs_real_types(cls: Any) -> bool:
    """Whether it is one that the module's functions call, and only works out what is implied."""
    return is_named(cls) and cls.__module__ == "mlir.dialects.linalg"


def adjust(shape: OpShape, cls: Any) -> None:
    """Finishes what the generated builder of a structured op has given."""
    shape.is_structured = True
    if not shape.results[0].types:
        shape.results = [ResultField(None, None, False)]
    if not is_named(cls):
        return
    shape.is_named, shape.regions = True, []
    for index, each in enumerate(shape.attributes):
        if each.name in ("strides", "dilations") and isinstance(each.value, list | tuple):
            if not each.value or not all(type(size) is int for size in each.value):
                raise TypeError(f"'{each.name}' of {shape} must be ints, but got {each.value!r}")
            text = f"dense<{list(each.value)}> : tensor<{len(each.value)}xi64>"
            shape.attributes[index] = each._replace(value=ir.Attribute.parse(text))


def _call_opdsl(linalg: Any, function: Any, *ins: Any, outs: Any, **attributes: Any) -> Any:
    name = f"linalg.{function.op_name}"
    cls = getattr(linalg, function.op_def.metadata.cpp_class_name, None)
    if attributes.pop("emit_generic", False) or getattr(cls, "OPERATION_NAME", None) != name:
        raise TypeError(
            f"this call of '{function.op_name}' makes a 'linalg.generic' with a new body, which "
            "needs a pattern function"
        )
    count = sum(each.is_input() for each in function.op_def.registered_operands.values())
    outs = items_of(outs)
    if (len(ins), len(outs)) != (count, 1):
        raise TypeError(
            f"'{name}' takes {count} input(s) and 1 out, but got {len(ins)} and {len(outs)}"
        )
    assert cls
    return cls([], ins, outs, **attributes)


def _unless_tracing(stock: Callable[..., Any], traced: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(stock)
    def either(*args: Any, **kwargs: Any) -> Any:
        return (traced if is_tracing() else stock)(*args, **kwargs)

    return either


@functools.cache
def _hook(linalg: Any) -> None:
    opdsl = linalg.DefinedOpCallable
    opdsl.__call__ = _unless_tracing(opdsl.__call__, functools.partial(_call_opdsl, linalg))
    linalg.fill_builtin_region = _unless_tracing(linalg.fill_builtin_region, lambda op: None)


def hook_functions() -> None:
    """Only if the module is in use, since it is slow to import."""
    if linalg := sys.modules.get("mlir.dialects.linalg"):
        _hook(linalg)
