"""The Python module that an import writes, which is run piece by piece as it grows."""

from __future__ import annotations

import ast
import builtins
import functools
import inspect
import itertools
import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from ..definition.annotations import AnnotationReader
from ..definition.constraints import Constraint
from ..exchange.names import Names

WIDTH = 100
IMPORTED = (
    "Annotated",
    "Any",
    "Sequence",
    "T",
    "TypeAlias",
    "TypeVar",
    "enum",
    "ext",
    "ir",
    "quant",
)
_ALIAS = re.compile(r"\w+: TypeAlias = ")
_PRELUDE = """
import enum
from collections.abc import Sequence
from typing import Annotated, Any, TypeAlias, TypeVar
from mlir import ir
from mlir.dialects import quant
import ext_dialects as ext
from ext_dialects.assembly import result_names
T = TypeVar("T")
"""


def run(source: str, scope: dict[str, Any]) -> None:
    # Without this module's lazy annotations.
    exec(compile(source, f"<{scope['__name__']}>", "exec", dont_inherit=True), scope)


def quoted(text: str) -> str:
    """A literal, in double quotes where it can be."""
    literal = repr(text)
    return literal if '"' in text else f'"{literal[1:-1]}"'


def long_string(text: str) -> str:
    """A literal in triple quotes, for a line of a class body."""
    escaped = "".join(
        c if c.isprintable() or c == "\n" else repr(c)[1:-1] for c in text.replace("\\", "\\\\")
    )
    lines = re.sub(r'"(?=""|"?$)', r'\\"', escaped).split("\n")
    return "\n".join([f'"""{lines[0]}', *lines[1:], '"""']) if lines[1:] else f'"""{lines[0]}"""'


def docstring(summary: str | None, description: str | None) -> list[str]:
    summary = " ".join((summary or "").split())
    lines = inspect.cleandoc("\n" + (description or "").replace("\r", "")).split("\n")
    body = "\n".join(line.rstrip() for line in lines).strip()
    text = "\n\n".join(filter(None, [textwrap.fill(summary, WIDTH - 10), body]))
    return [long_string(text)] if text else []


def call(head: str, arguments: Sequence[str], tail: str = "", indent: int = 0) -> str:
    """`head` ends with an opening bracket. The arguments get a line each if they need it."""
    closer = {"(": ")", "[": "]"}[head[-1]]
    line = f"{head}{', '.join(arguments)}{closer}{tail}"
    if len(line) + indent <= WIDTH and "\n" not in line:
        return line
    inner = "".join(textwrap.indent(each, "    ") + ",\n" for each in arguments)
    return f"{head}\n{inner}{closer}{tail}"


def _comment(text: str) -> str:
    """On one line, and with nothing that a linter would take as meant for it."""
    line = " ".join(filter(str.isprintable, text.split()))
    return re.sub(r"#(?= ?(noqa|\w+:))", "", line, flags=re.IGNORECASE)


@dataclass
class ClassSource:
    name: str
    base: str
    keywords: list[str] = field(default_factory=list)
    traits: list[str] = field(default_factory=list)
    doc: list[str] = field(default_factory=list)
    fields: list[str] = field(default_factory=list)
    members: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """Comments on what is missing."""

    def __str__(self) -> str:
        traits = [call("traits=[", self.traits, indent=5)] if self.traits else []
        head = call(f"class {self.name}(", [self.base, *self.keywords, *traits], ":")
        notes = (
            textwrap.fill(
                _comment(each),
                WIDTH - 4,
                initial_indent="# - ",
                subsequent_indent="#   ",
                break_on_hyphens=False,
            )
            for each in self.notes
        )
        missing = ["# Only in C++:", *notes] if self.notes else []
        parts = [self.doc, self.fields, self.members]
        paragraphs = ["\n".join(part) for part in (*parts, missing) if part]
        body = "\n\n".join(paragraphs if any(parts) else [*paragraphs, "pass"])
        return f"{head}\n{textwrap.indent(body, '    ')}"


class ModuleSource:
    def __init__(self) -> None:
        self.names = Names([*IMPORTED, "result_names", "I", "O", "l", *dir(builtins)], prefix="The")
        self._statements: list[object] = []
        self._scope: dict[str, Any] = {"__name__": "trial"}
        run(_PRELUDE, self._scope)
        self.constraint = functools.cache(self._read_constraint)

    def evaluate(self, source: str) -> Any:
        return eval(source, self._scope)

    def _read_constraint(self, source: str) -> Constraint:
        return AnnotationReader(self.evaluate, is_final=True).constraint(self.evaluate(source))

    def is_constraint(self, source: str) -> bool:
        try:
            self.constraint(source)
        except (TypeError, ValueError):
            return False
        return True

    def attempt(self, statement: object) -> str | None:
        """Runs it without keeping it, and returns why it fails, if it does."""
        try:
            run(str(statement), self._scope)
        except (TypeError, ValueError) as error:
            # Without the name of the class, and the excerpt of a format.
            return re.sub(r"^\w+( \('.*?'\))?: ", "", str(error).partition("\n")[0])
        return None

    def add(self, statement: object, has_run: bool = False) -> None:
        if not has_run:
            run(str(statement), self._scope)
        self._statements.append(statement)

    def text(self, title: str) -> str:
        runs = itertools.groupby(map(str, self._statements), lambda x: bool(_ALIAS.match(x)))
        body = "\n\n\n".join(
            ("\n" if are_aliases else "\n\n\n").join(run) for are_aliases, run in runs
        )
        names = (node for node in ast.walk(ast.parse(body)) if isinstance(node, ast.Name))
        used = {name.id for name in names if isinstance(name.ctx, ast.Load)}
        typing: list[str] = [each for each in ("Annotated", "Any", "TypeAlias") if each in used]
        typing += ["TypeVar"] * ("T" in used)
        groups = [
            ["import enum"] * ("enum" in used)
            + ["from collections.abc import Sequence"] * ("Sequence" in used)
            + [f"from typing import {', '.join(typing)}"] * bool(typing),
            ["from mlir import ir"] * ("ir" in used)
            + ["from mlir.dialects import quant"] * ("quant" in used),
            # To some projects it is of the same party as `mlir`, and to others it is not.
            ["# isort: split"] * ("ir" in used or "quant" in used)
            + ["import ext_dialects as ext"]
            + ["from ext_dialects.assembly import result_names"] * ("result_names" in used),
            ['T = TypeVar("T")'] * ("T" in used),
        ]
        # The stubs of MLIR's bindings are unmarked, and lack its quantized types.
        codes = "import-untyped" + ", name-defined" * ("quant" in used)
        settings = [f'# mypy: disable-error-code="{codes}"'] * bool(groups[1])
        # Documentation and the names of parameters are as their authors wrote them.
        rules = ["E501"] * any(len(line) > WIDTH for line in body.split("\n"))
        rules += ["E741"] * bool(re.search(r"^    [IOl]: ", body, re.MULTILINE))
        rules += ["RUF001", "RUF002", "RUF003"] * (not body.isascii())
        settings += [f"# ruff: noqa: {', '.join(rules)}, RUF100"] * bool(rules)
        head = [[long_string(title)], settings, *groups]
        return "\n\n".join("\n".join(group) for group in head if group) + f"\n\n\n{body}\n"
