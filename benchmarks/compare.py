"""Times the same workloads on ext_dialects, upstream's `mlir.dialects.ext` and xDSL.

Each runs in its own process, and they take turns. A ratio is the peer's time over ours in one
round; the table gives the median, then the least and the greatest.
"""

import argparse
import json
import statistics
import subprocess
import sys
from pathlib import Path

WORKER = Path(__file__).parent / "peers" / "worker.py"
PEERS = {"best": "upstream at its best", "upstream": "upstream", "xdsl": "xDSL"}


class Worker:
    def __init__(self, python: str, flavor: str) -> None:
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(
            [python, WORKER, flavor], stdin=pipe, stdout=pipe, text=True
        )
        self.workloads: list[str] = self.read()

    def read(self):
        line = self.process.stdout.readline()
        if not line:
            sys.exit(f"{self.process.args[-1]} exited with {self.process.wait()}")
        return json.loads(line)

    def run(self, workload: str, size: int) -> tuple[float, object]:
        """Microseconds per item, and a summary of the result."""
        print(workload, size, file=self.process.stdin, flush=True)
        return tuple(self.read())


def measure(workers: dict[str, Worker], workload: str, size: int, rounds: int):
    times = {name: [] for name, worker in workers.items() if workload in worker.workloads}
    for _ in range(rounds):
        results = {}
        for name in times:
            time, results[name] = workers[name].run(workload, size)
            times[name].append(time)
        if any(result != results["ours"] for result in results.values()):
            sys.exit(f"the results of {workload} differ: {results}")
    return times


def ratio(ours: list[float], theirs: list[float] | None) -> str:
    if theirs is None:
        return "-"
    ratios = [their / our for our, their in zip(ours, theirs, strict=True)]
    return f"{statistics.median(ratios):.1f}x ({min(ratios):.1f}-{max(ratios):.1f})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer_python", help="a Python that has torch-mlir and xdsl")
    parser.add_argument("workloads", nargs="*", help="default: all")
    parser.add_argument("--size", type=int, default=20_000, help="ops per workload")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--peers", default=",".join(PEERS), help="default: %(default)s")
    parser.add_argument("--json", type=Path, help="also write the times here")
    options = parser.parse_args()

    peers = [name for name in options.peers.split(",") if name]
    workers = {"ours": Worker(sys.executable, "ours")}
    workers |= {name: Worker(options.peer_python, name) for name in peers}
    print("| Workload | µs per item |", " | ".join(PEERS[name] for name in peers), "|")
    print("|---" * (2 + len(peers)) + "|")
    record = {}
    for workload in options.workloads or workers["ours"].workloads:
        times = record[workload] = measure(workers, workload, options.size, options.rounds)
        ratios = " | ".join(ratio(times["ours"], times.get(name)) for name in peers)
        print(f"| {workload} | {statistics.median(times['ours']):.2f} | {ratios} |", flush=True)
    if options.json:
        options.json.write_text(json.dumps(record))


if __name__ == "__main__":
    main()
