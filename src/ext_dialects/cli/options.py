"""Reads the command line as `mlir-opt` does: one or two dashes, and passes as flags."""

from __future__ import annotations

import argparse
import functools
from collections.abc import Sequence
from typing import Any, NoReturn

from ..passes import Pass
from .errors import ToolError

SPLIT_MARKER = "// -----"

_SWITCHES = {
    "allow-unregistered-dialect": "accept ops of unknown dialects",
    "emit-bytecode": "write bytecode instead of text",
    "emit-irdl": "write the IRDL of each --dialect, and read no input",
    "emit-markdown": "write the reference of each --dialect, and read no input",
    "emit-ods": "write the TableGen of the one --dialect, and read no input",
    "emit-python": "write the one --dialect, a .td file, as a Python module, and read no input",
    "list-passes": "list the passes, and exit",
    "mlir-disable-threading": "run on one thread",
    "mlir-pass-statistics": "print the passes' statistics",
    "mlir-print-debuginfo": "print locations",
    "mlir-print-ir-after-all": "print the IR after each pass",
    "mlir-print-ir-after-change": "with the above, only if the pass changed it",
    "mlir-print-ir-after-failure": "print the IR after a pass that fails",
    "mlir-print-ir-before-all": "print the IR before each pass",
    "mlir-print-ir-module-scope": "print the whole module there",
    "mlir-print-local-scope": "print no aliases",
    "mlir-print-op-generic": "print ops in generic form",
    "mlir-timing": "print the time that each pass takes",
    "pattern-statistics": "print the attempts, matches and time of each Python pattern and rule",
    "pattern-trace": "print those statistics, and each attempt",
    "show-dialects": "list the dialects, and exit",
    "verify-each": "verify after each pass; on unless =false",
}
_TRUTH = {"true": True, "1": True, "false": False, "0": False}


def _truth(text: str) -> bool:
    if text.lower() not in _TRUTH:
        raise argparse.ArgumentTypeError(f"expected true or false, but got '{text}'")
    return _TRUTH[text.lower()]


class _Formatter(argparse.HelpFormatter):
    def _format_action_invocation(self, action: argparse.Action) -> str:
        if action.nargs != "?" or not action.option_strings:
            return super()._format_action_invocation(action)
        return action.option_strings[0] + (f"[={action.metavar}]" if action.metavar else "")


class _Parser(argparse.ArgumentParser):
    def __init__(self, width: int | None) -> None:
        self.flags: dict[str, tuple[str, argparse.Action]] = {}
        super().__init__(
            prog="ext-opt",
            usage="%(prog)s [--dialect SOURCE]... [flags] [--PASS[=OPTIONS]]... [input]",
            description="Reads MLIR, runs passes on it, and prints it. A flag takes one or two "
            "dashes, and any pass is a flag.",
            formatter_class=functools.partial(_Formatter, width=width),
            allow_abbrev=False,
            add_help=False,
        )

    def add_argument(self, *names: Any, **settings: Any) -> argparse.Action:
        action = super().add_argument(*names, **settings)
        self.flags.update({name.lstrip("-"): (name, action) for name in action.option_strings})
        return action

    def error(self, message: str) -> NoReturn:
        raise ToolError(message)


def _make_parser(width: int | None = None) -> _Parser:
    parser = _Parser(width)
    add = parser.add_argument
    add("-h", "--help", action="count", help="show this, with the passes of each --dialect")
    add("input", nargs="?", default="-", help="text or bytecode; standard input by default")
    add("-o", dest="output", default="-", metavar="FILE", help="written only if the run succeeds")
    add(
        *("--dialect", "--irdl-file"),
        action="append",
        default=[],
        metavar="SOURCE",
        help="a Python file or package, a module's name, or an IRDL or .td file; may be repeated",
    )
    add(
        "-I",
        dest="include_dirs",
        action="append",
        default=[],
        metavar="DIR",
        help="where the includes of a .td file are; may be repeated",
    )
    add("--dialect-name", metavar="NAME", help="loads the one .td file under this namespace")
    add("--pass-pipeline", "-p", metavar="TEXT", help="such as 'builtin.module(func.func(cse))'")
    add(
        "--split-input-file",
        nargs="?",
        const=SPLIT_MARKER,
        metavar="MARKER",
        help=f"process each part between '{SPLIT_MARKER}' lines by itself",
    )
    add("--output-split-marker", default=SPLIT_MARKER, metavar="MARKER", help="joins the outputs")
    add(
        "--verify-diagnostics",
        nargs="?",
        const="all",
        choices=["all", "only-expected"],
        metavar="only-expected",
        help="check the diagnostics against the input's expected-* comments",
    )
    add(
        "--mlir-elide-elementsattrs-if-larger",
        dest="elements_limit",
        type=_count,
        metavar="N",
        help="do not print constants of more elements",
    )
    for name, summary in _SWITCHES.items():
        default = name == "verify-each"
        add(f"--{name}", nargs="?", const="true", type=_truth, default=default, help=summary)
    return parser


def write_help(passes: Sequence[Pass]) -> str:
    lines = ["passes:"] if passes else []
    for each in passes:
        lines.append(f"  {'--' + each.name:20}  {each.description}".rstrip())
        lines += (f"      {option.usage:16}  {option.summary}" for option in each._options)
    return "\n".join([_make_parser().format_help(), *lines]).rstrip()


def _count(text: str) -> int:
    if not (text.isdecimal() and int(text) < 1 << 32):
        raise argparse.ArgumentTypeError(f"expected a count, but got '{text}'")
    return int(text)


def parse_options(arguments: Sequence[str]) -> argparse.Namespace:
    """`passes` holds the name and the options of each flag that is not the tool's own."""
    # It prints no help, and asking for the terminal's width would import `shutil`.
    parser = _make_parser(width=80)
    inputs: list[str] = []
    flags, passes = [], []
    remaining = iter(arguments)
    for argument in remaining:
        name, equals, value = argument.removeprefix("-").removeprefix("-").partition("=")
        if argument == "--":
            inputs += remaining
        elif argument == "-" or not argument.startswith("-"):
            inputs.append(argument)
        elif argument.startswith("-I") and name != "I":
            flags.append(f"-I={argument[2:]}")
        elif name not in parser.flags:
            passes.append((name, value))
        else:
            spelling, action = parser.flags[name]
            # An optional value comes only after `=`; argparse would take the next argument.
            given = value if equals else next(remaining, None) if action.nargs is None else None
            given = given or action.const or given
            flags.append(spelling if given is None else f"{spelling}={given}")
    if len(inputs) > 1:
        raise ToolError(f"expected one input, but got {', '.join(map(repr, inputs))}")
    options = parser.parse_args(flags, argparse.Namespace(passes=passes))
    options.input = inputs[0] if inputs else "-"
    if passes and options.pass_pipeline is not None:
        raise ToolError(
            f"--pass-pipeline cannot be used with a pass flag, such as --{passes[0][0]}"
        )
    kinds = ("irdl", "markdown", "ods", "python")
    emitted = [f"--emit-{kind}" for kind in kinds if getattr(options, f"emit_{kind}")]
    if len(emitted) > 1:
        raise ToolError(f"{emitted[0]} cannot be used with {emitted[1]}")
    options.describes = bool(emitted)
    if options.dialect_name is not None and sum(x.endswith(".td") for x in options.dialect) != 1:
        raise ToolError("--dialect-name needs exactly one --dialect that is a .td file")
    if options.mlir_print_ir_after_change and options.mlir_print_ir_after_failure:
        raise ToolError("the IR can be printed only after a change or only after a failure")
    return options
