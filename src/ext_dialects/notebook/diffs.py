"""Unified diffs of printed IR."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator

from .text import NAME, STRING

CONTEXT = 2
# Strings are matched too, so that a percent sign in one is passed over.
_VALUE = re.compile(f"{STRING}|(%{NAME})")
_RESULTS = re.compile(rf" *(%{NAME}(:\d+)?(, | = ))+(?<= = )")


def _values(line: str) -> list[tuple[str, bool]]:
    """Each name, and whether the line defines it: as a result, `%x: type` or `%x = start`."""
    results = _RESULTS.match(line)
    end = results.end() if results else 0
    return [
        (match[1], match.end() < end or line.startswith((":", " ="), match.end()))
        for match in _VALUE.finditer(line)
        if match[1]
    ]


def _without_values(line: str) -> str:
    return _VALUE.sub(lambda match: "%" if match[1] else match[0], line)


def _align(old: list[str], new: list[str]) -> Iterator[tuple[int, int]]:
    """The indices of equal lines. difflib is slow when many are alike, as they are in IR."""
    from rapidfuzz.distance import Indel, Levenshtein

    # The first finds the shortest diff, but needs a bit of memory for each pair of lines.
    measure = Indel if len(old) * len(new) < 10**9 else Levenshtein
    ids: dict[str, int] = {}
    first, second = ([ids.setdefault(line, len(ids)) for line in side] for side in (old, new))
    for block in measure.editops(first, second).as_matching_blocks():
        for offset in range(block.size):
            yield block.a + offset, block.b + offset


def _align_renamed(old: list[str], new: list[str]) -> Iterator[tuple[int, int]]:
    """The same for lines that differ only in what the printer calls their values."""
    renamed: dict[str, str] = {}
    partners = dict(_align(list(map(_without_values, old)), list(map(_without_values, new))))
    for i, line in enumerate(old):
        # What a removed line defines keeps its name, which another function may have used too.
        partner = new[partners[i]] if i in partners else line
        same_operands = True
        for (before, is_defined), (after, _) in zip(_values(line), _values(partner), strict=True):
            if is_defined:
                renamed[before] = after
            elif renamed.get(before, before) != after:
                same_operands = False
        if i in partners and (same_operands or line == partner):
            yield i, partners[i]


def diff(before: str, after: str, exact: bool) -> list[str]:
    """The hunks. A line that has not changed is given as it is in `after`."""
    if before == after:
        return []
    old, new = before.split("\n"), after.split("\n")
    # Each row has the numbers of old and of new lines that come before it.
    rows: list[tuple[int, int, str]] = []
    i = j = 0
    for next_i, next_j in [*(_align if exact else _align_renamed)(old, new), (len(old), len(new))]:
        rows += [(k, j, f"-{old[k]}") for k in range(i, next_i)]
        rows += [(next_i, k, f"+{new[k]}") for k in range(j, next_j)]
        rows += [(next_i, next_j, f" {line}") for line in new[next_j : next_j + 1]]
        i, j = next_i + 1, next_j + 1

    changed = (index for index, row in enumerate(rows) if row[2][0] != " ")
    near = {index + offset for index in changed for offset in range(-CONTEXT, CONTEXT + 1)}
    result = []
    for is_shown, group in itertools.groupby(enumerate(rows), lambda item: item[0] in near):
        if is_shown:
            starts_old, starts_new, lines = zip(*(row for _, row in group), strict=True)
            num_old, num_new = (sum(line[0] != sign for line in lines) for sign in "+-")
            result += [f"@@ -{starts_old[0] + 1},{num_old} +{starts_new[0] + 1},{num_new} @@"]
            result += lines
    return result
