"""Times `ext-opt` and `xdsl-opt` on a small file, in turns."""

import compileall
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from ext_dialects._native import _module

DIALECT = Path(__file__).parent.parent / "examples/dialects/myint.py"
SOURCE = b"func.func @f(%x: i32) -> i32 { %0 = arith.addi %x, %x : i32 func.return %0 : i32 }"


def seconds(command):
    start = time.perf_counter()
    subprocess.run(command, input=SOURCE, stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - start


def install_copy(directory):
    """As pip installs xDSL: plain files with their bytecode. Returns code that runs the copy."""
    package = Path(directory, "ext_dialects")
    shutil.copytree(DIALECT.parents[2] / "src/ext_dialects", package)
    shutil.copy(_module.__file__, package / "_native")
    compileall.compile_dir(package, quiet=1)
    # The finder of an editable install adds to each import.
    return f"""import sys
sys.meta_path[:] = [each for each in sys.meta_path if "editable" not in each.__module__]
sys.path.insert(0, {directory!r})
from ext_dialects.cli import script
sys.exit(script())"""


def main():
    with tempfile.TemporaryDirectory() as directory:
        ours = [
            sys.executable,
            "-c",
            install_copy(directory),
            "--dialect",
            DIALECT,
            "--canonicalize",
        ]
        theirs = [sys.argv[1], "-p", "canonicalize"]
        rounds = [(seconds(ours), seconds(theirs)) for _ in range(21)]
    ratios = [theirs / mine for mine, theirs in rounds]
    print(
        f"ext-opt takes {statistics.median(mine for mine, _ in rounds):.2f} s; xdsl-opt takes "
        f"{statistics.median(ratios):.1f}x ({min(ratios):.1f}-{max(ratios):.1f}) as long"
    )


if __name__ == "__main__":
    main()
