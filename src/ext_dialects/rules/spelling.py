"""Writes a rule's conditions out again, for traces."""

from __future__ import annotations

from typing import Any

from .._native._module.rules import ExprKind, Operator
from ..rewrite.patterns import name_of_function
from .symbols import Symbol

_EQUALS = (Operator.EQ, ExprKind.SAME)
_INFIX: dict[object, str] = {
    **dict.fromkeys(_EQUALS, "=="),
    **dict.fromkeys((Operator.AND, ExprKind.AND), "&"),
    **dict.fromkeys((Operator.OR, ExprKind.OR), "|"),
    **{Operator.ADD: "+", Operator.SUB: "-", Operator.MUL: "*", Operator.DIV: "/"},
    **{Operator.LE: "<=", Operator.LT: "<", Operator.SHL: "<<", Operator.XOR: "^"},
}
_PREFIX = {Operator.INVERT: "~", Operator.NEG: "-", ExprKind.NOT: "~"}
_MIRRORED = {Operator.SLT: "sgt", Operator.SLE: "sge", Operator.ULT: "ugt", Operator.ULE: "uge"}
_MEMBERS = {ExprKind.TYPE_OF: "type", ExprKind.TYPES_OF: "types"}


def _operation(item: Symbol) -> Any:
    return item._payload if isinstance(item._payload, Operator) else item._kind


def spell(item: object, is_operand: bool = False) -> str:
    """About what was written to make `item`."""
    if not isinstance(item, Symbol):
        return str(item)
    kind, payload, arguments = item._kind, item._payload, item._arguments
    if item._is_variable:
        return str(payload.name)
    if kind in (ExprKind.RESULT, ExprKind.RESULTS):
        return str(payload[0] if kind is ExprKind.RESULT else payload)
    name = _operation(item)
    operator = _INFIX.get(name)
    if name is ExprKind.NOT and _operation(arguments[0]) in _EQUALS:
        operator, arguments = "!=", arguments[0]._arguments
    if operator:
        text = f" {operator} ".join(spell(each, is_operand=True) for each in arguments)
        return f"({text})" if is_operand else text
    if name in _PREFIX:
        return _PREFIX[name] + spell(arguments[0], is_operand=True)
    if name in _MEMBERS:
        return f"{spell(arguments[0])}.{_MEMBERS[name]}"
    function = name_of_function(payload) if kind is ExprKind.CALL else name.name.lower()
    if name in _MIRRORED and not isinstance(arguments[0], Symbol):
        function, arguments = _MIRRORED[name], arguments[::-1]
    return f"{function}({', '.join(map(spell, arguments))})"
