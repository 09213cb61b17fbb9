from collections.abc import Callable
from typing import Any

from mlir import ir
from mlir.rewrite import FrozenRewritePatternSet

from . import PatternSet

class TypeConverterBase:
    def _forget(self) -> None: ...
    def _convert(self, type: ir.Type) -> list[ir.Type] | None: ...
    def _is_legal_op(self, op: ir.Operation | ir.OpView) -> bool: ...

class OpAdaptor:
    @property
    def operands(self) -> list[Any]: ...
    def __getattr__(self, name: str) -> Any: ...

def add_pattern(
    patterns: PatternSet,
    root: str,
    fn: Callable[..., object],
    converter: TypeConverterBase,
    benefit: int,
    name: str,
    /,
) -> None: ...
def add_structural_patterns(patterns: PatternSet, converter: TypeConverterBase, /) -> None: ...
def apply(
    root: ir.Module | ir.Operation | ir.OpView,
    patterns: FrozenRewritePatternSet,
    conversion: object,
) -> None: ...
