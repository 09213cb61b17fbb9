"""`mlir.rewrite`, with our patterns and drivers under the signatures of main."""

from __future__ import annotations

from typing import TypeAlias

from mlir import ir

from .. import rewrite
from .._native._module import upstream as native
from ..rewrite import (
    ConversionConfig,
    ConversionPatternRewriter,
    ConversionTarget,
    DialectConversionFoldingMode,
    PatternRewriter,
    TypeConverter,
    apply_full_conversion,
    apply_partial_conversion,
)
from ..rewrite.drivers import Patterns

__all__ = [
    "ConversionConfig",
    "ConversionPatternRewriter",
    "ConversionTarget",
    "DialectConversionFoldingMode",
    "PatternRewriter",
    "RewritePatternSet",
    "TypeConverter",
    "apply_full_conversion",
    "apply_partial_conversion",
    "apply_patterns_and_fold_greedily",
    "walk_and_apply_patterns",
]

_Op: TypeAlias = ir.Operation | ir.OpView


class RewritePatternSet(rewrite.RewritePatternSet):
    """Patterns for one context, which return a true value if they do not match."""

    _add_function = staticmethod(native.add_pattern)


def apply_patterns_and_fold_greedily(
    op: ir.Module | _Op | None = None,
    set: Patterns | None = None,
    config: rewrite.GreedyRewriteConfig | None = None,
    *,
    module: ir.Module | None = None,
) -> None:
    """Rewrites, folds and removes dead ops in the op or the module until nothing changes."""
    root = module if op is None else op
    rewrite.apply_patterns_and_fold_greedily(root, set, config)  # type: ignore[arg-type]


def walk_and_apply_patterns(op: ir.Module | _Op, set: Patterns) -> None:
    """Tries the patterns once on each op in `op`, inner ops first, with no folding."""
    rewrite.walk_and_apply_patterns(op, set)
