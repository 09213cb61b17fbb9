"""Highlights MLIR's syntax, for which Pygments has no lexer."""

from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexer import RegexLexer
from pygments.style import Style
from pygments.token import Comment, Keyword, Name, Number, String, Text

from .text import NAME, STRING


class MlirLexer(RegexLexer):
    name = "MLIR"
    tokens = {
        "root": [
            (r"//.*", Comment),
            # An op in generic form.
            (rf"{STRING}(?=\()", Keyword),
            (STRING, String),
            (f"%{NAME}(#\\d+)?", Name.Variable),
            (f"\\^{NAME}|@({NAME}|{STRING})", Name.Label),
            (f"[!#]{NAME}", Keyword.Type),
            (r"0x[0-9A-F]+\b", Number),
            # A dimension of a shape.
            (r"(\d+|[?*])x", Keyword.Type),
            (r"-?\d+(\.\d*([eE][-+]?\d+)?)?|(true|false)\b", Number),
            (r"([su]?i\d+|[bt]?f\d+(E\w+)?|index|none)(?![\w.])", Keyword.Type),
            (r"(tensor|memref|vector|complex|tuple)(?=<)", Keyword.Type),
            (r"\w+\.[\w.$]+|(module|return|call)\b", Keyword),
            (r"\w+|\s+|.", Text),
        ]
    }


class MidTones(Style):
    """An output cannot tell a light theme from a dark one, so these colours suit both."""

    styles = {
        Comment: "italic #777777",
        Keyword: "bold #9a5bd6",
        Keyword.Type: "nobold #12857f",
        Name.Label: "#cf4a7c",
        Name.Variable: "#2f78d2",
        Number: "#b9621a",
        String: "#38872f",
    }


def highlight_lines(lines: list[str]) -> list[str]:
    """The HTML of each line. Its styles are inline, as JupyterLab removes style sheets."""
    formatter = HtmlFormatter(style=MidTones, noclasses=True, nowrap=True)
    text = "".join(f"{line}\n" for line in lines)
    return highlight(text, MlirLexer(stripnl=False), formatter).split("\n")[: len(lines)]
