"""The base classes of types and attributes."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable
from typing import (
    TYPE_CHECKING,
    Any,
    ClassVar,
    Generic,
    TypeAlias,
    TypeVar,
    dataclass_transform,
)

from .. import _native
from ..runtime.stock import ir, subscript
from . import markers
from .constraints import Enumeration
from .description import Description
from .fields import Arity, Field
from .namespace import Namespace
from .signature import signature_of
from .trait import to_trait


class ParametricDescription(Description):
    stock_class: ClassVar[type]
    name_member: ClassVar[str]
    hooks = frozenset(("assembly_format", "get_alias", "verify_invariants"))

    @property
    def holds_enum(self) -> bool:
        """Whether it is an attribute whose one parameter is an enum, as ODS's `EnumAttr` is."""
        return self.stock_class is ir.Attribute and [
            (x.arity, type(x.constraint.core)) for x in self.fields
        ] == [(Arity.SINGLE, Enumeration)]

    @functools.cached_property
    def get(self) -> Callable[..., Any]:
        get: Any = functools.partial(_native.get_entity, self.cls)
        get.__signature__ = signature_of(self, "context")
        get.__doc__ = f"The {self.cls.__name__} with these parameters, which are verified."
        return get  # type: ignore[no-any-return]

    def _finish(self) -> None:
        setattr(self.cls, self.name_member, self.full_name)
        verifier = getattr(self.cls, "verify_invariants", None)
        if verifier is not None and not callable(verifier):
            raise self.error(f"verify_invariants must be a method, but is {verifier!r}")
        self.traits = list(dict.fromkeys(map(to_trait, self._declared_traits())))
        for trait in self.traits:
            trait._check_parametric(self)

    def _check_field(self, field: Field) -> None:
        is_taken = hasattr(self.stock_class, field.name) and field.name not in ("type", "value")
        if (
            is_taken
            or field.name in ("get", "params", "type_name", "attr_name")
            or field.name[0] == "_"
        ):
            raise TypeError(
                "the name is taken by a member of the base class, or is private; choose another"
            )


class TypeDescription(ParametricDescription):
    noun = "a type"
    list_name = "types"
    stock_class = ir.Type
    name_member = "type_name"


class AttributeDescription(ParametricDescription):
    noun = "an attribute"
    list_name = "attributes"
    stock_class = ir.Attribute
    name_member = "attr_name"


if TYPE_CHECKING:
    _T = TypeVar("_T")

    class _Get:
        """To type checkers `get` is the class, since they make a constructor of its parameters."""

        def __get__(self, instance: object, owner: type[_T]) -> type[_T]: ...

else:
    _Get = _native.GetDescriptor


class _Parametric:
    """What types and attributes share."""

    __slots__ = ()

    if TYPE_CHECKING:
        _description: ClassVar[ParametricDescription]

    get = _Get()

    def __init__(self, entity: Any) -> None:
        """Casts a type or attribute to this class."""
        stock_class = self._description.stock_class
        name = type(self).__name__
        if not isinstance(entity, stock_class):
            raise TypeError(f"{name}(...) only casts; make one with {name}.get(...)")
        own = entity.maybe_downcast()  # type: ignore[attr-defined]
        if not isinstance(own, type(self)):
            raise ValueError(f"cannot cast {entity} to {name}")
        stock_class.__init__(self, entity)  # type: ignore[misc]

    def __init_subclass__(
        cls,
        *,
        name: str | None = None,
        dialect: type[Namespace] | None = None,
        traits: Iterable[object] | None = None,
        **kwargs: Any,
    ) -> None:
        _native.prepare_class(cls)
        super().__init_subclass__(**kwargs)
        if Generic in cls.__bases__ and "__class_getitem__" not in vars(cls):
            # That of `Generic` would come first, and takes `Cls[1.0]` for `Cls[1]`.
            cls.__class_getitem__ = classmethod(subscript)  # type: ignore[attr-defined]
        kind = TypeDescription if issubclass(cls, ir.Type) else AttributeDescription
        kind(cls, name, dialect, traits).define()

    @property
    def params(self) -> list[ir.Attribute]:
        """The parameters as the IR holds them: a type is in a TypeAttr, an absent one is None."""
        return _native.parameters_of(self)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self})"


if TYPE_CHECKING:
    _Context: TypeAlias = markers.Descriptor[ir.Context, ir.Context | None]

    @dataclass_transform(field_specifiers=(markers.attribute,), eq_default=False)
    class _StockType(ir.Type): ...

    @dataclass_transform(field_specifiers=(markers.attribute,), eq_default=False)
    class _StockAttribute(ir.Attribute):
        # A parameter may have this name.
        type: ir.Type | Any

else:
    _StockType, _StockAttribute = ir.Type, ir.Attribute


class Type(_Parametric, _StockType):
    """The base of type classes. Annotations declare the parameters; `get(...)` makes one."""

    if TYPE_CHECKING:
        type_name: ClassVar[str]
        context: _Context = markers.attribute(default=None, kw_only=True)


class Attribute(_Parametric, _StockAttribute):
    """The base of attribute classes. Annotations declare the parameters; `get(...)` makes one."""

    if TYPE_CHECKING:
        attr_name: ClassVar[str]
        context: _Context = markers.attribute(default=None, kw_only=True)
