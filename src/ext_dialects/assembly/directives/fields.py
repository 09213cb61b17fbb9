"""The directives that stand for fields of an op, or for their types."""

import dataclasses

from ...definition.fields import Arity, Kind
from ...definition.operation import ALL_OF_KIND, OpDescription
from ..checker import Checker, Directive
from ..elements import Element
from ..grammar import Node
from ..styles import Style, type_style
from ..variables import Types, Values


class AllValues(Directive, of=OpDescription, names=ALL_OF_KIND):
    @classmethod
    def read_argument(cls, node: Node, checker: Checker) -> Element:
        kind = ALL_OF_KIND[node.text]
        if kind is Kind.RESULT:
            raise node.error("only the types of results can be written, as 'type(results)'")
        if kind is not Kind.OPERAND and not checker.description.fields_of(kind):
            raise node.error(f"the op has no {node.text}")
        return Values(node.text, node.position, None, kind)


class TypeOf(Directive, of=OpDescription, names=["type"]):
    separator = ","

    @classmethod
    def read_argument(cls, node: Node, checker: Checker) -> Element:
        return read_types(node.arguments(1)[0], node.position, checker)


class Qualified(Directive, of=OpDescription, names=["qualified"]):
    separator = ","

    @classmethod
    def read_argument(cls, node: Node, checker: Checker) -> Element:
        (inner,) = node.arguments(1)
        if inner.is_directive("type"):
            return dataclasses.replace(checker.argument(inner), style=Style())
        if inner.kind != "variable" or checker.field(inner).kind is not Kind.ATTRIBUTE:
            raise inner.error("expected an attribute or 'type(...)'")
        return checker.variable(inner, qualified=True)


def read_types(node: Node, position: int, checker: Checker) -> Types:
    if node.is_directive("operands", "results"):
        return Types(f"type({node.text})", position, None, ALL_OF_KIND[node.text])
    if node.kind != "variable" or (field := checker.field(node)).kind > Kind.RESULT:
        raise node.error("expected an operand, a result, 'operands' or 'results'")
    style = Style() if field.arity is Arity.VARIADIC else type_style(field)
    return Types(f"type(${field.name})", position, field, field.kind, style)
