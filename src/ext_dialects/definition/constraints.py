"""Constraints as plain trees, apart from any context."""

from __future__ import annotations

import enum
from collections.abc import Callable, Iterator, Set
from dataclasses import dataclass
from typing import Any, TypeVar

from mlir import ir

from .._native import Constraint as Native


class Constraint:
    """Compared by identity, so that an annotation used many times is made native once."""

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

    def to_native(self, table: NativeConstraints, children: list[Native]) -> Native:
        """What checks it in the context of `table`, given the same for its children."""
        raise NotImplementedError

    def _set_sort(self, cls: type) -> None:
        self.can_be_type = issubclass(cls, ir.Type)
        self.can_be_attribute = not self.can_be_type


class Anything(Constraint):
    def to_native(self, table: NativeConstraints, children: list[Native]) -> Native:
        return Native.anything()


class AnyAttribute(Constraint):
    can_be_type = False

    def to_native(self, table: NativeConstraints, children: list[Native]) -> Native:
        return Native.anything()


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

    def to_native(self, table: NativeConstraints, children: list[Native]) -> Native:
        cls: Any = self.cls
        arguments = _built(self.arguments, table)
        if cls is ir.IntegerType:
            return Native.exact(getattr(cls, f"get_{arguments[1]}")(arguments[0]))
        if cls in (ir.OpaqueType, ir.OpaqueAttr) and not table.context.allow_unregistered_dialects:
            raise ValueError(
                f"{cls.__name__}[...] needs a Context with allow_unregistered_dialects"
            )
        return Native.exact((cls.get_tuple if cls is ir.TupleType else cls.get)(*arguments))


def _built(argument: Any, table: NativeConstraints) -> Any:
    if isinstance(argument, tuple):
        return [_built(item, table) for item in argument]
    return table.build(argument) if isinstance(argument, Constraint) else argument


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

    def to_native(self, table: NativeConstraints, children: list[Native]) -> Native:
        return Native.exact((ir.Type.parse if self.is_type else ir.Attribute.parse)(self.text))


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

    def to_native(self, table: NativeConstraints, children: list[Native]) -> Native:
        return Native.exact(children[0].convert(table.context, self.value, "the value in brackets"))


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

    def to_native(self, table: NativeConstraints, children: list[Native]) -> Native:
        if self.family is not None:
            return Native.family(self.family, children)
        return Native.type_id(self.cls.__name__, self.cls.static_typeid)  # type: ignore[attr-defined]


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

    def to_native(self, table: NativeConstraints, children: list[Native]) -> Native:
        return Native.parametric(self.can_be_type, self.cls._description.full_name, children)


@dataclass(eq=False)
class Wrapped(Constraint):
    """A TypeAttr whose type satisfies the one child."""

    children: tuple[Constraint]
    can_be_type = False

    def is_determined(self, bound: Set[TypeVar]) -> bool:
        return self.children[0].is_determined(bound)

    def to_native(self, table: NativeConstraints, children: list[Native]) -> Native:
        return children[0]


@dataclass(eq=False)
class Each(Constraint):
    """An ArrayAttr whose elements all satisfy the one child."""

    children: tuple[Constraint]
    can_be_type = False

    def to_native(self, table: NativeConstraints, children: list[Native]) -> Native:
        return Native.each(children[0])


@dataclass(eq=False)
class AnyOf(Constraint):
    children: tuple[Constraint, ...]

    def __post_init__(self) -> None:
        self.can_be_type = any(child.can_be_type for child in self.children)
        self.can_be_attribute = any(child.can_be_attribute for child in self.children)

    def to_native(self, table: NativeConstraints, children: list[Native]) -> Native:
        return Native.any_of(children)


@dataclass(eq=False)
class AllOf(Constraint):
    children: tuple[Constraint, ...]

    def __post_init__(self) -> None:
        self.can_be_type = all(child.can_be_type for child in self.children)
        self.can_be_attribute = all(child.can_be_attribute for child in self.children)

    def is_determined(self, bound: Set[TypeVar]) -> bool:
        return any(child.is_determined(bound) for child in self.children)

    def to_native(self, table: NativeConstraints, children: list[Native]) -> Native:
        return Native.all_of(children)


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

    def to_native(self, table: NativeConstraints, children: list[Native]) -> Native:
        return Native.variable(id(self.variable), self.variable.__name__, children[0])


@dataclass(eq=False)
class Predicate(Constraint):
    fn: Callable[[Any], object]
    summary: str

    def to_native(self, table: NativeConstraints, children: list[Native]) -> Native:
        return Native.predicate(table.context, self.fn, self.summary)


@dataclass(eq=False)
class Bits(Constraint):
    """An IntegerAttr with no bit set outside `mask`."""

    mask: int
    summary: str
    can_be_type = False

    def to_native(self, table: NativeConstraints, children: list[Native]) -> Native:
        return Native.bits(self.mask, self.summary)


@dataclass(eq=False)
class Enumeration(Constraint):
    """A member of a Python enum, stored as the one child says."""

    cls: type[enum.Enum]
    children: tuple[Constraint]
    can_be_type = False

    def to_native(self, table: NativeConstraints, children: list[Native]) -> Native:
        return children[0]


class NativeConstraints(dict[Constraint, Native]):
    """Makes each when first asked for it. A Location of `context` must be current."""

    def __init__(self, context: ir.Context) -> None:
        self.context = context

    def __missing__(self, constraint: Constraint) -> Native:
        children = [self[child] for child in constraint.children]
        native = self[constraint] = constraint.to_native(self, children)
        return native

    def build(self, constraint: Constraint) -> ir.Type | ir.Attribute:
        """The one type or attribute that satisfies `constraint`."""
        built = self[constraint].build(self.context)
        if built is None:
            raise ValueError(f"{self[constraint]} does not give one valid type or attribute")
        if isinstance(built, ir.Type) and not constraint.can_be_type:
            return ir.TypeAttr.get(built)
        return built
