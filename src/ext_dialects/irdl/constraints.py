"""Writes the constraints of one definition as IRDL values.

MLIR treats every IRDL value as a variable: it stands for one type or attribute throughout an op.
So each use of a constraint gets a value of its own, and only a TypeVar's value is shared.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

from mlir import ir

from ..definition import constraints as c
from ..definition.constraints import NativeConstraints
from ..definition.families import base_name
from ..definition.parametric import Attribute, Type

_ANY_TYPE = "#builtin.type"


class ConstraintWriter:
    """Collects the `lines` of a definition's body, and the `reasons` why they say less.

    `lowered` is for a context that has the dialect, `stock` is one that does not, and `reference`
    gives the symbol of a Python-defined class if this definition can name it.
    """

    def __init__(
        self, lowered: NativeConstraints, stock: ir.Context, reference: Callable[[Any], str | None]
    ) -> None:
        self.lines: list[str] = []
        self.reasons: list[str] = []
        self._lowered = lowered
        self._stock = stock
        self.reference = reference
        self._variables: dict[TypeVar, str] = {}

    def define(self, op: str) -> str:
        value = f"%{len(self.lines)}"
        self.lines.append(f"{value} = irdl.{op}")
        return value

    def lose(self, reason: str) -> None:
        self.reasons.append(reason)

    def write(self, constraint: c.Constraint) -> str:
        """A value that accepts at least what `constraint` does."""
        return self.write_all([constraint])

    def write_all(self, parts: Sequence[c.Constraint]) -> str:
        values = [value for part in parts if (value := self._simplify(part).to_irdl(self))]
        return self._combine("all_of", values) if values else self.define("any")

    def write_variable(self, variable: TypeVar, bound: c.Constraint) -> str:
        if variable not in self._variables:
            self._variables[variable] = self.write(bound)
        return self._variables[variable]

    def _combine(self, op: str, values: Sequence[str]) -> str:
        return values[0] if len(values) == 1 else self.define(f"{op}({', '.join(values)})")

    def _simplify(self, constraint: c.Constraint) -> c.Constraint:
        """The same constraint, with what is exact as `Printed` or `Parametric`."""
        simple = constraint.for_irdl()
        if isinstance(simple, c.Absent):
            return simple
        return self._exactly(self._lowered.build(simple)) if simple.is_ground() else simple

    def _exactly(self, entity: ir.Type | ir.Attribute) -> c.Constraint:
        if isinstance(entity, ir.TypeAttr):
            entity = entity.value
        if isinstance(entity, Type | Attribute):
            parameters = (
                c.Absent() if each is None else self._exactly(each.maybe_downcast())
                for each in entity.params
            )
            return c.Parametric(type(entity), tuple(parameters))
        try:
            ir.Attribute.parse(str(entity), self._stock)
        except ir.MLIRError:  # type: ignore[attr-defined]
            # It holds a type or attribute that MLIR has not yet loaded when it reads the file.
            self.lose(f"{entity} is loosened to its class")
            return c.Base(type(entity), None) if base_name(type(entity)) else c.ANYTHING
        return c.Printed(str(entity), isinstance(entity, ir.Type))

    def write_base(self, whole: c.Constraint, choices: Sequence[c.Constraint] = ()) -> str:
        """Loosens `whole` to the base that its choices share, or else to its sort."""
        names, are_whole = zip(*(each.irdl_base() for each in choices or [whole]), strict=True)
        # Only builtin bases exist when MLIR loads an IRDL file.
        is_shared = len(set(names)) == 1 and names[0] and names[0][1:].startswith("builtin.")
        base = names[0] if is_shared else None
        if base is None or not any(are_whole):
            looser = base or ("anything" if whole.can_be_attribute else "any type")
            self.lose(f"{self._lowered[whole]} is loosened to {looser}")
        if base is None and whole.can_be_attribute:
            return self.define("any")
        return self.define(f'base "{base or _ANY_TYPE}"')

    def _choices(self, constraint: c.Constraint) -> Iterator[c.Constraint]:
        constraint = self._simplify(constraint)
        match constraint:
            case c.AnyOf(children):
                for child in children:
                    yield from self._choices(child)
            case c.Variable(variable, (bound,)):
                self.lose(f"{variable.__name__} in a union is loosened to its bound")
                yield from self._choices(bound)
            case c.AllOf((first, *_)):
                self.lose(
                    f"{self._lowered[constraint]} in a union is loosened to {self._lowered[first]}"
                )
                yield from self._choices(first)
            case _:
                yield constraint

    def write_union(self, union: c.Constraint) -> str:
        """`any_of` keeps what a failed choice has bound, so at most one choice may bind anything.

        MLIR takes only `is` and `parametric` there, each class once, and aborts on a `base`.
        """
        choices = list(self._choices(union))
        if any(isinstance(choice, c.Anything) for choice in choices):
            return self.define("any")
        texts: dict[str, None] = {}
        by_class: dict[Any, list[c.Parametric]] = {}
        for choice in choices:
            if isinstance(choice, c.Printed):
                texts[choice.text] = None
            elif isinstance(choice, c.Parametric) and self.reference(choice.cls):
                by_class.setdefault(choice.cls, []).append(choice)
            else:
                return self.write_base(union, choices)
        values = [self.define(f"is {text}") for text in texts]
        values += [self.write(self._merge(members)) for members in by_class.values()]
        return self._combine("any_of", values)

    def _merge(self, members: list[c.Parametric]) -> c.Parametric:
        """One constraint for several on the same class."""
        cls = members[0].cls
        if len(members) == 1:
            return members[0]
        if not all(member.children for member in members):
            return c.Parametric(cls)
        if len(members[0].children) > 1:
            self.lose(f"the choices of {cls.__name__} are merged, one parameter at a time")
        columns = zip(*(member.children for member in members), strict=True)
        return c.Parametric(cls, tuple(map(c.AnyOf, columns)))
