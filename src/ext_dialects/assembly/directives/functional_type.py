"""`functional-type(inputs, results)`."""

from ..._native._module.assembly import Form
from ...definition.operation import OpDescription
from ..checker import Checker, Directive
from ..elements import Element
from ..grammar import Node
from ..starts import Start
from .fields import read_types


class FunctionalType(Element, Directive, of=OpDescription, names=["functional-type"]):
    form = Form.FUNCTIONAL_TYPE
    separator = ","

    @classmethod
    def read(cls, node: Node, checker: Checker) -> list[Element]:
        sides = [checker.bind(read_types(x, x.position, checker)) for x in node.arguments(2)]
        return [cls(node.text, node.position, children=sides)]

    def start(self) -> Start:
        return Start.of("(")
