"""Dialect conversion: what is legal, and the driver that gets there."""

from __future__ import annotations

import dataclasses
import enum
from collections.abc import Callable
from types import ModuleType
from typing import Any, Literal, NamedTuple, TypeAlias

from mlir import ir

from .._native._module import conversion as native
from ..runtime.callbacks import check_callback
from ..runtime.contexts import resolve_context
from .drivers import Patterns, frozen
from .patterns import checked_op_name
from .type_converter import TypeConverter

Condition: TypeAlias = Callable[[Any], bool | None] | TypeConverter


class _Legality(NamedTuple):
    scope: Literal["op", "tree", "dialect", "unknown"]
    name: str
    condition: bool | Condition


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
        self._entries: list[_Legality] = []

    def add_legal_op(self, *ops: str | type) -> None:
        self._add_ops("op", ops, True)

    def add_illegal_op(self, *ops: str | type) -> None:
        self._add_ops("op", ops, False)

    def add_dynamically_legal_op(self, *ops: str | type, when: Condition) -> None:
        self._add_ops("op", ops, _checked(when))

    def add_recursively_legal_op(self, *ops: str | type) -> None:
        """Makes the ops legal with all that is inside them."""
        self._add_ops("tree", ops, True)

    def add_legal_dialect(self, *dialects: object) -> None:
        self._add_dialects(dialects, True)

    def add_illegal_dialect(self, *dialects: object) -> None:
        self._add_dialects(dialects, False)

    def add_dynamically_legal_dialect(self, *dialects: object, when: Condition) -> None:
        self._add_dialects(dialects, _checked(when))

    def mark_unknown_op_dynamically_legal(self, when: Condition) -> None:
        """Decides for the ops that nothing else has been said of."""
        self._entries.append(_Legality("unknown", "", _checked(when)))

    def _add_ops(
        self, scope: Literal["op", "tree"], ops: tuple[str | type, ...], condition: bool | Condition
    ) -> None:
        self._entries += [
            _Legality(scope, checked_op_name(op, self.context), condition) for op in ops
        ]

    def _add_dialects(self, dialects: tuple[object, ...], condition: bool | Condition) -> None:
        self._entries += [_Legality("dialect", self._name_of(each), condition) for each in dialects]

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


class DialectConversionFoldingMode(enum.Enum):
    """When the driver tries to fold an op that is not legal."""

    NEVER = 0
    BEFORE_PATTERNS = 1
    AFTER_PATTERNS = 2


@dataclasses.dataclass(slots=True)
class ConversionConfig:
    """Without `build_materializations`, types that still differ get unrealized casts."""

    folding_mode: DialectConversionFoldingMode = DialectConversionFoldingMode.BEFORE_PATTERNS
    build_materializations: bool = True


class Conversion:
    """What the native driver reads."""

    def __init__(
        self, target: ConversionTarget, config: ConversionConfig | None, is_full: bool
    ) -> None:
        self.target, self.is_full = target, bool(is_full)
        self.config = ConversionConfig() if config is None else config
        if not isinstance(target, ConversionTarget):
            raise TypeError(f"expected a ConversionTarget, but got {target!r}")
        if not isinstance(getattr(self.config, "folding_mode", None), DialectConversionFoldingMode):
            raise TypeError(f"expected a ConversionConfig with a folding mode, but got {config!r}")


def apply_partial_conversion(
    op: ir.Module | ir.Operation | ir.OpView,
    target: ConversionTarget,
    set: Patterns,
    config: ConversionConfig | None = None,
) -> None:
    """Converts `op` and all in it until no illegal op is left, or raises and changes nothing."""
    conversion = Conversion(target, config, is_full=False)
    native.apply(op, frozen(set), conversion)


def apply_full_conversion(
    op: ir.Module | ir.Operation | ir.OpView,
    target: ConversionTarget,
    set: Patterns,
    config: ConversionConfig | None = None,
) -> None:
    """The same, but until every op is legal, `op` included."""
    conversion = Conversion(target, config, is_full=True)
    native.apply(op, frozen(set), conversion)
