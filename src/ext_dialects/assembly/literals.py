"""What a format has in backquotes."""

from __future__ import annotations

from .._native._module.assembly import Form
from .ambiguity import Ambiguity, Path, Paths
from .elements import Element
from .grammar import Node
from .spacing import NOTHING, WORD, Fuses, Previous
from .starts import KEYWORD, Start

_PUNCTUATION = ("->", "...", *":,=<>{}()[]?+-*/|")


class Literal(Element):
    form = Form.LITERAL
    can_begin_group = True

    def start(self) -> Start:
        return Start.of(self.text)

    def end(self) -> Fuses:
        if KEYWORD.fullmatch(self.text):
            return WORD
        return {"-": Fuses.GREATER, "/": Fuses.SLASH}.get(self.text, NOTHING)

    def literal(self) -> str:
        return self.text

    def analyze(self, ambiguity: Ambiguity, after: Paths, is_certain: bool = False) -> Paths:
        return {Path(self.start(), after)}

    def add_space(self, previous: Previous) -> Previous:
        tight = set(">)}]," if previous.is_punctuation else "<>(){}[],")
        self.space = previous.wants_space and self.text not in tight
        return Previous(self.text not in set("<({["), not KEYWORD.fullmatch(self.text))


class Whitespace(Element):
    """A space, a newline or nothing, which is printed and not parsed."""

    form = Form.WHITESPACE
    is_whitespace = True

    def can_be_empty(self) -> bool:
        return True

    def analyze(self, ambiguity: Ambiguity, after: Paths, is_certain: bool = False) -> Paths:
        ambiguity.has_newline |= self.text == "\n"
        return after

    def mark_trailing(self, ambiguity: Ambiguity) -> None:
        pass

    def add_space(self, previous: Previous) -> Previous:
        return previous if self.text == "\n" else Previous(False, True)

    def keep_apart(self, fuses: Fuses) -> Fuses:
        return NOTHING if self.text else fuses


def read_literal(node: Node) -> Element:
    if node.text in ("", " ", "\n", "\\n"):
        return Whitespace(node.text.replace("\\n", "\n"), node.position)
    if node.text not in _PUNCTUATION and not KEYWORD.fullmatch(node.text):
        raise node.error(f"a literal must be one keyword, or one of {' '.join(_PUNCTUATION)}")
    return Literal(node.text, node.position)
