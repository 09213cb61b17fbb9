"""Reads an annotation as a constraint."""

from __future__ import annotations

import operator
import typing
from collections.abc import Callable, Sequence
from types import NoneType, UnionType
from typing import Annotated, Any, ForwardRef, Literal, TypeVar, get_args, get_origin

from mlir import ir

from ..stock import ListArgument
from . import constraints as c
from .markers import Where
from .plain_values import Codec, list_codec, read_literal, read_plain_type
from .stock_classes import FAMILY_PARAMETERS, class_constraint, exact_constraint, family_of

UNIONS = (typing.Union, UnionType)
SEQUENCES = (Sequence, list)
_NO_CODEC = Codec()


class Unresolved(Exception):
    """An annotation names something that is not defined yet."""


class AnnotationReader:
    """`evaluate` gives the value of a string annotation. `is_final` forbids putting one off."""

    def __init__(self, evaluate: Callable[[str], object], is_final: bool) -> None:
        self.evaluate = evaluate
        self.is_final = is_final
        self.used_scope = False

    def resolve(self, annotation: Any) -> Any:
        """Sees through strings and `type` statements."""
        while True:
            if isinstance(annotation, ForwardRef):
                annotation = annotation.__forward_arg__
            if isinstance(annotation, str):
                self.used_scope = True
                annotation = self.evaluate(annotation)
            elif type(annotation).__name__ == "TypeAliasType":
                annotation = annotation.__value__
            else:
                return annotation

    def constraint(self, annotation: Any) -> c.Constraint:
        return self.read(annotation)[0]

    def read(self, annotation: Any) -> tuple[c.Constraint, Codec]:
        annotation = self.resolve(annotation)
        origin, arguments = get_origin(annotation), get_args(annotation)
        if origin is Annotated:
            return self._annotated(arguments[0], arguments[1:])
        if origin is Literal:
            return read_literal(arguments)
        if origin in SEQUENCES or annotation in SEQUENCES:
            element, codec = self.read(arguments[0] if arguments else Any)
            if element.can_be_type and not element.can_be_attribute:
                codec = Codec(decode=operator.attrgetter("value"))
            return c.Each((element,)), list_codec(codec)
        if origin in UNIONS:
            choices = [self.read(argument) for argument in arguments]
            codecs = {codec for _, codec in choices}
            union = c.AnyOf(tuple(choice for choice, _ in choices))
            return union, codecs.pop() if len(codecs) == 1 else _NO_CODEC
        if isinstance(origin or annotation, type) and (
            plain := read_plain_type(origin or annotation)
        ):
            return plain
        return self._entity(annotation, origin, arguments), _NO_CODEC

    def _entity(self, annotation: Any, origin: Any, arguments: tuple[Any, ...]) -> c.Constraint:
        if annotation is Any:
            return c.ANYTHING
        if isinstance(annotation, c.Constraint):
            return annotation
        if isinstance(annotation, TypeVar):
            return self._variable(annotation)
        if isinstance(annotation, ir.Type | ir.Attribute):
            return c.Printed(str(annotation), isinstance(annotation, ir.Type))
        cls = origin or annotation
        if hasattr(cls, "_expands_to"):
            stock_class, family, leading = cls._expands_to
            return self._family(stock_class, family, (*leading, *(arguments or (Any,))))
        if not (isinstance(cls, type) and issubclass(cls, ir.Type | ir.Attribute)):
            hint = (
                " only a whole field can be optional"
                if cls is NoneType
                else " it is no type or attribute class"
            )
            raise TypeError(f"{annotation!r} cannot be used as a constraint:{hint}")
        if hasattr(cls, "_description"):
            return self._parametric(cls, arguments)
        return self._stock(cls, arguments) if origin else class_constraint(cls)

    def _annotated(self, base: Any, metadata: tuple[Any, ...]) -> tuple[c.Constraint, Codec]:
        constraint, codec = self.read(base)
        # A constraint says more than the Python type beside it, which is for type checkers.
        parts = [self.constraint(item) for item in metadata if _is_annotation(item)] or [constraint]
        for item in metadata:
            where = Where(item) if callable(item) and not _is_annotation(item) else item
            if isinstance(where, Where):
                name = getattr(where.fn, "__name__", "its predicate")
                parts.append(c.Predicate(where.fn, where.summary or f"accepted by {name}"))
        return parts[0] if len(parts) == 1 else c.AllOf(tuple(parts)), codec

    def _variable(self, variable: TypeVar) -> c.Constraint:
        bound: c.Constraint = c.ANYTHING
        if variable.__constraints__:
            bound = c.AnyOf(tuple(map(self.constraint, variable.__constraints__)))
        elif variable.__bound__ is not None:
            bound = self.constraint(variable.__bound__)
        return c.Variable(variable, (bound,))

    def _parametric(self, cls: Any, arguments: tuple[Any, ...]) -> c.Constraint:
        description = cls._description
        if description.name is None:
            return self._template(cls, arguments)
        if not arguments:
            return c.Parametric(cls)
        fields = description.fields_or_unresolved(self.is_final)
        if len(arguments) != len(fields):
            names = ", ".join(field.name for field in fields)
            raise TypeError(
                f"{cls.__name__}[...] takes {len(fields)} ({names}), but got {len(arguments)}"
            )
        children = []
        for field, argument in zip(fields, arguments, strict=True):
            if field.encode and not _is_annotation(argument):
                argument = field.encode(argument, f"parameter '{field.name}' of {cls.__name__}")
            children.append(self._parameter(argument, field.constraint))
        return c.Parametric(cls, tuple(children))

    def _template(self, cls: Any, arguments: tuple[Any, ...]) -> c.Constraint:
        """A template stands for all the named classes that derive from it."""
        if not self.is_final:
            raise Unresolved(f"the subclasses of {cls.__name__} are not all known")
        self.used_scope = True
        members, pending = [], [cls]
        while pending:
            candidate = pending.pop()
            pending += candidate.__subclasses__()
            if candidate._description.name is not None:
                members.append(self._parametric(candidate, arguments))
        if not members:
            raise TypeError(
                f"{cls.__name__} is a template, and no class with a name derives from it"
            )
        return c.AnyOf(tuple(members))

    def _parameter(self, argument: Any, guide: c.Constraint = c.ANYTHING) -> c.Constraint:
        if _is_annotation(argument):
            return self.constraint(argument)
        if not isinstance(argument, ListArgument):
            return c.Plain(argument, guide)
        if not any(map(_holds_annotation, argument)):
            return c.Plain(argument, guide)
        element = guide.children[0] if isinstance(guide, c.Each) else c.ANYTHING
        items = tuple(self._parameter(item, element) for item in argument)
        return c.Base(ir.ArrayAttr, "ArrayAttr", items, can_build=True)

    def _family(self, cls: type, family: str | None, arguments: tuple[Any, ...]) -> c.Constraint:
        if family == "ArrayAttr" and len(arguments) == 1:
            if isinstance(arguments[0], ListArgument):
                return self._parameter(arguments[0])
            return c.Each((self.constraint(arguments[0]),))
        count, can_build = FAMILY_PARAMETERS.get(family or "", (None, False))
        if count is None:
            raise TypeError(
                f"the arguments of {cls.__name__}[...] must be exact, with no variables, unions or "
                f"classes"
            )
        if len(arguments) != count:
            raise TypeError(
                f"{cls.__name__}[...] takes {count} constraints, but got {len(arguments)}"
            )
        children = tuple(map(self._parameter, arguments))
        if family not in ("TupleType", "FunctionType") and not children[-1].can_be_type:
            raise TypeError(
                f"the last argument of {cls.__name__}[...] must be a type, but got "
                f"{arguments[-1]!r}"
            )
        return c.Base(cls, family, children, can_build)

    def _stock(self, cls: type, arguments: tuple[Any, ...]) -> c.Constraint:
        family = family_of(cls)
        if cls is ir.TypeAttr and len(arguments) == 1:
            return c.Wrapped((self.constraint(arguments[0]),))
        if cls in (ir.IntegerAttr, ir.FloatAttr) and len(arguments) == 2:
            return c.Plain(arguments[1], self._family(cls, family, arguments[:1]))
        types_an_attribute = issubclass(cls, ir.Attribute) and family in FAMILY_PARAMETERS
        if cls is ir.ArrayAttr or types_an_attribute or cls is ir.ShapedType:
            return self._family(cls, family, arguments)
        values = tuple(map(self._exact_argument, arguments))
        if all(
            part.is_determined(set()) and not part.variables()
            for part in c.Exact(cls, values).children
        ):
            return exact_constraint(cls, values)
        return self._family(cls, family, arguments)

    def _exact_argument(self, argument: Any) -> Any:
        if isinstance(argument, ListArgument):
            return tuple(map(self._exact_argument, argument))
        return self.constraint(argument) if _is_annotation(argument) else argument


def _is_annotation(item: object) -> bool:
    """Whether an item in brackets is a constraint rather than a plain value."""
    kinds = (type, TypeVar, ForwardRef, c.Constraint, ir.Type, ir.Attribute)
    return (
        isinstance(item, kinds)
        or get_origin(item) is not None
        or type(item).__name__ == "TypeAliasType"
    )


def _holds_annotation(item: object) -> bool:
    return (
        any(map(_holds_annotation, item))
        if isinstance(item, ListArgument)
        else _is_annotation(item)
    )
