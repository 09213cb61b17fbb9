"""What the classes of a dialect need of it."""

from __future__ import annotations

from inspect import Parameter
from typing import TYPE_CHECKING, Any, ClassVar

from mlir import ir

from .annotations import Readings
from .fields import Field


class Namespace:
    """The base of `Dialect`, which lists the classes that are defined in it."""

    DIALECT_NAMESPACE: ClassVar[str]
    name: ClassVar[str]
    operations: ClassVar[list[Any]]
    types: ClassVar[list[Any]]
    attributes: ClassVar[list[Any]]

    _properties: ClassVar[bool]
    _was_loaded: ClassVar[bool] = False
    _dependencies: ClassVar[list[Any]]
    """Dialect classes, and names of stock dialects."""
    _field_cache: ClassVar[dict[object, Field]]
    _readings: ClassVar[Readings]
    _by_name: ClassVar[dict[tuple[str, str], type]]
    _redefined: ClassVar[dict[tuple[str, str], Any]]
    """The descriptions of the class statements that have been run again."""
    _free_names: ClassVar[frozenset[str]] = frozenset()
    """The members of every op that a field may hide."""

    if TYPE_CHECKING:

        @classmethod
        def load(cls, context: ir.Context | None = None) -> None: ...

    @classmethod
    def _adapt_fields(cls, fields: tuple[Field, ...]) -> tuple[Field, ...]:
        """The fields of one of its classes, as they are in this dialect."""
        return fields

    @classmethod
    def _adapt_parameter(cls, parameter: Parameter) -> Parameter:
        """The same for what a constructor's signature shows."""
        return parameter

    @classmethod
    def _register(cls, description: Any) -> None:
        classes = getattr(cls, description.list_name)
        key = (description.list_name, description.full_name)
        earlier = cls._by_name.get(key)
        if earlier is None:
            classes.append(description.cls)
        elif earlier.__name__ == description.cls.__name__:
            # The class statement has been run again, as happens in a notebook.
            classes[classes.index(earlier)] = description.cls
            cls._redefined[key] = description
        else:
            raise description.error(f"{earlier.__name__} already has that name")
        cls._by_name[key] = description.cls
