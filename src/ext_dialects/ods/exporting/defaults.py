"""Writes the default of a field as C++."""

from __future__ import annotations

import enum
from typing import Any

from mlir import ir

from ...definition import constraints as c
from ...definition.fields import Field
from .enums import Enums
from .output import Output
from .storage import shared_core
from .text import literal
from .values import make_entity


def as_member(enums: Enums, field: Field, value: object) -> str | None:
    """None unless the field is an enum, or an attribute that holds one."""
    core: Any = field.constraint.core
    if isinstance(core, c.Parametric) and core.cls._description.holds_enum:
        core = core.cls._description.fields[0].constraint.core
    return enums[core.cls].value(value) if isinstance(core, c.Enumeration) else None


def as_literal(field: Field, value: object) -> str | None:
    cls = getattr(shared_core(field.constraint), "cls", None)
    if cls is ir.FloatAttr and isinstance(value, int):
        value = float(value)
    return None if isinstance(value, enum.Enum) else literal(value)


def as_entity(out: Output, field: Field, value: object, context: str) -> str | None:
    if isinstance(value, c.Constraint):
        return make_entity(out.native.build(value), context)
    if field.codec.encode:
        value = field.codec.encode(value, field.name)
    if field.constraint.variables():
        return None
    made = out.native[field.constraint].convert(out.native.context, value, field.name)
    return make_entity(made, context)


def report_factory(out: Output, field: Field) -> None:
    """Of a default that only Python's constructor knows."""
    out.lose(field.name, "default: the builders in C++ do not have it")
