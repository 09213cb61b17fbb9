"""Ops for the transform dialect's interpreter, defined in Python."""

from .._native import PatternRewriter as TransformRewriter
from .effects import (
    FunctionalStyleTransformOpTrait,
    NavigationTransformOpTrait,
    consumes_handle,
    modifies_payload,
    only_reads_handle,
    only_reads_payload,
    produces_handle,
)
from .interfaces import (
    DefiniteError,
    DiagnosedSilenceableFailure,
    PatternDescriptorOpInterface,
    SilenceableError,
    TransformOpInterface,
    TransformResults,
    TransformState,
)

__all__ = [
    "DefiniteError",
    "DiagnosedSilenceableFailure",
    "FunctionalStyleTransformOpTrait",
    "NavigationTransformOpTrait",
    "PatternDescriptorOpInterface",
    "SilenceableError",
    "TransformOpInterface",
    "TransformResults",
    "TransformRewriter",
    "TransformState",
    "consumes_handle",
    "modifies_payload",
    "only_reads_handle",
    "only_reads_payload",
    "produces_handle",
]
