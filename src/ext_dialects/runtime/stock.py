"""What we add to the classes of the stock bindings. Nothing here replaces a member."""

from types import GenericAlias
from typing import TYPE_CHECKING, Any

from .._native._module import traits

if TYPE_CHECKING:
    # Unless told otherwise mypy skips `mlir.ir`, as only the module behind it is marked as typed.
    import mlir._mlir_libs._mlir.ir as ir
else:
    from mlir import ir

__all__ = ["ListArgument", "add_member", "freeze", "ir", "subscript"]


class ListArgument(tuple[Any, ...]):
    """A list among the arguments of `Cls[...]`, which must be hashable."""

    def __repr__(self) -> str:
        return repr(list(self))

    # Through these two, subscripting a generic alias reaches the variables in the list.
    @property
    def __parameters__(self) -> tuple[Any, ...]:
        return GenericAlias(list, tuple(self)).__parameters__

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, tuple):
            return ListArgument(GenericAlias(list, tuple(self))[key].__args__)
        return super().__getitem__(key)


def freeze(argument: Any) -> object:
    return ListArgument(map(freeze, argument)) if type(argument) in (list, tuple) else argument


class _Subscripted(GenericAlias):
    """`Cls[1]` is not `Cls[1.0]` or `Cls[True]`, or unions and caches would take one for all."""

    def __eq__(self, other: object) -> bool:
        equal = super().__eq__(other)
        return repr(self) == repr(other) if equal is True else equal

    __ne__ = object.__ne__
    __hash__ = GenericAlias.__hash__

    def __getitem__(self, arguments: Any) -> GenericAlias:
        filled = super().__getitem__(arguments)
        return _Subscripted(filled.__origin__, filled.__args__)  # type: ignore[arg-type]


def subscript(cls: type, arguments: object) -> GenericAlias:
    items = arguments if isinstance(arguments, tuple) else (arguments,)
    return _Subscripted(cls, tuple(map(freeze, items)))


def _tuple_types(self: ir.TupleType) -> list[ir.Type]:
    """The types of the elements."""
    return [self.get_type(index) for index in range(self.num_types)]


def _type_value(self: ir.Type) -> ir.Type:
    """The type itself, so that code that expects a TypeAttr can read a type field."""
    return self


def _has_trait(self: ir.Operation, trait: object) -> bool:
    """Whether the op, which must be defined in Python, has the trait."""
    view: Any = self.opview
    if not hasattr(view, "_description"):
        raise TypeError(f"has_trait() needs an op that is defined in Python, but got '{self.name}'")
    return bool(view.has_trait(trait))


def add_member(cls: type, name: str, member: object) -> None:
    if not hasattr(cls, name):
        setattr(cls, name, member)


add_member(ir.Type, "__class_getitem__", classmethod(subscript))
add_member(ir.Attribute, "__class_getitem__", classmethod(subscript))
add_member(ir.TupleType, "types", property(_tuple_types))
add_member(ir.Operation, "has_trait", _has_trait)
add_member(ir.Type, "value", property(_type_value))
for _cls in (ir.Operation, ir.OpView):
    add_member(_cls, "op_operands", property(traits.op_operands, doc="The op's OpOperands."))
