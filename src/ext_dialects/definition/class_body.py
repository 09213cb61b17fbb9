"""Mistakes in a class body that would otherwise pass in silence."""

from __future__ import annotations

from typing import get_origin

from .description import Description
from .fields import Field, is_marker


def check_class_body(description: Description, own_fields: dict[str, Field]) -> None:
    members = description._values
    if "__post_init__" in members:
        raise description.error("__post_init__ is never called; define __init__ or a verifier")
    if isinstance(members.get("traits"), list | tuple | set) and "traits" not in own_fields:
        raise description.error("traits go in the class statement: class X(..., traits=[...])")
    for name in members:
        if name[0] != "_" and name not in own_fields and not hasattr(members[name], "__get__"):
            value = members[name]
            if any(name in base.own_fields for base in description.bases):
                raise description.error(
                    f"'{name}' hides an inherited field; to give it a default, annotate it again"
                )
            if name.islower() and is_marker(get_origin(value) or value):
                raise description.error(f"field '{name}' needs a colon where it has an equals sign")
