"""Dialect conversion: what is legal, and the driver that gets there."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable
from functools import partial
from types import ModuleType
from typing import Any, TypeAlias

from mlir import ir

from .._native._module import conversion as native
from ..runtime.callbacks import check_callback
from ..runtime.contexts import resolve_context
from .drivers import Patterns, frozen
from .patterns import checked_op_name
from .type_converter import TypeConverter

Condition: TypeAlias = Callable[[Any], bool | None] | TypeConverter
DialectConversionFoldingMode: TypeAlias = native.DialectConversionFoldingMode


def _checked(condition: Condition) -> Condition:
    if not (callable(condition) or isinstance(condition, TypeConverter)):
        raise TypeError(
            f"when= must be a function of the op or a TypeConverter, but got {condition!r}"
        )
    return check_callback(condition, "when=") if callable(condition) else condition


class ConversionTarget:
    """Says which ops may remain. What is said of an op overrides what is said of its dialect.

    An op is given as its class or name, and a dialect as its class, module or name. `when=` is a
    function of the op, or a TypeConverter, which makes the op legal if all its types are.
    """

    def __init__(self, context: ir.Context | None = None) -> None:
        self.context = resolve_context(context, "a ConversionTarget")
        self._entries: list[Callable[[native.Conversion], None]] = []

    def add_legal_op(self, *ops: str | type) -> None:
        self._add_ops(ops, True)

    def add_illegal_op(self, *ops: str | type) -> None:
        self._add_ops(ops, False)

    def add_dynamically_legal_op(self, *ops: str | type, when: Condition) -> None:
        self._add_ops(ops, _checked(when))

    def add_recursively_legal_op(self, *ops: str | type) -> None:
        """Makes the ops legal with all that is inside them."""
        self._add_ops(ops, True, recursively=True)

    def add_legal_dialect(self, *dialects: object) -> None:
        self._add_dialects(dialects, True)

    def add_illegal_dialect(self, *dialects: object) -> None:
        self._add_dialects(dialects, False)

    def add_dynamically_legal_dialect(self, *dialects: object, when: Condition) -> None:
        self._add_dialects(dialects, _checked(when))

    def mark_unknown_op_dynamically_legal(self, when: Condition) -> None:
        """Decides for the ops that nothing else has been said of."""
        _checked(when)
        self._entries.append(lambda conversion: conversion.mark_unknown(when))

    def _add_ops(
        self, ops: tuple[str | type, ...], condition: bool | Condition, recursively: bool = False
    ) -> None:
        mark = partial(native.Conversion.mark_op, condition=condition, recursively=recursively)
        self._entries += [partial(mark, name=checked_op_name(op, self.context)) for op in ops]

    def _add_dialects(self, dialects: tuple[object, ...], condition: bool | Condition) -> None:
        mark = partial(native.Conversion.mark_dialect, condition=condition)
        self._entries += [partial(mark, name=self._name_of(each)) for each in dialects]

    def _name_of(self, dialect: object) -> str:
        if isinstance(dialect, ModuleType):
            dialect = getattr(dialect, "_Dialect", None) or dialect.__name__.rpartition(".")[2]
        name = getattr(dialect, "DIALECT_NAMESPACE", dialect)
        if not isinstance(name, str):
            raise TypeError(f"expected a dialect's class, module or name, but got {dialect!r}")
        if not self.context.allow_unregistered_dialects:
            # Raises for a name that the context does not know.
            self.context.get_dialect_descriptor(name)
        return name


@dataclasses.dataclass(slots=True)
class ConversionConfig:
    """Without `build_materializations`, types that still differ get unrealized casts."""

    folding_mode: DialectConversionFoldingMode = DialectConversionFoldingMode.BEFORE_PATTERNS
    build_materializations: bool = True


def to_conversion(
    target: ConversionTarget, config: ConversionConfig | None, is_full: bool
) -> native.Conversion:
    """Of the target and the config as they are now."""
    config = ConversionConfig() if config is None else config
    if not isinstance(target, ConversionTarget):
        raise TypeError(f"expected a ConversionTarget, but got {target!r}")
    if not isinstance(getattr(config, "folding_mode", None), DialectConversionFoldingMode):
        raise TypeError(f"expected a ConversionConfig with a folding mode, but got {config!r}")
    conversion = native.Conversion(
        target.context, bool(is_full), config.folding_mode, bool(config.build_materializations)
    )
    for mark in target._entries:
        mark(conversion)
    return conversion


def apply_partial_conversion(
    op: ir.Module | ir.Operation | ir.OpView,
    target: ConversionTarget,
    set: Patterns,
    config: ConversionConfig | None = None,
) -> None:
    """Converts `op` and all in it until no illegal op is left, or raises and changes nothing."""
    to_conversion(target, config, is_full=False).apply(op, frozen(set))


def apply_full_conversion(
    op: ir.Module | ir.Operation | ir.OpView,
    target: ConversionTarget,
    set: Patterns,
    config: ConversionConfig | None = None,
) -> None:
    """The same, but until every op is legal, `op` included."""
    to_conversion(target, config, is_full=True).apply(op, frozen(set))
