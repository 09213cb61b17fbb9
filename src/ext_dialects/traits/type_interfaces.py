"""MLIR's own interfaces of types and attributes."""

import operator
from typing import Any

from .._native import InterfaceMap, ParametricHandle
from .._native._module import traits as native
from ..definition.description import Description
from ..definition.fields import Arity, Field
from ..definition.operation import OpDescription
from ..definition.parametric import ParametricDescription, TypeDescription
from ..definition.trait import Trait
from ..runtime.callbacks import check_callback


class _TypeInterface(Trait):
    def _check(self, op: OpDescription) -> None:
        raise op.error(f"{type(self).__name__} is an interface of types")

    def _check_parametric(self, entity: ParametricDescription) -> None:
        if not isinstance(entity, TypeDescription):
            raise entity.error(f"{type(self).__name__} is an interface of types")


class MemRefElementTypeInterface(_TypeInterface):
    """The type can be the element type of a memref."""

    _admits_more = True

    def _add_models(self, interfaces: InterfaceMap) -> None:
        native.memref_element(interfaces)


class VectorElementTypeInterface(_TypeInterface):
    """The type can be the element type of a vector."""

    _admits_more = True

    def _add_models(self, interfaces: InterfaceMap) -> None:
        native.vector_element(interfaces)


class DataLayoutTypeInterface(_TypeInterface):
    """The type has the methods `size_in_bits(self)` and `alignment(self)`, the latter in bytes."""

    def _check_parametric(self, entity: ParametricDescription) -> None:
        super()._check_parametric(entity)
        for name in ("size_in_bits", "alignment"):
            method = getattr(entity.cls, name, None)
            if not callable(method):
                raise entity.error(f"DataLayoutTypeInterface needs a method {name}(self)")
            check_callback(method, f"{entity.cls.__name__}.{name}")

    def _apply_parametric(self, handle: ParametricHandle, entity: ParametricDescription) -> None:
        native.data_layout(handle, _layout_of)


class TypedAttrInterface(Trait):
    """The attribute's parameter `type` is its type, which is written after a colon."""

    _admits_more = True

    def _check(self, op: OpDescription) -> None:
        raise op.error("TypedAttrInterface is an interface of attributes")

    def _check_parametric(self, entity: ParametricDescription) -> None:
        if isinstance(entity, TypeDescription):
            raise entity.error("TypedAttrInterface is an interface of attributes")
        if not any(
            field.name == "type"
            and field.arity is Arity.SINGLE
            and not field.constraint.can_be_attribute
            for field in entity.fields
        ):
            raise entity.error("TypedAttrInterface needs a parameter `type` that is always a type")

    def _add_models(self, interfaces: InterfaceMap) -> None:
        native.typed_attribute(interfaces)

    def _apply_parametric(self, handle: ParametricHandle, entity: ParametricDescription) -> None:
        native.set_type_parameter(handle, [field.name for field in entity.fields].index("type"))


def _layout_of(type_: Any) -> native.TypeLayout:
    size, alignment = _answer_of(type_, "size_in_bits"), _answer_of(type_, "alignment")
    if alignment.bit_count() != 1:
        raise ValueError(f"alignment of {type_} must be a power of two, but is {alignment}")
    return native.TypeLayout(size, alignment)


def _answer_of(type_: Any, method: str) -> int:
    answer = getattr(type_, method)()
    if isinstance(answer, bool) or not hasattr(answer, "__index__"):
        raise TypeError(f"{method} of {type_} must return an int, but returned {answer!r}")
    if not 0 <= answer < 2**63:
        raise ValueError(f"{method} of {type_} must be from 0 to 2**63 - 1, but is {answer}")
    return operator.index(answer)


def written_fields(entity: Description) -> list[Field]:
    """The parameters of a type or attribute that its own syntax has."""
    is_typed = any(isinstance(trait, TypedAttrInterface) for trait in entity.traits)
    return [field for field in entity.fields if not (is_typed and field.name == "type")]
