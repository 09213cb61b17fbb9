"""The trait of a type or an attribute that has `get_alias`."""

from __future__ import annotations

from typing import Any

from .. import _native
from .._native._module import assembly
from ..definition.description import Description
from ..definition.parametric import ParametricDescription
from ..definition.trait import UNLISTED, Trait


class Alias(Trait):
    @classmethod
    def _is_implied_by(cls, description: Description) -> bool:
        is_entity = isinstance(description, ParametricDescription)
        return is_entity and getattr(description.cls, "get_alias", None) is not None

    def _check_parametric(self, entity: ParametricDescription) -> None:
        if not callable(entity.cls.get_alias):
            raise entity.error(f"get_alias must be a method, but is {entity.cls.get_alias!r}")

    def _apply_parametric(
        self, handle: _native.ParametricHandle, entity: ParametricDescription
    ) -> None:
        assembly.set_alias(handle, _alias_of)


UNLISTED.append(Alias)


def _alias_of(entity: Any) -> str:
    name = entity.get_alias()
    if name is not None and not (isinstance(name, str) and name):
        raise TypeError(f"get_alias must return a name or None, but returned {name!r}")
    return name or ""
