"""Rewrite patterns, and the drivers that apply them."""

from mlir.rewrite import (
    FrozenRewritePatternSet,
    GreedyRewriteConfig,
    GreedyRewriteStrictness,
    GreedySimplifyRegionLevel,
    PDLModule,
    PDLResultList,
)

from .._native import PatternRewriter
from .._native._module.conversion import OpAdaptor
from .conversion import (
    ConversionConfig,
    ConversionTarget,
    DialectConversionFoldingMode,
    apply_full_conversion,
    apply_partial_conversion,
)
from .drivers import (
    Listener,
    apply_op_patterns_greedily,
    apply_patterns_and_fold_greedily,
    walk_and_apply_patterns,
)
from .patterns import RewritePatternSet
from .profile import PatternProfile
from .replacer import replace_types_and_attributes
from .type_converter import TypeConverter

ConversionPatternRewriter = PatternRewriter

__all__ = [
    "ConversionConfig",
    "ConversionPatternRewriter",
    "ConversionTarget",
    "DialectConversionFoldingMode",
    "FrozenRewritePatternSet",
    "GreedyRewriteConfig",
    "GreedyRewriteStrictness",
    "GreedySimplifyRegionLevel",
    "Listener",
    "OpAdaptor",
    "PDLModule",
    "PDLResultList",
    "PatternProfile",
    "PatternRewriter",
    "RewritePatternSet",
    "TypeConverter",
    "apply_full_conversion",
    "apply_op_patterns_greedily",
    "apply_partial_conversion",
    "apply_patterns_and_fold_greedily",
    "replace_types_and_attributes",
    "walk_and_apply_patterns",
]
