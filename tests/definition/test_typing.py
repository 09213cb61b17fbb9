"""What mypy and pyright make of dialects, with no plugin."""

import functools
import json
import os
import re
import subprocess
import sys

import pytest
from support import ROOT

TYPED = ROOT / "tests/definition/typed"
MISTAKES = TYPED / "mistakes.py"
EXAMPLES = list((ROOT / "examples").rglob("*.py"))
MYPY_CONFIG = """
[mypy]
strict = True
# The stock dialects have no annotations, and pyright refuses `Value[...]`.
untyped_calls_exclude = mlir
disallow_any_generics = False

[mypy-mlir.*]
follow_untyped_imports = True
"""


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


def test_the_correct_code_runs(context, monkeypatch):
    monkeypatch.syspath_prepend(TYPED)
    from correct import build

    assert build(context).operation.verify()
