"""How a field that is annotated with a Python type is written and read."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple


class Codec(NamedTuple):
    """All are None for a field that reads as its attribute."""

    encode: Callable[[Any, str], object] | None = None
    """Prepares a value for conversion. The string names the field."""
    decode: Callable[[Any], object] | None = None
    """Reads the attribute back."""
    keeps: Callable[[Any, Any], bool] | None = None
    """Whether a value that was given is what was read back. None if `encode` sees to that."""
    takes: Callable[[Any], bool] | None = None
    """Whether a value is of the Python type, which picks a choice of a union."""
    is_scalar: bool = False
    """It reads numbers and strings, or lists of them, as they are stored."""
