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
from ..definition.parametric import Attribute, Type

_ANY_TYPE = "#builtin.type"
_FLOATS = (
    *("f16", "bf16", "f32", "f64", "f80", "f128", "tf32", "f4E2M1FN", "f6E2M3FN", "f6E3M2FN"),
    *("f8E3M4", "f8E4M3", "f8E4M3B11FNUZ", "f8E4M3FN", "f8E4M3FNUZ", "f8E5M2", "f8E5M2FNUZ"),
    *("f8E8M0FNU", "!llvm.ppc_fp128"),
)
_FINITE_FAMILIES = {
    "FloatType": c.AnyOf(tuple(c.Printed(text, True) for text in _FLOATS)),
    "BoolAttr": c.AnyOf((c.Printed("true", False), c.Printed("false", False))),
}
# Families that are only a part of their base.
_PARTIAL_BASES = {
    "SignlessInteger": "!builtin.integer",
    "SignedInteger": "!builtin.integer",
    "UnsignedInteger": "!builtin.integer",
    "FlatSymbolRefAttr": "#builtin.symbol_ref",
    "DenseIntElementsAttr": "#builtin.dense_int_or_fp_elements",
    "DenseFPElementsAttr": "#builtin.dense_int_or_fp_elements",
    **{
        f"Dense{element}ArrayAttr": "#builtin.dense_array"
        for element in ("Bool", "I8", "I16", "I32", "I64", "F32", "F64")
    },
}


def base_name(cls: Any) -> str | None:
    """What `irdl.base` calls a class that is exactly one of MLIR's bases."""
    for sigil, member in (("!", "type_name"), ("#", "attr_name")):
        if member in vars(cls):
            return f"{sigil}{getattr(cls, member)}"
    return None


def _builtin_base(constraint: c.Constraint) -> str | None:
    """The base of all that satisfies it. Only builtin ones exist when MLIR loads an IRDL file."""
    name = None
    if isinstance(constraint, c.Each):
        name = "#builtin.array"
    elif isinstance(constraint, c.Base):
        name = _PARTIAL_BASES.get(constraint.family or "") or base_name(constraint.cls)
    return name if name and name[1:].startswith("builtin.") else None


