"""Reads the text of a format as a tree, with no regard to the class that it is for."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Mapping
from typing import ClassVar, Literal, NamedTuple

_TOKEN = re.compile(
    r"\s*(?:(?P<literal>`[^`\n]*`|`\n`)|(?P<variable>\$\w+)|(?P<word>[^\W\d][\w-]*)|(?P<mark>\S))"
)
_MAX_DEPTH = 32


class FormatError(Exception):
    """A mistake at an offset in the format; with none, something is missing from it."""

    def __init__(self, message: str, position: int | None = None) -> None:
        self.message = message
        self.position = position

    def show(self, text: str) -> str:
        """The message, and the line of the mistake with a caret under it."""
        position = len(text.rstrip()) if self.position is None else self.position
        before = text[:position].rpartition("\n")[2].lstrip().replace("\t", " ")
        after = text[position:].partition("\n")[0]
        return f"{self.message}\n    {before}{after}\n    {' ' * len(before)}^"


@dataclasses.dataclass
class Node:
    kind: Literal["literal", "variable", "directive", "group"]
    text: str
    position: int
    children: list[Node] = dataclasses.field(default_factory=list)
    """A directive's arguments, or a group's elements. Each clause of an `oilist` is a group."""
    otherwise: list[Node] = dataclasses.field(default_factory=list)
    has_arguments: bool = False
    name: str = ""
    """What it has in angle brackets."""
    anchor: int | None = None
    """Where its `^` is."""

    def error(self, message: str) -> FormatError:
        return FormatError(message, self.position)

    def is_directive(self, *names: str) -> bool:
        return self.kind == "directive" and self.text in names

    def arguments(self, count: int) -> list[Node]:
        if len(self.children) != count or self.has_arguments != (count > 0):
            expected = ("no arguments", "one argument", "two arguments")[count]
            raise self.error(f"'{self.text}' takes {expected}")
        return self.children


class _Token(NamedTuple):
    kind: str
    text: str
    position: int


class DirectiveSyntax:
    separator: ClassVar[str | None] = None
    """Between its arguments. With "|" each is a sequence, and with None it takes no arguments."""
    takes_name: ClassVar[bool] = False


class _Reader:
    def __init__(self, text: str, directives: Mapping[str, type[DirectiveSyntax]]) -> None:
        self.directives = directives
        self.tokens = [
            _Token(kind, match[kind], match.start(kind))
            for match in _TOKEN.finditer(text.rstrip())
            if (kind := match.lastgroup)
        ]
        self.tokens.append(_Token("end", "", len(text.rstrip())))
        self.tokens.reverse()

    @property
    def next(self) -> _Token:
        return self.tokens[-1]

    def accept(self, mark: str) -> bool:
        return self.next.text == mark and bool(self.tokens.pop())

    def expect(self, mark: str, why: str) -> None:
        if not self.accept(mark):
            raise FormatError(f"expected '{mark}' {why}", self.next.position)

    def sequence(self, depth: int, *ends: str) -> list[Node]:
        nodes = []
        while self.next.text not in ("", *ends):
            nodes.append(node := self.element(depth))
            if self.next.text == "^":
                node.anchor = self.tokens.pop().position
        return nodes

    def element(self, depth: int) -> Node:
        kind, text, position = self.next
        if depth > _MAX_DEPTH:
            raise FormatError("the format is nested too deeply", position)
        if kind == "end":
            raise FormatError("the format ends too early", position)
        self.tokens.pop()
        if kind == "literal":
            return Node("literal", text[1:-1], position)
        if kind == "variable":
            return Node("variable", text[1:], position)
        if kind == "word":
            return self.directive(Node("directive", text, position), depth + 1)
        if text == "(":
            return self.group(Node("group", "", position), depth + 1)
        if text == "`":
            raise FormatError("this literal has no closing backquote", position)
        raise FormatError(
            "expected a literal in backquotes, a $variable, a directive or an optional group",
            position,
        )

    def group(self, node: Node, depth: int) -> Node:
        node.children = self.sequence(depth, ")")
        self.expect(")", "to end the optional group")
        if self.accept(":"):
            self.expect("(", "to begin the else branch")
            node.otherwise = self.sequence(depth, ")")
            self.expect(")", "to end the else branch")
        self.expect("?", "after an optional group; write a literal parenthesis in backquotes")
        return node

    def directive(self, node: Node, depth: int) -> Node:
        syntax = self.directives.get(node.text, DirectiveSyntax)
        if syntax.takes_name:
            self.expect("<", f"before the name of the {node.text} directive")
            if not self.next.text.isidentifier():
                raise FormatError(
                    f"expected the name of the {node.text} directive", self.next.position
                )
            node.name = self.tokens.pop().text
            self.expect(">", f"after the name of the {node.text} directive")
        if (separator := syntax.separator) is None:
            # A parenthesis after it opens a group.
            return node
        self.expect("(", f"before the arguments of '{node.text}'")
        node.has_arguments = True
        while self.next.text != ")" and (not node.children or self.accept(separator)):
            if separator == "|":
                position = self.next.position
                node.children.append(Node("group", "", position, self.sequence(depth, "|", ")")))
            else:
                node.children.append(self.element(depth))
        self.expect(")", f"after the arguments of '{node.text}'")
        return node


def parse_format(text: str, directives: Mapping[str, type[DirectiveSyntax]]) -> list[Node]:
    return _Reader(text, directives).sequence(0)
