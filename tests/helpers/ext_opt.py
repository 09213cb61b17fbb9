"""Runs `ext-opt` in a forked child: as good as a new process, without the start-up."""

import multiprocessing
import os
import subprocess
import sys
import tempfile

from ext_dialects.cli import main

TIME_LIMIT = 60


def ext_opt(*arguments, input=b"", cwd=None):
    """As `subprocess.run` with bytes captured, except that `stderr` is text."""
    with (
        tempfile.TemporaryFile() as stdin,
        tempfile.TemporaryFile() as stdout,
        tempfile.TemporaryFile() as stderr,
    ):
        stdin.write(input.encode() if isinstance(input, str) else input)
        stdin.seek(0)

        def child():
            for number, file in enumerate((stdin, stdout, stderr)):
                os.dup2(file.fileno(), number)
            sys.stdin = os.fdopen(0, closefd=False)
            sys.stdout = os.fdopen(1, "w", closefd=False)
            sys.stderr = os.fdopen(2, "w", buffering=1, closefd=False, errors="backslashreplace")
            os.chdir(cwd or ".")
            sys.exit(main([str(argument) for argument in arguments]))

        process = multiprocessing.get_context("fork").Process(target=child)
        process.start()
        process.join(TIME_LIMIT)
        process.kill()
        process.join()
        stdout.seek(0)
        stderr.seek(0)
        errors = stderr.read().decode(errors="replace")
        return subprocess.CompletedProcess(arguments, process.exitcode, stdout.read(), errors)
