"""The ops in a rule, ours and stock ones alike."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from .._native._module.rules import ExprKind
from ..definition.fields import Field
from .symbols import Group, RegionSymbol, ValueGroup, ValueSymbol


class Default(NamedTuple):
    """A field's default, which may need a Context."""

    factory: Callable[[], object]


class ResultField(NamedTuple):
    types: list[Any] | None
    """None if they are inferred."""
    count: int | None  # type: ignore[assignment]
    """None if it varies."""
    is_written: bool
    """The rule gives the types, rather than a default or a builder."""


class AttributeField(NamedTuple):
    name: str
    value: Any
    """None if it is absent."""
    field: Field | None = None
    """For an op of ours."""


@dataclass(eq=False)
class OpShape:
    """The arguments of one constructor call, by field. No `name` means any constant."""

    name: str | None
    cls: Any = None
    operands: list[list[Any]] = field(default_factory=list)
    """An item that is itself a list has the values that one operand converts to."""
    results: list[ResultField] = field(default_factory=list)
    attributes: list[AttributeField] = field(default_factory=list)
    result_positions: dict[str, int] = field(default_factory=dict)
    has_operand_sizes: bool = False
    has_result_sizes: bool = False
    is_constant: bool = False
    regions: list[RegionSymbol | None] = field(default_factory=list)
    """None for an empty one."""
    is_structured: bool = False
    """An op of linalg whose results follow from its outs."""
    is_named: bool = False
    """One whose body is implied. It has one result on tensors, and none on memrefs."""

    @property
    def num_results(self) -> int | None:
        counts = [each.count for each in self.results]
        return None if None in counts else sum(filter(None, counts))

    def __str__(self) -> str:
        return f"'{self.name}'" if self.name else "Constant(...)"


class Results(ValueGroup):
    """All results of an op."""

    def __getitem__(self, position: int) -> ValueSymbol:
        count = self._payload.num_results
        if count is not None and isinstance(position, int) and -count <= position < 0:
            position += count
        if (
            not isinstance(position, int)
            or position < 0
            or (count is not None and position >= count)
        ):
            raise IndexError(f"{self._payload} has no result {position!r}")
        return ValueSymbol(ExprKind.RESULT, payload=(self._payload, position))

    def __iter__(self) -> Iterator[Any]:
        count = self._payload.num_results
        return super().__iter__() if count is None else map(self.__getitem__, range(count))

    def __len__(self) -> int:
        # Stock builders return the whole list if it is longer than one, and the op if it is empty.
        count: int | None = self._payload.num_results
        return count if count is not None else 0 if self._payload.is_named else 2


class Term(ValueSymbol):
    """An op. Like a real one, it also stands for its only result."""

    def __init__(self, shape: OpShape) -> None:
        super().__init__(ExprKind.RESULT, payload=(shape, None))

    @property
    def operation(self) -> Term:
        return self

    @property
    def result(self) -> ValueSymbol:
        shape = self._payload[0]
        is_one_of_several = shape.num_results != 1 and "result" in shape.result_positions
        return self.results[shape.result_positions["result"]] if is_one_of_several else self

    @property
    def results(self) -> Results:
        return Results(ExprKind.RESULTS, payload=self._payload[0])

    def __getattr__(self, name: str) -> ValueSymbol:
        shape = self._payload[0]
        if name not in shape.result_positions:
            hint = "; call its class with regions=[...]" if name == "regions" else ""
            raise AttributeError(
                f"in a rule, {shape} has only its results, and none is '{name}'{hint}"
            )
        return self.results[shape.result_positions[name]]

    def __iter__(self) -> Iterator[Any]:
        return iter(self.results)

    def __repr__(self) -> str:
        return str(self._payload[0])


def items_of(value: object) -> list[Any]:
    """The entries of a variadic or optional argument. A group of unknown size is one entry."""
    if value is None:
        return []
    if isinstance(value, Term) and value._payload[0].is_named:
        return [value]
    if isinstance(value, Term | Group):
        return list(value)
    if isinstance(value, list | tuple):
        return [each for item in value for each in (item if isinstance(item, Group) else [item])]
    return [value]


def constant_shape(name: str | None, value: object, type: object) -> OpShape:
    if value is None:
        raise TypeError("a constant needs a value, but got None")
    if isinstance(type, Group):
        raise TypeError(f"a constant has one type, but got {type!r}")
    return OpShape(
        name,
        results=[ResultField(None if type is None else [type], 1, type is not None)],
        attributes=[AttributeField("value", value)],
        is_constant=True,
    )


def Constant(value: object, type: object = None) -> Any:
    """Any op that is a constant. On the right, a dialect of the matched ops makes it."""
    return Term(constant_shape(None, value, type))
