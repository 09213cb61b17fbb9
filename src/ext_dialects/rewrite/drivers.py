"""MLIR's pattern drivers. Each returns whether the IR changed, or raises what a pattern did."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any, TypeAlias

from mlir import ir
from mlir.rewrite import FrozenRewritePatternSet, GreedyRewriteConfig

from .. import _native
from ..runtime.callbacks import check_class
from .patterns import RewritePatternSet

Patterns: TypeAlias = RewritePatternSet | FrozenRewritePatternSet


class Listener:
    """Told of each change that a driver makes. Its methods may read the IR, but not change it."""

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        check_class(cls, frozenset(name for name in vars(Listener) if name.startswith("notify_")))

    def notify_operation_inserted(self, op: Any) -> None:
        """`op` is new. An op comes before those nested in it."""

    def notify_operation_erased(self, op: Any) -> None:
        """`op` is about to be erased."""

    def notify_operation_replaced(self, op: Any, values: list[ir.Value[Any]]) -> None:
        """The uses of `op` are about to become uses of `values`."""

    def notify_operation_modified(self, op: Any) -> None:
        """`op` has been changed in place, or moved."""

    def notify_block_inserted(self, block: ir.Block) -> None:
        """`block` is new, or has been moved."""

    def notify_block_erased(self, block: ir.Block) -> None:
        """`block` is about to be erased."""


def overridden_methods(listener: Listener | None) -> dict[str, Callable[..., object]]:
    if listener is None:
        return {}
    if not isinstance(listener, Listener):
        raise TypeError(f"listener must be an instance of Listener, but got {listener!r}")
    defaults = {
        name: member for name, member in vars(Listener).items() if name.startswith("notify_")
    }
    methods = {name: getattr(listener, name) for name in defaults}
    return {n: m for n, m in methods.items() if getattr(m, "__func__", None) is not defaults[n]}


def frozen(patterns: Patterns) -> FrozenRewritePatternSet:
    if isinstance(patterns, RewritePatternSet):
        return patterns.freeze()
    if not isinstance(patterns, FrozenRewritePatternSet):
        raise TypeError(
            f"patterns must be our RewritePatternSet or a frozen set, but got {patterns!r}"
        )
    return patterns


def checked_config(config: GreedyRewriteConfig | None) -> GreedyRewriteConfig | None:
    if config is not None and not isinstance(config, GreedyRewriteConfig):
        raise TypeError(f"config must be a GreedyRewriteConfig, but got {config!r}")
    return config


def apply_patterns_and_fold_greedily(
    root: ir.Module | ir.Operation | ir.OpView,
    patterns: Patterns,
    config: GreedyRewriteConfig | None = None,
    listener: Listener | None = None,
) -> bool:
    """Rewrites, folds and removes dead ops in `root` until nothing changes."""
    return _native.apply_greedily(
        root, frozen(patterns), checked_config(config), overridden_methods(listener)
    )


def apply_op_patterns_greedily(
    ops: Iterable[ir.Operation | ir.OpView] | ir.Operation | ir.OpView,
    patterns: Patterns,
    config: GreedyRewriteConfig | None = None,
    listener: Listener | None = None,
) -> bool:
    """The same, but starts from only those ops. `config.strictness` says how far it spreads."""
    arguments = (frozen(patterns), checked_config(config), overridden_methods(listener))
    listed: list[Any] = [ops] if isinstance(ops, ir.Operation | ir.OpView) else list(ops)
    return bool(listed) and _native.apply_to_ops_greedily(listed, *arguments)


def walk_and_apply_patterns(
    root: ir.Module | ir.Operation | ir.OpView, patterns: Patterns, listener: Listener | None = None
) -> bool:
    """Tries the patterns once on each op in `root`, inner ops first, with no folding."""
    return _native.walk_and_apply(root, frozen(patterns), overridden_methods(listener))
