"""How a dialect conversion changes types."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from mlir import ir

from .._native._module import conversion as native
from ..runtime.callbacks import check_callback

_Fn = TypeVar("_Fn", bound=Callable[..., object])


class TypeConverter(native.TypeConverterBase):
    """Of each kind of function, the last added is tried first. Each `add_` is a decorator too."""

    _is_for_llvm = False

    def __init__(self) -> None:
        super().__init__()
        self._conversions: list[Callable[..., object]] = []
        self._source_materializations: list[Callable[..., object]] = []
        self._target_materializations: list[Callable[..., object]] = []

    def add_conversion(self, convert: _Fn) -> _Fn:
        """`convert(type)` returns a type, a list of any number of them, or None to pass."""
        return self._add(self._conversions, convert)

    def add_source_materialization(self, materialize: _Fn) -> _Fn:
        """`materialize(type, values)` builds a value of an original type from converted ones."""
        return self._add(self._source_materializations, materialize)

    def add_target_materialization(self, materialize: _Fn) -> _Fn:
        """`materialize(type, values)` builds a converted value, or several for a list of types."""
        return self._add(self._target_materializations, materialize)

    def convert_type(self, type: ir.Type) -> Any:
        """The converted type, or None unless there is exactly one."""
        converted = self._convert(type)
        return converted[0] if converted and len(converted) == 1 else None

    def convert_types(self, types: Iterable[ir.Type]) -> list[ir.Type] | None:
        """What those types become, in one list; None if one has no conversion."""
        flat: list[ir.Type] = []
        for each in types:
            converted = self._convert(each)
            if converted is None:
                return None
            flat += converted
        return flat

    def is_legal(self, subject: ir.Type | ir.Operation | ir.OpView) -> bool:
        """Whether it keeps the type, or all types of the op's values and signature."""
        if isinstance(subject, ir.Type):
            return self._convert(subject) == [subject]
        return self._is_legal_op(subject)

    def _add(self, functions: list[Callable[..., object]], fn: _Fn) -> _Fn:
        functions.append(check_callback(fn, "the function of a TypeConverter"))
        self._forget()
        return fn


def check_converter(converter: TypeConverter) -> TypeConverter:
    if not isinstance(converter, TypeConverter):
        raise TypeError(f"expected a TypeConverter, but got {converter!r}")
    return converter
