"""What checking the format of an op and that of a type or attribute have in common."""

from __future__ import annotations

import difflib
import inspect
import re
from collections.abc import Callable, Iterable

from ..definition.description import Description
from ..definition.fields import Field
from ..definition.operation import OpDescription
from ..runtime.callbacks import check_callback
from .ambiguity import Ambiguity
from .elements import VARIABLES, WHITESPACE, Element, Form, variables_in
from .grammar import FormatError, Node
from .spacing import add_spaces
from .starts import KEYWORD

_PUNCTUATION = ("->", "...", *":,=<>{}()[]?+-*/|")


def _suggestion(word: str, choices: Iterable[str], prefix: str = "") -> str:
    close = difflib.get_close_matches(word, list(choices), n=1)
    return f"; did you mean '{prefix}{close[0]}'?" if close else ""


class Checker:
    """Turns nodes into elements. A subclass knows what variables and directives mean."""

    directives: tuple[str, ...]

    def __init__(self, description: Description) -> None:
        self.description = description
        self.fields = {field.name: field for field in description.fields}
        self.bound: set[tuple[Form, str]] = set()
        """What has been parsed so far, by kind of element and name of field."""
        self.ambiguity = Ambiguity(is_op=isinstance(description, OpDescription))

    def variable(self, node: Node, qualified: bool = False) -> Element:
        raise NotImplementedError

    def directive(self, node: Node) -> list[Element]:
        raise NotImplementedError

    def argument(self, node: Node) -> Element:
        """An argument of a custom directive."""
        raise NotImplementedError

    def check_group(self, group: Element) -> None:
        """Raises unless what is in the group can be left out."""
        raise NotImplementedError

    def fields_of(self, element: Element) -> list[Field]:
        return [element.field] if element.field else self.description.fields_of(element.field_kind)

    def check(self, nodes: list[Node]) -> list[Element]:
        elements = self.sequence(nodes)
        self.ambiguity.analyze(elements)
        add_spaces(elements)
        return elements

    def sequence(self, nodes: list[Node], anchors: list[Element] | None = None) -> list[Element]:
        elements: list[Element] = []
        for node in nodes:
            elements += (made := self.elements(node))
            if node.anchor is None:
                continue
            if anchors is None:
                raise FormatError(
                    "'^' belongs in the first branch of an optional group", node.anchor
                )
            if anchors:
                raise FormatError("an optional group can have only one anchor", node.anchor)
            if not any(variables_in(made)):
                raise node.error("an anchor must be a variable, or a directive that has one")
            anchors += made
        return elements

    def elements(self, node: Node) -> list[Element]:
        if node.kind == "literal":
            return [_literal(node)]
        if node.kind == "variable":
            return [self.bind(self.variable(node))]
        if node.kind == "group":
            return [self.group(node)]
        if node.text == "custom":
            return [self.custom(node)]
        if node.text == "ref":
            raise node.error("'ref' can only be an argument of a custom directive")
        if node.text not in self.directives:
            hint = (
                f"; did you mean '${node.text}'?"
                if node.text in self.fields
                else _suggestion(node.text, self.directives) or "; write a keyword in backquotes"
            )
            raise node.error(f"the format of {self.description.noun} has no '{node.text}'{hint}")
        return self.directive(node)

    def field(self, node: Node) -> Field:
        if node.text not in self.fields:
            hint = _suggestion(node.text, self.fields, "$")
            raise node.error(f"there is no field '{node.text}'{hint}")
        return self.fields[node.text]

    def bind(self, element: Element) -> Element:
        keys = {(element.kind, field.name) for field in self.fields_of(element)}
        if keys & self.bound:
            raise element.error(f"'{element.text}' repeats what the format already has")
        self.bound |= keys
        return element

    def group(self, node: Node) -> Element:
        group = Element(Form.GROUP, "", node.position)
        group.children = self.sequence(node.children, group.anchors)
        group.otherwise = self.sequence(node.otherwise)
        if not group.anchors:
            raise node.error(
                "an optional group needs an anchor; put '^' after one of its variables"
            )
        first = next(child for child in group.children if child.kind not in WHITESPACE)
        if first.kind not in (Form.LITERAL, Form.STRUCT, Form.CUSTOM, *VARIABLES):
            raise first.error(
                "an optional group must begin with a literal, a variable, a type or a custom "
                "directive"
            )
        self.check_group(group)
        return group

    def custom(self, node: Node) -> Element:
        element = Element(Form.CUSTOM, node.custom_name, node.position)
        earlier = self.bound.copy()
        for child in node.children:
            is_ref = child.is_directive("ref")
            argument = self.argument(child.arguments(1)[0] if is_ref else child)
            if is_ref and not (argument.field and (argument.kind, argument.field.name) in earlier):
                raise argument.error("'ref' needs one field that comes earlier in the format")
            argument.is_ref = is_ref
            element.children.append(argument if is_ref else self.bind(argument))
        refs = [child for child in element.children if child.is_ref]
        element.parser = self._function(node, "parse", ["parser", *(e.text for e in refs)])
        element.printer = self._function(
            node, "print", ["printer", *(e.text for e in element.children)]
        )
        return element

    def _function(self, node: Node, verb: str, arguments: list[str]) -> Callable[..., object]:
        words = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", node.custom_name)
        name = f"{verb}_{words.lower()}"
        expected = f"a static method {name}({', '.join(arguments)})"
        function: Callable[..., object] | None = getattr(
            self.description.cls, name, getattr(self.description.dialect, name, None)
        )
        if not callable(function):
            raise node.error(f"this needs {expected} on the class or its dialect")
        try:
            check_callback(function, "it")
            inspect.signature(function).bind(*arguments)
        except (TypeError, ValueError) as error:
            raise node.error(f"this needs {expected}, but calling it so fails: {error}") from None
        return function


def _literal(node: Node) -> Element:
    if node.text in ("\\n", "\n"):
        return Element(Form.NEWLINE, "", node.position)
    if node.text in ("", " "):
        return Element(Form.SPACE, node.text, node.position)
    if node.text not in _PUNCTUATION and not KEYWORD.fullmatch(node.text):
        raise node.error(f"a literal must be one keyword, or one of {' '.join(_PUNCTUATION)}")
    return Element(Form.LITERAL, node.text, node.position)
