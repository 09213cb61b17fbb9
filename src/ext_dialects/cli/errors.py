"""How the tool reports what is not a diagnostic of MLIR's."""

from __future__ import annotations

import os
import sys
from typing import Any

from mlir import ir

MLIRError: Any = ir.MLIRError  # type: ignore[attr-defined]
_PACKAGE = os.path.dirname(os.path.dirname(__file__)) + os.sep


class ToolError(Exception):
    """Ends the run with this message and no traceback."""


class AlreadyReported(Exception):
    """Ends the run; its diagnostics have been printed."""


def report(message: object, severity: str = "error") -> None:
    print(f"ext-opt: {severity}: {message}", file=sys.stderr)


def report_exception(error: BaseException) -> None:
    """Prints the traceback from the first frame that is the user's."""
    import traceback

    frames = error.__traceback__
    while frames and frames.tb_frame.f_code.co_filename.startswith(
        (_PACKAGE, "<frozen ", os.path.join(os.path.dirname(os.__file__), "importlib"))
    ):
        frames = frames.tb_next
    traceback.print_exception(type(error), error, frames)
