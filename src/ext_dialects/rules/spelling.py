"""Writes a rule's conditions out again, for traces."""

from __future__ import annotations

from ..rewrite.patterns import name_of_function
from .symbols import Symbol

_INFIX = {
    "add": "+",
    "and": "&",
    "div": "/",
    "eq": "==",
    "le": "<=",
    "lt": "<",
    "mul": "*",
    "or": "|",
    "same": "==",
    "shl": "<<",
    "sub": "-",
    "xor": "^",
}
_PREFIX = {"invert": "~", "neg": "-", "not": "~"}
_MIRRORED = {"slt": "sgt", "sle": "sge", "ult": "ugt", "ule": "uge"}
_MEMBERS = {"type_of": "type", "types_of": "types"}


def _operation(item: Symbol) -> str:
    return str(item._payload) if item._kind in ("compute", "compare") else item._kind


def spell(item: object, is_operand: bool = False) -> str:
    """About what was written to make `item`."""
    if not isinstance(item, Symbol):
        return str(item)
    kind, payload, arguments = item._kind, item._payload, item._arguments
    if kind == "variable":
        return str(payload.name)
    if kind in ("result", "results"):
        return str(payload[0] if kind == "result" else payload)
    name = _operation(item)
    operator = _INFIX.get(name)
    if name == "not" and _INFIX.get(_operation(arguments[0])) == "==":
        operator, arguments = "!=", arguments[0]._arguments
    if operator:
        text = f" {operator} ".join(spell(each, is_operand=True) for each in arguments)
        return f"({text})" if is_operand else text
    if name in _PREFIX:
        return _PREFIX[name] + spell(arguments[0], is_operand=True)
    if name in _MEMBERS:
        return f"{spell(arguments[0])}.{_MEMBERS[name]}"
    if name in _MIRRORED and not isinstance(arguments[0], Symbol):
        name, arguments = _MIRRORED[name], arguments[::-1]
    function = name_of_function(payload) if kind == "call" else name
    return f"{function}({', '.join(map(spell, arguments))})"
