"""Reads an input, and divides it into the parts that are processed by themselves."""

from __future__ import annotations

import codecs
import os
import re
import sys
from collections.abc import Callable, Iterator
from typing import NamedTuple

from mlir import ir

from .._native._module import opt as native
from .errors import AlreadyReported, ToolError

NESTING_LIMIT = 500
ALIAS_NESTING_LIMIT = 2000
_BYTECODE_MAGIC = b"ML\xefR"
_EXCERPT_WIDTH = 80
_LEVELS = {None: None, "all": native.Level.ALL, "only-expected": native.Level.ONLY_EXPECTED}


class Input(NamedTuple):
    name: str
    data: bytes

    @property
    def is_text(self) -> bool:
        return not self.data.startswith(_BYTECODE_MAGIC)

    def split(self, marker: str | None) -> Iterator[Input]:
        """Each part is padded so that its lines and columns are those of the whole."""
        if not (marker and self.is_text):
            yield self
            return
        separator = os.fsencode(marker)
        if len(separator) > 2:
            near_miss = re.escape(separator[:-2]) + b"(?!" + re.escape(separator[-2:]) + b")"
            for match in re.finditer(near_miss, self.data):
                self._diagnose(match.end(), "warning: near miss with file split marker")
        start = 0
        for part in self.data.split(separator):
            column = start - self.data.rfind(b"\n", 0, start) - 1
            padding = b"\n" * self.data.count(b"\n", 0, start) + b" " * column
            yield Input(self.name, padding + part)
            start += len(part) + len(separator)

    def open(self, context: ir.Context, verify_diagnostics: str | None = None) -> native.Source:
        """Takes over the context's diagnostics, until the result is closed."""
        if self.is_text:
            self._check_depth(native.find_nesting_beyond, NESTING_LIMIT, "nesting")
            self._check_depth(
                native.find_alias_beyond, ALIAS_NESTING_LIMIT, "nesting through aliases"
            )
        # Otherwise the stock bindings keep errors for their exceptions.
        context.emit_error_diagnostics = True
        return native.Source(
            context, self.data, os.fsencode(self.name), _LEVELS[verify_diagnostics]
        )

    def _check_depth(self, find: Callable[[bytes, int], int | None], limit: int, what: str) -> None:
        if (offset := find(self.data, limit)) is not None:
            self._diagnose(offset, f"error: {what} is deeper than the limit of {limit}")
            raise AlreadyReported

    def _diagnose(self, offset: int, message: str) -> None:
        line = self.data.count(b"\n", 0, offset) + 1
        start = self.data.rfind(b"\n", 0, offset) + 1
        before = self.data[max(start, offset - _EXCERPT_WIDTH) : offset].decode(errors="replace")
        after = self.data[offset : offset + _EXCERPT_WIDTH].partition(b"\n")[0]
        print(f"{self.name}:{line}:{offset - start + 1}: {message}", file=sys.stderr)
        print(f"{before}{after.decode(errors='replace')}\n{' ' * len(before)}^", file=sys.stderr)


def read_input(path: str) -> Input:
    """`-` is standard input."""
    try:
        if path == "-":
            read = Input("<stdin>", sys.stdin.buffer.read())
        else:
            with open(path, "rb") as file:
                read = Input(path, file.read())
    except OSError as error:
        raise ToolError(f"cannot open input file '{path}': {error.strerror}") from None
    if not read.is_text:
        return read
    return Input(read.name, re.sub(b"\r\n?", b"\n", read.data.removeprefix(codecs.BOM_UTF8)))
