"""Text in Graphviz's language, DOT, and drawing it."""

import re
import subprocess
import sys

from .text import shorten

MAX_LABEL = 72
MAX_SECONDS = 20
STYLE = """\
graph [fontname = Courier, fontsize = 10, labeljust = l, color = gray60, ranksep = 0.3];
node [fontname = Courier, fontsize = 10, height = 0.1, width = 0.1];
edge [fontname = Courier, fontsize = 9, arrowsize = 0.7];
"""
_DRAW = """\
import sys, pygraphviz
graph = pygraphviz.AGraph(string=sys.stdin.buffer.read().decode())
sys.stdout.buffer.write(graph.draw(format="svg", prog="dot"))
"""


def escape(text: str) -> str:
    """One short line that means itself between quotes, in a plain label or in a record."""
    line = shorten(re.sub(r"\n *", " ", text), MAX_LABEL)
    line = "".join(char if char.isprintable() else "\ufffd" for char in line)
    return re.sub(r'[\\"{}|<>]|(?<= ) ', r"\\\g<0>", line).replace("&", "&amp;")


def to_svg(dot: str) -> str:
    # A layout cannot be interrupted, and its time is hard to foresee, so it gets its own process.
    command = [sys.executable, "-P", "-c", _DRAW]
    try:
        done = subprocess.run(command, input=dot.encode(), capture_output=True, timeout=MAX_SECONDS)
    except subprocess.TimeoutExpired:
        raise TimeoutError(
            f"Graphviz found no layout in {MAX_SECONDS} seconds; draw a smaller op"
        ) from None
    if done.returncode:
        reason = done.stderr.decode(errors="replace")
        raise RuntimeError(f"Graphviz failed with exit code {done.returncode}:\n{reason}")
    return done.stdout.decode()
