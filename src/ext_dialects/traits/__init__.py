"""Traits, named as in MLIR's ODS."""

from .constant import ConstantLike
from .effects import (
    AlwaysSpeculatable,
    NoMemoryEffect,
    Pure,
    RecursivelySpeculatable,
    RecursiveMemoryEffects,
)
from .structure import IsIsolatedFromAboveTrait, IsTerminatorTrait, NoTerminatorTrait
from .user import DynamicOpTrait, attach_verifiers

__all__ = [
    "AlwaysSpeculatable",
    "ConstantLike",
    "DynamicOpTrait",
    "IsIsolatedFromAboveTrait",
    "IsTerminatorTrait",
    "NoMemoryEffect",
    "NoTerminatorTrait",
    "Pure",
    "RecursiveMemoryEffects",
    "RecursivelySpeculatable",
    "attach_verifiers",
]
