"""Refuses a callback that would never run."""

from __future__ import annotations

import difflib
import functools
import inspect
from collections.abc import Collection, Iterator
from types import FunctionType
from typing import TypeVar

_Fn = TypeVar("_Fn")
_DEFERRED = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR

# What ODS, xDSL and upstream call these hooks, with no case or underscores.
_OTHER_NAMES = {
    "asmformat": "assembly_format",
    "canonicalize": "get_canonicalization_patterns",
    "folder": "fold",
    "inferresulttypes": "infer_return_types",
    "inferresulttype": "infer_return_types",
    "verifier": "verify_invariants",
    "verify": "verify_invariants",
    "verifyregion": "verify_region_invariants",
    "verifyregions": "verify_region_invariants",
}


def check_callback(fn: _Fn, what: str) -> _Fn:
    """Raises unless calling `fn` runs its body."""
    if not callable(fn):
        raise TypeError(f"{what} must be callable, but got {fn!r}")
    inner: object = fn
    while isinstance(inner, functools.partial):
        inner = inner.func
    code = getattr(inner, "__code__", None) or getattr(type(inner).__call__, "__code__", None)
    if code and code.co_flags & _DEFERRED:
        kind = "generator" if code.co_flags & inspect.CO_GENERATOR else "coroutine"
        raise TypeError(
            f"{what} is a {kind}, which nothing would run; write a plain function, with no "
            "`yield` or `async`"
        )
    return fn


def check_hooks(cls: type, hooks: frozenset[str], known: Collection[str] = ()) -> None:
    """Raises for a hook of `cls` that would never run, by its kind or by a slip in its name.

    Methods with a name in `known` serve something else.
    """
    for name, member in _own_members(cls):
        if name in hooks:
            if callable(hook := getattr(cls, name)):
                check_callback(hook, name)
        elif name not in known and (meant := _meant(name, hooks)):
            # Beside the hook itself, it is taken for a helper.
            is_alike = isinstance(member, str) == (meant == "assembly_format")
            if is_alike and getattr(cls, meant, None) is getattr(_library_base(cls), meant, None):
                raise TypeError(
                    f"nothing would use '{name}'; rename it to '{meant}', or to something else "
                    "if it is not meant as that"
                )


def check_class(cls: type, hooks: frozenset[str]) -> None:
    """The same, with the class's name in the error."""
    try:
        check_hooks(cls, hooks)
    except TypeError as error:
        raise TypeError(f"{cls.__name__}: {error}") from None


def _is_library(cls: type) -> bool:
    return cls.__module__.partition(".")[0] in ("ext_dialects", "mlir", "builtins", "typing")


def _library_base(cls: type) -> type:
    return next(filter(_is_library, cls.__mro__[1:]))


def _own_members(cls: type) -> Iterator[tuple[str, object]]:
    """The public methods and strings that users wrote, in the class or in its bases."""
    for base in cls.__mro__:
        if base is cls or not _is_library(base):
            for name, member in vars(base).items():
                if name[0] != "_" and type(member) in (
                    FunctionType,
                    staticmethod,
                    classmethod,
                    str,
                ):
                    yield name, member


def _squeezed(name: str) -> str:
    return name.replace("_", "").lower()


@functools.lru_cache(maxsize=1024)
def _meant(name: str, hooks: frozenset[str]) -> str | None:
    """The hook that `name` is a near miss of, if any."""
    name = _squeezed(name)
    if (other := _OTHER_NAMES.get(name)) in hooks:
        return other
    by_name = {_squeezed(hook): hook for hook in hooks}
    close = difflib.get_close_matches(name, by_name, n=1, cutoff=0.84) or [
        each for each in by_name if sorted(each) == sorted(name)
    ]
    return by_name[close[0]] if close else None
