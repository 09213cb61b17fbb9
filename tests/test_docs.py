"""Runs the Python blocks of each page of the manual, in order and in one namespace."""

import sys
import types

import pytest
from manual import PAGES, blocks
from support import ROOT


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
