"""Ready-made constraints, in forms that type checkers accept."""

from __future__ import annotations

from collections.abc import Sequence
from types import GenericAlias
from typing import (
    TYPE_CHECKING,
    Annotated,
    Any,
    Generic,
    SupportsFloat,
    SupportsIndex,
    TypeAlias,
    TypeVar,
)

from ..runtime.stock import ir
from .constraints import Base, Exact
from .families import FAMILIES


def _integer(width: int, signedness: str = "signless") -> Exact:
    return Exact(ir.IntegerType, (width, signedness))


I1: TypeAlias = Annotated[ir.IntegerType, _integer(1)]
I8: TypeAlias = Annotated[ir.IntegerType, _integer(8)]
I16: TypeAlias = Annotated[ir.IntegerType, _integer(16)]
I32: TypeAlias = Annotated[ir.IntegerType, _integer(32)]
I64: TypeAlias = Annotated[ir.IntegerType, _integer(64)]
I128: TypeAlias = Annotated[ir.IntegerType, _integer(128)]
SI8: TypeAlias = Annotated[ir.IntegerType, _integer(8, "signed")]
SI16: TypeAlias = Annotated[ir.IntegerType, _integer(16, "signed")]
SI32: TypeAlias = Annotated[ir.IntegerType, _integer(32, "signed")]
SI64: TypeAlias = Annotated[ir.IntegerType, _integer(64, "signed")]
UI8: TypeAlias = Annotated[ir.IntegerType, _integer(8, "unsigned")]
UI16: TypeAlias = Annotated[ir.IntegerType, _integer(16, "unsigned")]
UI32: TypeAlias = Annotated[ir.IntegerType, _integer(32, "unsigned")]
UI64: TypeAlias = Annotated[ir.IntegerType, _integer(64, "unsigned")]
Index: TypeAlias = ir.IndexType
BF16: TypeAlias = ir.BF16Type
F16: TypeAlias = ir.F16Type
F32: TypeAlias = ir.F32Type
F64: TypeAlias = ir.F64Type

AnyType: TypeAlias = ir.Type
AnyInteger: TypeAlias = ir.IntegerType
AnySignlessInteger: TypeAlias = Annotated[
    ir.IntegerType, Base(ir.IntegerType, FAMILIES["SignlessInteger"])
]
AnySignedInteger: TypeAlias = Annotated[
    ir.IntegerType, Base(ir.IntegerType, FAMILIES["SignedInteger"])
]
AnyUnsignedInteger: TypeAlias = Annotated[
    ir.IntegerType, Base(ir.IntegerType, FAMILIES["UnsignedInteger"])
]
AnyFloat: TypeAlias = ir.FloatType
AnyTensor: TypeAlias = Annotated[ir.ShapedType, Base(ir.ShapedType, FAMILIES["TensorType"])]

_T = TypeVar("_T")

if TYPE_CHECKING:
    from typing_extensions import TypeAliasType

    from .markers import Descriptor, SymbolicFloat, SymbolicInt

    TensorOf = TypeAliasType("TensorOf", ir.ShapedType, type_params=(_T,))
    RankedTensorOf = TypeAliasType("RankedTensorOf", ir.RankedTensorType, type_params=(_T,))
    VectorOf = TypeAliasType("VectorOf", ir.VectorType, type_params=(_T,))
    MemRefOf = TypeAliasType("MemRefOf", ir.MemRefType, type_params=(_T,))
    ComplexOf = TypeAliasType("ComplexOf", ir.ComplexType, type_params=(_T,))

    # As fields, these also take the plain values that they convert, and a rule's numbers.
    class IntegerAttrOf(
        ir.IntegerAttr,
        Descriptor[ir.IntegerAttr, ir.IntegerAttr | SupportsIndex | SymbolicInt],
        Generic[_T],
    ): ...

    class FloatAttrOf(
        ir.FloatAttr,
        Descriptor[ir.FloatAttr, ir.FloatAttr | SupportsFloat | SymbolicFloat],
        Generic[_T],
    ): ...

    class ElementsAttrOf(
        ir.DenseElementsAttr, Descriptor[ir.DenseElementsAttr, object], Generic[_T]
    ): ...

    class TypedAttrOf(ir.Attribute, Descriptor[ir.Attribute, object], Generic[_T]): ...

    class ArrayAttrOf(
        ir.ArrayAttr, Descriptor[ir.ArrayAttr, ir.ArrayAttr | Sequence[object]], Generic[_T]
    ): ...

else:

    def _shorthand(name: str, cls: type, family: str, *leading: object) -> type:
        members = {
            "__class_getitem__": classmethod(GenericAlias),
            "_expands_to": (cls, FAMILIES[family], leading),
        }
        return type(name, (), {"__module__": "ext_dialects", **members})

    TensorOf = _shorthand("TensorOf", ir.ShapedType, "TensorType")
    RankedTensorOf = _shorthand("RankedTensorOf", ir.RankedTensorType, "RankedTensorType", Any)
    VectorOf = _shorthand("VectorOf", ir.VectorType, "VectorType", Any)
    MemRefOf = _shorthand("MemRefOf", ir.MemRefType, "MemRefType", Any)
    ComplexOf = _shorthand("ComplexOf", ir.ComplexType, "ComplexType")
    IntegerAttrOf = _shorthand("IntegerAttrOf", ir.IntegerAttr, "IntegerAttr")
    FloatAttrOf = _shorthand("FloatAttrOf", ir.FloatAttr, "FloatAttr")
    ElementsAttrOf = _shorthand("ElementsAttrOf", ir.DenseElementsAttr, "DenseElementsAttr")
    TypedAttrOf = _shorthand("TypedAttrOf", ir.Attribute, "TypedAttr")
    ArrayAttrOf = _shorthand("ArrayAttrOf", ir.ArrayAttr, "ArrayAttr")
