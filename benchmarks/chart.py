"""Draws the times that `compare.py --json` wrote: `chart.py times.json chart.svg`."""

import json
import statistics
import sys
from pathlib import Path

from matplotlib import pyplot

PEERS = {"best": ("upstream at its best", "#1f77b4", "o"), "xdsl": ("xDSL", "#d95f02", "s")}


def main():
    record = json.loads(Path(sys.argv[1]).read_text())
    pyplot.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "speed"})
    figure, axes = pyplot.subplots(figsize=(7, 7), layout="constrained")
    for peer, (label, color, marker) in PEERS.items():
        points = [
            (statistics.median(a / b for a, b in zip(times[peer], times["ours"], strict=True)), row)
            for row, times in enumerate(record.values())
            if peer in times
        ]
        axes.scatter(*zip(*points, strict=True), label=label, color=color, marker=marker)
    axes.axvline(1, color="black", linewidth=1)
    axes.set_xscale("log")
    axes.set_xticks(
        ticks := [0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 50, 100], [f"{tick}x" for tick in ticks]
    )
    axes.set_yticks(range(len(record)), list(record))
    axes.invert_yaxis()
    axes.grid(alpha=0.3)
    axes.set_xlabel("The peer's time over ours; right of 1x, we are faster")
    figure.legend(loc="outside upper right", ncols=2)
    figure.savefig(sys.argv[2], metadata={"Date": None})


if __name__ == "__main__":
    main()
