"""Narrows the fields that a class inherits from `Template[arguments]`."""

from __future__ import annotations

import dataclasses
from typing import Any, TypeVar, get_args, get_origin

from . import constraints as c
from .annotations import AnnotationReader
from .fields import Field, Kind


def specialized_fields(cls: type, reader: AnnotationReader) -> dict[str, Field]:
    """The inherited fields that change once the arguments of the bases are put in."""
    changed: dict[str, Field] = {}
    for base in reversed(vars(cls)["__orig_bases__"]):
        template: Any = get_origin(base)
        if not hasattr(template, "_description"):
            continue
        try:
            changed |= _specialize(template, get_args(base), reader)
        except TypeError as error:
            raise TypeError(f"base {template.__name__}[...]: {error}") from None
    return changed


def _specialize(
    template: Any, arguments: tuple[Any, ...], reader: AnnotationReader
) -> dict[str, Field]:
    variables = getattr(template, "__parameters__", ())
    if len(variables) != len(arguments):
        raise TypeError(f"it has {len(variables)} type parameters, but got {len(arguments)}")
    substitution = _Substitution(
        {
            variable: reader.constraint(argument)
            for variable, argument in zip(variables, arguments, strict=True)
            if argument is not variable
        }
    )
    changed = {}
    for field in template._description.fields:
        constraint = substitution.apply(field.constraint)
        if field.kind < Kind.ATTRIBUTE and not constraint.can_be_type:
            raise TypeError(f"field '{field.name}' must be constrained by a type")
        if constraint is not field.constraint:
            changed[field.name] = field._replace(constraint=constraint)
    return changed


class _Substitution:
    def __init__(self, arguments: dict[TypeVar, c.Constraint]) -> None:
        self.arguments = arguments
        self.replacements: dict[TypeVar, c.Constraint] = {}

    def apply(self, constraint: Any) -> Any:
        if not constraint.variables() & self.arguments.keys():
            return constraint
        if isinstance(constraint, c.Variable) and constraint.variable in self.arguments:
            if constraint.variable not in self.replacements:
                self.replacements[constraint.variable] = self._replace(constraint)
            return self.replacements[constraint.variable]
        children = tuple(map(self.apply, constraint.children))
        if isinstance(constraint, c.Plain):
            return c.Plain(constraint.value, children[0])
        return dataclasses.replace(constraint, children=children)

    def _replace(self, old: c.Variable) -> c.Constraint:
        narrowed = self.arguments[old.variable]
        if (bound := self.apply(old.children[0])) is not c.ANYTHING:
            narrowed = c.AllOf((narrowed, bound))
        if narrowed.is_determined(narrowed.variables()):
            return narrowed
        # The fields must still agree, but not with the subclass's own uses of the old variable.
        make_variable: Any = TypeVar
        return c.Variable(make_variable(old.variable.__name__), (narrowed,))
