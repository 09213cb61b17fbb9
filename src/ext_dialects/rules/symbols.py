"""What a rule's function gets in place of values, types and attributes."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn

from mlir import ir

from .._native._module.rules import ExprKind
from ..definition.constraints import ANYTHING, Constraint
from ..definition.markers import SymbolicEntity
from ..runtime.callbacks import check_callback


class Symbol:
    """A variable of a rule, or an expression over others. A variable has no `kind`."""

    _noun = "a symbol"

    def __init__(self, kind: ExprKind | None, *arguments: Any, payload: Any = None) -> None:
        self._kind = kind
        self._is_variable = kind is None
        self._arguments = arguments
        self._payload = payload

    def __bool__(self) -> NoReturn:
        raise TypeError(
            f"{self!r} has no value until the rule matches, so it cannot be used in `if`, `and`, "
            "`or` or `not`; pass a condition as when=, and combine conditions with &, | and ~"
        )

    def __repr__(self) -> str:
        if self._is_variable:
            return f"'{self._payload.name}'"
        return self._noun


class Variable(NamedTuple):
    """A parameter of a rule's function."""

    name: str
    constraint: Constraint = ANYTHING
    is_optional: bool = False


class Condition(Symbol):
    """A test for `when=`. `&` and `|` go from left to right, and stop early."""

    _noun = "a condition"

    def __and__(self, other: Condition) -> Condition:
        return Condition(ExprKind.AND, self, expect(other, Condition, "an operand of &"))

    def __or__(self, other: Condition) -> Condition:
        return Condition(ExprKind.OR, self, expect(other, Condition, "an operand of |"))

    def __invert__(self) -> Condition:
        return Condition(ExprKind.NOT, self)


class Comparable(Symbol):
    __hash__ = object.__hash__

    def __eq__(self, other: object) -> Condition:  # type: ignore[override]
        return Condition(ExprKind.SAME, self, other)

    def __ne__(self, other: object) -> Condition:  # type: ignore[override]
        return ~(self == other)


class ValueSymbol(Comparable):
    _noun = "a value"

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        # Stock builders check their arguments with isinstance.
        return ir.Value

    @property
    def type(self) -> EntitySymbol:
        return EntitySymbol(ExprKind.TYPE_OF, self)


class AttributeLike(Comparable):
    @property  # type: ignore[misc]
    def __class__(self) -> type:
        # Stock builders convert whatever is not an Attribute.
        return ir.Attribute


class EntitySymbol(AttributeLike, SymbolicEntity):
    _noun = "a type or attribute"

    @property
    def type(self) -> EntitySymbol:
        return EntitySymbol(ExprKind.TYPE_OF, self)


class Call(EntitySymbol, Condition):
    _noun = "the result of call()"


class Group(Comparable):
    """Any number of values or types. It iterates as itself, so `[x, *rest]` works."""

    def __iter__(self) -> Iterator[Any]:
        yield self


class ValueGroup(Group):
    _noun = "a group of values"

    @property
    def types(self) -> TypeGroup:
        return TypeGroup(ExprKind.TYPES_OF, self)

    # For `[x.type for x in xs]`, as stock builders write.
    type = types


class TypeGroup(Group):
    _noun = "a group of types"


if TYPE_CHECKING:

    class Region(ir.Region):
        """The annotation of a rule's variable, with the member that only those have."""

        def with_terminator(self, op: type[ir.OpView]) -> Region: ...

else:
    Region = ir.Region


class RegionSymbol(Comparable):
    _noun = "a region"

    def with_terminator(self, op: type[ir.OpView]) -> RegionSymbol:
        """The region, with such an op in place of each terminator that leaves it."""
        if not (
            isinstance(op, type) and issubclass(op, ir.OpView) and hasattr(op, "OPERATION_NAME")
        ):
            raise TypeError(f"with_terminator() needs the class of an op, but got {op!r}")
        variable = self if self._is_variable else self._arguments[0]
        return RegionSymbol(ExprKind.REGION, variable, payload=op)


def expect(value: Any, cls: type[Symbol], what: str) -> Any:
    if not isinstance(value, cls):
        raise TypeError(f"{what} must be {cls._noun} of the rule, but got {value!r}")
    return value


def has_one_use(value: object) -> Condition:
    """Whether a matched value, or the results of a matched op together, have exactly one use."""
    return Condition(
        ExprKind.HAS_ONE_USE, expect(value, ValueSymbol, "the argument of has_one_use")
    )


def call(function: Callable[..., object], *arguments: object) -> Any:
    """Calls `function` once the structure has matched, with what the arguments stand for.

    In `when=` its result is tested. In `to=` it is an attribute or a type, or None for no match.
    """
    if not callable(function):
        raise TypeError(f"call() needs a function, but got {function!r}")
    check_callback(function, "a function that a rule calls")
    for cell in getattr(function, "__closure__", None) or ():
        try:
            captured = cell.cell_contents
        except ValueError:
            continue
        if isinstance(captured, Symbol):
            raise TypeError(
                f"the function uses {captured!r} from around it, which is only a symbol; take it "
                "as a parameter"
            )
    for argument in arguments:
        if not isinstance(argument, Comparable):
            raise TypeError(
                "an argument of call() must be a value, a type, an attribute, a number or a "
                f"region of the rule, but got {argument!r}"
            )
    return Call(ExprKind.CALL, *arguments, payload=function)
