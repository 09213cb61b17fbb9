"""Integers and floats that a rule captures, and arithmetic on them."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NoReturn, Self

from .._native._module.rules import ExprKind, Operator
from ..definition.markers import SymbolicFloat, SymbolicInt
from .symbols import AttributeLike, Condition, EntitySymbol


def _binary(operator: Operator, reflected: bool = False) -> Callable[[Any, Any], Any]:
    def method(self: Number, other: object) -> Number:
        operands = (self, self._operand(other))
        return type(self)(
            ExprKind.COMPUTE, *(operands[::-1] if reflected else operands), payload=operator
        )

    return method


def _comparison(operator: Operator, reflected: bool = False) -> Callable[[Any, Any], Condition]:
    def method(self: Number, other: object) -> Condition:
        operands = (self, self._operand(other))
        return Condition(
            ExprKind.COMPARE, *(operands[::-1] if reflected else operands), payload=operator
        )

    return method


def _ambiguous(operator: str, signed: str, unsigned: str) -> Callable[[Any, Any], NoReturn]:
    def method(self: Number, other: object) -> NoReturn:
        raise TypeError(
            f"`{operator}` on an Int does not say whether it is signed; use .{signed}() or "
            f".{unsigned}()"
        )

    return method


class Number(AttributeLike):
    __hash__ = object.__hash__

    def _operand(self, other: object) -> object:
        raise NotImplementedError

    def __eq__(self, other: object) -> Condition:  # type: ignore[override]
        return Condition(ExprKind.COMPARE, self, self._operand(other), payload=Operator.EQ)

    def __neg__(self) -> Self:
        return type(self)(ExprKind.COMPUTE, self, payload=Operator.NEG)

    def __abs__(self) -> Self:
        return type(self)(ExprKind.COMPUTE, self, payload=Operator.ABS)

    @property
    def type(self) -> EntitySymbol:
        """The type of the attribute that it came from."""
        return EntitySymbol(ExprKind.TYPE_OF, self)

    __add__, __radd__ = _binary(Operator.ADD), _binary(Operator.ADD, True)
    __sub__, __rsub__ = _binary(Operator.SUB), _binary(Operator.SUB, True)
    __mul__, __rmul__ = _binary(Operator.MUL), _binary(Operator.MUL, True)


class Int(Number, SymbolicInt):
    """An integer constant of any width, at which its arithmetic wraps."""

    _noun = "an Int"

    def _operand(self, other: object) -> object:
        if isinstance(other, Int):
            return other
        if isinstance(other, int):
            return int(other)
        raise TypeError(f"an Int can be combined with an Int or an int, but got {other!r}")

    def __invert__(self) -> Int:
        return Int(ExprKind.COMPUTE, self, payload=Operator.INVERT)

    def log2(self) -> Int:
        """The exponent of a power of two. Any other number means no match."""
        return Int(ExprKind.COMPUTE, self, payload=Operator.LOG2)

    def is_power_of_two(self) -> Condition:
        """Whether exactly one bit is set."""
        return (self != 0) & (self & (self - 1) == 0)  # type: ignore[no-any-return]

    def sext(self, type: object) -> Int:
        """Sign-extended or truncated to the width of `type`."""
        return Int(ExprKind.COMPUTE, self, type, payload=Operator.SEXT)

    def zext(self, type: object) -> Int:
        """Zero-extended or truncated to the width of `type`."""
        return Int(ExprKind.COMPUTE, self, type, payload=Operator.ZEXT)

    __and__, __rand__ = _binary(Operator.AND), _binary(Operator.AND, True)
    __or__, __ror__ = _binary(Operator.OR), _binary(Operator.OR, True)
    __xor__, __rxor__ = _binary(Operator.XOR), _binary(Operator.XOR, True)
    __lshift__, __rlshift__ = _binary(Operator.SHL), _binary(Operator.SHL, True)
    ashr, lshr = _binary(Operator.ASHR), _binary(Operator.LSHR)
    sdiv, udiv = _binary(Operator.SDIV), _binary(Operator.UDIV)
    srem, urem = _binary(Operator.SREM), _binary(Operator.UREM)
    smin, umin = _binary(Operator.SMIN), _binary(Operator.UMIN)
    smax, umax = _binary(Operator.SMAX), _binary(Operator.UMAX)
    slt, ult = _comparison(Operator.SLT), _comparison(Operator.ULT)
    sle, ule = _comparison(Operator.SLE), _comparison(Operator.ULE)
    sgt, ugt = _comparison(Operator.SLT, True), _comparison(Operator.ULT, True)
    sge, uge = _comparison(Operator.SLE, True), _comparison(Operator.ULE, True)

    __lt__, __le__ = _ambiguous("<", "slt", "ult"), _ambiguous("<=", "sle", "ule")
    __gt__, __ge__ = _ambiguous(">", "sgt", "ugt"), _ambiguous(">=", "sge", "uge")
    __truediv__ = __rtruediv__ = _ambiguous("/", "sdiv", "udiv")
    __floordiv__ = __rfloordiv__ = _ambiguous("//", "sdiv", "udiv")
    __mod__ = __rmod__ = _ambiguous("%", "srem", "urem")
    __rshift__ = __rrshift__ = _ambiguous(">>", "ashr", "lshr")


class Float(Number, SymbolicFloat):
    """A float constant of any format, whose arithmetic is IEEE's at that precision."""

    _noun = "a Float"

    def _operand(self, other: object) -> object:
        if isinstance(other, Float):
            return other
        if isinstance(other, int | float):
            return int(other) if isinstance(other, int) else float(other)
        raise TypeError(f"a Float can be combined with a Float or a number, but got {other!r}")

    __truediv__, __rtruediv__ = _binary(Operator.DIV), _binary(Operator.DIV, True)
    __lt__, __gt__ = _comparison(Operator.LT), _comparison(Operator.LT, True)
    __le__, __ge__ = _comparison(Operator.LE), _comparison(Operator.LE, True)
