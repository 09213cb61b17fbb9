"""Constraints as plain trees, apart from any context."""

from __future__ import annotations

import enum
from collections.abc import Callable, Iterator, Set
from dataclasses import dataclass
from typing import Any, TypeVar

from mlir import ir


class Constraint:
    """Compared by identity, so that an annotation used many times is lowered once."""

    can_be_type = True
    can_be_attribute = True
    children: tuple[Constraint, ...] = ()

    def walk(self) -> Iterator[Constraint]:
        yield self
        for child in self.children:
            yield from child.walk()

    def variables(self) -> set[TypeVar]:
        return {node.variable for node in self.walk() if isinstance(node, Variable)}

    def is_determined(self, bound: Set[TypeVar]) -> bool:
        """Whether only one type or attribute satisfies it once those variables are bound."""
        return False

    def _set_sort(self, cls: type) -> None:
        self.can_be_type = issubclass(cls, ir.Type)
        self.can_be_attribute = not self.can_be_type


class Anything(Constraint):
    pass


class AnyAttribute(Constraint):
    can_be_type = False


ANYTHING = Anything()


@dataclass(eq=False)
class Exact(Constraint):
    """`cls.get(*arguments)` for a stock class. An argument may be a constraint or a tuple."""

    cls: type
    arguments: tuple[Any, ...]

    def __post_init__(self) -> None:
        self._set_sort(self.cls)
        self.children = tuple(_constraints_in(self.arguments))

    def __repr__(self) -> str:
        return f"{self.cls.__name__}{list(self.arguments) or ''}"

    def is_determined(self, bound: Set[TypeVar]) -> bool:
        return True


def _constraints_in(argument: object) -> Iterator[Constraint]:
    if isinstance(argument, Constraint):
        yield argument
    elif isinstance(argument, tuple):
        for item in argument:
            yield from _constraints_in(item)


@dataclass(eq=False)
class Printed(Constraint):
    """A type or attribute by its text, which any context can parse."""

    text: str
    is_type: bool

    def __post_init__(self) -> None:
        self._set_sort(ir.Type if self.is_type else ir.Attribute)

    def is_determined(self, bound: Set[TypeVar]) -> bool:
        return True


@dataclass(eq=False)
class Plain(Constraint):
    """The attribute that a Python value becomes under `guide`."""

    value: object
    guide: Constraint
    can_be_type = False

    def __post_init__(self) -> None:
        self.children = (self.guide,)

    def is_determined(self, bound: Set[TypeVar]) -> bool:
        return True


@dataclass(eq=False)
class Base(Constraint):
    """A member of a stock class, with its parameters constrained if `children` has any.

    `family` names the native test for the class; without one, its TypeID decides.
    """

    cls: type
    family: str | None
    children: tuple[Constraint, ...] = ()
    can_build: bool = False

    def __post_init__(self) -> None:
        self._set_sort(self.cls)

    def __repr__(self) -> str:
        return f"{self.family or self.cls.__name__}{list(self.children) or ''}"

    def is_determined(self, bound: Set[TypeVar]) -> bool:
        return self.can_build and all(child.is_determined(bound) for child in self.children)


@dataclass(eq=False)
class Parametric(Constraint):
    """A member of a Python-defined class, with its parameters constrained as for `Base`."""

    cls: Any
    children: tuple[Constraint, ...] = ()

    def __post_init__(self) -> None:
        self._set_sort(self.cls)

    def is_determined(self, bound: Set[TypeVar]) -> bool:
        return len(self.children) == len(self.cls._description.fields) and all(
            child.is_determined(bound) for child in self.children
        )


@dataclass(eq=False)
class Wrapped(Constraint):
    """A TypeAttr whose type satisfies the one child."""

    children: tuple[Constraint]
    can_be_type = False

    def is_determined(self, bound: Set[TypeVar]) -> bool:
        return self.children[0].is_determined(bound)


@dataclass(eq=False)
class Each(Constraint):
    """An ArrayAttr whose elements all satisfy the one child."""

    children: tuple[Constraint]
    can_be_type = False


@dataclass(eq=False)
class AnyOf(Constraint):
    children: tuple[Constraint, ...]

    def __post_init__(self) -> None:
        self.can_be_type = any(child.can_be_type for child in self.children)
        self.can_be_attribute = any(child.can_be_attribute for child in self.children)


@dataclass(eq=False)
class AllOf(Constraint):
    children: tuple[Constraint, ...]

    def __post_init__(self) -> None:
        self.can_be_type = all(child.can_be_type for child in self.children)
        self.can_be_attribute = all(child.can_be_attribute for child in self.children)

    def is_determined(self, bound: Set[TypeVar]) -> bool:
        return any(child.is_determined(bound) for child in self.children)


@dataclass(eq=False)
class Variable(Constraint):
    """The same type or attribute wherever it occurs in an op. The one child is its bound."""

    variable: TypeVar
    children: tuple[Constraint]

    def __post_init__(self) -> None:
        self.can_be_type = self.children[0].can_be_type
        self.can_be_attribute = self.children[0].can_be_attribute

    def is_determined(self, bound: Set[TypeVar]) -> bool:
        return self.variable in bound or self.children[0].is_determined(bound)


@dataclass(eq=False)
class Predicate(Constraint):
    fn: Callable[[Any], object]
    summary: str


@dataclass(eq=False)
class Bits(Constraint):
    """An IntegerAttr with no bit set outside `mask`."""

    mask: int
    summary: str
    can_be_type = False


@dataclass(eq=False)
class Enumeration(Constraint):
    """A member of a Python enum, stored as the one child says."""

    cls: type[enum.Enum]
    children: tuple[Constraint]
    can_be_type = False
