"""Finds an op by its name or its class."""

from __future__ import annotations

from mlir import ir

from .. import _native
from ..runtime.contexts import resolve_context


def name_of_op(op: str | type) -> str:
    """The name of an op, given as such or as its class."""
    # Unlike OPERATION_NAME, a description has the name while forward references are unresolved.
    description = getattr(op, "_description", None)
    own = description.full_name if description and description.list_name == "operations" else None
    name = op if isinstance(op, str) else own or getattr(op, "OPERATION_NAME", None)
    if not isinstance(op, str | type) or not isinstance(name, str):
        raise TypeError(
            f"expected an op's name or its class, which must have a name, but got {op!r}"
        )
    if not name:
        raise ValueError("the name of an op cannot be empty")
    return name


def find_loaded(op: str | type, context: ir.Context | None) -> _native.OpDefinitionHandle:
    """The definition of one of our ops in that or the current context."""
    name = name_of_op(op)
    context = resolve_context(context, f"changing the definition of '{name}'")
    if handle := _native.find_op(context, name):
        return handle
    if context.is_registered_operation(name):
        raise ValueError(f"'{name}' is not defined in Python, so it cannot be changed")
    raise ValueError(f"'{name}' is not loaded in this Context; call load() on its dialect")
