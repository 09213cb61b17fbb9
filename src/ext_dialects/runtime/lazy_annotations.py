"""Reads annotations that name what is not defined, which Python 3.14 allows without quotes."""

import contextlib
import inspect
import re
import sys
from collections.abc import Callable
from types import CellType, FunctionType
from typing import Any, NamedTuple, Self

if sys.version_info >= (3, 14):
    from annotationlib import Format, get_annotations

    def signature(
        function: Callable[..., object], *, follow_wrapped: bool = True
    ) -> inspect.Signature:
        """With a ForwardRef for each name that is not defined."""
        return inspect.signature(
            function, follow_wrapped=follow_wrapped, annotation_format=Format.FORWARDREF
        )

    def _texts(cls: type) -> dict[str, str]:
        return get_annotations(cls, format=Format.STRING)

else:
    signature = inspect.signature
    _texts = inspect.get_annotations

CLASS_VARIABLE = re.compile(r"\s*(\w+\.)?ClassVar\b")


class _Undefined:
    """Lets the other annotations be evaluated, since Python does all of a class's at once."""

    def _absorb(self, *_: object) -> Self:
        return self

    __getitem__ = __or__ = __ror__ = __call__ = _absorb

    def __getattr__(self, name: str) -> Self:
        if name.startswith("__"):
            raise AttributeError(name)
        return self


class _Annotations:
    """Those of one class, with the names that were defined at its statement as they were then."""

    def __init__(self, cls: type, annotate: FunctionType) -> None:
        self._annotate, code = annotate, annotate.__code__
        self._cells = dict(zip(code.co_freevars, annotate.__closure__ or (), strict=True))
        known = annotate.__globals__
        self._bound = {name: known[name] for name in code.co_names if name in known}
        for name, cell in self._cells.items():
            with contextlib.suppress(ValueError):
                self._bound[name] = cell.cell_contents
        # A method would hide a type of its name.
        self._bound |= {k: v for k, v in vars(cls).items() if not hasattr(type(v), "__get__")}
        self.texts: dict[str, str] = {}
        self._values: dict[str, Any] | None = None

    def evaluate(self, stand_ins: dict[str, object]) -> dict[str, Any]:
        # An annotation looks each name up in the class's dict first.
        cells = self._cells | {"__classdict__": CellType(stand_ins | self._bound)}
        code = self._annotate.__code__
        closure = tuple(cells[name] for name in code.co_freevars)
        values: dict[str, Any] = FunctionType(code, self._annotate.__globals__, closure=closure)(1)
        return values

    def value_of(self, member: str) -> object:
        missing: dict[str, object] = {}
        values = self._values
        while values is None:
            try:
                values = self.evaluate(missing)
            except Exception as error:
                if isinstance(error, NameError) and error.name and error.name not in missing:
                    missing[error.name] = _Undefined()
                elif missing:
                    raise NameError(f"name '{next(reversed(missing))}' is not defined") from None
                elif isinstance(error, AttributeError):
                    raise NameError(str(error)) from None
                else:
                    raise
        for name in missing:
            users = [k for k, text in self.texts.items() if re.search(rf"\b{name}\b", text)]
            # The text does not show a condition, or the default of a lambda.
            if member in users or not users:
                raise NameError(f"name '{name}' is not defined")
        self._values = None if missing else values
        return values[member]


class Deferred(NamedTuple):
    """The annotation of one member, which has to be evaluated again later."""

    annotations: _Annotations
    name: str

    @property
    def value(self) -> object:
        """Raises NameError if it is still too early."""
        return self.annotations.value_of(self.name)


def annotations_of(cls: type) -> dict[str, Any]:
    """Its own, evaluated unless one of them cannot be yet."""
    annotate = getattr(cls, "__annotate__", None) if sys.version_info >= (3, 14) else None
    if not isinstance(annotate, FunctionType):
        return cls.__annotations__
    annotations = _Annotations(cls, annotate)
    try:
        return annotations.evaluate({})
    except (NameError, AttributeError):
        annotations.texts = _texts(cls)
    return {
        name: text if CLASS_VARIABLE.match(text) else Deferred(annotations, name)
        for name, text in annotations.texts.items()
    }
