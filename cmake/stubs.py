"""Writes the stubs of the native module: `stubs.py LIBRARY DIRECTORY`."""

import importlib.util
import shutil
import sys
from pathlib import Path
from types import ModuleType

import mlir.ir  # noqa: F401 (it loads the libraries that the module links against)
from nanobind.stubgen import StubGen

library, directory = map(Path, sys.argv[1:])
# The packages around it are not installed yet, and stubgen would import them.
for name in ("ext_dialects", "ext_dialects._native"):
    sys.modules[name] = ModuleType(name)
spec = importlib.util.spec_from_file_location("ext_dialects._native._module", library)
module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
spec.loader.exec_module(module)

# They name the packages that export them, which get them from these stubs.
module.VerifyError.__module__ = module.__name__
module.assembly.ParseError.__module__ = module.assembly.__name__

shutil.rmtree(directory, ignore_errors=True)
directory.mkdir(parents=True)
root = directory / "__init__.pyi"
stubs = StubGen(module, recursive=True, include_private=True, output_file=root)
stubs.put(module)
root.write_text(stubs.get(), encoding="utf-8")
# What nanobind did not bind has no annotations, which a user's mypy must not report either.
for path in directory.rglob("*.pyi"):
    text = path.read_text(encoding="utf-8")
    path.write_text(
        f'# mypy: disable-error-code="assignment, no-untyped-def, type-arg"\n{text}',
        encoding="utf-8",
    )
