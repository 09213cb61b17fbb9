"""Adds to an imported dialect, in Python, what its TableGen leaves to C++."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any

from ..assembly.directives.custom import snake_case
from ..assembly.text import KeptAsText
from ..definition.description import Description, own_members
from ..dialect.base import HOOKS, Dialect
from ..runtime.callbacks import check_class

PENDING_FORMAT = "pending_format"
"""The member that holds a format until what it needs is supplied."""


def add_body(target: Any, body: type, traits: Iterable[object]) -> None:
    is_dialect = isinstance(target, type) and issubclass(target, Dialect) and target is not Dialect
    description = vars(target).get("_description") if isinstance(target, type) else None
    if not (is_dialect or (description and description.name)):
        raise TypeError(f"extend takes a dialect or one of its named classes, but got {target!r}")
    if not isinstance(body, type) or body.__bases__ != (object,):
        raise TypeError(f"extend decorates a class with no bases, but got {body!r}")
    dialect = description.dialect if description else target
    if dialect._was_loaded:
        raise RuntimeError(f"'{dialect.name}' has been loaded; extend it before the first load()")
    if description is None:
        _add_to_dialect(dialect, body, traits)
    elif body.__annotations__ and any(isinstance(x, KeptAsText) for x in description.own_traits):
        _replace_text(description, body, traits)
    else:
        if _completes_format(target, body):
            body.assembly_format = getattr(target, PENDING_FORMAT)  # type: ignore[attr-defined]
        description.amend(body, traits)


def _add_to_dialect(dialect: Any, body: type, traits: Iterable[object]) -> None:
    if list(traits):
        raise TypeError("a dialect has no traits; give them to one of its classes")
    check_class(body, HOOKS)
    for name, member in own_members(body).items():
        setattr(dialect, name, member)
    for op in dialect.operations:
        if not _completes_format(op, body):
            continue
        try:
            op._description.amend(_body(assembly_format=getattr(op, PENDING_FORMAT)))
        except TypeError as error:
            # If the op needs more than directives, it goes on waiting for that.
            if "needs a static method" in str(error):
                raise


def _body(**members: object) -> type:
    return type("Body", (), members)


def _completes_format(cls: Any, body: type) -> bool:
    """Whether `body` has something that the pending format needs, and no directive is missing."""
    if not hasattr(cls, PENDING_FORMAT) or any(hasattr(x, "assembly_format") for x in (cls, body)):
        return False
    names = map(snake_case, re.findall(r"custom\s*<\s*(\w+)", getattr(cls, PENDING_FORMAT)))
    needed = [f"{verb}_{name}" for name in names for verb in ("parse", "print")]
    owners = (body, cls, cls._description.dialect)
    return any(hasattr(body, name) for name in (*needed, "infer_return_types")) and all(
        any(hasattr(owner, name) for owner in owners) for name in needed
    )


def _replace_text(description: Description, body: type, traits: Iterable[object]) -> None:
    """Gives real parameters to a type or an attribute that was kept as text."""
    fields, own_traits = description.own_fields, description.own_traits
    description.own_fields = {name: each for name, each in fields.items() if name != "text"}
    description.own_traits = [each for each in own_traits if not isinstance(each, KeptAsText)]
    try:
        description.amend(body, traits)
    except BaseException:
        description.own_fields, description.own_traits = fields, own_traits
        raise
    assert description.dialect
    # Whether a format leaves out the name of a class depends on the format of that class.
    for op in description.dialect.operations:
        op._description.amend(_body())
