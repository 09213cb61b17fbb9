"""Interfaces whose methods are written in Python."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable
from typing import Any, ClassVar, Self, TypeAlias

from mlir import ir

from .. import _native
from ..definition.loaded import find_loaded, name_of_op
from ..definition.operation import OpDescription
from ..definition.trait import Attachable, Trait, traits_of
from ..runtime.callbacks import check_class
from ..runtime.contexts import resolve_context

_Subject: TypeAlias = ir.OpView | ir.Operation | type[ir.OpView]
_OPS = (ir.OpView, ir.Operation)


def _methods_declared_by(interface: type) -> list[str]:
    return [name for name in vars(interface) if name[0] != "_"]


class Interface(Attachable):
    """What the interfaces of ops, types and attributes share."""

    _stock_class: ClassVar[type]
    _bases: ClassVar[list[type]] = []
    _interface: ClassVar[type[Any]]
    _attached: ClassVar[dict[Any, type[Any]]]
    """The models that hold in every context, by the name of an op or by a class."""

    def __init_subclass__(cls, is_base: bool = False, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        if is_base:
            return cls._bases.append(cls)
        own = [base for base in cls.__mro__ if base not in cls._bases]
        interfaces = [base for base in own if any(each in cls._bases for each in base.__bases__)]
        if len(interfaces) > 1:
            names = " and ".join(base.__name__ for base in interfaces)
            raise TypeError(f"{cls.__name__} can be a model of one interface, but has {names}")
        if interfaces == [cls]:
            for name, member in vars(cls).items():
                if isinstance(member, property) and member.__isabstractmethod__:
                    raise TypeError(f"{cls.__name__}.{name} must be a method, not a property")
            cls._interface, cls._attached = cls, {}
        elif issubclass(cls, NativeInterface):
            check_class(cls, frozenset(_methods_declared_by(cls._interface)))

    @classmethod
    def _view(cls, member: str, subject: object) -> Self:
        """An instance of this model, with `subject` as that member and with its methods."""
        view = object.__new__(cls)
        setattr(view, member, subject)
        for name in cls._methods_of(type(subject)):
            vars(view)[name] = getattr(subject, name)
        return view

    @classmethod
    def _methods_of(cls, owner: type) -> list[str]:
        """The interface's methods that the class `owner` defines and this model does not."""
        return [
            name
            for name in _methods_declared_by(cls._interface)
            if (own := _native.member_of(owner, name)) is not None
            and own is not _native.member_of(cls._stock_class, name)
            and getattr(cls, name) == getattr(cls._interface, name)
        ]

    @classmethod
    def _missing_from(cls, owner: type) -> str:
        provided = cls._methods_of(owner)
        return ", ".join(
            name
            for name in vars(cls._interface)
            if getattr(getattr(cls, name), "__isabstractmethod__", False) and name not in provided
        )

    @classmethod
    def _require_interface(cls) -> None:
        if cls in cls._bases:
            raise TypeError(f"{cls.__name__} is the base of interfaces; list a subclass of it")


