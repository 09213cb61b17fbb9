"""A dialect's share in the stock `convert-to-llvm`."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar

from mlir import ir

from .. import _native
from .._native._module import conversion as native
from .patterns import RewritePatternSet
from .type_converter import TypeConverter

_Fn = TypeVar("_Fn", bound=Callable[..., object])


class _LLVMTypeConverter(TypeConverter):
    """Stands for the pass's own converter, which gets each function as it is added."""

    _is_for_llvm = True

    def __init__(self, context: ir.Context, borrowed: native.BorrowedConverter) -> None:
        super().__init__()
        self._context = context
        self._borrow(context, borrowed)

    def _add(self, functions: list[Callable[..., object]], fn: _Fn) -> _Fn:
        super()._add(functions, fn)
        try:
            self._hand_over(self._context)
        finally:
            functions.clear()
        return fn


def join_llvm_conversion(
    dialect: _native.DialectHandle, populate: Callable[[RewritePatternSet, TypeConverter], object]
) -> None:
    def collect(context: ir.Context, borrowed: native.BorrowedConverter) -> _native.PatternSet:
        patterns = RewritePatternSet(context)
        _native.ran(populate(patterns, _LLVMTypeConverter(context, borrowed)))
        return patterns._build()

    native.set_populate_llvm(dialect, collect)
