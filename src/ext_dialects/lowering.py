"""Turns constraints into native ones for a context."""

from __future__ import annotations

from typing import Any

from mlir import ir

from . import _native
from .definition import constraints as c
from .definition.stock_classes import make_exact

_Native = _native.Constraint


class LoweredConstraints(dict[c.Constraint, _Native]):
    """Lowers each constraint when first asked for it. A Location of `context` must be current."""

    def __init__(self, context: ir.Context) -> None:
        self.context = context

    def __missing__(self, constraint: c.Constraint) -> _Native:
        lowered = self[constraint] = self._lower(constraint)
        return lowered

    def build(self, constraint: c.Constraint) -> ir.Type | ir.Attribute:
        """The one type or attribute that satisfies `constraint`."""
        built = self[constraint].build(self.context)
        if built is None:
            raise ValueError(f"{self[constraint]} does not give one valid type or attribute")
        if isinstance(built, ir.Type) and not constraint.can_be_type:
            return ir.TypeAttr.get(built)
        return built

    def _argument(self, argument: Any) -> Any:
        if isinstance(argument, tuple):
            return [self._argument(item) for item in argument]
        return self.build(argument) if isinstance(argument, c.Constraint) else argument

    def _lower(self, constraint: c.Constraint) -> _Native:
        children = [self[child] for child in constraint.children]
        match constraint:
            case c.Anything() | c.AnyAttribute():
                return _Native.anything()
            case c.Exact(cls, arguments):
                return _Native.exact(make_exact(cls, self._argument(arguments)))
            case c.Printed(text, is_type):
                return _Native.exact((ir.Type.parse if is_type else ir.Attribute.parse)(text))
            case c.Plain(value):
                return _Native.exact(
                    children[0].convert(self.context, value, "the value in brackets")
                )
            case c.Base(cls, None):
                return _Native.type_id(cls.__name__, cls.static_typeid)  # type: ignore[attr-defined]
            case c.Base(_, str(family)):
                return _Native.family(family, children)
            case c.Parametric(cls):
                return _Native.parametric(
                    constraint.can_be_type, cls._description.full_name, children
                )
            case c.Wrapped() | c.Enumeration():
                return children[0]
            case c.Each():
                return _Native.each(children[0])
            case c.AnyOf():
                return _Native.any_of(children)
            case c.AllOf():
                return _Native.all_of(children)
            case c.Variable(variable):
                return _Native.variable(id(variable), variable.__name__, children[0])
            case c.Bits(mask, summary):
                return _Native.bits(mask, summary)
            case c.Predicate(fn, summary):
                return _Native.predicate(self.context, fn, summary)
        raise TypeError(f"unknown constraint {constraint!r}")
