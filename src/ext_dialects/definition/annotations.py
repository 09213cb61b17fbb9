"""Reads an annotation as a constraint."""

from __future__ import annotations

import operator
import typing
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from types import NoneType, UnionType
from typing import Annotated, Any, ForwardRef, Literal, NewType, TypeVar, get_args, get_origin

from mlir import ir

from .._native import Arity, Contents, Family
from ..runtime.callbacks import check_callback
from ..runtime.lazy_annotations import Deferred
from ..runtime.stock import ListArgument, freeze
from . import constraints as c
from .codec import Codec
from .conditions import Predicate
from .families import family_of
from .markers import Where
from .plain_values import list_codec, read_literal, read_plain_type
from .stock_classes import class_constraint, exact_constraint
from .unions import read_union

UNIONS = (typing.Union, UnionType)
SEQUENCES = (Sequence, list)
_NO_CODEC = Codec()
_MAX_DEPTH = 64
_NUMBER_TYPES = {Contents.INTEGER: (ir.IntegerType, ir.IndexType), Contents.FLOAT: (ir.FloatType,)}
# The classes whose fields are being read because another's annotation needs them.
_awaited: ContextVar[tuple[object, ...]] = ContextVar("awaited", default=())


class Unresolved(Exception):
    """An annotation names something that is not defined yet."""


Readings = dict[tuple[int, int], tuple[object, tuple[c.Constraint, Codec]]]
"""By the `id` of an annotation and its depth: the annotation, and what it was read as."""


