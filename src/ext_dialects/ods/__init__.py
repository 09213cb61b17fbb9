"""Dialects from and to ODS, the TableGen in which C++ dialects are written.

Each function imports its work when it is first called, since few programs need it.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from typing import Any, TypeAlias, TypeVar

from ..dialect import Dialect
from ..exchange.losses import Loss, ODSWarning

__all__ = ["Loss", "ODSWarning", "TableGenError", "extend", "from_ods", "python_from_ods", "to_ods"]

_Path: TypeAlias = "str | os.PathLike[str]"
_Class = TypeVar("_Class", bound=type)


class TableGenError(ValueError):
    """A `.td` file cannot be read, or defines no one dialect."""


def from_ods(path: _Path, include_dirs: Iterable[_Path] = (), name: str | None = None) -> Any:
    """The `Dialect` class of a `.td` file's ops, which has each class and enum as a member.

    `name` gives it another namespace. What exists only as C++ is loosened, and listed in one
    `ODSWarning`.
    """
    from .importing import import_dialect

    imported = import_dialect(path, include_dirs, name)
    ODSWarning.report(imported.losses)
    return imported.run()


def python_from_ods(
    path: _Path, include_dirs: Iterable[_Path] = (), name: str | None = None
) -> str:
    """The source of the module that `from_ods` runs."""
    from .importing import import_dialect

    imported = import_dialect(path, include_dirs, name)
    ODSWarning.report(imported.losses)
    return imported.source


def extend(target: _Class, *, traits: Iterable[object] = ()) -> Callable[[type], _Class]:
    """Decorates a class whose methods and fields are added to a dialect, or to one of its classes.

    It must come before the dialect is first loaded. The decorator returns `target`.
    """
    from .extending import add_body

    def decorate(body: type) -> _Class:
        add_body(target, body, traits)
        return target

    return decorate


def to_ods(dialect: type[Dialect]) -> str:
    """The dialect as TableGen. What is Python is left to fill in, and listed in an `ODSWarning`."""
    from .exporting import export

    text, losses = export(dialect)
    ODSWarning.report(losses)
    return text


Dialect.to_ods = classmethod(to_ods)  # type: ignore[method-assign, assignment]
