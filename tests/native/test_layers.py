"""Includes run down the layers of the native module. import-linter checks those of Python."""

import graphlib
import re

import pytest
from support import ROOT

NATIVE = ROOT / "src/ext_dialects/_native"
# The lowest first. Files directly in a half, other than its module, are below all of its folders.
LAYERS = [
    *(f"core/{name}" for name in ("", "compat", "runtime", "ir", "traits", "assembly")),
    *(f"core/{name}" for name in ("assembly/forms", "rewrite", "rules", "transform", "tools")),
    "core/analysis",
    *(f"bindings/{name}" for name in ("", "compat", "handles", "runtime", "guards", "definition")),
    *(f"bindings/{name}" for name in ("traits", "assembly", "rewrite", "rules", "transform")),
    "bindings/analysis",
    "bindings/tools",
]
SOURCES = {
    path.relative_to(NATIVE).as_posix(): path.read_text()
    for path in NATIVE.rglob("*")
    if path.suffix in (".h", ".cpp")
}
INCLUDES = {
    name: re.findall(r'#include "((?:core|bindings)/.*)"', text) for name, text in SOURCES.items()
}


def rank(name):
    if name == "bindings/module.cpp":
        return len(LAYERS) - 1
    if name == "core/compat/type_names.h":
        # It comes before all of MLIR's headers.
        return 0
    half, *folders, _ = name.split("/")
    return LAYERS.index(f"{half}/{'/'.join(folders)}")


def test_no_include_goes_up():
    assert {rank(name) for name in SOURCES} == set(range(len(LAYERS)))
    assert [
        (name, header)
        for name, headers in INCLUDES.items()
        for header in headers
        if rank(header) > rank(name)
    ] == []


def test_headers_form_no_cycle():
    assert len(list(graphlib.TopologicalSorter(INCLUDES).static_order())) == len(SOURCES)


@pytest.mark.parametrize(
    "sign",
    [r"EXT_PRIVATE_MEMBER\(", "nb::detail", r"\b_Py[A-Z]", r"interpose\(", r"exchange\(\s*\S*tp_"],
)
def test_private_parts_are_reached_only_in_compat(sign):
    folders = {name.split("/")[1] for name, text in SOURCES.items() if re.search(sign, text)}
    assert folders == {"compat"}
