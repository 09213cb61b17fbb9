"""Adapts the text of an ODS assembly format, whose language is ours too."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Collection, Iterator, Mapping

from .source import WIDTH, long_string, quoted

_PIECES = re.compile(
    r"`[^`]*`|(?<![\w-])type\s*\(\s*\$(\w+)\s*\)|\$(\w+)|[\w-]+(?:<\w+>)?\s*\(|[()]|\s+"
)


def _unwrapped(text: str) -> Iterator[re.Match[str]]:
    """The pieces that are in no custom directive and not qualified."""
    around: list[str] = []
    for piece in _PIECES.finditer(text):
        if piece[0].endswith("("):
            around.append(piece[0].replace(" ", ""))
        elif piece[0] == ")" and around:
            around.pop()
        elif set(around) <= {"(", "oilist("}:
            yield piece


def _variable(piece: re.Match[str]) -> str | None:
    return f"type({piece[1]})" if piece[1] else piece[2]


def variables_in(text: str) -> set[str | None]:
    """`x` for each `$x`, and `type(x)` for each `type($x)`, that the format itself writes."""
    return set(map(_variable, _unwrapped(text)))


def adapt(text: str, names: Mapping[str, str], in_full: Collection[str] = ()) -> str:
    """On one line, with Python's `names`. Those `in_full` keep the names of their classes."""
    qualified = {piece.start() for piece in _unwrapped(text) if _variable(piece) in in_full}

    def replace(piece: re.Match[str]) -> str:
        if not (name := piece[1] or piece[2]):
            return " " if piece[0].isspace() else piece[0]
        new = f"${names.get(name, name)}"
        new = f"type({new})" if piece[1] else new
        return f"qualified({new})" if piece.start() in qualified else new

    return _PIECES.sub(replace, text).strip()


def wrap(text: str, width: int) -> list[str]:
    """Its lines. A literal may be a space, where a line must not break."""
    kept = re.sub(r"`[^`]*`", lambda literal: literal[0].replace(" ", "\0"), text)
    lines = textwrap.wrap(kept, width, break_long_words=False, break_on_hyphens=False)
    return [line.replace("\0", " ") for line in lines]


def assignment(member: str, text: str) -> str:
    line = f"{member} = {quoted(text)}"
    if len(line) <= WIDTH - 4:
        return line
    indented = "".join(f"\n    {each}" for each in wrap(text, WIDTH - 10))
    return f"{member} = {long_string(indented)}"
