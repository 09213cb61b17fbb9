"""Reads an annotation and its default as a field."""

from __future__ import annotations

import dataclasses
import sys
from collections.abc import Callable
from types import NoneType
from typing import Annotated, Any, Final, Literal, NamedTuple, Union, get_args, get_origin

from mlir import ir

from .._native import Arity as Arity
from .._native import Kind as Kind
from .._native import TypeTransform
from . import markers
from .annotations import UNIONS, AnnotationReader, is_sequence
from .codec import Codec
from .constraints import ANYTHING, Constraint
from .markers import Specifier
from .regions import read_region


class TypeCopy(NamedTuple):
    """The field `target` has the types of the fields `sources`, one after another."""

    target: str
    sources: tuple[str, ...]
    only_tensors: bool = False
    transform: TypeTransform = TypeTransform.SAME


class Field(NamedTuple):
    """One field of an op, or one parameter of a type or an attribute."""

    name: str
    kind: Kind
    arity: Arity
    constraint: Constraint
    ir_name: str
    default: object
    factory: Callable[[], object] | None
    codec: Codec
    required: bool
    inferred: bool
    reads_as_type: bool
    kw_only: bool
    annotation: object
    copy: TypeCopy | None = None
    """For an inferred result: where a trait says that its types come from."""
    implied: object = None
    """For an optional attribute: the value that its absence stands for."""
    same_size: bool = False
    """A trait says that it has as many items as the other variadic fields of its kind."""


NO_DEFAULT: Any = object()

_MARKERS: dict[object, tuple[Kind, Arity]] = {
    markers.Operand: (Kind.OPERAND, Arity.SINGLE),
    markers.OptionalOperand: (Kind.OPERAND, Arity.OPTIONAL),
    markers.VariadicOperand: (Kind.OPERAND, Arity.VARIADIC),
    markers.Result: (Kind.RESULT, Arity.SINGLE),
    markers.OptionalResult: (Kind.RESULT, Arity.OPTIONAL),
    markers.VariadicResult: (Kind.RESULT, Arity.VARIADIC),
    markers.Region: (Kind.REGION, Arity.SINGLE),
    markers.Successor: (Kind.SUCCESSOR, Arity.SINGLE),
}
_KIND_OF_SPECIFIER = {
    "operand": Kind.OPERAND,
    "result": Kind.RESULT,
    "infer_result": Kind.RESULT,
    "attribute": Kind.ATTRIBUTE,
    "region": Kind.REGION,
}


def is_marker(item: object) -> bool:
    """Whether it is `Operand`, `Region` or the like."""
    return isinstance(item, type) and item in _MARKERS


def _split(reader: AnnotationReader, annotation: Any) -> tuple[Kind, Arity, Any]:
    """A field's kind, its arity, and the annotation of its constraint."""
    annotation = reader.resolve(annotation)
    origin, arguments = get_origin(annotation), get_args(annotation)
    head = origin or annotation
    if is_marker(head):
        if len(arguments) > 1:
            raise TypeError("an operand or result takes one constraint; write a union as A | B")
        return *_MARKERS[head], arguments[0] if arguments else Any
    if head is markers.Attr or head is Final:
        return _split(reader, arguments[0] if arguments else Any)
    if origin is Annotated:
        kind, arity, inner = _split(reader, arguments[0])
        if (kind, arity) != (Kind.ATTRIBUTE, Arity.SINGLE):
            return kind, arity, Annotated[inner, *arguments[1:]]
    if origin is Literal and None in arguments and len(arguments) > 1:
        values = tuple(argument for argument in arguments if argument is not None)
        return Kind.ATTRIBUTE, Arity.OPTIONAL, Literal[values]
    if origin in UNIONS and NoneType in arguments:
        rest = tuple(argument for argument in arguments if argument is not NoneType)
        kind, arity, inner = _split(reader, Union[rest])  # noqa: UP007
        return kind, max(arity, Arity.OPTIONAL), inner
    if is_sequence(origin, arguments) and arguments:
        kind, arity, inner = _split(reader, arguments[0])
        if kind is not Kind.ATTRIBUTE:
            if arity is not Arity.SINGLE:
                raise TypeError("the items of a variadic field cannot be optional or variadic")
            return kind, Arity.VARIADIC, inner
    return Kind.ATTRIBUTE, Arity.SINGLE, annotation


def _reparse(entity: ir.Type | ir.Attribute) -> Callable[[], object]:
    """A default must work in every context, not just the one that it was made in."""
    parse, text = ir.Type.parse if isinstance(entity, ir.Type) else ir.Attribute.parse, str(entity)
    return lambda: parse(text)


def _check_default(kind: Kind, arity: Arity, default: object) -> None:
    if default is None:
        if arity is Arity.SINGLE:
            raise TypeError("only an optional field can default to None; add `| None` to its type")
    elif kind is not Kind.ATTRIBUTE and not (arity is Arity.VARIADIC and default in ((), [])):
        raise TypeError(f"{default!r} cannot be the default of this {kind.name.lower()}")


def read_field(
    reader: AnnotationReader, name: str, annotation: Any, value: object, is_parameter: bool
) -> Field:
    """`value` is what the class body assigns to the field, or `NO_DEFAULT`."""
    kind, arity, inner = _split(reader, annotation)
    constraint: Constraint = ANYTHING
    codec = Codec()
    if kind <= Kind.ATTRIBUTE:
        constraint, codec = reader.read(inner)
    if kind < Kind.ATTRIBUTE and not constraint.can_be_type:
        raise TypeError(f"an operand or result must be constrained by a type, but got {inner!r}")
    if is_parameter and (kind is not Kind.ATTRIBUTE or arity is Arity.VARIADIC):
        raise TypeError("a parameter must be one type or attribute")

    if isinstance(value, Specifier):
        specifier = value
        if _KIND_OF_SPECIFIER[specifier.function] is not kind:
            raise TypeError(f"{specifier.function}() does not fit this {kind.name.lower()} field")
        if kind is Kind.REGION:
            constraint = read_region(reader, specifier)
    elif isinstance(value, dataclasses.Field):
        raise TypeError("use attribute(), operand() or result() in place of dataclasses.field()")
    else:
        has_default = value is not NO_DEFAULT
        specifier = Specifier("", default=value if has_default else None, has_default=has_default)
    default, factory = specifier.default, specifier.default_factory
    if isinstance(default, ir.Type | ir.Attribute) and kind in (Kind.RESULT, Kind.ATTRIBUTE):
        factory, default = _reparse(default), None
    elif specifier.has_default:
        _check_default(kind, arity, default)
    if specifier.name is not None and not (isinstance(specifier.name, str) and specifier.name):
        raise TypeError(
            f"the name of an attribute must be a non-empty string, but got {specifier.name!r}"
        )

    if specifier.implied is not None and (is_parameter or arity is not Arity.OPTIONAL):
        raise TypeError("only an optional attribute of an op can have implied=")

    inferred = specifier.function == "infer_result"
    is_hidden = inferred or kind is Kind.REGION
    return Field(
        name=sys.intern(name),
        kind=kind,
        arity=arity,
        constraint=constraint,
        ir_name=specifier.name or name,
        default=default,
        factory=factory,
        codec=codec,
        required=not (is_hidden or specifier.has_default or factory is not None),
        inferred=inferred,
        reads_as_type=constraint.can_be_type and (is_parameter or constraint is not ANYTHING),
        kw_only=is_hidden or specifier.kw_only,
        annotation=annotation,
        implied=specifier.implied,
    )
