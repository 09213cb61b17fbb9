"""What every trait and interface has in common."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, ClassVar

from mlir import ir

from .. import _native
from .._native import Kind
from ..runtime.contexts import resolve_context
from .loaded import find_loaded, name_of_op

if TYPE_CHECKING:
    from .description import Description
    from .fields import Field, TypeCopy
    from .operation import OpDescription
    from .parametric import ParametricDescription


class Attachable:
    """A class that can be listed in `traits=[...]`: a trait, an interface or a model."""

    @classmethod
    def attach(
        cls,
        op_name: str | type,
        target: object = None,
        context: ir.Context | None = None,
    ) -> bool:
        """Adds it to a loaded op. Returns False if the op had it already.

        A user's trait, or an interface that MLIR calls, can take its methods from `target`.
        Without one, the context may be the second argument.
        """
        if context is None and isinstance(target, ir.Context):
            target, context = None, target
        name = name_of_op(op_name)
        context = resolve_context(context, f"attaching {cls.__name__} to '{name}'")
        trait = cls._as_trait() if target is None else cls._with_methods_of(target)
        if context.is_registered_operation(name) and not _native.find_op(context, name):
            return trait._add_to_stock(name)
        return add_trait(find_loaded(name, context), trait)

    @classmethod
    def _as_trait(cls) -> Trait:
        """What listing the class means."""
        raise NotImplementedError

    @classmethod
    def _with_methods_of(cls, target: object) -> Trait:
        raise TypeError(f"{cls.__name__}.attach() has no use for a target")

    @classmethod
    def _methods_in(cls, target: object, names: Iterable[str]) -> dict[str, object]:
        if methods := {name: getattr(target, name) for name in names if hasattr(target, name)}:
            return methods
        raise TypeError(
            f"{cls.__name__}.attach() needs a target with {' or '.join(names)}, but got {target!r}"
        )


class Trait(Attachable):
    """Listed in `traits=[...]`: the class itself, or an instance if it takes arguments.

    One with no arguments gives its native function as the class keyword `adds=`.
    """

    _admits_more: ClassVar[bool] = False
    """Whether some IR is valid only because of it."""
    _needs: ClassVar[tuple[Kind, ...]] = ()
    """The kinds of field of which an op must have at least one."""
    _implies: ClassVar[tuple[object, ...]] = ()
    _is_unique: ClassVar[bool] = False
    """Whether an op can have it only once, whatever its arguments."""
    _unique_bases: ClassVar[tuple[type, ...]] = ()
    _adds: ClassVar[tuple[Callable[[_native.OpDefinitionHandle], None], ...]] = ()

    def __init_subclass__(
        cls, adds: Callable[[_native.OpDefinitionHandle], None] | None = None, **kwargs: Any
    ) -> None:
        super().__init_subclass__(**kwargs)
        cls._unique_bases = tuple(base for base in cls.__mro__ if vars(base).get("_is_unique"))
        if adds:
            cls._adds = (*cls._adds, adds)

    @classmethod
    def _as_trait(cls) -> Trait:
        try:
            return cls()
        except TypeError as error:
            raise TypeError(f"the trait {cls.__name__} needs arguments ({error})") from None

    @classmethod
    def _is_implied_by(cls, description: Description) -> bool:
        """Whether that class has the trait without listing it. Asked of those in `UNLISTED`."""
        return False

    def _implied(self, op: OpDescription) -> Iterable[object]:
        """The traits that come with this one."""
        return self._implies

    def _rivals(self) -> Iterable[type]:
        """The traits that an op cannot have with this one."""
        return self._unique_bases

    def _check(self, op: OpDescription) -> None:
        """Raises `op.error(...)` if the op lacks anything else that the trait needs."""

    def _type_copies(self, op: OpDescription) -> Iterable[TypeCopy]:
        """The ways in which it lets a constructor or a parser work out types."""
        return ()

    def _adjust(self, fields: tuple[Field, ...]) -> tuple[Field, ...]:
        """The fields of an op that lists it, as they are because of it."""
        return fields

    def _hook_names(self) -> Iterable[str]:
        """The op's methods that it hands to the context."""
        return ()

    def _method_names(self) -> Iterable[str]:
        """The op's methods that it has any use for."""
        return ()

    def _apply(self, handle: _native.OpDefinitionHandle, op: OpDescription) -> None:
        """Adds it to the loaded op."""
        for add in self._adds:
            add(handle)

    def _add_to_stock(self, name: str) -> bool:
        """Adds it to the op of that name, which is written in C++."""
        raise ValueError(f"'{name}' is not defined in Python, so it cannot be changed")

    def _check_parametric(self, entity: ParametricDescription) -> None:
        """Raises `entity.error(...)` unless that type or attribute can have the trait."""
        raise entity.error(f"{type(self).__name__} is a trait of ops")

    def _add_models(self, interfaces: _native.InterfaceMap) -> None:
        """Adds the interfaces that a type or attribute is about to be registered with."""

    def _apply_parametric(
        self, handle: _native.ParametricHandle, entity: ParametricDescription
    ) -> None:
        """Adds the rest, once its parameters are defined."""

    def _is_a(self, cls: type) -> bool:
        """What `has_trait(cls)` asks."""
        return isinstance(self, cls)

    def _trait_name(self) -> str:
        return type(self).__name__

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and vars(other) == vars(self)

    def __hash__(self) -> int:
        return hash(type(self))


