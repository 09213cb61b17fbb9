"""The pieces of HTML that the outputs share."""

import contextlib
from collections.abc import Callable, Iterable
from html import escape

from .extra import MissingExtra


def pre(content: str, background: str = "transparent") -> str:
    style = "margin: 0; font-family: monospace; line-height: 1.35; white-space: pre-wrap"
    return f'<pre style="{style}; background-color: {background}">{content}</pre>'


def remarks(notes: Iterable[str]) -> str:
    return "".join(f'<div style="color: #777777"><i>{escape(note)}</i></div>' for note in notes)


def bundle(plain: str, to_html: Callable[[], str]) -> dict[str, str]:
    """What IPython sends to a notebook. Without the extra, that is only the plain text."""
    forms = {"text/plain": plain}
    with contextlib.suppress(MissingExtra):
        # The classes keep MathJax from reading what is between dollar signs as a formula.
        forms["text/html"] = f'<div class="tex2jax_ignore mathjax_ignore">{to_html()}</div>'
    # A Python string may hold a lone surrogate, which cannot be sent.
    return {kind: text.encode(errors="backslashreplace").decode() for kind, text in forms.items()}
