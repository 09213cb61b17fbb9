"""The exception that reports a mistake in the IR, where any other reports one in Python."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, TypeAlias

from mlir import ir

from .. import _native

Place: TypeAlias = "ir.Location | ir.Operation | ir.OpView | ir.Value[Any]"


def _location_of(place: Place) -> ir.Location:
    location = place if isinstance(place, ir.Location) else getattr(place, "location", None)
    if not isinstance(location, ir.Location):
        raise TypeError(f"an error is at a Location, an op or a value, but got {place!r}")
    return location


class DiagnosticError(_native.LocatedError):
    """Raise it in a pass, a pattern or a verifier to fail with an error at a place.

    That is the callback's own op unless `at` is given. Each note is a message and its place.
    """

    def __init__(
        self, message: str, at: Place | None = None, *, notes: Iterable[tuple[str, Place]] = ()
    ) -> None:
        super().__init__(message)
        self.message = str(message)
        self.location = None if at is None else _location_of(at)
        self.notes = [(str(text), _location_of(place)) for text, place in notes]

    def __str__(self) -> str:
        lines = [self.message if self.location is None else f"{self.location}: {self.message}"]
        return "\n".join(lines + [f"{place}: note: {text}" for text, place in self.notes])

    def _report(self, location: ir.Location | None, emits: bool) -> bool:
        """Called as it leaves a callback that was called at `location`."""
        self.location = self.location or location
        if emits and self.location:
            _native.emit_error(self.location, self.message, self.notes)
        return emits and self.location is not None
