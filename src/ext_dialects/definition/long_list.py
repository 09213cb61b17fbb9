"""The list that a field of many operands reads as."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from .._native import _module

_MUTATORS = (
    *("append", "clear", "extend", "insert", "pop", "remove", "reverse", "sort"),
    *("__delitem__", "__iadd__", "__imul__", "__setitem__"),
)


class LongOperandList(list[Any]):
    """An op or an adaptor gives it out again while nobody else holds it and neither has changed.

    So `op.inputs[i]` takes constant time, and each read is still a list of the reader's own.
    """

    __slots__ = ("_watch",)
    _watch: object

    def __reduce__(self) -> tuple[object, ...]:
        return list, (list(self),)


def _forgetting(method: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(method)
    def mutate(self: LongOperandList, /, *args: object, **kwargs: object) -> Any:
        self._watch = None
        return method(self, *args, **kwargs)

    return mutate


for _name in _MUTATORS:
    setattr(LongOperandList, _name, _forgetting(getattr(list, _name)))
_module.set_long_list_class(LongOperandList)
