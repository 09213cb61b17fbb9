"""Finds the rows of the native table of families, `core/ir/families.h`."""

from __future__ import annotations

from .._native import Family, families

FAMILIES = {family.name: family for family in families()}
_BY_CLASS = {(each.module, name.rpartition(".")[2]): each for name, each in FAMILIES.items()}


def family_of(cls: type) -> Family | None:
    return _BY_CLASS.get((cls.__module__.rpartition(".")[2], cls.__name__))


def base_name(cls: type) -> str | None:
    """What `irdl.base` calls a class that is exactly one of MLIR's bases."""
    for sigil, member in (("!", "type_name"), ("#", "attr_name")):
        if member in vars(cls):
            return f"{sigil}{getattr(cls, member)}"
    return None
