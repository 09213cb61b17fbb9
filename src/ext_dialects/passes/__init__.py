"""Passes for the stock PassManager."""

from .base import Pass

__all__ = ["Pass"]
