"""Names that an op suggests for its results."""

from __future__ import annotations

from dataclasses import dataclass

from .. import _native
from .._native._module import assembly
from ..definition.fields import Kind
from ..definition.operation import OpDescription


@dataclass(frozen=True)
class ResultNames:
    names: tuple[str | None, ...]


def result_names(*names: str | None) -> ResultNames:
    """A `get_asm_result_names` that calls no Python: one name for each result field.

    With no names, the results are named after their fields.
    """
    if not all(name is None or isinstance(name, str) for name in names):
        raise TypeError(f"result_names() takes strings and None, but got {names}")
    return ResultNames(names)


def check_names(op: OpDescription) -> None:
    hook = getattr(op.cls, "get_asm_result_names", None)
    if isinstance(hook, ResultNames):
        count = len(op.fields_of(Kind.RESULT))
        if len(hook.names) not in (0, count):
            raise op.error(
                f"result_names() needs one name for each result field ({count}), but got "
                f"{len(hook.names)}"
            )
    elif hook is result_names or not (hook is None or callable(hook)):
        raise op.error(
            f"get_asm_result_names must be a method or result_names(...), but is {hook!r}"
        )


def attach_names(handle: _native.OpDefinitionHandle, op: OpDescription) -> None:
    hook = getattr(op.cls, "get_asm_result_names", None)
    if isinstance(hook, ResultNames):
        names = hook.names or [field.name for field in op.fields_of(Kind.RESULT)]
        assembly.set_result_names(handle, [name or "" for name in names])
    elif hook is not None:
        assembly.set_result_names_fn(handle, hook)
