"""Traits and interfaces, named as in MLIR's ODS."""
