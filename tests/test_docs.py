"""Runs the Python blocks of each page of the manual, in order and in one namespace."""

import re
import sys
import types

import pytest
from support import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^( *)```python\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)


def blocks(page):
    """Each is padded so that a traceback gives its lines in the page."""
    text = page.read_text(encoding="utf-8")
    found = list(BLOCK.finditer(text))
    assert len(found) == len(re.findall(r"^ *```python", text, re.MULTILINE)), "a malformed fence"
    return [
        "\n" * text.count("\n", 0, block.start(2)) + re.sub(f"(?m)^{block[1]}", "", block[2])
        for block in found
    ]


@pytest.mark.isolated
@pytest.mark.parametrize(
    "page", [page for page in PAGES if "```python" in page.read_text("utf-8")], ids=lambda p: p.name
)
def test_the_code_runs(page, monkeypatch, tmp_path):
    # As if in a clone, but what a page writes there is thrown away.
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    module = sys.modules["__main__"] = types.ModuleType("__main__")
    for block in blocks(page):
        exec(compile(block, str(page), "exec"), vars(module))
