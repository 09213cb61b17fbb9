"""Writes the enums of ODS as Python's."""

from __future__ import annotations

from ..exchange.names import Names
from .defaults import is_empty, unescaped
from .source import ClassSource, ModuleSource, call, docstring, quoted
from .tablegen import Record

# Members of every enum, and names that a linter takes for digits.
_TAKEN = ("name", "value", "mro", "I", "O", "l")


def keyword_of(case: Record) -> str:
    text: str = case["str"] if case["str"] is not None else case["symbol"]
    # It is pasted into a string in C++.
    return unescaped(text) or text


def cases_in(code: str, info: Record) -> list[Record] | None:
    """Those that C++ such as `Flags::a | Flags::b` names; None if it is anything else."""
    by_symbol = {case["symbol"]: case for case in info["enumerants"]}
    if is_empty(code, info["className"]):
        return [case for case in info["enumerants"] if case["value"] == 0][:1] or None
    cases = [by_symbol.get(each.strip().rpartition("::")[2]) for each in code.split("|")]
    return None if None in cases else [case for case in cases if case]


class Enums:
    def __init__(self, module: ModuleSource) -> None:
        self._module = module
        self._written: dict[tuple[str, str], tuple[str, dict[str, str]] | None] = {}

    def name_of(self, info: Record) -> str | None:
        """None if Python has no such enum."""
        written = self._write_once(info)
        return written[0] if written else None

    def member(self, code: str, info: Record) -> str | None:
        written, cases = self._write_once(info), cases_in(code, info)
        if not (written and cases):
            return None
        return " | ".join(f"{written[0]}.{written[1][case['symbol']]}" for case in cases)

    def _write_once(self, info: Record) -> tuple[str, dict[str, str]] | None:
        key = (info["cppNamespace"], info["className"])
        if key not in self._written:
            self._written[key] = self._write(info)
        return self._written[key]

    def _write(self, info: Record) -> tuple[str, dict[str, str]] | None:
        is_flag, cases = info.is_a("BitEnumBase", "BitEnumAttr"), info["enumerants"]
        width = info["bitwidth"] or 32
        values = {
            case: case["value"] % (1 << width) if is_flag else case["value"] for case in cases
        }
        groups = [case for case in cases if is_flag and values[case].bit_count() > 1]
        prints_groups = info["printBitEnumPrimaryGroups"]
        if prints_groups:
            # They are printed in the order of the members, and ODS takes the last first.
            cases = [*reversed(groups), *(case for case in cases if case not in groups)]
        names = Names(_TAKEN, prefix="case_")
        members = {case["symbol"]: names.take(case["symbol"]) for case in cases}
        spellings = [
            f"{quoted(members[case['symbol']])}: {quoted(keyword_of(case))}"
            for case in cases
            if keyword_of(case) != members[case["symbol"]]
        ]
        options = [f"width={width}"] * (width != 32 or any(x >= 1 << 31 for x in values.values()))
        if spellings:
            options.append("keywords={" + call("(", spellings, indent=14)[1:-1] + "}")
        if is_flag and info["separator"] != " | ":
            options.append(f"separator={quoted(info['separator'])}")
        if groups and not prints_groups:
            options.append("prints_groups=False")
        name = self._module.names.take(info["className"])
        source = ClassSource(name, "enum.Flag" if is_flag else "enum.Enum")
        source.doc = docstring(info["summary"], None)
        source.fields = [f"{members[case['symbol']]} = {values[case]}" for case in cases]
        statement = (call("@ext.EnumInfo(", options) + "\n") * bool(options) + str(source)
        if self._module.attempt(statement) or not self._module.is_constraint(name):
            return None
        self._module.add(statement, has_run=True)
        return name, members
