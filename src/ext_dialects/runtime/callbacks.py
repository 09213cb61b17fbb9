"""Refuses a callback that would never run."""

from __future__ import annotations

import functools
import inspect
import itertools
from collections.abc import Collection, Iterator
from types import CodeType, FunctionType
from typing import Any, TypeVar

_Fn = TypeVar("_Fn")
_DEFERRED = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR
_WRITTEN = {FunctionType, staticmethod, classmethod, str, type(functools.cache(id))}

# What ODS, xDSL and upstream call these hooks, with no case or underscores.
_OTHER_NAMES = {
    "asmformat": "assembly_format",
    "canonicalize": "get_canonicalization_patterns",
    "folder": "fold",
    "inferresulttypes": "infer_return_types",
    "inferresulttype": "infer_return_types",
    "verifyop": "verify_invariants",
    "verifyoperation": "verify_invariants",
    "notifyblockcreated": "notify_block_inserted",
    "notifyoperationcreated": "notify_operation_inserted",
    "notifyoperationremoved": "notify_operation_erased",
    "verifier": "verify_invariants",
    "verify": "verify_invariants",
    "verifyregion": "verify_region_invariants",
    "verifyregions": "verify_region_invariants",
}


# Hooks that are called only where they are in the right place.
_HOMES = {
    "are_cast_compatible": "an op that lists the trait CastOpInterface",
    "get_effects": "an op that lists the trait MemoryEffectsOpInterface",
    "get_speculatability": "an op that lists the trait ConditionallySpeculatable",
    "get_successor_for_operands": "an op that lists the trait BranchOpInterface",
    "infer_result_ranges": "an op that lists the trait InferIntRangeInterface",
    "materialize_call_conversion": "a dialect",
    "materialize_constant": "a dialect",
    "populate_llvm_conversion": "a dialect",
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
    for owner, name, member in _own_members(cls):
        if name in hooks:
            if callable(hook := getattr(cls, name)):
                check_callback(hook, name)
        elif name in known:
            continue
        elif name in _HOMES and not _is_helper(cls, name):
            raise TypeError(f"nothing would use '{name}', which is for {_HOMES[name]}")
        elif meant := _meant(name, hooks):
            is_alike = isinstance(member, str) == (meant == "assembly_format")
            # Beside the hook itself, it may serve callers elsewhere.
            heirs = cls.__mro__[: cls.__mro__.index(owner) + 1]
            has_hook = any(meant in vars(each) for each in heirs)
            if is_alike and not has_hook and not _is_helper(cls, name):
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


def is_library(cls: type) -> bool:
    return _is_library_module(cls.__module__)


@functools.cache
def _is_library_module(name: str) -> bool:
    return name.partition(".")[0] in ("ext_dialects", "mlir", "builtins", "typing")


def names_used_by(code: CodeType) -> list[str]:
    """The attributes and globals that it and the functions in it refer to."""
    inner = (names_used_by(each) for each in code.co_consts if isinstance(each, CodeType))
    return [*code.co_names, *itertools.chain(*inner)]


def _is_helper(cls: type, name: str) -> bool:
    methods = (inspect.unwrap(m) for _, own, m in _own_members(cls) if own != name)
    return any(name in names_used_by(m.__code__) for m in methods if isinstance(m, FunctionType))


def _own_members(cls: type) -> Iterator[tuple[type, str, Any]]:
    """The public methods and strings that users wrote, in the class or in its bases."""
    for base in cls.__mro__:
        if base is cls or not _is_library_module(base.__module__):
            for name, member in vars(base).items():
                if type(member) in _WRITTEN and name[0] != "_":
                    yield base, name, member


def _squeezed(name: str) -> str:
    return name.replace("_", "").lower()


@functools.lru_cache(maxsize=1024)
def _meant(name: str, hooks: frozenset[str]) -> str | None:
    """The hook that `name` is a near miss of, if any."""
    import difflib

    name = _squeezed(name.replace("_op_", "_operation_"))
    if (other := _OTHER_NAMES.get(name)) in hooks:
        return other
    # A short word that begins otherwise is another word, as `old` is to `fold`.
    by_name = {_squeezed(hook): hook for hook in hooks if len(hook) > 5 or hook[0] == name[0]}
    close = difflib.get_close_matches(name, by_name, n=1, cutoff=0.84) or [
        each for each in by_name if sorted(each) == sorted(name)
    ]
    return by_name[close[0]] if close else None
