"""Reads annotations that name what is not defined, which Python 3.14 allows without quotes."""

import dataclasses
import inspect
import sys
from collections.abc import Callable, Iterator
from types import FunctionType
from typing import Any, ClassVar, ForwardRef, NamedTuple, get_args, get_origin

if sys.version_info >= (3, 14):
    from annotationlib import Format, get_annotations

    def signature(
        function: Callable[..., object], *, follow_wrapped: bool = True
    ) -> inspect.Signature:
        """With a ForwardRef for each name that is not defined."""
        return inspect.signature(
            function, follow_wrapped=follow_wrapped, annotation_format=Format.FORWARDREF
        )

    def _with_references(cls: type) -> dict[str, Any]:
        return get_annotations(cls, format=Format.FORWARDREF)

else:
    signature = inspect.signature
    _with_references = inspect.get_annotations


class Deferred(NamedTuple):
    """The annotation of one member, which has to be evaluated again later."""

    owner: type
    name: str

    @property
    def value(self) -> object:
        """Raises NameError if it is still too early."""
        try:
            return self.owner.__annotations__[self.name]
        except NameError:
            # Python evaluates all of a class's at once, and the fault may be another's.
            annotation = _with_references(self.owner)[self.name]
        for part in _parts(annotation):
            if _is_unquoted_reference(part):
                part.evaluate()
        return annotation


def annotations_of(cls: type) -> dict[str, Any]:
    """Its own. Those that can be evaluated are, since their variables may change later."""
    try:
        return cls.__annotations__
    except NameError:
        return {
            name: Deferred(cls, name) if _is_unsettled(annotation) else annotation
            for name, annotation in _with_references(cls).items()
        }


def _is_unsettled(annotation: object) -> bool:
    # A lambda that is made beside a ForwardRef has a mere copy of the globals.
    return get_origin(annotation) is not ClassVar and any(
        _is_unquoted_reference(part)
        or (isinstance(part, FunctionType) and type(part.__globals__) is not dict)
        for part in _parts(annotation)
    )


def _is_unquoted_reference(item: object) -> bool:
    return isinstance(item, ForwardRef) and getattr(item, "__owner__", None) is not None


def _parts(item: object) -> Iterator[Any]:
    """It and all that is written inside it."""
    yield item
    inner: Any = get_args(item)
    if isinstance(item, list | tuple):
        inner = item
    elif isinstance(item, dict):
        inner = item.values()
    elif dataclasses.is_dataclass(item) and not isinstance(item, type):
        inner = [getattr(item, field.name, None) for field in dataclasses.fields(item)]
    for each in inner:
        yield from _parts(each)
