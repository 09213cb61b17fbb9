"""Reports what an import or an export could not say."""

from __future__ import annotations

import warnings
from collections.abc import Iterable
from typing import ClassVar, NamedTuple

from ..definition.description import Description

_SIGILS = {"operations": "", "types": "!", "attributes": "#"}


def label_of(description: Description) -> str:
    """What a `Loss` calls the definition."""
    return _SIGILS[description.list_name] + description.full_name


class Loss(NamedTuple):
    """One thing that the original says and the result does not."""

    definition: str
    """`demo.add`, `!demo.box`, `#demo.mode`, or `demo` for the dialect as a whole."""
    field: str | None
    reason: str
    rejects_valid_ir: bool = False
    """Whether there is no looser form either, so that some valid IR will be rejected."""

    def __str__(self) -> str:
        field = f", field '{self.field}'" if self.field else ""
        effect = " (rejects valid IR)" if self.rejects_valid_ir else ""
        return f"'{self.definition}'{field}: {self.reason}{effect}"


class LossWarning(UserWarning):
    """`losses` lists all that was left out."""

    _heading: ClassVar[str]
    _most_shown: ClassVar[int | None] = None

    def __init__(self, losses: Iterable[Loss]) -> None:
        self.losses = list(losses)
        super().__init__(self.losses)

    @classmethod
    def report(cls, losses: list[Loss]) -> None:
        """Warns the caller of the function that calls this, if there are any."""
        if losses:
            warnings.warn(cls(losses), stacklevel=3)

    def __str__(self) -> str:
        lines = [str(loss) for loss in self.losses[: self._most_shown]]
        if rest := len(self.losses) - len(lines):
            lines.append(f"and {rest} more, which are in this warning's `losses`")
        return "\n  ".join([self._heading, *lines])


class IRDLWarning(LossWarning):
    """The IRDL and the Python classes do not say the same."""

    _heading = "IRDL cannot say all of this dialect:"


class ODSWarning(LossWarning):
    """The TableGen and the Python classes do not say the same."""

    _heading = "Some of this dialect is code, which does not pass between C++ and Python:"
    _most_shown = 20
