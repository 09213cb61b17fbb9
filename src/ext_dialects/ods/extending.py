"""Adds to an imported dialect, in Python, what its TableGen leaves to C++."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from ..assembly.text import KeptAsText
from ..definition.description import Description, own_members
from ..dialect.base import HOOKS, Dialect
from ..runtime.callbacks import check_class
from ..runtime.lazy_annotations import annotations_of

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
        return
    traits = list(traits) if isinstance(traits, Iterator) else traits
    description.withdraw(body)
    try:
        _add_to_class(description, body, traits)
    except NameError:
        description.postpone(body, lambda: _add_to_class(description, body, traits))


def _add_to_class(description: Description, body: type, traits: Iterable[object]) -> None:
    description.fields  # noqa: B018
    if annotations_of(body) and any(isinstance(x, KeptAsText) for x in description.own_traits):
        _replace_text(description, body, traits)
    else:
        _amend(description, body, traits)


def _add_to_dialect(dialect: Any, body: type, traits: Iterable[object]) -> None:
    if list(traits):
        raise TypeError("a dialect has no traits; give them to one of its classes")
    check_class(body, HOOKS)
    members, before = own_members(body), vars(dialect).copy()
    waiting = [op._description for op in dialect.operations if _is_waiting(op)]
    # An extension that was postponed will try the format itself.
    waiting = [each for each in waiting if not each._postponed]
    for name, member in members.items():
        setattr(dialect, name, member)
    try:
        for description in waiting:
            _amend(description, _body(), ())
    except BaseException:
        for name in members:
            setattr(dialect, name, before[name]) if name in before else delattr(dialect, name)
        for description in waiting:
            if "assembly_format" in vars(description.cls):
                del description.cls.assembly_format
                description.amend(_body())
        raise


def _body(**members: object) -> type:
    return type("Body", (), members)


def _is_waiting(cls: type) -> bool:
    return hasattr(cls, PENDING_FORMAT) and not hasattr(cls, "assembly_format")


def _amend(description: Description, body: Any, traits: Iterable[object]) -> None:
    """With the pending format too, if the op then has all that it needs."""
    if _is_waiting(description.cls) and not hasattr(body, "assembly_format"):
        body.assembly_format = getattr(description.cls, PENDING_FORMAT)
        try:
            return description.amend(body, traits)
        except TypeError as error:
            if "but calling it so fails" in str(error):
                raise
        finally:
            del body.assembly_format
    description.amend(body, traits)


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
        if op._description.is_read:
            op._description.amend(_body())
