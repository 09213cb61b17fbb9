"""The handle through which a loaded op gains traits and patterns."""

from __future__ import annotations

import copy
from collections.abc import Callable

from mlir import ir

from . import _native
from .callbacks import check_callback
from .contexts import resolve_context
from .definition.trait import expand
from .rewrite.patterns import RewritePatternSet, collect_patterns, name_of_op


class DynamicOpDefinition:
    """The definition of a Python-defined op in one context. Changes affect only that context."""

    def __init__(self, op_name: str | type, context: ir.Context | None = None) -> None:
        self.name = name_of_op(op_name)
        self.context = resolve_context(context, f"DynamicOpDefinition('{self.name}')")
        handle = _native.find_op(self.context, self.name)
        if handle is None:
            if self.context.is_registered_operation(self.name):
                raise ValueError(f"'{self.name}' is not defined in Python, so it cannot be changed")
            raise ValueError(
                f"'{self.name}' is not loaded in this Context; call load() on its dialect"
            )
        self._handle = handle

    def set_get_canonicalization_patterns_fn(
        self, fn: Callable[[RewritePatternSet, ir.Context], object] | None
    ) -> None:
        """Sets the function that adds the op's patterns to `canonicalize`, releasing the last."""
        if fn is not None:
            check_callback(fn, f"the canonicalization hook of '{self.name}'")
        self._handle.set_canonicalization_fn(None if fn is None else collect_patterns(fn))

    def add_trait(self, trait: object) -> bool:
        """Adds a trait or an interface. Returns False if the op had it already."""
        op = self._handle.python_class._description
        added = self._handle.added_traits
        present = [*op.traits, *added]
        new = expand([trait], op, present.copy())[len(present) :]
        # The class's description is shared with other contexts.
        op = copy.copy(op)
        op.traits = present + new
        for each in new:
            each._check(op)
        for each in new:
            each._apply(self._handle, op)
            added.append(each)
        return bool(new)

    def __repr__(self) -> str:
        return f"DynamicOpDefinition({self.name!r})"
