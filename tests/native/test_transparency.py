"""A correct program over the stock bindings sees the same with and without this library."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from stock_programs import STEPS

BATCHES, PROGRAMS = (40, 250) if os.environ.get("SOAK") else (2, 60)


def trace(first, *imports):
    script = Path(__file__).with_name("stock_programs.py")
    command = [sys.executable, script, str(first), str(PROGRAMS), *imports]
    done = subprocess.run(command, capture_output=True, text=True, timeout=600)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.splitlines()


@pytest.mark.parametrize("first", range(0, BATCHES * PROGRAMS, PROGRAMS))
def test_random_programs(first):
    stock = trace(first)
    assert {word for line in stock for word in line.split()[1:2]} >= set(STEPS)
    for ours, theirs in zip(trace(first, "ext_dialects"), stock, strict=True):
        assert ours == theirs
