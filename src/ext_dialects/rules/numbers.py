"""Integers and floats that a rule captures, and arithmetic on them."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NoReturn, Self

from ..definition.markers import SymbolicFloat, SymbolicInt
from .symbols import AttributeLike, Condition, EntitySymbol


def _binary(name: str, reflected: bool = False) -> Callable[[Any, Any], Any]:
    def method(self: Number, other: object) -> Number:
        operands = (self, self._operand(other))
        return type(self)("compute", *(operands[::-1] if reflected else operands), payload=name)

    return method


def _comparison(name: str, reflected: bool = False) -> Callable[[Any, Any], Condition]:
    def method(self: Number, other: object) -> Condition:
        operands = (self, self._operand(other))
        return Condition("compare", *(operands[::-1] if reflected else operands), payload=name)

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
        return Condition("compare", self, self._operand(other), payload="eq")

    def __neg__(self) -> Self:
        return type(self)("compute", self, payload="neg")

    def __abs__(self) -> Self:
        return type(self)("compute", self, payload="abs")

    @property
    def type(self) -> EntitySymbol:
        """The type of the attribute that it came from."""
        return EntitySymbol("type_of", self)

    __add__, __radd__ = _binary("add"), _binary("add", True)
    __sub__, __rsub__ = _binary("sub"), _binary("sub", True)
    __mul__, __rmul__ = _binary("mul"), _binary("mul", True)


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
        return Int("compute", self, payload="invert")

    def log2(self) -> Int:
        """The exponent of a power of two. Any other number means no match."""
        return Int("compute", self, payload="log2")

    def is_power_of_two(self) -> Condition:
        """Whether exactly one bit is set."""
        return (self != 0) & (self & (self - 1) == 0)  # type: ignore[no-any-return]

    def sext(self, type: object) -> Int:
        """Sign-extended or truncated to the width of `type`."""
        return Int("compute", self, type, payload="sext")

    def zext(self, type: object) -> Int:
        """Zero-extended or truncated to the width of `type`."""
        return Int("compute", self, type, payload="zext")

    __and__, __rand__ = _binary("and"), _binary("and", True)
    __or__, __ror__ = _binary("or"), _binary("or", True)
    __xor__, __rxor__ = _binary("xor"), _binary("xor", True)
    __lshift__, __rlshift__ = _binary("shl"), _binary("shl", True)
    ashr, lshr = _binary("ashr"), _binary("lshr")
    sdiv, udiv = _binary("sdiv"), _binary("udiv")
    srem, urem = _binary("srem"), _binary("urem")
    smin, umin = _binary("smin"), _binary("umin")
    smax, umax = _binary("smax"), _binary("umax")
    slt, ult = _comparison("slt"), _comparison("ult")
    sle, ule = _comparison("sle"), _comparison("ule")
    sgt, ugt = _comparison("slt", True), _comparison("ult", True)
    sge, uge = _comparison("sle", True), _comparison("ule", True)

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

    __truediv__, __rtruediv__ = _binary("div"), _binary("div", True)
    __lt__, __gt__ = _comparison("lt"), _comparison("lt", True)
    __le__, __ge__ = _comparison("le"), _comparison("le", True)
