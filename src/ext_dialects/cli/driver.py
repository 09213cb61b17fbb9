"""The tool from its arguments to its exit code."""

from __future__ import annotations

import gc
import os
import signal
import sys
from argparse import Namespace
from collections.abc import Sequence

from mlir import ir

from .. import _native
from .._native._module import opt as native
from .errors import AlreadyReported, ToolError, report, report_exception
from .extensions import Extensions, find_named, import_ods, with_installed
from .inputs import read_input
from .options import parse_options, write_help
from .pipeline import process


def script() -> int:
    """`main`, for a process that does nothing else."""
    code = main()
    # Spares the exit its collections, which would go over all that was imported.
    gc.freeze()
    return code


def main(arguments: Sequence[str] | None = None) -> int:
    """Runs `ext-opt`, and returns its exit code."""
    try:
        return 0 if _run(parse_options(sys.argv[1:] if arguments is None else arguments)) else 1
    except AlreadyReported:
        pass
    except ToolError as error:
        report(error)
    except BrokenPipeError:
        # Keeps Python from complaining when it flushes the stream at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except Exception as error:
        report_exception(error)
    return 1


class _Output:
    """Standard output gets each part at once; a file gets nothing until `commit`."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._parts: list[bytes] = []

    def write(self, data: bytes) -> None:
        if self._path != "-":
            self._parts.append(data)
            return
        sys.stdout.flush()
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()

    def commit(self) -> None:
        if self._path == "-":
            return
        try:
            with open(self._path, "wb") as file:
                file.writelines(self._parts)
        except OSError as error:
            raise ToolError(f"cannot write output file '{self._path}': {error.strerror}") from None


def _run(options: Namespace) -> bool:
    output = _Output(options.output)
    if options.emit_python:
        output.write(_write_python(options).encode())
        output.commit()
        return True
    named = find_named(options)
    if options.help:
        print(write_help(with_installed(named).passes))
        return True
    if options.describes:
        output.write(_describe(named, options).encode())
    elif not _optimize(with_installed(named), options, output):
        return False
    output.commit()
    return True


def _write_python(options: Namespace) -> str:
    if len(options.dialect) != 1 or not options.dialect[0].endswith(".td"):
        raise ToolError("--emit-python needs exactly one --dialect, which is a .td file")
    imported = import_ods(options.dialect[0], options)
    for loss in imported.losses:
        report(loss, "warning")
    return imported.source


def _describe(named: Extensions, options: Namespace) -> str:
    if not named.dialects:
        raise ToolError("name the dialect to describe with --dialect")
    if options.emit_markdown:
        from ..dialect.markdown import write_reference

        return write_reference(named.dialects, named.passes)

    if options.emit_ods and len(named.dialects) > 1:
        names = ", ".join(repr(each.name) for each in named.dialects)
        raise ToolError(f"--emit-ods writes one dialect, but got {names}")
    result: object
    try:
        if options.emit_ods:
            from ..ods.exporting import export as export_ods

            result, losses = export_ods(named.dialects[0])
        else:
            from ..irdl.exporting import export

            result, losses = export(named.dialects)
    except ValueError as error:
        raise ToolError(str(error)) from None
    for loss in losses:
        report(loss, "warning")
    return str(result)


def _optimize(extensions: Extensions, options: Namespace, output: _Output) -> bool:
    _register_passes(extensions, options)
    if options.list_passes:
        native.print_passes()
        return True
    if options.show_dialects:
        stock = _native.dialect_names(ir.get_dialect_registry())  # type: ignore[attr-defined, no-untyped-call]
        print("Available Dialects:", ",".join(sorted({*stock, *extensions.namespaces()})))
        return True
    succeeded = True
    for index, part in enumerate(read_input(options.input).split(options.split_input_file)):
        if index and options.output_split_marker:
            output.write(os.fsencode(options.output_split_marker) + b"\n")
        data, is_good = process(part, extensions, options)
        output.write(data)
        succeeded &= is_good
    return succeeded


def _register_passes(extensions: Extensions, options: Namespace) -> None:
    try:
        for each in extensions.passes:
            each.register()
    except ValueError as error:
        raise ToolError(str(error)) from None
    for name, _ in options.passes:
        if not (name.isascii() and native.has_pass(name)):
            raise ToolError(f"'--{name}' is no flag and no pass; see --help and --list-passes")
