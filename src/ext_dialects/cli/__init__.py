"""`ext-opt`: an `mlir-opt` that knows Python dialects."""

from .driver import main, script

__all__ = ["main", "script"]
