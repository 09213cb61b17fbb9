"""A type or attribute whose syntax is not known."""

from .. import _native
from .._native._module import assembly
from ..definition.enums import STRING
from ..definition.fields import Arity
from ..definition.operation import OpDescription
from ..definition.parametric import ParametricDescription
from ..definition.trait import Trait
from ..traits.type_interfaces import written_fields


class KeptAsText(Trait):
    """Its first parameter, a `str`, holds all the text that follows its name."""

    _admits_more = True

    def _check(self, op: OpDescription) -> None:
        raise op.error("KeptAsText is a trait of types and attributes")

    def _check_parametric(self, entity: ParametricDescription) -> None:
        written = written_fields(entity)
        if (
            [(field.constraint, field.arity) for field in written] != [(STRING, Arity.SINGLE)]
            or written[0] is not entity.fields[0]
            or getattr(entity.cls, "assembly_format", None) is not None
        ):
            raise entity.error("KeptAsText needs one parameter, a str, and no assembly_format")

    def _apply_parametric(
        self, handle: _native.ParametricHandle, entity: ParametricDescription
    ) -> None:
        assembly.keep_as_text(handle)
