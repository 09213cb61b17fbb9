"""Printed IR, and how much of it is shown."""

MAX_ELEMENTS = 64
MAX_LINES = 1000
MAX_WIDTH = 500

NAME = r"[\w$.-]+"
STRING = r'"(?:[^"\\\n]|\\.)*"'


def shorten(line: str, width: int) -> str:
    return line if len(line) <= width else f"{line[:width]}…"


def cut(lines: list[str], limit: int = MAX_LINES) -> tuple[list[str], list[str]]:
    """What to show of the lines, and notes on what that leaves out."""
    shown, notes = lines[:limit], []
    if len(lines) > limit:
        notes.append(f"Only the first {limit:,} of {len(lines):,} lines are shown.")
    if any(len(line) > MAX_WIDTH for line in shown):
        notes.append(f"Lines are cut at {MAX_WIDTH} characters.")
    if any("dense_resource<" in line for line in shown):
        notes.append(f"Resources, and constants of more than {MAX_ELEMENTS} elements, are elided.")
    return [shorten(line, MAX_WIDTH) for line in shown], notes
