"""Whether two runs of a class statement define the same thing."""

from __future__ import annotations

import enum
import functools
from types import CodeType, FunctionType
from typing import Any, TypeVar

from .. import _native
from ..runtime.callbacks import is_library, names_used_by
from .constraints import Constraint
from .enums import info_of
from .trait import Trait

_SCALARS = (type(None), bool, int, float, complex, str, bytes)
_METHODS = (FunctionType, staticmethod, classmethod, property)
_FIXED = (*_SCALARS, enum.Enum, tuple, frozenset, functools.partial)


def find_difference(old: Any, new: Any) -> str | None:
    """Names the first part in which two descriptions differ, of those that a context keeps."""
    before, after = _parts(old), _parts(new)
    return next((part for part in after | before if before.get(part) != after.get(part)), None)


def _parts(description: Any) -> dict[str, object]:
    key = _Keys(description.cls)
    parts: dict[str, object] = {"the list of fields": [field.name for field in description.fields]}
    for field in description.fields:
        stored = (field.kind, field.arity, field.ir_name, field.inferred, field.constraint)
        parts[f"field '{field.name}'"] = key((*stored, field.default, field.factory, field.implied))
    parts["the list of traits"] = key(description.traits)
    for name in description.hook_names():
        parts[name] = key(getattr(description.cls, name, None))
    return parts


class _Keys:
    """Turns what a class is made of into plain data, which is equal if it is written alike."""

    def __init__(self, owner: type) -> None:
        self._owner = owner
        self._seen: list[object] = []

    def __call__(self, item: Any) -> object:
        if isinstance(item, enum.Enum):
            return item.name, self(item.value)
        if isinstance(item, _SCALARS):
            return repr(item)
        if isinstance(item, dict):
            return self(list(item.items()))
        if isinstance(item, list | tuple):
            return list(map(self, item))
        if isinstance(item, set | frozenset):
            return sorted(map(repr, item))
        if isinstance(item, CodeType):
            return item.co_code, item.co_names, self(item.co_consts)
        if isinstance(item, TypeVar | FunctionType):
            return self._once(item)
        if isinstance(item, type):
            return self._class(item)
        if isinstance(item, _native.Family):
            return item.name
        if isinstance(item, _native.Choice):
            return item.index, self(item.value)
        if isinstance(item, functools.partial):
            return self((item.func, item.args, item.keywords))
        if isinstance(item, property):
            return self(item.fget)
        if hasattr(item, "__func__"):
            return self(item.__func__)
        if hasattr(item, "tolist"):
            return str(item.dtype), self(item.tolist())
        if isinstance(item, Constraint | Trait) or hasattr(item, "__dataclass_fields__"):
            return self._class(type(item)), self(_members(type(item), vars(item)))
        return type(item).__qualname__

    def _once(self, item: TypeVar | FunctionType) -> object:
        """A variable is known by where it first occurs, and a function may refer to itself."""
        if item in self._seen:
            return self._seen.index(item)
        self._seen.append(item)
        if isinstance(item, TypeVar):
            return "variable"
        code = item.__code__
        if item.__doc__ is not None and code.co_consts[:1] == (item.__doc__,):
            code = code.replace(co_consts=(None, *code.co_consts[1:]))
        # What a hook reaches through `self` is kept with it.
        helpers = [_own_members(self._owner).get(name) for name in names_used_by(code)]
        return self((code, item.__defaults__, item.__kwdefaults__, _captured(item), helpers))

    def _class(self, cls: type) -> object:
        if issubclass(cls, enum.Enum):
            return issubclass(cls, enum.Flag), self(dict(cls.__members__)), self(info_of(cls))
        if hasattr(cls, "_description") or is_library(cls):
            return cls.__name__
        # A user's trait or model.
        return self(_own_members(cls))


def _own_members(cls: type) -> dict[str, object]:
    """The methods and constants that users wrote in a class and its bases."""
    return {
        name: member
        for base in cls.__mro__[::-1]
        for name, member in vars(base).items()
        if not is_library(base) and name[:2] != "__" and isinstance(member, (*_METHODS, *_FIXED))
    }


def _members(cls: type, members: dict[str, Any]) -> dict[str, Any]:
    """Less the caches of our own classes."""
    return {name: m for name, m in members.items() if name[0] != "_" or not is_library(cls)}


def _captured(function: FunctionType) -> list[object]:
    """What it closes over, less what may change after the class statement."""
    values = []
    for cell in function.__closure__ or ():
        try:
            values.append(cell.cell_contents)
        except ValueError:
            continue
    return [each for each in values if isinstance(each, (*_FIXED, FunctionType))]
