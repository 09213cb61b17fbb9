"""Replaces types and attributes throughout some IR."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from mlir import ir

from .._native._module import replacer
from ..runtime.callbacks import check_callback


def replace_types_and_attributes(
    root: ir.Module | ir.Operation | ir.OpView,
    fn: Callable[[Any], ir.Type | ir.Attribute | None],
) -> None:
    """Calls `fn` once with each Python-defined type and attribute in `root`, inner ones first.

    What it returns takes that one's place everywhere, and None keeps it.
    """
    replacer.replace(root, check_callback(fn, "the function of replace_types_and_attributes"))
