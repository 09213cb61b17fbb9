"""`ext-opt`: an `mlir-opt` that knows Python dialects."""

from .driver import main

__all__ = ["main"]
