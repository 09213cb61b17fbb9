"""Traits that users define."""

from __future__ import annotations

from typing import Any

from .. import _native
from ..definition.operation import OpDescription
from ..definition.trait import Trait
from ..runtime.callbacks import check_callback, check_class

VERIFIERS = ("verify_invariants", "verify_region_invariants")


def attach_verifiers(handle: _native.OpDefinitionHandle, source: object) -> None:
    """Adds the verifier methods that `source` has."""
    if verify := getattr(source, "verify_invariants", None):
        handle.add_verifier(check_callback(verify, "verify_invariants"), after_regions=False)
    if verify := getattr(source, "verify_region_invariants", None):
        handle.add_verifier(check_callback(verify, "verify_region_invariants"), after_regions=True)


class DynamicOpTrait(Trait):
    """The base of a user's trait.

    A subclass may define `verify_invariants(op)`, and `verify_region_invariants(op)`, which runs
    after the ops in the regions have verified. `False` or `VerifyError` rejects the op.
    """

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        check_class(cls, frozenset(VERIFIERS))

    def _apply(self, handle: _native.OpDefinitionHandle, op: OpDescription) -> None:
        attach_verifiers(handle, self)

    @classmethod
    def _with_methods_of(cls, target: object) -> Trait:
        cls._methods_in(target, VERIFIERS)
        return _Borrowed(target)


class _Borrowed(Trait):
    def __init__(self, target: object) -> None:
        self.target = target

    def _apply(self, handle: _native.OpDefinitionHandle, op: OpDescription) -> None:
        attach_verifiers(handle, self.target)
