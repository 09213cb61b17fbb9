"""The trait that every class with a custom syntax gets."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

from .. import _native
from .._native._module import assembly
from ..definition.constraints import NativeConstraints
from ..definition.description import Description
from ..definition.operation import OpDescription
from ..definition.parametric import ParametricDescription
from ..definition.trait import UNLISTED, Trait
from .names import attach_names, check_names

# The checkers take a twentieth of the time of importing the library, so they wait for a format.
if TYPE_CHECKING:
    from .checker import Format

_D = TypeVar("_D", bound=Description)


class Syntax(Trait):
    """Implied by `assembly_format` and `get_asm_result_names`."""

    _format: Format | None = None

    @classmethod
    def _is_implied_by(cls, description: Description) -> bool:
        names = _native.member_of(description.cls, "get_asm_result_names")
        return names is not None or format_of(description) is not None

    def _check(self, op: OpDescription) -> None:
        from .op_format import check_op_format

        check_names(op)
        self._format = _checked(op, check_op_format)
        if self._format is not None and "-" in op.full_name:
            raise op.error("assembly_format: MLIR reads a name with a hyphen only in generic form")

    def _apply(self, handle: _native.OpDefinitionHandle, op: OpDescription) -> None:
        if self._format is not None:
            assembly.set_op_format(handle, self._format, NativeConstraints(handle.context).build)
        attach_names(handle, op)

    def _check_parametric(self, entity: ParametricDescription) -> None:
        from .parametric_format import check_parametric_format

        if _native.member_of(entity.cls, "get_asm_result_names") is not None:
            raise entity.error("only an op can have get_asm_result_names")
        self._format = _checked(entity, check_parametric_format)

    def _apply_parametric(
        self, handle: _native.ParametricHandle, entity: ParametricDescription
    ) -> None:
        if self._format is not None:
            build = NativeConstraints(handle.context).build
            assembly.set_parametric_format(handle, self._format, build)

    def __eq__(self, other: object) -> bool:
        return type(other) is Syntax

    __hash__ = Trait.__hash__


UNLISTED.append(Syntax)


def format_of(description: Description) -> object:
    """Its `assembly_format`. An attribute that holds an enum has one, unless that is None."""
    if isinstance(description, ParametricDescription) and description.holds_enum:
        return getattr(description.cls, "assembly_format", f"${description.fields[0].name}")
    return _native.member_of(description.cls, "assembly_format")


def _checked(description: _D, check: Callable[[_D, str], Format]) -> Format | None:
    from .grammar import FormatError

    text = format_of(description)
    if text is None:
        return None
    if not isinstance(text, str):
        raise description.error(f"assembly_format must be a string, but is {text!r}")
    try:
        return check(description, text)
    except FormatError as error:
        raise description.error(f"assembly_format: {error.show(text)}") from None
