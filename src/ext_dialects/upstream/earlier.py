"""Spellings that `mlir.dialects.ext` once had, and that programs still use."""

from collections.abc import Callable
from typing import Any, TypeVar

from ..definition import markers

_Class = TypeVar("_Class", bound=type)


def result(*, infer_type: bool = False, **options: Any) -> Any:
    """Options for a result field. `infer_type=True` is `infer_result()`."""
    if infer_type and options.get("default_factory"):
        raise TypeError("result() takes infer_type= or default_factory=, but not both")
    return markers.infer_result() if infer_type else markers.result(**options)


def register_dialect(cls: _Class) -> _Class:
    """Changes nothing, since `load()` registers a dialect and its classes."""
    return cls


def register_operation(dialect: type, *, replace: bool = False) -> Callable[[_Class], _Class]:
    """The same for an op."""
    return register_dialect
