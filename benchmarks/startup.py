"""Times `ext-opt` and `xdsl-opt` on a small file, in turns."""

import compileall
import statistics
import subprocess
import sys
import time
from pathlib import Path

DIALECT = Path(__file__).parent.parent / "examples/dialects/myint.py"
SOURCE = b"func.func @f(%x: i32) -> i32 { %0 = arith.addi %x, %x : i32 func.return %0 : i32 }"


def seconds(command):
    start = time.perf_counter()
    subprocess.run(command, input=SOURCE, stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - start


def main():
    # As pip does for xDSL, and for this library unless the install is editable.
    compileall.compile_dir(DIALECT.parents[2] / "src", quiet=1)
    ours = [sys.executable, "-m", "ext_dialects.cli", "--dialect", DIALECT, "--canonicalize"]
    rounds = [(seconds(ours), seconds([sys.argv[1], "-p", "canonicalize"])) for _ in range(11)]
    ratios = [theirs / mine for mine, theirs in rounds]
    print(
        f"ext-opt takes {statistics.median(mine for mine, _ in rounds):.2f} s; xdsl-opt takes "
        f"{statistics.median(ratios):.1f}x ({min(ratios):.1f}-{max(ratios):.1f}) as long"
    )


if __name__ == "__main__":
    main()
