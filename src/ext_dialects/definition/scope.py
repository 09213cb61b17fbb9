"""Evaluates annotations that were written as strings."""

from __future__ import annotations

import builtins
import sys
from collections import ChainMap
from types import FrameType
from typing import Any

from ..runtime.lazy_annotations import annotations_of
from .annotations import Unresolved, is_annotation

_CLASS_MACHINERY = ("ext_dialects", "types", "typing")


class Scope:
    """The names that a class statement could see.

    A string annotation makes no closure, so the locals of the functions around the statement can
    be found only in their frames. They are read when needed, which allows forward references.
    """

    def __init__(self, cls: type) -> None:
        self.cls = cls
        self.frames: list[FrameType] = []
        frame: FrameType | None = sys._getframe(1)
        while frame and (
            frame.f_code.co_name == "__init_subclass__"
            or frame.f_globals.get("__name__", "").partition(".")[0] in _CLASS_MACHINERY
        ):
            frame = frame.f_back
        self.globals: dict[str, Any] = frame.f_globals if frame else {}
        while frame and frame.f_globals is self.globals:
            encloses = cls.__qualname__.startswith(frame.f_code.co_qualname + ".")
            if not self.frames or encloses:
                self.frames.append(frame)
            frame = frame.f_back if "." in cls.__qualname__ else None

    def evaluate(self, text: str) -> object:
        parameters = {each.__name__: each for each in getattr(self.cls, "__type_params__", ())}
        members = dict(vars(self.cls))
        fields = _field_names(self.cls)
        # Other members come last, since a method or a default would hide a type of its name.
        constraints = {name: value for name, value in members.items() if is_annotation(value)}
        names: ChainMap[str, Any] = ChainMap(
            constraints,
            parameters,
            *(frame.f_locals for frame in self.frames),
            self.globals,
            vars(builtins),
            {name: value for name, value in members.items() if name not in fields},
        )
        try:
            return eval(text, self.globals, names)
        except NameError as error:
            raise Unresolved(str(error)) from None
        except (AttributeError, SyntaxError) as error:
            raise TypeError(f"cannot evaluate {text!r}: {error}") from None


def _field_names(cls: type) -> set[str]:
    return {name for name, each in annotations_of(cls).items() if "ClassVar" not in str(each)}
