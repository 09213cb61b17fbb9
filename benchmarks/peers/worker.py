"""Runs workloads for `compare.py`: reads "name size" lines, and answers each with JSON."""

import gc
import importlib
import json
import sys
import time

# Small workloads are repeated until they have covered this many items.
LEAST_ITEMS = 5_000


class Stopwatch:
    """Times a `with` block. A workload sets `items` if they are not as many as its size."""

    def __init__(self) -> None:
        self.seconds = 0.0
        self.items: int | None = None

    def __enter__(self) -> None:
        self.start = time.process_time()

    def __exit__(self, *exception: object) -> None:
        self.seconds += time.process_time() - self.start


def main() -> None:
    module = importlib.import_module("on_xdsl" if sys.argv[1] == "xdsl" else "on_mlir")
    print(json.dumps(list(module.WORKLOADS)), flush=True)
    for line in sys.stdin:
        name, size = line.split()
        watch, repeats = Stopwatch(), max(1, LEAST_ITEMS // int(size))
        gc.collect()
        for _ in range(repeats):
            result = module.run(name, int(size), watch)
        print(
            json.dumps([1e6 * watch.seconds / (repeats * (watch.items or int(size))), result]),
            flush=True,
        )


if __name__ == "__main__":
    main()
