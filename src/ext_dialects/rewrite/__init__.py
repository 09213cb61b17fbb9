"""Rewrite patterns, and the drivers that apply them."""

from mlir.rewrite import (
    FrozenRewritePatternSet,
    GreedyRewriteConfig,
    GreedyRewriteStrictness,
    GreedySimplifyRegionLevel,
)

from .._native import PatternRewriter
from .drivers import (
    Listener,
    apply_op_patterns_greedily,
    apply_patterns_and_fold_greedily,
    walk_and_apply_patterns,
)
from .patterns import RewritePatternSet
from .profile import PatternProfile

__all__ = [
    "FrozenRewritePatternSet",
    "GreedyRewriteConfig",
    "GreedyRewriteStrictness",
    "GreedySimplifyRegionLevel",
    "Listener",
    "PatternProfile",
    "PatternRewriter",
    "RewritePatternSet",
    "apply_op_patterns_greedily",
    "apply_patterns_and_fold_greedily",
    "walk_and_apply_patterns",
]