UNLISTED: list[type[Trait]] = []
"""Where a feature puts a trait that classes get by what they define."""


class _Foreign(Trait):
    """Any other object with an `attach(op_name)` method."""

    def __init__(self, target: Any) -> None:
        self.target = target

    def _apply(self, handle: _native.OpDefinitionHandle, op: OpDescription) -> None:
        with handle.context:
            self.target.attach(op.full_name)


def to_trait(item: Any) -> Trait:
    if isinstance(item, Trait):
        return item
    if isinstance(item, type) and issubclass(item, Attachable):
        return item._as_trait()
    if not callable(getattr(item, "attach", None)):
        raise TypeError(f"{item!r} is not a trait; derive your own from DynamicOpTrait")
    return _Foreign(item)


def _check_rivals(trait: Trait, other: Trait, op: OpDescription) -> None:
    for rival in trait._rivals():
        if not other._is_a(rival):
            continue
        if trait._is_a(rival):
            raise op.error(f"{rival.__name__} is given twice, in different ways")
        raise op.error(
            f"{trait._trait_name()} contradicts {rival.__name__}, which the op has or implies"
        )


def expand(traits: Iterable[object], op: OpDescription, into: list[Trait]) -> list[Trait]:
    """Appends each trait that is not there yet, after those that it implies."""
    for item in traits:
        trait = to_trait(item)
        if trait not in into:
            # In this order, an error names a listed trait rather than one that it implies.
            for other in reversed(into):
                _check_rivals(trait, other, op)
                _check_rivals(other, trait, op)
            expand(trait._implied(op), op, into)
            into.append(trait)
    return into


def traits_of(handle: _native.OpDefinitionHandle) -> list[Trait]:
    return [*handle.python_class._description.traits, *handle.added_traits]


def check_needs(traits: Iterable[Trait], op: OpDescription) -> None:
    for trait in traits:
        for kind in trait._needs:
            if not op.fields_of(kind):
                raise op.error(f"{trait._trait_name()} needs at least one {kind.name.lower()}")
        trait._check(op)


def add_trait(handle: _native.OpDefinitionHandle, trait: object) -> bool:
    """Adds a trait to a loaded op, in its context alone. Returns False if it had it already."""
    op = handle.python_class._description
    present = traits_of(handle)
    new = expand([trait], op, present.copy())[len(present) :]
    # The class's description is shared with other contexts.
    op = copy.copy(op)
    op.traits = present + new
    check_needs(new, op)
    for each in new:
        each._apply(handle, op)
        handle.added_traits.append(each)
    return bool(new)


def contains(traits: Iterable[Trait], wanted: object) -> bool:
    if isinstance(wanted, type) and issubclass(wanted, Attachable):
        return any(trait._is_a(wanted) for trait in traits)
    return to_trait(wanted) in traits
