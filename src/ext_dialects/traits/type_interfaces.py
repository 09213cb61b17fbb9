"""Interfaces of types."""

from ..definition.operation import OpDescription
from ..definition.parametric import ParametricDescription, TypeDescription
from ..definition.trait import Trait


class _TypeInterface(Trait):
    def _check(self, op: OpDescription) -> None:
        raise op.error(f"{type(self).__name__} is an interface of types")

    def _check_parametric(self, entity: ParametricDescription) -> None:
        if not isinstance(entity, TypeDescription):
            raise entity.error(f"{type(self).__name__} is an interface of types")


class MemRefElementTypeInterface(_TypeInterface):
    """The type can be the element type of a memref."""

    _type_interface = "MemRefElementTypeInterface"


class VectorElementTypeInterface(_TypeInterface):
    """The type can be the element type of a vector."""

    _type_interface = "VectorElementTypeInterface"