class AnnotationReader:
    """`evaluate` gives the value of a string annotation. `is_final` forbids putting one off.

    `known` is shared by the classes of a dialect, which use the same aliases over and over.
    """

    def __init__(
        self, evaluate: Callable[[str], object], is_final: bool, known: Readings | None = None
    ) -> None:
        self.evaluate = evaluate
        self.is_final = is_final
        self.may_change = False
        """Whether the same annotation might be read otherwise for another class."""
        self._known = {} if known is None else known
        self._depth = 0

    def resolve(self, annotation: Any) -> Any:
        """Sees through strings, forward references and `type` statements."""
        while True:
            if isinstance(annotation, ForwardRef):
                annotation = annotation.__forward_arg__
            if isinstance(annotation, str):
                self.may_change = True
                annotation = self.evaluate(annotation)
            elif isinstance(annotation, Deferred):
                if not self.is_final:
                    raise Unresolved(f"{annotation.name} has a forward reference")
                annotation = _lazy_member(annotation, "value")
            elif _is_alias(annotation):
                annotation = _lazy_member(annotation, "__value__")
            elif _is_alias(get_origin(annotation)):
                annotation = self._apply_alias(get_origin(annotation), get_args(annotation))
            elif isinstance(annotation, NewType):
                annotation = annotation.__supertype__
            else:
                return annotation

    def _apply_alias(self, alias: Any, arguments: tuple[Any, ...]) -> Any:
        if len(arguments) != len(alias.__type_params__):
            raise TypeError(
                f"{alias.__name__}[...] takes {len(alias.__type_params__)}, but got "
                f"{len(arguments)}"
            )
        given = dict(zip(alias.__type_params__, arguments, strict=True))
        value = self.resolve(alias)
        if isinstance(value, TypeVar):
            return given.get(value, value)
        variables = value.__parameters__ if get_origin(value) else ()
        return value[tuple(given.get(each, each) for each in variables)] if variables else value

    def constraint(self, annotation: Any) -> c.Constraint:
        return self.read(annotation)[0]

    def read(self, annotation: Any) -> tuple[c.Constraint, Codec]:
        if self._depth == _MAX_DEPTH:
            raise TypeError(f"the constraint contains itself, or is over {_MAX_DEPTH} levels deep")
        key = id(annotation), self._depth
        if key in self._known:
            return self._known[key][1]
        before, self.may_change = self.may_change, False
        self._depth += 1
        try:
            reading = self._read(self.resolve(annotation))
            if not self.may_change:
                self._known[key] = annotation, reading
            return reading
        finally:
            self._depth -= 1
            self.may_change |= before

    def _read(self, annotation: Any) -> tuple[c.Constraint, Codec]:
        origin, arguments = get_origin(annotation), get_args(annotation)
        if origin is Annotated:
            return self._annotated(arguments[0], arguments[1:])
        if origin is Literal:
            return read_literal(arguments)
        if is_sequence(origin, arguments) or annotation in SEQUENCES:
            element, codec = self.read(arguments[0] if arguments else Any)
            if element.can_be_type and not element.can_be_attribute:
                codec = Codec(decode=operator.attrgetter("value"))
            return c.Each((element,)), list_codec(codec, tuple if origin is tuple else list)
        if origin in UNIONS:
            return read_union([self.read(argument) for argument in arguments])
        if isinstance(origin or annotation, type) and (
            plain := read_plain_type(origin or annotation, arguments)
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
        # Python 3.14 makes a plain tuple of a list in which it substitutes a variable.
        arguments = tuple(map(freeze, arguments))
        if hasattr(cls, "_as_constraint"):
            return cls._as_constraint()  # type: ignore[no-any-return]
        if hasattr(cls, "_expands_to"):
            stock_class, family, leading = cls._expands_to
            return self._family(stock_class, family, (*leading, *(arguments or (Any,))))
        if not (isinstance(cls, type) and issubclass(cls, ir.Type | ir.Attribute)):
            raise TypeError(_why_no_constraint(annotation, cls))
        if hasattr(cls, "_description"):
            description = cls._description
            if description.bases:
                return self._parametric(cls, arguments)
            # Our own `Type` and `Attribute` hide the stock ones after `import *`.
            cls = description.stock_class
        return self._stock(cls, arguments) if origin else class_constraint(cls)

    def _annotated(self, base: Any, metadata: tuple[Any, ...]) -> tuple[c.Constraint, Codec]:
        constraint, codec = self.read(base)
        # A constraint says more than the Python type beside it, which is for type checkers.
        parts = [self.constraint(item) for item in metadata if is_annotation(item)]
        if all(part.only_narrows for part in parts):
            parts.insert(0, constraint)
        parts.sort(key=lambda part: part.only_narrows)
        for item in metadata:
            where = Where(item) if callable(item) and not is_annotation(item) else item
            if isinstance(where, Where):
                name = getattr(where.fn, "__name__", "its predicate")
                check_callback(where.fn, "the predicate")
                parts.append(Predicate(where.fn, where.summary or f"accepted by {name}"))
        return parts[0] if len(parts) == 1 else c.AllOf(tuple(parts)), codec

    def _variable(self, variable: TypeVar) -> c.Constraint:
        bound: c.Constraint = c.ANYTHING
        if choices := _lazy_member(variable, "__constraints__"):
            bound = c.AnyOf(tuple(map(self.constraint, choices)))
        elif (limit := _lazy_member(variable, "__bound__")) is not None:
            bound = self.constraint(limit)
        return c.Variable(variable, (bound,))

    def _parametric(self, cls: Any, arguments: tuple[Any, ...]) -> c.Constraint:
        description = cls._description
        if description.name is None:
            return self._template(cls, arguments)
        if not arguments:
            return c.Parametric(cls)
        fields = self._parameters_of(description)
        # `ods.extend` may yet change them.
        self.may_change = True
        if len(arguments) != len(fields):
            names = ", ".join(field.name for field in fields)
            raise TypeError(
                f"{cls.__name__}[...] takes {len(fields)} ({names}), but got {len(arguments)}"
            )
        children = []
        for field, argument in zip(fields, arguments, strict=True):
            children.append(
                self._argument(field, argument, f"parameter '{field.name}' of {cls.__name__}")
            )
        return c.Parametric(cls, tuple(children))

    def _argument(self, field: Any, argument: Any, what: str) -> c.Constraint:
        if not field.constraint.can_be_attribute:
            argument = self.resolve(argument)
        if field.arity is Arity.OPTIONAL:
            if argument is None or argument is NoneType:
                return c.Absent()
            if get_origin(argument) in UNIONS and NoneType in get_args(argument):
                return c.AnyOf(tuple(self._argument(field, x, what) for x in get_args(argument)))
        if field.codec.encode and not is_annotation(argument):
            argument = field.codec.encode(argument, what)
        child = self._parameter(argument, field.constraint)
        wanted = _sorts(field.constraint)
        if is_annotation(argument) and not wanted & _sorts(child):
            raise TypeError(f"{what} {'must' if ir.Type in wanted else 'cannot'} be a type")
        return child

    def _parameters_of(self, description: Any) -> Any:
        if description._fields is None and description in _awaited.get():
            name = description.cls.__name__
            raise TypeError(
                f"the parameters of {name} depend on {name}[...]; write {name} without brackets"
            )
        token = _awaited.set((*_awaited.get(), description))
        try:
            return description.fields_or_unresolved(self.is_final)
        finally:
            _awaited.reset(token)

    def _template(self, cls: Any, arguments: tuple[Any, ...]) -> c.Constraint:
        """A template stands for all the named classes that derive from it."""
        if not self.is_final:
            raise Unresolved(f"the subclasses of {cls.__name__} are not all known")
        self.may_change = True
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
        if is_annotation(argument):
            return self.constraint(argument)
        if not isinstance(argument, ListArgument):
            return c.Plain(argument, guide)
        if not any(map(_holds_annotation, argument)):
            return c.Plain(argument, guide)
        element = guide.children[0] if isinstance(guide, c.Each) else c.ANYTHING
        items = tuple(self._parameter(item, element) for item in argument)
        return c.Base.of(ir.ArrayAttr, *items)

    def _family(self, cls: type, family: Family | None, arguments: tuple[Any, ...]) -> c.Constraint:
        if cls is ir.ArrayAttr and len(arguments) == 1:
            if isinstance(arguments[0], ListArgument):
                return self._parameter(arguments[0])
            return c.Each((self.constraint(arguments[0]),))
        if not (family and (count := _count_parameters(family))):
            raise TypeError(
                f"the arguments of {cls.__name__}[...] must be exact, with no variables, unions or "
                f"classes"
            )
        if len(arguments) != count:
            raise TypeError(
                f"{cls.__name__}[...] takes {count} in its brackets, but got {len(arguments)}"
            )
        if family.ends_with_type:
            arguments = (*arguments[:-1], self.resolve(arguments[-1]))
        children = tuple(map(self._parameter, arguments))
        if not all(child.can_be_attribute for child in children[: family.num_lists]):
            raise TypeError(f"{cls.__name__}[...] takes a list there, as in {cls.__name__}[[...]]")
        last = children[-1]
        if (
            family.contents in _NUMBER_TYPES
            and isinstance(last, c.Exact)
            and not issubclass(last.cls, _NUMBER_TYPES[family.contents])
        ):
            raise TypeError(f"{cls.__name__} cannot have the type {last}")
        if family.ends_with_type and not last.can_be_type:
            raise TypeError(
                f"the last argument of {cls.__name__}[...] must be a type, but got "
                f"{arguments[-1]!r}"
            )
        return c.Base(cls, family, children)

    def _stock(self, cls: type, arguments: tuple[Any, ...]) -> c.Constraint:
        family = family_of(cls)
        if cls is ir.TypeAttr and len(arguments) == 1:
            if not (inner := self.constraint(arguments[0])).can_be_type:
                raise TypeError(f"TypeAttr[...] takes a type, but got {arguments[0]!r}")
            return c.Wrapped((inner,))
        if cls is ir.DictAttr and len(arguments) == 1 and isinstance(arguments[0], dict):
            if any(map(is_annotation, arguments[0].values())):
                raise TypeError("DictAttr[...] takes plain values; use Where(...) for more")
            return c.Plain(arguments[0], class_constraint(cls))
        count = _count_parameters(family) if family else 0
        lists = arguments[: family.num_lists] if family else ()
        if lists and (len(arguments) < count or any(map(is_annotation, lists))):
            return self._family(cls, family, arguments)
        if cls in (ir.IntegerAttr, ir.FloatAttr) and len(arguments) == 2:
            return c.Plain(arguments[1], self._family(cls, family, arguments[:1]))
        types_an_attribute = issubclass(cls, ir.Attribute) and count > 0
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
        return self.constraint(argument) if is_annotation(argument) else argument


def is_sequence(origin: object, arguments: tuple[Any, ...]) -> bool:
    return origin in SEQUENCES or (origin is tuple and arguments[1:] == (...,))


def _count_parameters(family: Family) -> int:
    return family.num_lists + family.ends_with_type


def _sorts(constraint: c.Constraint) -> set[type]:
    """What a parameter under the constraint might be. A TypeAttr stands for its type."""
    wraps = any(isinstance(node, c.Wrapped | c.AnyAttribute) for node in constraint.walk())
    sorts = {ir.Type: constraint.can_be_type or wraps, ir.Attribute: constraint.can_be_attribute}
    return {sort for sort, is_possible in sorts.items() if is_possible}


def _is_alias(item: object) -> bool:
    return type(item).__name__ == "TypeAliasType"


def _lazy_member(owner: object, name: str) -> Any:
    """For what Python evaluates on first use, such as a bound or a `type` statement's value."""
    try:
        return getattr(owner, name)
    except NameError as error:
        raise Unresolved(str(error)) from None


def _why_no_constraint(annotation: object, cls: object) -> str:
    if cls is NoneType:
        return "None cannot be used as a constraint: only a whole field can be optional"
    if cls in (ir.Value, ir.OpResult):
        name = "Operand" if cls is ir.Value else "Result"
        return f"{name} cannot be used as a constraint; write a union inside it, as {name}[A | B]"
    hint = "; use DictAttr" if cls is dict else "; use tuple[T, ...]" if cls is tuple else ""
    return f"{annotation!r} cannot be used as a constraint: it is no type or attribute class{hint}"


def is_annotation(item: object) -> bool:
    """Whether an item in brackets is a constraint rather than a plain value."""
    kinds = (type, TypeVar, NewType, ForwardRef, c.Constraint, ir.Type, ir.Attribute)
    return isinstance(item, kinds) or get_origin(item) is not None or _is_alias(item)


def _holds_annotation(item: object) -> bool:
    return (
        any(map(_holds_annotation, item)) if isinstance(item, ListArgument) else is_annotation(item)
    )
