"""Finds the context that a call means, and frees contexts that only their callbacks keep alive."""

from __future__ import annotations

import gc

from mlir import ir

from .. import _native

_SPARE_CONTEXTS = 16
_next_collection = _SPARE_CONTEXTS


def resolve_context(context: ir.Context | None, purpose: str) -> ir.Context:
    if context is None:
        context = ir.Context.current
        if context is None:
            raise RuntimeError(
                f"{purpose} needs a Context; pass one, or enter one with `with Context():`"
            )
    if not isinstance(context, ir.Context.__base__):  # type: ignore[arg-type]
        raise TypeError(f"{purpose} needs a Context, but got {type(context).__name__}")
    return context


def collect_if_many() -> None:
    """Python's collector runs by the count of objects, and does not know how large a context is."""
    global _next_collection
    if gc.isenabled() and _native.count_contexts() >= _next_collection:
        if _native.collect_contexts():
            gc.collect()
        _next_collection = 2 * _native.count_contexts() + _SPARE_CONTEXTS


def _on_collection(phase: str, info: dict[str, int]) -> None:
    # Both phases: before, so that this collection frees what the callbacks held, and after, for
    # contexts that other garbage still referred to.
    if info["generation"] == 2:
        _native.collect_contexts()


gc.callbacks.append(_on_collection)
