"""Evaluates annotations that were written as strings."""

from __future__ import annotations

import sys
from collections import ChainMap
from types import FrameType
from typing import Any

from .annotations import Unresolved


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
            or frame.f_globals.get("__name__", "").partition(".")[0] in ("ext_dialects", "types")
        ):
            frame = frame.f_back
        self.globals: dict[str, Any] = frame.f_globals if frame else {}
        while frame and frame.f_globals is self.globals:
            encloses = cls.__qualname__.startswith(frame.f_code.co_qualname + ".")
            if not self.frames or encloses:
                self.frames.append(frame)
            frame = frame.f_back if "." in cls.__qualname__ else None

    def evaluate(self, text: str) -> object:
        # Class members come last, since a field's default would hide a type of its name.
        own = {
            parameter.__name__: parameter for parameter in getattr(self.cls, "__type_params__", ())
        }
        names: ChainMap[str, Any] = ChainMap(
            own, *(frame.f_locals for frame in self.frames), self.globals
        )
        names.maps.append(
            {k: v for k, v in vars(self.cls).items() if k not in self.cls.__annotations__}
        )
        try:
            return eval(text, self.globals, names)
        except NameError as error:
            raise Unresolved(str(error)) from None
