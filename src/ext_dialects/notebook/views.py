"""How a module, an op, a dialect and a profile look as the value of a cell."""

from __future__ import annotations

from collections.abc import Sequence
from html import escape

from ..dialect import Dialect
from ..dialect.markdown import write_reference
from ..rewrite import PatternProfile
from .extra import require
from .markup import bundle, pre, remarks
from .text import MAX_ELEMENTS, MAX_LINES, MAX_WIDTH, cut, shorten
from .walking import Op, to_operation


def view(subject: object) -> dict[str, str] | None:
    if isinstance(subject, PatternProfile):
        return _profile(subject)
    if isinstance(subject, type) and issubclass(subject, Dialect):
        return None if subject is Dialect else _dialect(subject)
    return _ir(subject)  # type: ignore[arg-type]


def _ir(op: Op) -> dict[str, str]:
    try:
        operation = to_operation(op)
        # This raises for an erased op and for nothing else, which printing would not do.
        _ = operation.location
    except RuntimeError as error:
        return {"text/plain": f"<{type(op).__name__}: {error}>"}
    printed = operation.get_asm(
        binary=True, large_elements_limit=MAX_ELEMENTS, large_resource_limit=0
    )
    assert isinstance(printed, bytes)
    lines, notes = cut(printed.decode(errors="replace").rstrip("\n").split("\n"))

    def to_html() -> str:
        require("pygments")
        from .lexer import highlight_lines

        return pre("\n".join(highlight_lines(lines))) + remarks(notes)

    return bundle("\n".join(lines + [f"// {note}" for note in notes]), to_html)


def _dialect(dialect: type[Dialect]) -> dict[str, str]:
    reference = write_reference([dialect], [])

    # Given the Markdown itself, a notebook would make links and formulas of users' text.
    def to_html() -> str:
        require("markdown_it")
        from markdown_it import MarkdownIt

        markdown = MarkdownIt("commonmark", {"html": False}).enable("table")
        tokens = markdown.parse(reference)
        for token in tokens:
            if token.type in ("th_open", "td_open"):
                token.attrSet("style", "text-align: left")
            elif token.type == "table_open":
                token.attrSet("style", "margin-left: 0")
        return str(markdown.renderer.render(tokens, markdown.options, {}))

    return bundle(reference, to_html)


def _table(texts: Sequence[str], numbers: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """The columns headed by `texts` come before those headed by `numbers`."""
    sides = ["left"] * len(texts) + ["right"] * len(numbers)

    def row(tag: str, cells: Sequence[str]) -> str:
        return "".join(
            f'<{tag} style="text-align: {side}">{escape(shorten(cell, MAX_WIDTH))}</{tag}>'
            for side, cell in zip(sides, cells, strict=True)
        )

    head = f"<thead><tr>{row('th', [*texts, *numbers])}</tr></thead>"
    body = "".join(f"<tr>{row('td', cells)}</tr>" for cells in rows[:MAX_LINES])
    note = f"Only the first {MAX_LINES:,} of {len(rows):,} rows are shown."
    return f"<table>{head}<tbody>{body}</tbody></table>" + remarks([note] * (len(rows) > MAX_LINES))


def _profile(profile: PatternProfile) -> dict[str, str]:
    def to_html() -> str:
        totals = [
            [pattern, root, f"{attempts:,}", f"{matches:,}", f"{1000 * seconds:.3f}"]
            for pattern, root, attempts, matches, seconds in profile.totals
        ]
        attempts = [
            [pattern, op, location, "matched" if matched else "no match", reason]
            for pattern, op, location, matched, reason in profile.trace
        ]
        html = _table(["Pattern", "Root"], ["Attempts", "Matches", "ms"], totals)
        if attempts:
            html += _table(["Pattern", "Op", "Location", "Outcome", "Reason"], [], attempts)
        return html

    lines, notes = cut(str(profile).split("\n"))
    return bundle("\n".join(lines + notes), to_html)
