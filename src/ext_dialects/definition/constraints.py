"""Constraints as plain trees, apart from any context."""

from __future__ import annotations

import enum
import functools
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

from mlir import ir

from .. import _native
from .families import FAMILIES, base_name, family_of

Native = _native.Constraint


class IrdlWriter(Protocol):
    """What a constraint writes itself to. A string that is returned names an IRDL value."""

    def define(self, op: str) -> str: ...
    def write(self, constraint: Constraint) -> str: ...
    def write_all(self, parts: Sequence[Constraint]) -> str: ...
    def write_union(self, union: Constraint) -> str: ...
    def write_variable(self, variable: TypeVar, bound: Constraint) -> str: ...
    def write_base(self, constraint: Constraint) -> str: ...
    def reference(self, cls: type) -> str | None: ...
    def lose(self, reason: str) -> None: ...


class Constraint:
    """A subclass must define `to_native`. The other defaults are safe for any constraint.

    Compared by identity, so that an annotation used many times is made native once.
    """

    can_be_type = True
    can_be_attribute = True
    only_narrows = False
    """In `Annotated`, it adds to the Python type beside it, and does not take its place."""
    children: tuple[Constraint, ...] = ()

    @property
    def core(self) -> Constraint:
        """What is left without all that only narrows it."""
        return self

    def walk(self) -> Iterator[Constraint]:
        yield self
        for child in self.children:
            yield from child.walk()

    def variables(self) -> frozenset[TypeVar]:
        return self._variables

    @functools.cached_property
    def _variables(self) -> frozenset[TypeVar]:
        own = [self.variable] if isinstance(self, Variable) else []
        return frozenset(own).union(*(child._variables for child in self.children))

    @functools.cached_property
    def _dialects(self) -> tuple[Any, ...]:
        """Those of the Python-defined classes that it names."""
        named = [x.cls._description.dialect for x in self.walk() if isinstance(x, Parametric)]
        return tuple(dict.fromkeys(named))

    def surely_bound(self) -> set[TypeVar]:
        """The variables that have a value whenever it is satisfied."""
        return set().union(*(child.surely_bound() for child in self.children))

    def is_ground(self) -> bool:
        """Whether it is a way to write one type or attribute."""
        return False

    def is_determined(self, bound: Set[TypeVar]) -> bool:
        """Whether only one type or attribute satisfies it once those variables are bound."""
        return self.is_ground()

    def to_native(self, table: NativeConstraints, children: list[Native]) -> Native:
        """What checks and describes it in the context of `table`, given its children's."""
        raise NotImplementedError

    def to_irdl(self, writer: IrdlWriter) -> str:
        """A value that accepts at least what it does; empty if it can say nothing."""
        return writer.write_base(self)

    def for_irdl(self) -> Constraint:
        """An equal constraint that IRDL can say better."""
        return self

    def irdl_base(self) -> tuple[str | None, bool]:
        """The `irdl.base` of all that satisfies it, and whether it admits all of that base."""
        return None, False

    def _set_sort(self, cls: type) -> None:
        self.can_be_type = issubclass(cls, ir.Type)
        self.can_be_attribute = not self.can_be_type


class Anything(Constraint):
    def to_native(self, table: NativeConstraints, children: list[Native]) -> Native:
        return Native.anything()

    def to_irdl(self, writer: IrdlWriter) -> str:
        return writer.define("any")


class AnyAttribute(Anything):
    can_be_type = False


ANYTHING = Anything()


class Absent(Constraint):
    """An optional parameter that is not there."""

    def is_ground(self) -> bool:
        return True

    def to_native(self, table: NativeConstraints, children: list[Native]) -> Native:
        return Native.absent(table.context)

    def to_irdl(self, writer: IrdlWriter) -> str:
        writer.lose("IRDL has no optional parameters")
        return ""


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

    def is_ground(self) -> bool:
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

    def is_ground(self) -> bool:
        return True

    def to_native(self, table: NativeConstraints, children: list[Native]) -> Native:
        return Native.exact((ir.Type.parse if self.is_type else ir.Attribute.parse)(self.text))

    def to_irdl(self, writer: IrdlWriter) -> str:
        return writer.define(f"is {self.text}")


@dataclass(eq=False)
class Plain(Constraint):
    """The attribute that a Python value becomes under `guide`."""

    value: object
    guide: Constraint
    can_be_type = False

    def __post_init__(self) -> None:
        self.children = (self.guide,)

    @property
    def core(self) -> Constraint:
        return self.children[0].core

    def is_ground(self) -> bool:
        return True

    def to_native(self, table: NativeConstraints, children: list[Native]) -> Native:
        return Native.exact(children[0].convert(table.context, self.value, "the value in brackets"))


