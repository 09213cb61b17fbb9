"""Functions, calls and inlining."""

from collections.abc import Callable, Iterable
from typing import Any

from mlir import ir

from .._native import OpDefinitionHandle
from .._native._module import traits as native
from ..definition.fields import Arity, Kind
from ..definition.operation import OpDescription
from ..definition.trait import Trait
from ..runtime.callbacks import check_callback
from .effects import AutomaticAllocationScope
from .needs import (
    SYMBOL_REFERENCES,
    can_hold,
    lacks,
    need_attribute,
    need_field,
    need_single,
    passed_field,
)
from .structure import IsIsolatedFromAboveTrait
from .symbols import Symbol


class FunctionOpInterface(Trait, adds=native.function):
    """The op is a function: a symbol with a `function_type` and a body, written as `func.func`."""

    def _implied(self, op: OpDescription) -> Iterable[object]:
        need_single(op, self, Kind.REGION, 1)
        return (Symbol, IsIsolatedFromAboveTrait, AutomaticAllocationScope)

    def _check(self, op: OpDescription) -> None:
        for name, cls in (("sym_name", ir.StringAttr), ("function_type", ir.FunctionType)):
            if need_attribute(op, self, name, cls).arity is not Arity.SINGLE:
                raise lacks(op, self, f"'{name}' not to be optional")
        need_single(op, self, Kind.OPERAND, 0)
        need_single(op, self, Kind.SUCCESSOR, 0)


class CallOpInterface(Trait):
    """The op calls `callee`, a symbol reference or an operand, and has its results.

    `arguments` names the operand field that is passed, if the op has more than one other.
    """

    _is_unique = True

    def __init__(self, callee: str = "callee", arguments: str | None = None) -> None:
        self.callee = callee
        self.arguments = arguments

    def _check(self, op: OpDescription) -> None:
        callee = need_field(op, self, self.callee, Kind.ATTRIBUTE, Kind.OPERAND)
        if callee.arity is not Arity.SINGLE or (
            callee.kind is Kind.ATTRIBUTE and not can_hold(callee, *SYMBOL_REFERENCES)
        ):
            raise lacks(op, self, f"'{callee.name}' to be one symbol reference or one operand")
        # Inlining would leave the block with no terminator.
        need_single(op, self, Kind.SUCCESSOR, 0)
        self._passed(op)

    def _passed(self, op: OpDescription) -> str | None:
        return passed_field(op, self, "arguments", self.arguments, self.callee, "passed")

    def _apply(self, handle: OpDefinitionHandle, op: OpDescription) -> None:
        native.call(handle, handle.field(self.callee), handle.field(self._passed(op)))


class NoInline(Trait):
    """`inline` leaves alone this call, this function, or any function that holds this op.

    With `when`, that goes only for the ops for which `when(op)` is true.
    """

    def __init__(self, when: Callable[[Any], object] | None = None) -> None:
        self.when = None if when is None else check_callback(when, "when= of NoInline")

    def _apply(self, handle: OpDefinitionHandle, op: OpDescription) -> None:
        native.no_inline(handle, self.when)
