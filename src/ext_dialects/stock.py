"""What we add to the classes of the stock bindings. Nothing here replaces a member."""

from types import GenericAlias
from typing import Any

from mlir import ir


class ListArgument(tuple[Any, ...]):
    """A list among the arguments of `Cls[...]`, which must be hashable."""

    def __repr__(self) -> str:
        return repr(list(self))


def _freeze(argument: object) -> object:
    return ListArgument(map(_freeze, argument)) if isinstance(argument, list) else argument


def _class_getitem(cls: type, arguments: object) -> GenericAlias:
    items = arguments if isinstance(arguments, tuple) else (arguments,)
    return GenericAlias(cls, tuple(map(_freeze, items)))


def _tuple_types(self: ir.TupleType) -> list[ir.Type]:
    """The types of the elements."""
    return [self.get_type(index) for index in range(self.num_types)]


def _type_value(self: ir.Type) -> ir.Type:
    """The type itself, so that code that expects a TypeAttr can read a type field."""
    return self


def _add(cls: type, name: str, member: object) -> None:
    if not hasattr(cls, name):
        setattr(cls, name, member)


_add(ir.Type, "__class_getitem__", classmethod(_class_getitem))
_add(ir.Attribute, "__class_getitem__", classmethod(_class_getitem))
_add(ir.TupleType, "types", property(_tuple_types))
_add(ir.Type, "value", property(_type_value))
