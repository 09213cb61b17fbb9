"""Runs programs that were written for the Python bindings of LLVM's main branch."""

import sys
from collections.abc import Iterable
from types import ModuleType

import mlir.dialects
import mlir.dialects.transform
import mlir.ir
import mlir.rewrite

from .. import transform
from . import ext, ir, rewrite
from .members import add_members

__all__ = ["install"]

_TRANSFORM = (
    "DiagnosedSilenceableFailure",
    "PatternDescriptorOpInterface",
    "TransformOpInterface",
    "TransformResults",
    "TransformRewriter",
    "TransformState",
    "consumes_handle",
    "modifies_payload",
    "only_reads_handle",
    "only_reads_payload",
    "produces_handle",
)


def _copy(names: Iterable[str], source: ModuleType, target: ModuleType) -> None:
    vars(target).update({name: getattr(source, name) for name in names})


def install() -> None:
    """Puts our names where LLVM main has them, for the whole process. Repeating it is harmless."""
    sys.modules["mlir.dialects.ext"] = vars(mlir.dialects)["ext"] = ext
    _copy(ir.__all__, ir, mlir.ir)
    _copy(rewrite.__all__, rewrite, mlir.rewrite)
    _copy(_TRANSFORM, transform, mlir.dialects.transform)
    add_members()
