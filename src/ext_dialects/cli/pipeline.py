"""Parses one input, runs the passes on it, and prints it."""

from __future__ import annotations

import contextlib
import sys
from argparse import Namespace
from typing import Any

from mlir import ir
from mlir.passmanager import PassManager

from .._native._module import opt as native
from ..dialect import Dialect
from ..dialect.loading import DialectAlreadyLoadedError
from ..passes import Pass
from ..rewrite import PatternProfile
from .errors import AlreadyReported, MLIRError, ToolError, report
from .extensions import Extensions
from .inputs import Input

# What the stock bindings say of a failure that diagnostics have explained.
_PIPELINE_FAILED = "Failure while executing pass pipeline"


def process(part: Input, extensions: Extensions, options: Namespace) -> tuple[bytes, bool]:
    """The output, and whether the part succeeded."""
    context = _make_context(extensions.dialects, options)
    try:
        source = part.open(context, options.verify_diagnostics)
    except AlreadyReported:
        return b"", False
    try:
        with context, ir.Location.unknown():
            output = _transform(source, context, extensions.passes, options)
        succeeded = output is not None or bool(options.verify_diagnostics)
    except MLIRError as error:
        # The user's Python raised or misbehaved, which no expected-error comment excuses.
        report(error.message)
        output, succeeded = None, False
    finally:
        is_as_expected = source.close()
    return output or b"", succeeded and is_as_expected


def _make_context(dialects: list[type[Dialect]], options: Namespace) -> ir.Context:
    context = ir.Context()
    context.allow_unregistered_dialects = options.allow_unregistered_dialect
    try:
        for dialect in dialects:
            dialect.load(context)
    except DialectAlreadyLoadedError:
        raise ToolError(
            f"'{dialect.name}', or a dialect that it uses, has the name of another that is loaded"
        ) from None
    if options.mlir_disable_threading or options.mlir_print_ir_module_scope:
        context.enable_multithreading(False)
    return context


def _transform(
    source: native.Source, context: ir.Context, passes: list[Pass], options: Namespace
) -> bytes | None:
    """None if a diagnostic has said why there is no output."""
    manager = _make_pass_manager(context, passes, options)
    module = source.parse(verify=True)
    if module is None:
        return None
    wants_profile = options.pattern_statistics or options.pattern_trace
    profile = PatternProfile(context, trace=options.pattern_trace) if wants_profile else None
    try:
        with profile or contextlib.nullcontext():
            manager.run(module.operation)
    except MLIRError as error:
        if error.message != _PIPELINE_FAILED:
            raise
        return None
    finally:
        if profile:
            print(profile, file=sys.stderr)
    if options.emit_bytecode:
        return source.write_bytecode(module)
    return source.print(
        module,
        generic=options.mlir_print_op_generic,
        debug_info=options.mlir_print_debuginfo,
        local_scope=options.mlir_print_local_scope,
        elements_limit=options.elements_limit,
    )


def _make_pass_manager(context: ir.Context, passes: list[Pass], options: Namespace) -> PassManager:
    by_name: dict[str, Any] = {each.name: each for each in passes}
    try:
        if options.pass_pipeline:
            manager = PassManager.parse(options.pass_pipeline, context)
        else:
            manager = PassManager("builtin.module", context)
        for name, pass_options in options.passes:
            if name not in by_name:
                native.add_pass(manager, name, pass_options)
            else:
                # Unlike the registry, this nests the pass under its anchor.
                manager.add(by_name[name]._configured(pass_options))
    except ValueError as error:
        raise ToolError(str(error).rstrip()) from None
    manager.enable_verifier(options.verify_each)
    printing = {
        "print_before_all": options.mlir_print_ir_before_all,
        "print_after_all": options.mlir_print_ir_after_all or options.mlir_print_ir_after_failure,
    }
    if any(printing.values()):
        manager.enable_ir_printing(
            **printing,
            print_module_scope=options.mlir_print_ir_module_scope,
            print_after_change=options.mlir_print_ir_after_change,
            print_after_failure=options.mlir_print_ir_after_failure,
            large_elements_limit=options.elements_limit,
            enable_debug_info=options.mlir_print_debuginfo,
            print_generic_op_form=options.mlir_print_op_generic,
        )
    if options.mlir_timing:
        manager.enable_timing()
    if options.mlir_pass_statistics:
        manager.enable_statistics()
    return manager
