"""`custom<Name>(...)`, which the user's functions parse and print."""

import re
from collections.abc import Callable

from ..._native._module.assembly import Form
from ...definition.description import Description
from ...definition.fields import Kind
from ...runtime.callbacks import check_callback
from ...runtime.lazy_annotations import signature
from ..checker import Checker, Directive
from ..elements import Element
from ..grammar import Node
from ..spacing import Fuses


class Custom(Element, Directive, of=Description, names=["custom"]):
    form = Form.CUSTOM
    separator, takes_name = ",", True
    can_begin_group = True
    parser: Callable[..., object]
    printer: Callable[..., object]

    @classmethod
    def read(cls, node: Node, checker: Checker) -> list[Element]:
        custom = cls(node.name, node.position)
        earlier = checker.bound.copy()
        for child in node.children:
            is_ref = child.is_directive("ref")
            argument = checker.argument(child.arguments(1)[0] if is_ref else child)
            if is_ref and not (argument.field and argument.binds(checker.description) <= earlier):
                raise argument.error("'ref' needs one field that comes earlier in the format")
            if is_ref and argument.field_kind > Kind.ATTRIBUTE:
                raise argument.error("'ref' cannot pass a region or a successor")
            argument.is_ref = is_ref
            custom.children.append(argument if is_ref else checker.bind(argument))
        refs = [each.text for each in custom.children if each.is_ref]
        names = [each.text for each in custom.children]
        custom.parser = _function(checker.description, node, "parse", ["parser", *refs])
        custom.printer = _function(checker.description, node, "print", ["printer", *names])
        return [custom]

    def keep_apart(self, fuses: Fuses) -> Fuses:
        # It may print nothing. How it ends is its author's to see to.
        self.follows_word = Fuses.LETTER in fuses
        return fuses


class Ref(Directive, of=Description, names=["ref"]):
    separator = ","

    @classmethod
    def read(cls, node: Node, checker: Checker) -> list[Element]:
        raise node.error("'ref' can only be an argument of a custom directive")


def _function(
    description: Description, node: Node, verb: str, arguments: list[str]
) -> Callable[..., object]:
    words = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", node.name)
    name = f"{verb}_{words.lower()}"
    expected = f"a static method {name}({', '.join(arguments)})"
    function: Callable[..., object] | None = getattr(
        description.cls, name, getattr(description.dialect, name, None)
    )
    if not callable(function):
        raise node.error(f"this needs {expected} on the class or its dialect")
    try:
        check_callback(function, "it")
        signature(function).bind(*arguments)
    except (TypeError, ValueError) as error:
        raise node.error(f"this needs {expected}, but calling it so fails: {error}") from None
    return function
