"""No stock pass may abort on our ops, unless it also does on the stock ops like them.

`make soak` sets SOAK to try every pass; otherwise only those that ask the most of an op are tried.
"""

import contextlib
import faulthandler
import os
import re
import signal

import pytest
from ext_opt import ext_opt
from mlir import ir
from support import run_passes
from twins import BODIES, Ours, twins

DEMANDING = [
    *(
        "affine-loop-fusion",
        "buffer-deallocation-pipeline",
        "buffer-hoisting",
        "convert-to-llvm",
        "inline",
    ),
    *("lift-cf-to-scf", "mem2reg", "one-shot-bufferize", "promote-buffers-to-stack"),
    *("remove-dead-values", "sroa"),
]
ANCHORS = ["{}", "any({})", "func.func({})"]


def all_passes():
    return sorted(
        set(re.findall(r"^  --([\w-]+)", ext_opt("--list-passes").stdout.decode(), re.MULTILINE))
    )


@pytest.fixture(scope="module")
def loaded():
    context = ir.Context()
    Ours.load(context=context)
    context.load_all_available_dialects()
    context.enable_multithreading(False)
    return context


def survives(context, cases, folder):
    """Whether a child process gets through those pipelines and texts. An error is fine."""
    if (child := os.fork()) == 0:
        try:
            faulthandler.disable()
            signal.signal(signal.SIGALRM, signal.SIG_DFL)
            signal.alarm(30)
            # Some passes print, or write files.
            os.environ["TMPDIR"] = str(folder)
            os.chdir(folder)
            for stream in (1, 2):
                os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
            for pipeline, text in cases:
                with contextlib.suppress(ir.MLIRError, ValueError):
                    run_passes(ir.Module.parse(text, context), pipeline)
            os._exit(0)
        finally:
            os._exit(1)
    return os.waitpid(child, 0)[1] == 0


@pytest.fixture(scope="module")
def modules(loaded):
    valid = []
    for label, ours, stock in twins():
        ir.Module.parse(stock, loaded)
        with contextlib.suppress(ir.MLIRError):
            ir.Module.parse(ours, loaded)
            valid.append((label, ours, stock))
    labels = {label for label, _, _ in valid}
    assert labels >= {f"{name}, our ops and functions" for name in BODIES}
    return valid


@pytest.mark.parametrize("name", all_passes() if os.environ.get("SOAK") else DEMANDING)
def test_no_abort_is_ours_alone(loaded, modules, name, tmp_path):
    cases = [(anchor.format(name), *twin) for anchor in ANCHORS for twin in modules]
    if survives(loaded, [(pipeline, ours) for pipeline, _, ours, _ in cases], tmp_path):
        return
    assert [
        f"{pipeline} on {label}"
        for pipeline, label, ours, stock in cases
        if not survives(loaded, [(pipeline, ours)], tmp_path)
        and survives(loaded, [(pipeline, stock)], tmp_path)
    ] == []
