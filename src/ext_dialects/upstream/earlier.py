"""Spellings that `mlir.dialects.ext` once had, and that programs still use."""

from collections.abc import Callable
from typing import Any, TypeVar

from ..definition import markers
from ..definition.fields import Arity, Field, Kind

_Class = TypeVar("_Class", bound=type)


def result(*, infer_type: bool = False, **options: Any) -> Any:
    """Options for a result field. `infer_type=True` is `infer_result()`."""
    if infer_type and options.get("default_factory"):
        raise TypeError("result() takes infer_type= or default_factory=, but not both")
    return markers.infer_result() if infer_type else markers.result(**options)


def infer_last_results(fields: list[Field]) -> tuple[Field, ...]:
    """Lets a call leave out its last arguments if they are results that can have only one type."""
    for index, field in reversed(list(enumerate(fields))):
        if field.kw_only:
            continue
        is_single_result = (field.kind, field.arity) == (Kind.RESULT, Arity.SINGLE)
        if not (is_single_result and field.constraint.is_determined(frozenset())):
            break
        fields[index] = field._replace(inferred=True, required=False)
    return tuple(fields)


def register_dialect(cls: _Class) -> _Class:
    """Changes nothing, since `load()` registers a dialect and its classes."""
    return cls


def register_operation(dialect: type, *, replace: bool = False) -> Callable[[_Class], _Class]:
    """The same for an op."""
    return register_dialect
