"""Checks that an op has what a trait needs. Each raises the class's error if it does not."""

from __future__ import annotations

import itertools

from mlir import ir

from ..definition.constraints import AnyOf, Base, Constraint, Exact, Parametric
from ..definition.families import FAMILIES
from ..definition.fields import Arity, Field, Kind
from ..definition.operation import OpDescription
from ..definition.trait import Trait

SYMBOL_REFERENCES = (ir.SymbolRefAttr, ir.FlatSymbolRefAttr)
_TENSORS = (ir.RankedTensorType, ir.UnrankedTensorType)
_MEMREFS = (ir.MemRefType, ir.UnrankedMemRefType)


def lacks(op: OpDescription, trait: Trait, need: str) -> TypeError:
    return op.error(f"{trait._trait_name()} needs {need}")


def need_field(op: OpDescription, trait: Trait, name: object, *kinds: Kind) -> Field:
    """The field of that name, which must be of one of those kinds."""
    candidates = [field for field in op.fields if field.kind in kinds]
    for field in candidates:
        if field.name == name:
            return field
    wanted = " or ".join(kind.name.lower() for kind in kinds)
    names = ", ".join(field.name for field in candidates) or "none"
    raise op.error(
        f"{trait._trait_name()} names {name!r}, which is not one of the op's {wanted} fields "
        f"({names})"
    )


def need_attribute(op: OpDescription, trait: Trait, ir_name: str, cls: type) -> Field:
    """The attribute of that name in the IR, which must be able to hold a `cls`."""
    for field in op.fields_of(Kind.ATTRIBUTE):
        if field.ir_name == ir_name and can_hold(field, cls):
            return field
    raise lacks(op, trait, f"an attribute `{ir_name}: {cls.__name__}`")


def can_hold(field: Field, *classes: type) -> bool:
    """False if the constraint names only other classes. The verifier judges the rest."""
    named = [
        node.cls for node in field.constraint.walk() if isinstance(node, Base | Exact | Parametric)
    ]
    if any(issubclass(cls, ir.Type) for cls in classes):
        classes += (ir.TypeAttr,)
    return not named or any(issubclass(cls, classes) for cls in named)


def _classes_of(constraint: Constraint) -> list[type]:
    """Each type that satisfies it is of one of these."""
    core = constraint.core
    if isinstance(core, AnyOf):
        return [cls for child in core.children for cls in _classes_of(child)]
    if isinstance(core, Base) and core.family is FAMILIES["TensorType"]:
        return list(_TENSORS)
    return [core.cls if isinstance(core, Base | Exact | Parametric) else ir.Type]


def _can_be(field: Field, classes: tuple[type, ...]) -> bool:
    return any(issubclass(each, cls) for cls in _classes_of(field.constraint) for each in classes)


def can_be_memref(field: Field) -> bool:
    return _can_be(field, _MEMREFS)


def can_be_tensor(field: Field) -> bool:
    return _can_be(field, _TENSORS)


def must_be_tensor(field: Field) -> bool:
    return all(cls in _TENSORS for cls in _classes_of(field.constraint))


def can_agree(a: Field, b: Field) -> bool:
    """False if no type can satisfy both. The verifier judges the rest."""
    pairs = itertools.product(_classes_of(a.constraint), _classes_of(b.constraint))
    return any(issubclass(x, y) or issubclass(y, x) for x, y in pairs)


def must_be_shaped(field: Field) -> bool:
    shaped = (ir.ShapedType, *_TENSORS, *_MEMREFS)
    return all(cls in shaped for cls in _classes_of(field.constraint))


def need_shaped(op: OpDescription, trait: Trait, field: Field) -> None:
    if not _can_be(field, (*_TENSORS, *_MEMREFS)):
        raise lacks(op, trait, f"{field.kind.name.lower()} '{field.name}' to be a tensor or memref")


def need_method(op: OpDescription, trait: Trait, signature: str, otherwise: str = "") -> None:
    if not callable(getattr(op.cls, signature.partition("(")[0], None)):
        raise lacks(op, trait, f"a method {signature}" + (otherwise and f", or else {otherwise}"))


def need_single(op: OpDescription, trait: Trait, kind: Kind, *counts: int) -> None:
    """The op must have one of those numbers of such fields, and none may vary in length."""
    fields = op.fields_of(kind)
    if len(fields) not in counts or any(field.arity is not Arity.SINGLE for field in fields):
        number = " or ".join(("no", "one", "two")[count] for count in counts)
        raise lacks(op, trait, f"{number} {kind.name.lower()}{'' if counts == (1,) else 's'}")


def need_condition(op: OpDescription, trait: Trait, name: str | None) -> None:
    if name is not None and need_field(op, trait, name, Kind.OPERAND).arity is not Arity.SINGLE:
        raise lacks(op, trait, f"its condition '{name}' to be one operand")


def passed_field(
    op: OpDescription, trait: Trait, keyword: str, given: str | None, besides: str | None, verb: str
) -> str | None:
    """The operand field that was given as `keyword`, or else the only one but for `besides`."""
    if given is not None:
        return need_field(op, trait, given, Kind.OPERAND).name
    others = [field.name for field in op.fields_of(Kind.OPERAND) if field.name != besides]
    if len(others) > 1:
        raise lacks(op, trait, f"{keyword}= to say which of {', '.join(others)} is {verb}")
    return others[0] if others else None
