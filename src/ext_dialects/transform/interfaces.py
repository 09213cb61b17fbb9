"""The interfaces by which the transform interpreter runs an op."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterable
from typing import Any, TypeAlias

from mlir import ir

from .. import _native
from .._native._module import transform as native
from ..definition.operation import OpDescription
from ..rewrite.patterns import RewritePatternSet
from ..traits.effects import NoMemoryEffect, Pure
from ..traits.interface import Implementation, NativeInterface, OpInterface

TransformResults: TypeAlias = native.TransformResults
TransformState: TypeAlias = native.TransformState
DiagnosedSilenceableFailure: TypeAlias = native.DiagnosedSilenceableFailure


class SilenceableError(Exception):
    """Raise it in `apply` for a silenceable failure with a message."""


class DefiniteError(Exception):
    """Raise it in `apply` for a definite failure with a message."""


def _failure(outcome: DiagnosedSilenceableFailure, error: Exception) -> native.Outcome:
    reason = str(error).encode(errors="replace").decode()
    return native.Outcome(outcome, f"failed to apply: {reason}" if reason else "failed to apply")


class _TransformModel(Implementation):
    def _rivals(self) -> Iterable[type]:
        return (*super()._rivals(), Pure, NoMemoryEffect)

    def _apply(self, handle: _native.OpDefinitionHandle, op: OpDescription) -> None:
        apply = self._function(op, "apply")

        def run(*arguments: object) -> native.Outcome:
            try:
                outcome = apply(*arguments)
            except SilenceableError as error:
                return _failure(DiagnosedSilenceableFailure.SilenceableFailure, error)
            except DefiniteError as error:
                return _failure(DiagnosedSilenceableFailure.DefiniteFailure, error)
            if outcome is None:
                outcome = DiagnosedSilenceableFailure.Success
            if not isinstance(outcome, DiagnosedSilenceableFailure):
                raise TypeError(
                    f"apply must return a DiagnosedSilenceableFailure or None, but got {outcome!r}"
                )
            return native.Outcome(outcome, "failed to apply")

        native.set_apply(handle, run, self._function(op, "allow_repeated_handle_operands"))


class _DescriptorModel(Implementation):
    def _check(self, op: OpDescription) -> None:
        super()._check(op)
        if not (
            self._is_defined(op, "populate_patterns")
            or self._is_defined(op, "populate_patterns_with_state")
        ):
            raise op.error(
                f"{self.model.__name__} needs the op or a model to define populate_patterns"
            )

    def _is_defined(self, op: OpDescription, name: str) -> bool:
        return self._function(op, name) is not getattr(PatternDescriptorOpInterface, name)

    def _apply(self, handle: _native.OpDefinitionHandle, op: OpDescription) -> None:
        plain = self._function(op, "populate_patterns")
        with_state = self._function(op, "populate_patterns_with_state")
        wants_state = self._is_defined(op, "populate_patterns_with_state")

        def populate(op: ir.OpView, state: TransformState | None) -> _native.PatternSet:
            patterns = RewritePatternSet(op.context)
            if wants_state and state is not None:
                _native.ran(with_state(op, patterns, state))
            else:
                _native.ran(plain(op, patterns))
            return patterns._build()

        native.set_populate_patterns(handle, populate)


class TransformOpInterface(NativeInterface, OpInterface):
    """The transform interpreter runs the op by calling `apply`."""

    _implementation = _TransformModel
    _is_on = native.has_transform_interface

    @staticmethod
    @abstractmethod
    def apply(
        op: Any, rewriter: _native.PatternRewriter, results: TransformResults, state: TransformState
    ) -> DiagnosedSilenceableFailure | None:
        """Transforms the payload and sets every result. None means success."""

    @staticmethod
    def allow_repeated_handle_operands(op: Any) -> bool:
        """Whether a handle that the op consumes may hold the same op or value twice."""
        return False


class PatternDescriptorOpInterface(NativeInterface, OpInterface):
    """The op adds patterns to the `transform.apply_patterns` around it. Define either method."""

    _implementation = _DescriptorModel
    _is_on = native.has_descriptor_interface

    @staticmethod
    def populate_patterns(op: Any, patterns: RewritePatternSet) -> None:
        """Adds the patterns."""

    @staticmethod
    def populate_patterns_with_state(
        op: Any, patterns: RewritePatternSet, state: TransformState
    ) -> None:
        """The same, for patterns that depend on the op's operands."""
