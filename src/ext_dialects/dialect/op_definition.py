"""The handle through which a loaded op gains traits and patterns."""

from __future__ import annotations

from collections.abc import Callable

from mlir import ir

from ..definition.loaded import find_loaded, name_of_op
from ..definition.trait import add_trait
from ..rewrite.patterns import RewritePatternSet, collect_patterns
from ..runtime.callbacks import check_callback


class DynamicOpDefinition:
    """The definition of a Python-defined op in one context. Changes affect only that context."""

    def __init__(self, op_name: str | type, context: ir.Context | None = None) -> None:
        self.name = name_of_op(op_name)
        self._handle = find_loaded(self.name, context)
        self.context = self._handle.context

    def set_get_canonicalization_patterns_fn(
        self, fn: Callable[[RewritePatternSet, ir.Context], object] | None
    ) -> None:
        """Sets the function that adds the op's patterns to `canonicalize`, releasing the last."""
        if fn is not None:
            check_callback(fn, f"the canonicalization hook of '{self.name}'")
        self._handle.set_canonicalization_fn(None if fn is None else collect_patterns(fn))

    def add_trait(self, trait: object) -> bool:
        """Adds a trait or an interface. Returns False if the op had it already."""
        return add_trait(self._handle, trait)

    def __repr__(self) -> str:
        return f"DynamicOpDefinition({self.name!r})"
