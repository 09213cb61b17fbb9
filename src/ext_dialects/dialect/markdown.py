"""Writes the reference of dialects in Markdown. What their authors wrote stays plain text."""

from __future__ import annotations

import html
import inspect
import re
from collections.abc import Iterable, Iterator, Sequence

from mlir import ir

from ..assembly import Syntax
from ..definition.constraints import NativeConstraints
from ..definition.description import Description
from ..definition.fields import Arity, Field, Kind
from ..definition.operation import OpDescription
from ..dialect import Dialect
from ..passes import Pass

_INLINE_MARKUP = re.compile(r"[\\`*_\[\]|#~$]")
# What would begin a list, a rule or a heading's underline at the start of a line.
_BLOCK_MARKUP = re.compile(r"^(\d+(?=[.)])|(?=[-+=]))")


def _text(text: str) -> str:
    line = _INLINE_MARKUP.sub(r"\\\g<0>", " ".join(text.split()))
    return _BLOCK_MARKUP.sub(r"\1\\", html.escape(line, quote=False))


def _backticks_around(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def _code(text: str) -> str:
    text = " ".join(text.split())
    ticks, space = _backticks_around(text, 1), " " * ("`" in text)
    return f"{ticks}{space}{text}{space}{ticks}"


def _block(text: str) -> str:
    fence = _backticks_around(text, 3)
    return f"{fence}text\n{text}\n{fence}"


def _table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [headings, ["---"] * len(headings), *rows]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def _code_cell(text: str) -> str:
    return _code(text).replace("|", r"\|")


def _docstring(cls: type) -> Iterator[str]:
    for paragraph in re.split(r"\n\s*\n", inspect.cleandoc(cls.__doc__ or "")):
        # Indented lines are an example or a list, whose layout matters.
        if re.search(r"^ ", paragraph, re.MULTILINE):
            yield _block(paragraph)
        elif paragraph:
            yield _text(paragraph)


def _row(owner: Description, field: Field, lowered: NativeConstraints) -> list[str]:
    kind = field.kind.name.lower() if isinstance(owner, OpDescription) else "parameter"
    if field.arity is not Arity.SINGLE:
        kind = f"{field.arity.name.lower()} {kind}"
    if field.inferred:
        kind += ", inferred"
    if field.kind is Kind.ATTRIBUTE and field.default is not None:
        kind += f", default {_code_cell(repr(field.default))}"
    constraint = _code_cell(str(lowered[field.constraint])) if field.kind <= Kind.ATTRIBUTE else ""
    return [_code_cell(field.ir_name), kind, constraint]


def _definition(sigil: str, description: Description, lowered: NativeConstraints) -> Iterator[str]:
    cls = description.cls
    yield f"### {_code(sigil + description.full_name)} ({_text(cls.__name__)})"
    yield from _docstring(cls)
    if description.fields:
        rows = [_row(description, field, lowered) for field in description.fields]
        yield _table(["Field", "Kind", "Constraint"], rows)
    listed = (each._trait_name() for each in description.traits if not isinstance(each, Syntax))
    if traits := list(map(_code, dict.fromkeys(listed))):
        yield f"Traits: {', '.join(traits)}"
    if syntax := getattr(cls, "assembly_format", None):
        yield "Assembly format:"
        yield _block(inspect.cleandoc(syntax))


def _dialect(dialect: type[Dialect]) -> Iterator[str]:
    context = ir.Context()
    dialect.load(context)
    lowered = NativeConstraints(context)
    yield f"# The {_code(dialect.name)} dialect"
    yield from _docstring(dialect)
    for title, sigil in (("Operations", ""), ("Types", "!"), ("Attributes", "#")):
        if classes := getattr(dialect, title.lower()):
            yield f"## {title}"
        for cls in classes:
            with context, ir.Location.unknown():
                blocks = list(_definition(sigil, cls._description, lowered))
            yield from blocks


def _pass_rows(passes: Sequence[Pass]) -> Iterator[list[str]]:
    for each in passes:
        yield [_code_cell(f"--{each.name}"), _text(each.description)]
        for option in each._options:
            yield [_code_cell(f"--{each.name}={option.usage}"), _text(option.summary)]


def write_reference(dialects: Iterable[type[Dialect]], passes: Sequence[Pass]) -> str:
    blocks = [block for dialect in dialects for block in _dialect(dialect)]
    if passes:
        blocks += ["# Passes", _table(["Flag", "Summary"], _pass_rows(passes))]
    return "\n\n".join(blocks) + "\n"
