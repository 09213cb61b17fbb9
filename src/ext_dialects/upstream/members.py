"""The members that main's classes have and those of MLIR 22 lack."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from mlir import ir

from .. import _native
from .._native._module import upstream as native
from ..definition.loaded import name_of_op
from ..definition.trait import contains, traits_of
from ..runtime.contexts import resolve_context
from ..traits.effects import RecursiveMemoryEffects
from ..traits.structure import IsIsolatedFromAboveTrait, IsTerminatorTrait, NoTerminatorTrait
from ..traits.user import DynamicOpTrait

_STOCK_TRAITS: dict[object, Callable[[ir.Context, str], bool]] = {
    IsIsolatedFromAboveTrait: native.is_isolated,
    IsTerminatorTrait: native.is_terminator,
    NoTerminatorTrait: native.needs_no_terminator,
    RecursiveMemoryEffects: native.has_recursive_effects,
}


def _has_trait(op: Any, trait_cls: object, context: ir.Context | None = None) -> bool:
    """Whether the op has the trait, or the op class has it in that or the current context."""
    if isinstance(op, type):
        name = name_of_op(op)
        description = getattr(op, "_description", None)
        context = context or ir.Context.current
        if description and not (context and _native.find_op(context, name)):
            return bool(description.has_trait(trait_cls))
        context = resolve_context(context, f"asking '{name}' for a trait")
    else:
        name, context = op.operation.name, op.operation.context
    if handle := _native.find_op(context, name):
        return contains(traits_of(handle), trait_cls)
    if ask := _STOCK_TRAITS.get(trait_cls):
        return ask(context, name)
    if isinstance(trait_cls, type) and issubclass(trait_cls, DynamicOpTrait):
        return False
    raise TypeError(f"'{name}' is not defined in Python, so it cannot be asked for {trait_cls!r}")


class HasTrait:
    """`has_trait`, of an op or of its class."""

    def __get__(self, op: object, owner: type) -> Callable[..., bool]:
        return functools.partial(_has_trait, owner if op is None else op)


def _is_dialect_loaded(self: ir.Context, dialect_name: str) -> bool:
    """Whether the context has loaded the dialect of that name."""
    return native.is_dialect_loaded(self, dialect_name)


def add_members() -> None:
    for cls, name, member in (
        (ir.Operation, "has_trait", _has_trait),
        (ir.OpView, "has_trait", HasTrait()),
        (ir.Context, "is_dialect_loaded", _is_dialect_loaded),
    ):
        setattr(cls, name, member)
