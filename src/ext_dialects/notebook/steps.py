"""What each pass of a pipeline changed."""

from __future__ import annotations

import functools
import itertools
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from html import escape
from typing import Any, TypeAlias

from mlir.passmanager import PassManager

from .._native._module import notebook as native
from ..passes import Pass
from ..runtime.stock import ir
from .diffs import diff
from .extra import require
from .markup import bundle, pre, remarks
from .text import MAX_ELEMENTS, MAX_LINES, cut
from .walking import Op, blocks_of, ops_of, to_operation

Pipeline: TypeAlias = "PassManager | Pass | str | Iterable[Pass | str]"

MAX_STEPS = 100
MAX_LINES_OF_EACH = 200
# Translucent, so that they tint a light or a dark background.
_RED, _GREEN = "rgba(255, 70, 70, 0.16)", "rgba(40, 190, 80, 0.16)"
_TINTS = {"-": _RED, "+": _GREEN, "@": "rgba(128, 128, 128, 0.12)", " ": "transparent"}


@dataclass(frozen=True)
class Step:
    """One pass on one op."""

    name: str
    op: str
    """Such as "func.func @main"."""
    depth: int
    """How many passes were running this one, as `inline` runs `canonicalize`."""
    before: str = field(repr=False)
    after: str | None = field(repr=False)
    """None if the pass failed."""
    _attributes_differ: bool = field(repr=False)
    _exact: bool = field(repr=False)

    @property
    def failed(self) -> bool:
        return self.after is None

    @property
    def changed(self) -> bool:
        return not self.failed and (self.before != self.after or self._attributes_differ)

    @functools.cached_property
    def diff(self) -> list[str]:
        """The lines of a unified diff, with no file names."""
        return [] if self.after is None else diff(self.before, self.after, self._exact)

    def _outcome(self) -> str:
        if self.diff:
            added, removed = (sum(line[0] == sign for line in self.diff) for sign in "+-")
            return f"+{added} -{removed}"
        if self.changed:
            return "changed only what is elided, or the names of values"
        return "failed" if self.failed else "no change"

    def _heading(self) -> str:
        return f"{'  ' * self.depth}{self.name} on {self.op}: {self._outcome()}"

    def __str__(self) -> str:
        return "\n".join([self._heading(), *self.diff])

    def _plain(self, limit: int) -> str:
        lines, notes = cut(self.diff, limit)
        return "\n".join([self._heading(), *lines, *notes])

    def _html(self, limit: int) -> str:
        from .lexer import highlight_lines

        title = f"<b>{escape(self.name)}</b> on <code>{escape(self.op)}</code>: {self._outcome()}"
        margin = f'style="margin: 4px 0 4px {2 * self.depth}em"'
        if not self.diff:
            return f"<div {margin}>{title}</div>"
        lines, notes = cut(self.diff, limit)
        rows = "".join(
            pre(line if line[0] == "@" else line[0] + code, _TINTS[line[0]])
            for line, code in zip(lines, highlight_lines([each[1:] for each in lines]), strict=True)
        )
        return f"<details open {margin}><summary>{title}</summary>{rows}{remarks(notes)}</details>"

    def _repr_mimebundle_(self, **options: object) -> dict[str, str]:
        return bundle(self._plain(MAX_LINES), lambda: self._html(MAX_LINES))


@dataclass(frozen=True)
class Changes:
    """The steps of a pipeline, up to the first that failed."""

    steps: Sequence[Step]
    error: Exception | None
    _result: ir.Operation = field(repr=False)

    @property
    def result(self) -> ir.Operation:
        """The copy that the passes ran on. Raises `error` if there is one."""
        if self.error:
            raise self.error
        return self._result

    def _ending(self) -> list[str]:
        if self.error:
            return f"{type(self.error).__name__}: {self.error}".split("\n")
        return [] if self.steps else ["No pass ran."]

    def __str__(self) -> str:
        return "\n".join([*map(str, self.steps), *self._ending()])

    def _repr_mimebundle_(self, **options: object) -> dict[str, str]:
        steps, (ending, notes) = self.steps, cut(self._ending(), MAX_LINES_OF_EACH)
        if len(steps) > MAX_STEPS:
            steps = [step for step in steps if step.changed or step.failed]
            steps = [step for index, step in enumerate(steps) if index < MAX_STEPS or step.failed]
            notes.append(
                f"Of {len(self.steps):,} steps, only the first {MAX_STEPS} that changed the IR, "
                "and any that failed, are shown."
            )

        def to_html() -> str:
            end = pre(escape("\n".join(ending)), _RED) if ending else ""
            return "".join(step._html(MAX_LINES_OF_EACH) for step in steps) + end + remarks(notes)

        plain = [step._plain(MAX_LINES_OF_EACH) for step in steps]
        return bundle("\n".join(plain + ending + notes), to_html)


def _copy(op: ir.Operation) -> ir.Operation:
    """The same op in a copy of all that is around it, where a pass may look up symbols."""
    parent: Any = op.parent
    if parent is None:
        return op.clone(ip=False).operation

    def children(holder: Any) -> list[ir.Operation]:
        return [each for block in blocks_of(holder) for each in ops_of(block)]

    return children(_copy(parent))[children(parent).index(op)]


def _is_balanced(text: str) -> bool:
    return min(itertools.accumulate((c == "(") - (c == ")") for c in f" {text}")) == 0


def _to_manager(pipeline: Pipeline, op: ir.Operation) -> PassManager:
    if isinstance(pipeline, PassManager):
        return pipeline
    manager = PassManager(op.name, op.context)
    is_single = isinstance(pipeline, str) or not isinstance(pipeline, Iterable)
    items: Any = [pipeline] if is_single else pipeline
    for item in items:
        if isinstance(item, str):
            # The op's own name around the passes is their anchor, and does not nest them.
            anchored = re.fullmatch(rf"\s*{re.escape(op.name)}\s*\((.*)\)\s*", item, re.DOTALL)
            item = anchored[1] if anchored and _is_balanced(anchored[1]) else item
        elif not isinstance(item, Pass):
            raise TypeError(f"a pipeline is made of text and Pass objects, but got {item!r}")
        manager.add(item)
    return manager


def changes(pipeline: Pipeline, op: Op, *, exact: bool = False) -> Changes:
    """Runs the pipeline on a copy of the module or op, and shows what each pass changed.

    A line whose values have only been renumbered counts as unchanged, unless `exact` is set.
    """
    require("pygments", "rapidfuzz")
    copy = _copy(to_operation(op))
    manager, context, error = _to_manager(pipeline, copy), copy.context, None
    # On one thread the steps have an order, and printing can call verifiers that are in Python.
    had_threads = context.get_num_threads() > 1
    try:
        context.enable_multithreading(False)
    except RuntimeError:
        raise RuntimeError("changes() cannot be called from a pass or a callback") from None
    recording = native.Recording(manager, copy, MAX_ELEMENTS)
    try:
        manager.run(copy)
    except Exception as failure:
        error = failure
    finally:
        steps = recording.finish(functools.partial(Step, _exact=exact))
        context.enable_multithreading(had_threads)
    if error and not steps:
        raise error
    return Changes(steps, error, copy)
