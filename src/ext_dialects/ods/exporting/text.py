"""Spells text, names and records so that TableGen, and then C++, read them as they are meant."""

from __future__ import annotations

import inspect
import math
import re
import textwrap
from collections.abc import Iterable

WIDTH = 80

_KEYWORDS = """
    alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t
    char32_t class co_await co_return co_yield compl concept const const_cast consteval constexpr
    constinit continue decltype default delete do double dynamic_cast else enum explicit export
    extern false float for friend goto if inline int long mutable namespace new noexcept not not_eq
    nullptr operator or or_eq private protected public register reinterpret_cast requires return
    short signed sizeof static static_assert static_cast struct switch template this thread_local
    throw true try typedef typeid typename typeof union unsigned using virtual void volatile
    wchar_t while xor xor_eq
"""
_MACROS = "BIG_ENDIAN DOMAIN EOF INFINITY LITTLE_ENDIAN NAN NULL OVERFLOW errno linux unix"
RESERVED = frozenset(f"{_KEYWORDS} {_MACROS}".split())


def accessor(name: str) -> str:
    """What follows `get` in the name of a field's accessor."""
    return re.sub(r"(?:^|_)([a-z])", lambda match: match[1].upper(), name)


class Identifiers:
    """Hands out C++ names, no two of which make the same accessor."""

    def __init__(self, taken: Iterable[str] = (), *, by_accessor: bool = False) -> None:
        self._by_accessor = by_accessor
        self._taken = set(map(self._key, taken))

    def _key(self, name: str) -> str:
        return accessor(name) if self._by_accessor else name

    def take(self, wanted: str) -> str:
        name = re.sub(r"\W", "_", wanted, flags=re.ASCII)
        name = name if name[:1].isalpha() else f"x{name}"
        while name in RESERVED or self._key(name) in self._taken:
            name += "_"
        self._taken.add(self._key(name))
        return name


def quoted(text: str) -> str:
    """A TableGen string."""
    text = text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n").replace("\t", "\\t")
    return '"' + "".join(each if each.isprintable() else " " for each in text) + '"'


def code(text: str) -> str:
    """The same, in the form that needs no escapes if there is one."""
    is_plain = not re.search(r'["\\]', text) or "}]" in text or text.endswith("}")
    return quoted(text) if is_plain else f"[{{{text}}}]"


def predicate(test: str) -> str:
    """A long one breaks after `&&` and `||`, where those are not in a string."""
    if "}]" in test or (len(test) < WIDTH - 12 and "\n" not in test):
        return f"CPred<{code(test)}>"
    lines = re.sub(r'("(?:\\.|[^"\\])*")|(&&|\|\|) ', lambda x: x[1] or f"{x[2]}\n", test)
    return f"CPred<[{{\n{textwrap.indent(lines, '    ')}\n  }}]>"


def block(text: str) -> str:
    """Lines of text, as the value of a record's field."""
    if "}]" in text or not re.sub("[\n\t]", "", text).isprintable():
        return "\n    # ".join(map(quoted, text.splitlines(keepends=True)))
    return f"[{{\n{textwrap.indent(text, '    ')}\n  }}]"


def message(text: str) -> str:
    """A TableGen string that `mlir-tblgen` may paste into a C++ one with no escaping."""
    return quoted(re.sub(r"[\\$\s]+", " ", text).replace('"', "'"))


def literal(value: object) -> str | None:
    """The C++ for a plain value; None if it has no literal."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int):
        return f"{value}{'u' * (value >= 2**63)}" if -(2**63) < value < 2**64 else None
    if isinstance(value, float):
        return repr(value) if math.isfinite(value) else None
    if isinstance(value, str):
        text = f'"{escaped(value, "$")}"'
        return f"::llvm::StringRef({text}, {len(value.encode())})" if "\0" in value else text
    if isinstance(value, list | tuple):
        items = list(map(literal, value))
        return None if None in items else f"{{{', '.join(filter(None, items))}}}"
    return None


def escaped(text: str, special: str = "") -> str:
    """The inside of a C++ string. Where `mlir-tblgen` fills in code, `$` is special."""
    short = {"\\": "\\\\", '"': '\\"', "\n": "\\n", "\t": "\\t"}
    return "".join(
        short.get(each, each)
        if each in short or (each.isprintable() and each not in special)
        else "".join(f"\\{byte:03o}" for byte in each.encode(errors="surrogatepass"))
        for each in text
    )


def comment(text: str, indent: str = "") -> str:
    return textwrap.fill(
        text, WIDTH, initial_indent=f"{indent}// ", subsequent_indent=f"{indent}//   "
    )


def documentation(owner: object) -> dict[str, str]:
    """The fields that its docstring fills."""
    summary, _, rest = inspect.cleandoc(owner.__doc__ or "").partition("\n\n")
    # They become C++ comments, where a last backslash would take in the next line.
    summary, rest = (re.sub(r"\\$", "&#92;", x.strip()) for x in (" ".join(summary.split()), rest))
    fields = {"summary": quoted(summary)} if summary else {}
    return fields | ({"description": block(rest)} if rest else {})


def listed(opening: str, items: Iterable[str], closing: str, used: int, indent: str = "") -> str:
    """On the line of which `used` columns are taken, or else one item to a line."""
    items = list(items)
    line = f"{opening}{', '.join(items)}{closing}"
    if not items or (used + len(line) < WIDTH and "\n" not in line):
        return line
    lines = textwrap.indent(",\n".join(items), f"{indent}  ")
    return f"{opening.rstrip()}\n{lines}\n{indent}{closing}"


def record(name: str, base: str, fields: dict[str, str], notes: Iterable[str] = ()) -> str:
    body = "".join(f"  let {key} = {value};\n" for key, value in fields.items())
    is_long = len(f"def {name} : {base}".partition("\n")[0]) > WIDTH
    head = f"def {name}\n    : {base}" if is_long else f"def {name} : {base}"
    lines = [comment(f"TODO: {each}") for each in notes]
    return "\n".join([*lines, f"{head} {{\n{body}}}" if body else f"{head};"])
