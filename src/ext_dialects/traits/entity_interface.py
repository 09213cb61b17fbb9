"""Interfaces of types and of attributes whose methods are written in Python."""

from __future__ import annotations

import contextlib
from dataclasses import dataclass
from typing import Any, ClassVar, Self

from mlir import ir

from .._native._module import conditions as native
from ..definition.conditions import Condition
from ..definition.constraints import Constraint, Native, NativeConstraints
from ..definition.operation import OpDescription
from ..definition.parametric import ParametricDescription
from ..definition.trait import Trait
from .interface import Implementation, Interface


@dataclass(eq=False)
class _Implements(Condition):
    interface: type[_EntityInterface]
    only_narrows = False

    def __post_init__(self) -> None:
        self._set_sort(self.interface._stock_class)
        noun = "a type" if self.can_be_type else "an attribute"
        self.summary = f"{noun} with {self.interface.__name__}"

    def to_native(self, table: NativeConstraints, children: list[Native]) -> Native:
        return native.remembered(table.context, self.interface._holds_of, self.summary)


class _EntityImplementation(Implementation):
    def _check(self, op: OpDescription) -> None:
        raise op.error(f"{self.model.__name__} is an interface of {self.model._subjects}")

    def _check_parametric(self, entity: ParametricDescription) -> None:
        if entity.stock_class is not self.model._stock_class:
            raise entity.error(f"{self.model.__name__} is an interface of {self.model._subjects}")
        if sum(trait._is_a(self.model._interface) for trait in entity.traits) > 1:
            raise entity.error(
                f"{self.model._interface.__name__} is given twice, in different ways"
            )
        if missing := self.model._missing_from(entity.cls):
            raise entity.error(
                f"{self.model.__name__} needs the class or a model to define {missing}"
            )


class _EntityInterface(Interface, is_base=True):
    _subjects: ClassVar[str]
    _member: ClassVar[str]
    """What a view calls its subject."""

    def __new__(cls, subject: ir.Type | ir.Attribute) -> Self:
        view = cls.of(subject)
        if view is None:
            raise ValueError(f"{subject} does not implement {cls.__name__}")
        return view

    @classmethod
    def of(cls, subject: ir.Type | ir.Attribute) -> Self | None:
        """It seen through the interface, or None if it does not implement that."""
        if not isinstance(subject, cls._stock_class):
            raise TypeError(f"{cls.__name__} can be asked of {cls._subjects}, but got {subject!r}")
        own = subject.maybe_downcast()
        model = cls._model_of(type(own))
        # A stock class may have members that come as another, as `IntegerAttr` has `true`.
        for owner in reversed(cls._attached) if model is None else ():
            if issubclass(cls._attached[owner], cls) and not hasattr(owner, "_description"):
                with contextlib.suppress(ValueError):
                    return cls._attached[owner]._view(cls._member, owner(own))  # type: ignore[no-any-return]
        return None if model is None else model._view(cls._member, own)

    @classmethod
    def attach(cls, owner: type) -> bool:  # type: ignore[override]
        """Adds the model to a class, stock or not, in every context. False if it had it already."""
        if not (isinstance(owner, type) and issubclass(owner, cls._stock_class)):
            raise TypeError(
                f"{cls.__name__} can be attached to a class of {cls._subjects}, but got {owner!r}"
            )
        if missing := cls._missing_from(owner):
            raise TypeError(
                f"{cls.__name__} cannot be attached to {owner.__name__}: it lacks {missing}"
            )
        is_new = cls._model_of(owner) is None
        if is_new:
            cls._attached[owner] = cls
            native.forget_answers()
        return is_new

    @classmethod
    def _model_of(cls, owner: type) -> type[Self] | None:
        traits = owner._description.traits if hasattr(owner, "_description") else ()
        listed = [
            x.model for x in traits if isinstance(x, Implementation) and x._is_a(cls._interface)
        ]
        # What is attached to a class goes before what that inherits.
        models = [cls._attached.get(owner), *listed, *map(cls._attached.get, owner.__mro__)]
        model: Any = next(filter(None, models), None)
        return model if model and issubclass(model, cls) else None

    @classmethod
    def _holds_of(cls, subject: ir.Type | ir.Attribute) -> bool:
        return isinstance(subject, cls._stock_class) and cls.of(subject) is not None

    @classmethod
    def _as_constraint(cls) -> Constraint:
        cls._require_interface()
        return _Implements(cls)

    @classmethod
    def _as_trait(cls) -> Trait:
        cls._require_interface()
        return _EntityImplementation(cls)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {getattr(self, self._member)}>"


class TypeInterface(_EntityInterface, is_base=True):
    """The base of a user's interface of types, like `OpInterface`. It is also a constraint."""

    _stock_class, _subjects, _member = ir.Type, "types", "type"

    type: Any
    """The type that was asked, as an instance of its own class."""


class AttrInterface(_EntityInterface, is_base=True):
    """The base of a user's interface of attributes, like `OpInterface`. It is also a constraint."""

    _stock_class, _subjects, _member = ir.Attribute, "attributes", "attribute"

    attribute: Any
    """The attribute that was asked, as an instance of its own class."""
