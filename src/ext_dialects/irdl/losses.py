"""Reports what an export could not say."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple


class Loss(NamedTuple):
    """One thing that the IRDL does not say."""

    definition: str
    """`demo.add`, `!demo.box`, `#demo.mode`, or `demo` for the dialect as a whole."""
    field: str | None
    reason: str
    rejects_valid_ir: bool = False
    """Whether IRDL has no looser form either, so that MLIR will reject some valid IR."""

    def __str__(self) -> str:
        field = f", field '{self.field}'" if self.field else ""
        effect = " (rejects valid IR)" if self.rejects_valid_ir else ""
        return f"'{self.definition}'{field}: {self.reason}{effect}"


class IRDLWarning(UserWarning):
    """The IRDL says less than the Python classes do; `losses` lists where."""

    def __init__(self, losses: Iterable[Loss]) -> None:
        self.losses = list(losses)
        super().__init__(self.losses)

    def __str__(self) -> str:
        return "IRDL cannot say all of this dialect:" + "".join(f"\n  {x}" for x in self.losses)
