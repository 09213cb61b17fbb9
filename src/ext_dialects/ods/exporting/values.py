"""Writes the C++ that makes one type or attribute."""

from __future__ import annotations

import re
from typing import Any

from mlir import ir

from .storage import builtin_class
from .text import literal


def make_entity(entity: Any, context: str) -> str | None:
    """None unless it is one of the simpler builtin ones."""
    entity = entity.maybe_downcast()
    cls = builtin_class(type(entity))
    arguments = _arguments(entity, context) if cls else [None]
    return None if None in arguments else f"{cls}::get({', '.join(filter(None, arguments))})"


def _arguments(entity: Any, context: str) -> list[str | None]:
    if isinstance(entity, ir.IntegerType):
        sign = f"::mlir::IntegerType::{'Signed' if entity.is_signed else 'Unsigned'}"
        return [context, str(entity.width), *[sign] * (not entity.is_signless)]
    if isinstance(entity, ir.FloatType | ir.IndexType | ir.NoneType | ir.UnitAttr):
        return [context if type(entity) is not ir.FloatType else None]
    if isinstance(entity, ir.ComplexType | ir.UnrankedTensorType):
        return [make_entity(entity.element_type, context)]
    if isinstance(entity, ir.RankedTensorType | ir.VectorType | ir.MemRefType):
        # Any more text is an encoding, a layout or a scalable dimension.
        if not re.fullmatch(rf"\w+<([\d?]+x)*{re.escape(str(entity.element_type))}>", str(entity)):
            return [None]
        sizes = ("::mlir::ShapedType::kDynamic" if x < 0 else str(x) for x in entity.shape)
        return [f"{{{', '.join(sizes)}}}", make_entity(entity.element_type, context)]
    if isinstance(entity, ir.TypeAttr):
        return [make_entity(entity.value, context)]
    if isinstance(entity, ir.BoolAttr):
        return [context, literal(entity.value)]
    if isinstance(entity, ir.StringAttr):
        text = entity.value_bytes.decode(errors="replace")
        return [context, literal(text) if text.encode() == entity.value_bytes else None]
    if isinstance(entity, ir.IntegerAttr | ir.FloatAttr):
        is_narrow = getattr(entity.type, "width", 64) <= 64
        return [make_entity(entity.type, context), literal(entity.value) if is_narrow else None]
    if isinstance(entity, ir.ArrayAttr):
        items = [make_entity(entity[index], context) for index in range(len(entity))]
        return [context, None if None in items else f"{{{', '.join(filter(None, items))}}}"]
    return [None]