@dataclass(eq=False)
class Base(Constraint):
    """A member of a stock class, with its parameters constrained if `children` has any.

    With no `family`, its TypeID decides.
    """

    cls: type
    family: _native.Family | None
    children: tuple[Constraint, ...] = ()

    @staticmethod
    def of(cls: type, *children: Constraint) -> Base:
        return Base(cls, family_of(cls), children)

    def __post_init__(self) -> None:
        self._set_sort(self.cls)
        self._can_build = bool(self.children and self.family and self.family.can_build)

    def __repr__(self) -> str:
        return (
            f"{self.family.name if self.family else self.cls.__name__}{list(self.children) or ''}"
        )

    def is_ground(self) -> bool:
        return self._can_build and all(child.is_ground() for child in self.children)

    def is_determined(self, bound: Set[TypeVar]) -> bool:
        return self._can_build and all(child.is_determined(bound) for child in self.children)

    def to_native(self, table: NativeConstraints, children: list[Native]) -> Native:
        if self.family is not None:
            return Native.family(self.family, children)
        return Native.type_id(self.cls.__name__, self.cls.static_typeid)  # type: ignore[attr-defined]

    def for_irdl(self) -> Constraint:
        members = self.family.members if self.family else []
        return (
            AnyOf(tuple(Printed(text, self.can_be_type) for text in members)) if members else self
        )

    def irdl_base(self) -> tuple[str | None, bool]:
        if self.family is FAMILIES["Type"]:
            return "#builtin.type", True
        if self.family and self.family.part_of:
            return self.family.part_of, False
        # The children of an ArrayAttr fix its length.
        is_fixed = self.cls is ir.ArrayAttr and bool(self.children)
        return base_name(self.cls), not is_fixed and set(self.children) <= {ANYTHING}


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

    def to_irdl(self, writer: IrdlWriter) -> str:
        if (symbol := writer.reference(self.cls)) is None:
            return writer.write_base(self)
        children = self.children or (ANYTHING,) * len(self.cls._description.fields)
        return writer.define(f"parametric {symbol}<{', '.join(map(writer.write, children))}>")


@dataclass(eq=False)
class Wrapped(Constraint):
    """A TypeAttr whose type satisfies the one child."""

    children: tuple[Constraint]
    can_be_type = False

    def is_determined(self, bound: Set[TypeVar]) -> bool:
        return self.children[0].is_determined(bound)

    def to_native(self, table: NativeConstraints, children: list[Native]) -> Native:
        return children[0]

    def for_irdl(self) -> Constraint:
        return self.children[0].for_irdl()


@dataclass(eq=False)
class Each(Constraint):
    """An ArrayAttr whose elements all satisfy the one child."""

    children: tuple[Constraint]
    can_be_type = False

    def to_native(self, table: NativeConstraints, children: list[Native]) -> Native:
        return Native.each(children)

    def surely_bound(self) -> set[TypeVar]:
        return set()

    def irdl_base(self) -> tuple[str | None, bool]:
        return "#builtin.array", self.children[0] is ANYTHING


@dataclass(eq=False)
class AnyOf(Constraint):
    children: tuple[Constraint, ...]

    def __post_init__(self) -> None:
        self.can_be_type = any(child.can_be_type for child in self.children)
        self.can_be_attribute = any(child.can_be_attribute for child in self.children)

    def to_native(self, table: NativeConstraints, children: list[Native]) -> Native:
        return Native.any_of(children)

    def surely_bound(self) -> set[TypeVar]:
        return set()

    def to_irdl(self, writer: IrdlWriter) -> str:
        return writer.write_union(self)


@dataclass(eq=False)
class AllOf(Constraint):
    children: tuple[Constraint, ...]

    def __post_init__(self) -> None:
        self.can_be_type = all(child.can_be_type for child in self.children)
        self.can_be_attribute = all(child.can_be_attribute for child in self.children)

    @property
    def core(self) -> Constraint:
        return self.children[0].core

    def is_determined(self, bound: Set[TypeVar]) -> bool:
        return any(child.is_determined(bound) for child in self.children)

    def to_native(self, table: NativeConstraints, children: list[Native]) -> Native:
        return Native.all_of(children)

    def to_irdl(self, writer: IrdlWriter) -> str:
        return writer.write_all(self.children)


@dataclass(eq=False)
class Variable(Constraint):
    """The same type or attribute wherever it occurs in an op. The one child is its bound."""

    variable: TypeVar
    children: tuple[Constraint]

    def __post_init__(self) -> None:
        self.can_be_type = self.children[0].can_be_type
        self.can_be_attribute = self.children[0].can_be_attribute
        self.only_narrows = self.children[0] is ANYTHING

    @property
    def core(self) -> Constraint:
        return self.children[0].core

    def surely_bound(self) -> set[TypeVar]:
        return {self.variable, *super().surely_bound()}

    def is_determined(self, bound: Set[TypeVar]) -> bool:
        return self.variable in bound or self.children[0].is_determined(bound)

    def to_native(self, table: NativeConstraints, children: list[Native]) -> Native:
        return Native.variable(id(self.variable), self.variable.__name__, children)

    def to_irdl(self, writer: IrdlWriter) -> str:
        return writer.write_variable(self.variable, self.children[0])


@dataclass(eq=False)
class Enumeration(Constraint):
    """A member of a Python enum, stored as the one child says."""

    cls: type[enum.Enum]
    children: tuple[Constraint]
    can_be_type = False

    def to_native(self, table: NativeConstraints, children: list[Native]) -> Native:
        return children[0]

    def for_irdl(self) -> Constraint:
        return self.children[0].for_irdl()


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
        built: ir.Type | ir.Attribute | None = self[constraint].build(self.context)
        if built is None:
            raise ValueError(f"{self[constraint]} does not give one valid type or attribute")
        if isinstance(built, ir.Type) and not constraint.can_be_type:
            return ir.TypeAttr.get(built)
        return built
