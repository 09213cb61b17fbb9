"""The integers that an op's results can be."""

from __future__ import annotations

import dataclasses
import operator
from collections.abc import Iterable

from mlir import ir

from .._native import OpDefinitionHandle
from .._native._module import traits as native
from ..definition.fields import Kind
from ..definition.operation import OpDescription
from ..definition.trait import Trait
from .constant import ConstantLike
from .control_flow import RegionBranchOpInterface
from .needs import need_method


@dataclasses.dataclass(frozen=True, slots=True)
class IntRange:
    """The integers from `low` to `high`, with both ends.

    The range of an operand also has `umin` and `umax`, its bounds when it is read as unsigned.
    """

    low: int
    high: int
    _: dataclasses.KW_ONLY
    umin: int | None = dataclasses.field(default=None, compare=False, repr=False)
    umax: int | None = dataclasses.field(default=None, compare=False, repr=False)

    def __post_init__(self) -> None:
        for name in ("low", "high"):
            object.__setattr__(self, name, operator.index(getattr(self, name)))
        if self.low > self.high:
            raise ValueError(f"a range cannot be empty, as from {self.low} to {self.high} is")

    def wrap(self, type: ir.Type) -> IntRange:
        """The range that these numbers have after they wrap around in that integer type."""
        if not (width := native.int_width(type)):
            raise TypeError(f"{type} is not an integer type, or a shape of one")
        size = 1 << width
        for least in (-size // 2, 0):
            shift = (self.low - least) // size * size
            if self.high - shift < least + size:
                return IntRange(self.low - shift, self.high - shift)
        return IntRange(-size // 2, size // 2 - 1)


class InferIntRangeInterface(Trait):
    """`infer_result_ranges(self, ranges)` returns an `IntRange`, or None, for each result.

    `ranges` has the op's operand fields. A `ConstantLike` op needs no method.
    """

    _needs = (Kind.RESULT,)

    def _hook_names(self) -> Iterable[str]:
        return ("infer_result_ranges",)

    def _rivals(self) -> Iterable[type]:
        # The analysis takes the results of such an op from its regions.
        return (RegionBranchOpInterface,)

    def _check(self, op: OpDescription) -> None:
        if not op.has_trait(ConstantLike):
            need_method(op, self, "infer_result_ranges(self, ranges)")

    def _apply(self, handle: OpDefinitionHandle, op: OpDescription) -> None:
        native.int_ranges(handle, IntRange)