class OpInterface(Interface, is_base=True):
    """The base of a user's interface.

    A direct subclass declares the methods, with `@abstractmethod` on those that have no default.
    An op lists it in `traits=` and defines them, or lists a further subclass, a model, that does.
    `Interface(op)` is the op seen through the interface.
    """

    _stock_class = ir.OpView

    _name: str

    def __new__(cls, op: _Subject, context: ir.Context | None = None) -> Self:
        view = cls.of(op, context)
        if view is None:
            name = name_of_op(op) if isinstance(op, type) else op.operation.name
            raise ValueError(f"'{name}' does not implement {cls.__name__}")
        return view

    @classmethod
    def of(cls, op: _Subject, context: ir.Context | None = None) -> Self | None:
        """The op seen through the interface, or None if it does not implement it.

        An op's class is looked up in that or the current context.
        """
        subject: Any
        if isinstance(op, _OPS):
            subject, operation = op if isinstance(op, ir.OpView) else op.opview, op.operation
            member, name, context = "opview", operation.name, operation.context
        elif isinstance(op, type) and issubclass(op, ir.OpView):
            member, subject, name = "_op_class", op, name_of_op(op)
            context = resolve_context(context, f"asking '{name}' for {cls.__name__}")
            if hasattr(op, "_description"):
                find_loaded(name, context)
        else:
            raise TypeError(f"{cls.__name__} can be asked of an op or its class, but got {op!r}")
        model = cls._model_for(context, name)
        if model is None:
            return None
        view: Self = model._view(member, subject)
        view._name = name
        return view

    @functools.cached_property
    def opview(self) -> Any:
        """The op that was asked, as an instance of its own class."""
        raise TypeError(f"this needs an op, but the class of '{self._name}' was asked")

    @property
    def operation(self) -> ir.Operation:
        return self.opview.operation  # type: ignore[no-any-return]

    @classmethod
    def _model_for(cls, context: ir.Context, name: str) -> type[Any] | None:
        handle = _native.find_op(context, name)
        if handle is None:
            model = cls._attached.get(name)
            return model if model and issubclass(model, cls) else None
        for trait in traits_of(handle):
            if isinstance(trait, Implementation) and trait._is_a(cls):
                return trait.model
        return None

    @classmethod
    def _as_trait(cls) -> Trait:
        cls._require_interface()
        return Implementation(cls)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of '{self._name}'>"


class NativeInterface(Attachable):
    """An interface that MLIR itself calls, which only our ops can be given."""

    _interface: Any
    _implementation: ClassVar[type[Implementation]]
    """The trait that hands a model's methods to MLIR."""
    _is_on: ClassVar[Callable[[ir.Context, str], bool]]
    """Whether MLIR has the interface for the op of that name."""

    @classmethod
    def _model_for(cls, context: ir.Context, name: str) -> type[Any] | None:
        if model := super()._model_for(context, name):  # type: ignore[misc]
            return model  # type: ignore[no-any-return]
        # A stock op, or one of ours that has it through a trait, has no model.
        return cls if cls is cls._interface and cls._is_on(context, name) else None

    @classmethod
    def _as_trait(cls) -> Trait:
        return cls._implementation(cls)

    @classmethod
    def _with_methods_of(cls, target: object) -> Trait:
        methods = cls._methods_in(target, _methods_declared_by(cls._interface))
        return cls._implementation(type(cls.__name__, (cls,), methods))


class Implementation(Trait):
    """The trait of having `model` as the model of its interface."""

    def __init__(self, model: type[Any]) -> None:
        self.model = model

    def _trait_name(self) -> str:
        return self.model.__name__

    def _is_a(self, cls: type) -> bool:
        return issubclass(self.model, cls)

    def _rivals(self) -> Iterable[type]:
        return (self.model._interface,)

    def _hook_names(self) -> Iterable[str]:
        return self._method_names() if issubclass(self.model, NativeInterface) else ()

    def _method_names(self) -> Iterable[str]:
        return _methods_declared_by(self.model._interface)

    def _check(self, op: OpDescription) -> None:
        if missing := self.model._missing_from(op.cls):
            raise op.error(f"{self.model.__name__} needs the op or a model to define {missing}")

    def _add_to_stock(self, name: str) -> bool:
        """That holds in every context."""
        if issubclass(self.model, NativeInterface):
            return super()._add_to_stock(name)
        if missing := self.model._missing_from(object):
            raise TypeError(
                f"{self._trait_name()} cannot be attached to '{name}': it lacks {missing}"
            )
        earlier = self.model._attached.get(name)
        self.model._attached[name] = self.model
        return earlier is not self.model

    def _function(self, op: OpDescription, name: str) -> Callable[..., object]:
        """The op's own method or else the model's, for a method that takes the op first."""
        source = op.cls if name in self.model._methods_of(op.cls) else self.model
        return getattr(source, name)  # type: ignore[no-any-return]

    def _check_parametric(self, entity: Any) -> None:
        raise entity.error(f"{self.model.__name__} is an interface of ops")
