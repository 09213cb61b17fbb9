"""Translates symbols into expressions over the slots and ops of a match."""

from __future__ import annotations

from typing import Any

from .._native._module.rules import ExprKind, Operator
from .constants import Constants, Place
from .numbers import Number
from .program import Expr, Function
from .symbols import (
    Call,
    Condition,
    EntitySymbol,
    RegionSymbol,
    Symbol,
    TypeGroup,
    ValueGroup,
    ValueSymbol,
    expect,
)
from .terms import Default, OpShape


class Unbound(ValueError):
    """An expression uses something that the left side has not matched."""


def is_number(value: object, place: Place) -> bool:
    return type(value) in (int, float) and not (place and place[1].codec.encode)


def slot_of(symbol: Symbol, slot: int) -> Expr:
    """What the slot holds, as the sort of thing that `symbol` is."""
    if isinstance(symbol, TypeGroup):
        return Expr(ExprKind.TYPES_OF, (Expr(ExprKind.GROUP, number=slot),))
    sorts = {
        ValueSymbol: ExprKind.VALUE,
        ValueGroup: ExprKind.GROUP,
        Number: ExprKind.NUMBER,
        EntitySymbol: ExprKind.ENTITY,
    }
    return Expr(next(sorts[cls] for cls in sorts if isinstance(symbol, cls)), number=slot)


class Expressions:
    def __init__(self, constants: Constants) -> None:
        self.constants = constants
        self.variables: dict[Symbol, Expr] = {}
        self.ops: dict[OpShape, int] = {}
        self.allows_calls = False

    def op_number(self, shape: OpShape) -> int:
        if shape not in self.ops:
            raise Unbound(f"this {shape} is not part of the left side")
        return self.ops[shape]

    def expr(self, symbol: Symbol, place: Place = None) -> Expr:
        kind, arguments, payload = symbol._kind, symbol._arguments, symbol._payload
        match kind:
            case None:
                if symbol not in self.variables:
                    raise Unbound(f"{symbol!r} is not bound by the left side")
                return self.variables[symbol]
            case ExprKind.RESULT:
                shape, position = payload
                if position is None and shape.num_results not in (1, None):
                    raise ValueError(
                        f"{shape} has {shape.num_results} results, so it cannot stand for a value"
                    )
                return Expr(kind, number=self.op_number(shape), position=position)
            case ExprKind.RESULTS:
                return Expr(kind, number=self.op_number(payload))
            case ExprKind.REGION:
                raise TypeError("with_terminator() is only for a region of an op in to=")
            case ExprKind.CALL:
                return self._call(
                    symbol, Function(payload, False, self.constants.destination(place))
                )
            case ExprKind.SAME:
                return self.same(self.expr(arguments[0]), arguments[0], arguments[1])
            case ExprKind.AND | ExprKind.OR | ExprKind.NOT:
                return Expr(kind, tuple(map(self.condition, arguments)))
            case ExprKind.HAS_ONE_USE if (
                arguments[0]._kind is ExprKind.RESULT and arguments[0]._payload[1] is None
            ):
                return Expr(kind, (self.expr(arguments[0].results),))
            case ExprKind.COMPUTE if payload in (Operator.SEXT, Operator.ZEXT):
                if isinstance(arguments[1], TypeGroup):
                    raise TypeError(
                        f"{payload.name.lower()} needs one type, but got {arguments[1]!r}"
                    )
                return Expr(
                    kind, (self.expr(arguments[0]), self.type(arguments[1])), operator=payload
                )
            case ExprKind.TYPE_OF if isinstance(arguments[0], Number) and arguments[0]._is_variable:
                # Not the type of the number, which for a splat is that of an element.
                return Expr(kind, (self.expr(arguments[0])._replace(kind=ExprKind.ENTITY),))
        operands = [
            self.expr(each) if isinstance(each, Symbol) else Expr(ExprKind.LITERAL, literal=each)
            for each in arguments
        ]
        return Expr(kind, tuple(operands), operator=payload or Operator.EQ)

    def _call(self, symbol: Symbol, function: Function) -> Expr:
        if not self.allows_calls:
            raise Unbound("Python is called only after the structure has matched")
        return Expr(ExprKind.CALL, tuple(map(self.expr, symbol._arguments)), function=function)

    def condition(self, symbol: Condition) -> Expr:
        if isinstance(symbol, Call):
            return self._call(
                symbol, Function(symbol._payload, True, self.constants.destination(None))
            )
        return self.expr(symbol)

    def type(self, item: object) -> Expr:
        if isinstance(item, EntitySymbol | TypeGroup):
            return self.expr(item)
        if isinstance(item, Default):
            return (
                self.type(self.constants.default(item))
                if self.constants.context
                else Expr(ExprKind.FIXED)
            )
        constraint = None if isinstance(item, Symbol) else self.constants.as_constraint(item)
        if constraint is None or not constraint.can_be_type:
            raise TypeError(f"expected a type, but got {item!r}")
        return self.attribute(item, None)

    def attribute(self, item: Any, place: Place) -> Expr:
        """A fixed expression with no entity stands for an absent attribute."""
        item = self.constants.default(item)
        if isinstance(item, EntitySymbol | Number):
            return self.expr(item, place)
        if isinstance(item, Symbol):
            raise TypeError(
                f"expected an attribute or a type, but got {item!r}, which is {item._noun}"
            )
        if item is None:
            return Expr(ExprKind.FIXED)
        if is_number(item, place):
            return Expr(
                ExprKind.LITERAL, literal=item, entity=self.constants.convert_number(item, place)
            )
        if constraint := self.constants.as_constraint(item):
            if not constraint.is_determined(frozenset()):
                raise TypeError(f"{item!r} does not give one type or attribute")
            return Expr(ExprKind.FIXED, entity=self.constants.build(constraint))
        return Expr(ExprKind.FIXED, entity=self.constants.convert(item, place))

    def same(self, found: Expr, sort: Symbol | None, wanted: object, place: Place = None) -> Expr:
        """Whether `found`, which is of the sort of that symbol or else an entity, is `wanted`."""
        for cls in (ValueSymbol, ValueGroup, TypeGroup, RegionSymbol):
            if isinstance(sort, cls):
                return Expr(
                    ExprKind.SAME, (found, self.expr(expect(wanted, cls, f"what {sort!r} equals")))
                )
        if not isinstance(wanted, Symbol) and (constraint := self.constants.as_constraint(wanted)):
            test = Expr(
                ExprKind.SATISFIES, (found,), constraints=[self.constants.lower(constraint)]
            )
            return Expr(ExprKind.AND, (found, test))
        return Expr(ExprKind.SAME, (found, self.attribute(wanted, place)))
