"""What mypy and pyright make of dialects, with no plugin."""

import functools
import json
import os
import re
import subprocess
import sys

import pytest
from manual import PAGES, blocks
from support import ROOT

TYPED = ROOT / "tests/definition/typed"
MISTAKES = TYPED / "mistakes.py"
EXAMPLES = list((ROOT / "examples").rglob("*.py"))
# The settings that the manual gives.
STOCK = """
[mypy-mlir.*]
follow_untyped_imports = True

[mypy-mlir.dialects.*]
follow_imports = skip
"""
STRICT = "[mypy]\nstrict = True\nuntyped_calls_exclude = mlir\n"
# Pyright refuses `Value[...]`.
MYPY_CONFIG = f"{STRICT}disallow_any_generics = False\n{STOCK}"
LACKING_IN_STOCK_STUBS = ('"OpView" has no attribute', 'Module has no attribute "MLIRError"')


def run(directory, *arguments):
    paths = [ROOT / "src", TYPED, ROOT / "examples/dialects"]
    environment = {
        **os.environ,
        "PYTHONPATH": os.pathsep.join(map(str, paths)),
        # Or it would ask PyPI for its latest version.
        "PYRIGHT_PYTHON_IGNORE_WARNINGS": "1",
    }
    command = [sys.executable, "-m", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, cwd=directory, env=environment)
    assert done.returncode in (0, 1) and done.stdout, done.stdout + done.stderr
    return done.stdout


def mypy(directory, files, config=MYPY_CONFIG):
    (directory / "mypy.ini").write_text(config)
    output = run(directory, "mypy", "--show-absolute-path", *files)
    found = re.findall(r"^(.+?):(\d+): error: (.*)", output, re.MULTILINE)
    return [(path, int(line), message) for path, line, message in found]


def pyright(directory, files):
    output = run(directory, "pyright", "--outputjson", "--pythonpath", sys.executable, *files)
    return [
        (each["file"], each["range"]["start"]["line"] + 1, each["message"])
        for each in json.loads(output)["generalDiagnostics"]
        if each["severity"] == "error"
    ]


@pytest.fixture(scope="module", params=[mypy, pyright])
def errors(request, tmp_path_factory):
    return request.param(tmp_path_factory.mktemp("checker"), [*TYPED.glob("*.py"), *EXAMPLES])


@functools.cache
def marked_lines():
    lines = MISTAKES.read_text().splitlines()
    return {number: line for number, line in enumerate(lines, 1) if line.endswith("# mistake")}


def test_correct_code_and_the_examples_are_accepted(errors):
    assert [error for error in errors if error[0] != str(MISTAKES)] == []


def test_each_mistake_is_flagged(errors):
    flagged = {line: message for path, line, message in errors if path == str(MISTAKES)}
    assert [text for line, text in marked_lines().items() if line not in flagged] == []
    assert [message for line, message in flagged.items() if line not in marked_lines()] == []


def test_mypy_checks_our_classes_even_when_it_skips_mlir(tmp_path):
    config = "[mypy]\nignore_missing_imports = True"
    errors = mypy(tmp_path, [MISTAKES, TYPED / "correct.py"], config)
    flagged = {line for path, line, _ in errors if path == str(MISTAKES)}
    missed = [text for line, text in marked_lines().items() if line not in flagged]
    # The user's own `ir.F32Type` is then Any.
    assert [text for text in missed if "f32)" not in text] == []
    assert flagged <= marked_lines().keys()


def test_toy_needs_no_exemption(tmp_path):
    files = list((ROOT / "examples/dialects/toy").glob("*.py"))
    assert not any("# mypy:" in each.read_text() for each in files)
    assert mypy(tmp_path, files, STRICT + STOCK) == []


def test_the_manual_is_accepted(tmp_path):
    # That page shows what programs for other libraries write.
    for page in (each for each in PAGES if each.name != "migrating.md"):
        source = ""
        for block in blocks(page):
            source += block[source.count("\n") :]
        (tmp_path / f"page_{page.stem.replace('-', '_')}.py").write_text(source)
    config = f"[mypy]\ncheck_untyped_defs = True\nmypy_path = {ROOT}/examples/dialects\n{STOCK}"
    errors = mypy(tmp_path, tmp_path.glob("*.py"), config)
    assert errors and [x for x in errors if not x[2].startswith(LACKING_IN_STOCK_STUBS)] == []


def test_the_correct_code_runs(context, monkeypatch):
    monkeypatch.syspath_prepend(TYPED)
    from correct import build

    assert build(context).operation.verify()
