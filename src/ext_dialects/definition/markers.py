"""The names that users write in annotations and as field specifiers.

To a type checker, a field's class is a descriptor: `__set__` gives the type of the constructor's
argument, and `__get__` that of reading the field. At run time they are only markers.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from types import GenericAlias
from typing import TYPE_CHECKING, Any, Generic, Literal, TypeAlias

from ..runtime.callbacks import check_callback
from ..runtime.stock import ir


class SymbolicEntity:
    """What a rule gives a constructor in place of a type or an attribute."""


class SymbolicInt:
    """The same in place of an integer."""


class SymbolicFloat:
    """The same in place of a float."""


if TYPE_CHECKING:
    from typing_extensions import TypeVar

    _C = TypeVar("_C", default=Any)
    _Read = TypeVar("_Read")
    _Write = TypeVar("_Write")

    # Pyright does not see that `Value` is generic, and would take `Value[Any]` as unknown.
    _ValueLike: TypeAlias = ir.Value | ir.OpView | ir.Operation  # type: ignore[type-arg]
    _TypeLike: TypeAlias = ir.Type | SymbolicEntity

    # The stubs of the stock classes do not pass their type argument on to `type`.
    class _ValueOf(ir.Value, Generic[_C]):  # type: ignore[type-arg]
        @property
        def type(self) -> _C: ...  # type: ignore[override]

    class _ResultOf(ir.OpResult, Generic[_C]):  # type: ignore[type-arg]
        @property
        def type(self) -> _C: ...  # type: ignore[override]

    # A list, which may stand in for `operands` when a field has that name.
    class _Values(list[ir.Value], ir.OpOperandList): ...  # type: ignore[misc, type-arg]

    class Descriptor(Generic[_Read, _Write]):
        def __get__(self, op: object, owner: type | None = None) -> _Read: ...
        def __set__(self, op: object, value: _Write) -> None: ...

    class Operand(_ValueOf[_C], Descriptor[_ValueOf[_C], _ValueLike]):
        """An operand whose type satisfies the constraint in brackets, if there is one."""

    class OptionalOperand(Descriptor[_ValueOf[_C] | None, _ValueLike | None]):
        """`Operand[C] | None`, in a form that type checkers follow."""

    class VariadicOperand(Descriptor[_Values, Iterable[_ValueLike]], Generic[_C]):
        """`Sequence[Operand[C]]`, in a form that type checkers follow."""

    class Result(_ResultOf[_C], Descriptor[_ResultOf[_C], _TypeLike]):
        """A result whose type satisfies the constraint in brackets, if there is one."""

    class OptionalResult(Descriptor[_ResultOf[_C] | None, _TypeLike | None]):
        """`Result[C] | None`, in a form that type checkers follow."""

    class VariadicResult(Descriptor[ir.OpResultList, Iterable[_TypeLike]], Generic[_C]):
        """`Sequence[Result[C]]`, in a form that type checkers follow."""

    class Attr(Descriptor[_C, object]):
        """The attribute `C`, for which type checkers allow any argument."""

else:
    # As upstream, so that they also work in `isinstance`.
    Operand = ir.Value
    Result = ir.OpResult

    class _Marker:
        __class_getitem__ = classmethod(GenericAlias)

    class OptionalOperand(_Marker):
        """`Operand[C] | None`."""

    class VariadicOperand(_Marker):
        """`Sequence[Operand[C]]`."""

    class OptionalResult(_Marker):
        """`Result[C] | None`."""

    class VariadicResult(_Marker):
        """`Sequence[Result[C]]`."""

    class Attr(_Marker):
        """The attribute `C`."""


Region: TypeAlias = ir.Region
Successor: TypeAlias = ir.Block


@dataclass(frozen=True)
class Where:
    """In `Annotated[C, Where(fn)]`, narrows `C` to what `fn` returns true for."""

    fn: Callable[[Any], object]
    summary: str | None = None


@dataclass(frozen=True, eq=False)
class Specifier:
    """What `operand()`, `result()` and the like return."""

    function: str
    kw_only: bool = False
    default: object = None
    has_default: bool = False
    default_factory: Callable[[], object] | None = None
    name: str | None = None
    implied: object = None
    blocks: int | None = None
    arguments: tuple[object, ...] | None = None


_MISSING: Any = object()
INFER_RESULT = Specifier("infer_result")


def _specifier(
    function: str, default: object, factory: Any, kw_only: bool, name: str | None = None
) -> Any:
    if default is not _MISSING and factory is not None:
        raise TypeError(f"{function}() takes default= or default_factory=, but not both")
    if factory is not None:
        check_callback(factory, f"default_factory of {function}()")
    has_default = default is not _MISSING
    return Specifier(
        function, kw_only, default if has_default else None, has_default, factory, name
    )


def operand(*, default: Sequence[Any] | None = _MISSING, kw_only: bool = False) -> Any:
    """Options for an operand field. A default is `None` or `()`."""
    return _specifier("operand", default, None, kw_only)


def result(
    *,
    default: Sequence[Any] | None = _MISSING,
    default_factory: Callable[[], object] | None = None,
    kw_only: bool = False,
) -> Any:
    """Options for a result field. `default_factory()` gives its type when none is passed."""
    return _specifier("result", default, default_factory, kw_only)


def attribute(
    *,
    default: object = _MISSING,
    default_factory: Callable[[], object] | None = None,
    kw_only: bool = False,
    name: str | None = None,
    implied: object = None,
) -> Any:
    """Options for an attribute field. `name` is its name in the IR, if that differs.

    An optional attribute that is absent reads as `implied`, and a format leaves that value out.
    """
    return replace(
        _specifier("attribute", default, default_factory, kw_only, name), implied=implied
    )


def infer_result(*, init: Literal[False] = False) -> Any:
    """Leaves a result out of the constructor: its constraint or `infer_return_types` gives it."""
    return INFER_RESULT


def region(
    *,
    blocks: int | None = None,
    arguments: Sequence[object] | None = None,
    init: Literal[False] = False,
) -> Any:
    """Options for a region field: how many blocks it has, and a constraint for each argument.

    The last of `arguments` may be `Sequence[C]` or `...`, for any number of further ones.
    """
    if blocks is not None and (type(blocks) is not int or not 0 <= blocks < 2**31):
        raise TypeError(f"blocks= must be a whole number, but got {blocks!r}")
    if not isinstance(arguments, list | tuple | None):
        raise TypeError(f"arguments= must be a list of constraints, but got {arguments!r}")
    return Specifier(
        "region", blocks=blocks, arguments=None if arguments is None else tuple(arguments)
    )