def _is_ground(constraint: c.Constraint) -> bool:
    """Whether it is a way to write one type or attribute."""
    if isinstance(constraint, c.Base):
        return (
            constraint.can_build
            and bool(constraint.children)
            and all(map(_is_ground, constraint.children))
        )
    return isinstance(constraint, c.Exact | c.Printed | c.Plain)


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
        self._reference = reference
        self._variables: dict[TypeVar, str] = {}

    def define(self, op: str) -> str:
        value = f"%{len(self.lines)}"
        self.lines.append(f"{value} = irdl.{op}")
        return value

    def write(self, constraint: c.Constraint) -> str:
        """A value that accepts at least what `constraint` does."""
        constraint = self._simplify(constraint)
        match constraint:
            case c.Anything() | c.AnyAttribute():
                return self.define("any")
            case c.Printed(text):
                return self.define(f"is {text}")
            case c.Variable(variable, (bound,)):
                if variable not in self._variables:
                    self._variables[variable] = self.write(bound)
                return self._variables[variable]
            case c.AnyOf():
                return self._write_union(constraint)
            case c.AllOf(parts):
                values = [self.write(part) for part in parts if not self._drops(part)]
                return self._combine("all_of", values) if values else self.define("any")
            case c.Parametric(cls, children) if symbol := self._reference(cls):
                children = children or (c.ANYTHING,) * len(cls._description.fields)
                return self.define(f"parametric {symbol}<{', '.join(map(self.write, children))}>")
            case c.Base(_, "Type"):
                return self.define(f'base "{_ANY_TYPE}"')
        return self._write_base(constraint, [constraint])

    def _combine(self, op: str, values: Sequence[str]) -> str:
        return values[0] if len(values) == 1 else self.define(f"{op}({', '.join(values)})")

    def _drops(self, part: c.Constraint) -> bool:
        if isinstance(part, c.Predicate | c.Bits):
            self.reasons.append(f"the condition '{part.summary}' is left out")
            return True
        return False

    def _simplify(self, constraint: c.Constraint) -> c.Constraint:
        """The same constraint, with what is exact as `Printed` or `Parametric`."""
        if isinstance(constraint, c.Wrapped | c.Enumeration):
            return self._simplify(constraint.children[0])
        if isinstance(constraint, c.Base) and constraint.family in _FINITE_FAMILIES:
            return _FINITE_FAMILIES[constraint.family]
        if _is_ground(constraint):
            return self._exactly(self._lowered.build(constraint))
        return constraint

    def _exactly(self, entity: ir.Type | ir.Attribute) -> c.Constraint:
        if isinstance(entity, ir.TypeAttr):
            entity = entity.value
        if isinstance(entity, Type | Attribute):
            parameters = (self._exactly(each.maybe_downcast()) for each in entity.params)
            return c.Parametric(type(entity), tuple(parameters))
        try:
            ir.Attribute.parse(str(entity), self._stock)
        except ir.MLIRError:  # type: ignore[attr-defined]
            # It holds a type or attribute that MLIR has not yet loaded when it reads the file.
            self.reasons.append(f"{entity} is loosened to its class")
            return c.Base(type(entity), None) if base_name(type(entity)) else c.ANYTHING
        return c.Printed(str(entity), isinstance(entity, ir.Type))

    def _write_base(self, whole: c.Constraint, choices: Sequence[c.Constraint]) -> str:
        """Loosens `whole` to the base that its choices share, or else to its sort."""
        bases = set(map(_builtin_base, choices))
        base = bases.pop() if len(bases) == 1 else None
        if base is None or not any(map(self._is_whole_base, choices)):
            looser = base or ("anything" if whole.can_be_attribute else "any type")
            self.reasons.append(f"{self._lowered[whole]} is loosened to {looser}")
        if base is None and whole.can_be_attribute:
            return self.define("any")
        return self.define(f'base "{base or _ANY_TYPE}"')

    @staticmethod
    def _is_whole_base(constraint: c.Constraint) -> bool:
        family = getattr(constraint, "family", None)
        # The children of an ArrayAttr fix its length.
        if family in _PARTIAL_BASES or (family == "ArrayAttr" and constraint.children):
            return False
        return all(isinstance(child, c.Anything) for child in constraint.children)

    def _choices(self, constraint: c.Constraint) -> Iterator[c.Constraint]:
        constraint = self._simplify(constraint)
        match constraint:
            case c.AnyOf(children):
                for child in children:
                    yield from self._choices(child)
            case c.Variable(variable, (bound,)):
                self.reasons.append(f"{variable.__name__} in a union is loosened to its bound")
                yield from self._choices(bound)
            case c.AllOf((first, *_)):
                self.reasons.append(
                    f"{self._lowered[constraint]} in a union is loosened to {self._lowered[first]}"
                )
                yield from self._choices(first)
            case _:
                yield constraint

    def _write_union(self, union: c.Constraint) -> str:
        """`any_of` keeps what a failed choice has bound, so at most one choice may bind anything.

        MLIR takes only `is` and `parametric` there, each class once, and aborts on a `base`.
        """
        choices = list(self._choices(union))
        if any(isinstance(choice, c.Anything | c.AnyAttribute) for choice in choices):
            return self.define("any")
        texts: dict[str, None] = {}
        by_class: dict[Any, list[c.Parametric]] = {}
        for choice in choices:
            if isinstance(choice, c.Printed):
                texts[choice.text] = None
            elif isinstance(choice, c.Parametric) and self._reference(choice.cls):
                by_class.setdefault(choice.cls, []).append(choice)
            else:
                return self._write_base(union, choices)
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
            self.reasons.append(
                f"the choices of {cls.__name__} are merged, one parameter at a time"
            )
        columns = zip(*(member.children for member in members), strict=True)
        return c.Parametric(cls, tuple(map(c.AnyOf, columns)))
