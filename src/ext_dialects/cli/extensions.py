"""Finds the dialects and passes that `--dialect` names, and those of installed packages.

Paths are strings here, since importing `pathlib` takes longer than a small input does.
"""

from __future__ import annotations

import glob
import importlib
import importlib.util
import os
import sys
from argparse import Namespace
from dataclasses import dataclass, field
from types import ModuleType
from typing import TYPE_CHECKING

from mlir import ir

from ..dialect import Dialect
from ..dialect.loading import with_dependencies
from ..passes import Pass
from .errors import AlreadyReported, MLIRError, ToolError, report, report_exception
from .inputs import read_input

if TYPE_CHECKING:
    from ..ods.importing import Imported

ENTRY_POINT_GROUP = "ext_dialects.dialects"


@dataclass
class Extensions:
    dialects: list[type[Dialect]] = field(default_factory=list)
    passes: list[Pass] = field(default_factory=list)

    def add(self, offered: object) -> bool:
        """Takes a dialect or a pass, or those in a module or a list. False if there are none."""
        items = offered if isinstance(offered, list) else [offered]
        if isinstance(offered, ModuleType):
            items = list(vars(offered).values())
        dialects = [x for x in items if isinstance(x, type) and issubclass(x, Dialect)]
        dialects = [dialect for dialect in dialects if dialect is not Dialect]
        passes = [item for item in items if isinstance(item, Pass)]
        self.dialects = list(dict.fromkeys(self.dialects + dialects))
        self.passes = list(dict.fromkeys(self.passes + passes))
        return bool(dialects or passes)

    def namespaces(self) -> set[str]:
        return {each.name for dialect in self.dialects for each in with_dependencies(dialect)}


def find_named(options: Namespace) -> Extensions:
    found = Extensions()
    for source in options.dialect:
        if not found.add(_read_ods(source, options) if source.endswith(".td") else _read(source)):
            raise ToolError(f"'{source}' defines no dialect and no pass")
    return found


def with_installed(named: Extensions) -> Extensions:
    """Adds what entry points offer. A named dialect or pass hides an installed one of its name."""
    if not _may_have_entry_points():
        return named
    from importlib.metadata import entry_points

    installed = Extensions()
    for entry in entry_points(group=ENTRY_POINT_GROUP):
        try:
            if not installed.add(entry.load()):
                report(f"the entry point '{entry.name}' offers no dialect and no pass", "warning")
        except Exception as error:
            # One broken package must not take the tool away from all others.
            report(f"cannot load the entry point '{entry.name}' ({entry.value})", "warning")
            report_exception(error)
    taken = named.namespaces() if installed.dialects else set()
    dialects = [dialect for dialect in installed.dialects if dialect.name not in taken]
    return Extensions(named.dialects + dialects, installed.passes + named.passes)


def _may_have_entry_points() -> bool:
    """Importing `importlib.metadata` takes longer than a small input does, so look first."""
    for directory in filter(os.path.isdir, map(os.path.abspath, sys.path)):
        for listing in glob.iglob("*-info/entry_points.txt", root_dir=directory):
            with open(os.path.join(directory, listing), "rb") as file:
                if ENTRY_POINT_GROUP.encode() in file.read():
                    return True
    return False


def _is_package(path: str) -> bool:
    return os.path.isfile(os.path.join(path, "__init__.py"))


def _read(source: str) -> object:
    suffix = os.path.splitext(source)[1]
    if suffix == ".py" or _is_package(source):
        if not os.path.exists(source):
            raise ToolError(f"cannot open dialect file '{source}': No such file or directory")
        return _import_path(os.path.abspath(source))
    is_name = all(part.isidentifier() for part in source.split("."))
    if os.path.isfile(source) or not is_name or suffix in (".irdl", ".mlir"):
        return _read_irdl(source)
    _search(os.getcwd())
    try:
        return importlib.import_module(source)
    except ModuleNotFoundError as error:
        if not f"{source}.".startswith(f"{error.name}."):
            raise
        raise ToolError(f"'{source}' is neither a file nor a module that can be imported") from None


def _search(directory: str) -> None:
    # Last, so that a file such as cmath.py does not hide a standard module.
    if directory not in sys.path:
        sys.path.append(directory)


def _import_path(path: str) -> ModuleType:
    """Imports it by the name that its neighbours would use, so that all share its classes."""
    directory, top = os.path.split(path.removesuffix(os.sep + "__init__.py"))
    inner: list[str] = []
    while _is_package(directory) and os.path.basename(directory):
        inner.insert(0, os.path.splitext(top)[0])
        directory, top = os.path.split(directory)
    _search(directory)
    file = os.path.join(directory, top)
    if os.path.isdir(file):
        file = os.path.join(file, "__init__.py")
    name = os.path.splitext(top)[0]
    if not _is_found_as(name, file):
        name = f"_ext_opt_{os.fsencode(file).hex()}"
        if name not in sys.modules:
            spec = importlib.util.spec_from_file_location(name, file)
            assert spec and spec.loader
            sys.modules[name] = importlib.util.module_from_spec(spec)
            spec.loader.exec_module(sys.modules[name])
    return importlib.import_module(".".join([name, *inner]))


def _is_found_as(name: str, file: str) -> bool:
    spec = importlib.util.find_spec(name) if name.isidentifier() and name != "__main__" else None
    return bool(spec and spec.origin and os.path.realpath(spec.origin) == os.path.realpath(file))


def import_ods(path: str, options: Namespace) -> Imported:
    from ..ods.importing import import_dialect

    try:
        return import_dialect(path, options.include_dirs, options.dialect_name)
    except ValueError as error:
        raise ToolError(str(error)) from None


def _read_ods(path: str, options: Namespace) -> type[Dialect]:
    imported = import_ods(path, options)
    if count := len(imported.losses):
        message = f"'{path}' has C++ that is not run, in {count} places; --emit-python lists them"
        report(message, "warning")
    return imported.run()


def _read_irdl(path: str) -> list[type[Dialect]]:
    from ..irdl import from_irdl

    source = read_input(path).open(ir.Context())
    try:
        # from_irdl verifies it, after ruling out what would abort the verifier.
        module = source.parse(verify=False)
        if module is None:
            raise AlreadyReported
        return from_irdl(module)
    except MLIRError:
        raise AlreadyReported from None
    except ValueError as error:
        raise ToolError(str(error)) from None
    finally:
        source.close()
