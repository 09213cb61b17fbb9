"""Shows why patterns did or did not fire."""

from __future__ import annotations

from typing import NamedTuple, Self

from mlir import ir

from .. import _native
from ..runtime.contexts import resolve_context


class PatternTotals(NamedTuple):
    pattern: str
    root: str
    attempts: int
    matches: int
    seconds: float


class Attempt(NamedTuple):
    pattern: str
    op: str
    location: str
    matched: bool
    reason: str
    """What the pattern gave to `notify_match_failure`, if anything."""

    def __str__(self) -> str:
        outcome = "matched" if self.matched else f"no match: {self.reason}".removesuffix(": ")
        return f"{self.pattern} on '{self.op}' at {self.location}: {outcome}"


class PatternProfile:
    """In a `with` block, records the attempts of the context's patterns, under any driver or pass.

    With `trace=True` it keeps each attempt, and not only the totals.
    """

    def __init__(self, context: ir.Context | None = None, *, trace: bool = False) -> None:
        self._context = resolve_context(context, "a PatternProfile")
        self._profile = _native.Profile(trace)
        self._outer: list[_native.Profile | None] = []

    def __enter__(self) -> Self:
        self._outer.append(_native.swap_profile(self._context, self._profile))
        return self

    def __exit__(self, *exception: object) -> None:
        _native.swap_profile(self._context, self._outer.pop())

    @property
    def totals(self) -> list[PatternTotals]:
        """One row for each pattern and root, the slowest first."""
        return sorted(self._profile.totals(PatternTotals), key=lambda row: -row.seconds)

    @property
    def trace(self) -> list[Attempt]:
        return self._profile.trace(Attempt)

    def __str__(self) -> str:
        lines = [f"{'attempts':>9} {'matches':>9} {'ms':>9}  pattern"]
        lines += [
            f"{row.attempts:9} {row.matches:9} {1000 * row.seconds:9.3f}  {row.pattern} on "
            f"'{row.root}'"
            for row in self.totals
        ]
        return "\n".join(lines + [str(attempt) for attempt in self.trace])
