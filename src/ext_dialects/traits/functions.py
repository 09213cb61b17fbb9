"""Functions, calls and inlining."""

from collections.abc import Callable, Iterable
from typing import Any

from mlir import ir

from .. import _native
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
)
from .structure import IsIsolatedFromAboveTrait
from .symbols import Symbol


class FunctionOpInterface(Trait):
    """The op is a function: a symbol with a `function_type` and a body, written as `func.func`."""

    _native_name = "FunctionOpInterface"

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

    _native_name = "CallOpInterface"

    def __init__(self, callee: str = "callee", arguments: str | None = None) -> None:
        self.callee = callee
        self.arguments = arguments

    def _rivals(self) -> Iterable[type]:
        return (CallOpInterface,)

    def _check(self, op: OpDescription) -> None:
        callee = need_field(op, self, self.callee, Kind.ATTRIBUTE, Kind.OPERAND)
        if callee.arity is not Arity.SINGLE or (
            callee.kind is Kind.ATTRIBUTE and not can_hold(callee, *SYMBOL_REFERENCES)
        ):
            raise lacks(op, self, f"'{callee.name}' to be one symbol reference or one operand")
        # Inlining would leave the block with no terminator.
        need_single(op, self, Kind.SUCCESSOR, 0)
        self._arguments(op)

    def _arguments(self, op: OpDescription) -> list[str]:
        if self.arguments is not None:
            return [self.callee, need_field(op, self, self.arguments, Kind.OPERAND).name]
        others = [field.name for field in op.fields_of(Kind.OPERAND) if field.name != self.callee]
        if len(others) > 1:
            raise lacks(op, self, f"arguments= to say which of {', '.join(others)} is passed")
        return [self.callee, others[0] if others else ""]


class NoInline(Trait):
    """`inline` leaves alone this call, this function, or any function that holds this op.

    With `when`, that goes only for the ops for which `when(op)` is true.
    """

    _native_name = "NoInline"

    def __init__(self, when: Callable[[Any], object] | None = None) -> None:
        self.when = None if when is None else check_callback(when, "when= of NoInline")

    def _apply(self, handle: _native.OpDefinitionHandle, op: OpDescription) -> None:
        if self.when is None:
            super()._apply(handle, op)
        else:
            native.forbid_inlining(handle, self.when)
