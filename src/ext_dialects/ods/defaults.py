"""Reads the C++ of a default value."""

from __future__ import annotations

import re

from .source import quoted

_CAST = re.compile(r"static_cast<[\w: ]+>\((.*)\)|\((.*)\)")
_INTEGER = re.compile(r"(-?(?:0x[0-9a-f]+|[1-9]\d*|0))u?l{0,2}", re.IGNORECASE)
_FLOAT = re.compile(r"(-?\d+(?:\.\d*)?(?:e[-+]?\d{1,2})?)f?", re.IGNORECASE)


def unescaped(text: str) -> str | None:
    """What a C++ string holds that has this between its quotes; None if it has rare escapes."""
    if not re.fullmatch(r'(?:[^"\\\n]|\\["\\nt]|\\[0-3][0-7]{2})*', text):
        return None
    data = text.encode().decode("unicode_escape").encode("latin-1")
    return data.decode(errors="surrogateescape")


def is_empty(code: str, cpp_type: str) -> bool:
    """Whether it is what that type is when made with no arguments: zero, empty or null."""
    made = re.fullmatch(r"(?:[\w:]*::)?(\w*)(?:<.*>)?\s*(?:\(\)|\{\})", code.strip())
    own = re.sub(r"<.*", "", cpp_type).rpartition("::")[2]
    is_class = made and re.fullmatch(rf"|{re.escape(own)}|[A-Z]\w*(Type|Attr|Ref|Vector)", made[1])
    return bool(is_class) or code.strip() in ("nullptr", "std::nullopt")


def plain_value(code: str) -> str | None:
    """The Python for a C++ literal or a list of them; None for anything else."""
    code = code.strip()
    if (
        "-" in code
        and re.search(r"\du|unsigned|uint|size_t", code, re.IGNORECASE)
        and '"' not in code
    ):
        # It wraps round.
        return None
    if code in ("true", "false"):
        return code.title()
    if integer := _INTEGER.fullmatch(code):
        return str(int(integer[1], 0))
    if (real := _FLOAT.fullmatch(code)) and not code.isdigit():
        return repr(float(real[1]))
    if code[:1] == '"' == code[1:][-1:] and (text := unescaped(code[1:-1])) is not None:
        return quoted(text)
    if code.startswith("{") and code.endswith("}"):
        items = [plain_value(each) for each in code[1:-1].split(",") if each.strip()]
        return None if None in items else f"[{', '.join(filter(None, items))}]"
    cast = _CAST.fullmatch(code)
    return plain_value(cast[1] or cast[2] or "") if cast else None
