"""Turns calls of op classes into terms, while a rule's function runs."""

from __future__ import annotations

import contextlib
import inspect
from collections.abc import Iterator
from typing import Any, get_origin

from mlir import ir

from ..definition.fields import Arity, Field, Kind
from ..definition.operation import _CONSTRUCTOR, Operation, _init_of
from ..definition.signature import signature_of
from ..traits.constant import ConstantLike
from .symbols import Group
from .terms import (
    AttributeField,
    Default,
    OpShape,
    ResultField,
    Term,
    constant_shape,
    items_of,
)


class Tracer:
    """Gets each call of an op class, and each call that an `__init__` makes to its base's."""

    def __init__(self) -> None:
        self._context: ir.Context | None = None
        self._shapes: dict[int, OpShape] = {}

    def __call__(self, subject: Any, /, *args: Any, **kwargs: Any) -> Term | None:
        if not isinstance(subject, type):
            read = _read_own if isinstance(subject, Operation) else _read_stock
            self._shapes[id(subject)] = read(type(subject), *args, **kwargs)
            return None
        if issubclass(subject, Operation):
            subject._description.require_concrete()
            if _init_of(subject) is _CONSTRUCTOR:
                return Term(_read_own(subject, *args, **kwargs))
        elif getattr(subject, "OPERATION_NAME", None) == "arith.constant":
            # Its builder needs a real type to make an attribute of a number.
            return Term(_read_arith_constant(*args, **kwargs))
        return Term(self._run_constructor(subject, args, kwargs))

    def _run_constructor(self, cls: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> OpShape:
        if getattr(cls, "_ODS_REGIONS", (0, True)) != (0, True):
            raise _has_regions(cls)
        op = cls.__new__(cls)
        with self._scratch_context(cls):
            cls.__init__(op, *args, **kwargs)
        shape = self._shapes.pop(id(op), None)
        if shape is None:
            raise TypeError(f"{cls.__name__}.__init__ must call super().__init__() to build the op")
        # A result type that the constructor chose must not narrow the match.
        written = {id(item) for each in (*args, *kwargs.values()) for item in items_of(each)}
        shape.results = [
            each._replace(is_written=any(id(type) in written for type in each.types))
            if each.types and each.is_written
            else each
            for each in shape.results
        ]
        return shape

    @contextlib.contextmanager
    def _scratch_context(self, cls: Any) -> Iterator[None]:
        """Where constructors make their attributes, of which the rule keeps only the text."""
        if self._context is None:
            self._context = ir.Context(load_on_create_dialects=[])  # type: ignore[call-arg]
        if issubclass(cls, Operation) and cls._description.dialect:
            cls._description.dialect.load(self._context)
        with self._context, ir.Location.unknown():
            yield


def _has_regions(cls: Any) -> TypeError:
    return TypeError(
        f"'{cls.OPERATION_NAME}' has regions or successors, which a rule cannot describe; write a "
        "pattern function"
    )


def _refuse_placement(loc: object, ip: object) -> None:
    if loc is not None or ip is not None:
        raise TypeError("an op in a rule takes no loc= or ip=; it gets those of the matched ops")


def _count(items: list[Any]) -> int | None:
    return None if any(isinstance(item, Group) for item in items) else len(items)


def _read_arith_constant(
    result: object, value: object = None, *, loc: object = None, ip: object = None
) -> OpShape:
    _refuse_placement(loc, ip)
    if value is None:
        result, value = None, result
    return constant_shape("arith.constant", value, result)


def _read_stock(
    cls: Any,
    name: str,
    region_spec: object = None,
    operand_spec: list[int] | None = None,
    result_spec: list[int] | None = None,
    results: list[Any] | None = None,
    operands: list[Any] | None = None,
    attributes: dict[str, Any] | None = None,
    successors: object = None,
    regions: object = None,
    loc: object = None,
    ip: object = None,
) -> OpShape:
    """Takes what a generated builder passes to `OpView.__init__`."""
    _refuse_placement(loc, ip)
    if successors is not None:
        raise _has_regions(cls)

    def by_field(entries: list[Any], spec: list[int] | None) -> list[list[Any]]:
        if spec is None:
            return [items_of([entry for entry in entries if entry is not None])]
        return [
            items_of(entry if size < 0 or entry is None else [entry])
            for entry, size in zip(entries, spec, strict=True)
        ]

    positions, count = _stock_results(cls)
    return OpShape(
        name,
        operands=by_field(operands or [], operand_spec),
        results=[ResultField(None, count, False)]
        if results is None
        else [ResultField(each, _count(each), True) for each in by_field(results, result_spec)],
        attributes=[AttributeField(*entry) for entry in (attributes or {}).items()],
        result_positions=positions,
        has_operand_sizes=operand_spec is not None,
        has_result_sizes=result_spec is not None and results is not None,
    )


def _stock_results(cls: type) -> tuple[dict[str, int], int | None]:
    """The positions of a generated class's results, and their number, from its accessors."""
    generated = next(base for base in cls.__mro__ if "_ODS_REGIONS" in vars(base))
    positions: dict[str, int] = {}
    for name, member in vars(generated).items():
        if isinstance(member, property) and inspect.isfunction(member.fget):
            returned = member.fget.__annotations__.get("return")
            if (get_origin(returned) or returned) is ir.OpResult:
                positions[name] = len(positions)
            elif "OpResult" in str(returned):
                return positions, None
    return positions, len(positions)


def _read_own(
    cls: Any, /, *args: Any, loc: object = None, ip: object = None, **kwargs: Any
) -> OpShape:
    _refuse_placement(loc, ip)
    description = cls._description
    fields: tuple[Field, ...] = description.fields
    if any(field.kind > Kind.ATTRIBUTE for field in fields):
        raise _has_regions(cls)
    inferred = [field.name for field in fields if field.inferred]
    given = {name: kwargs.pop(name) for name in inferred if name in kwargs}
    signature = signature_of(description)
    assert signature
    try:
        given |= signature.bind(*args, **kwargs).arguments
    except TypeError as error:
        names = ", ".join(signature.parameters)
        raise TypeError(f"'{cls.OPERATION_NAME}'({names}): {error}") from None

    def varies(kind: Kind) -> bool:
        return sum(field.arity is not Arity.SINGLE for field in description.fields_of(kind)) > 1

    shape = OpShape(
        cls.OPERATION_NAME,
        cls,
        has_operand_sizes=varies(Kind.OPERAND),
        has_result_sizes=varies(Kind.RESULT),
        is_constant=cls.has_trait(ConstantLike),
    )
    for field in fields:
        value = given.get(field.name)
        is_omitted = value is None and (field.name not in given or field.arity is Arity.SINGLE)
        if is_omitted and field.required:
            raise TypeError(f"'{field.name}' of {shape} cannot be None")
        if is_omitted:
            value = Default(field.factory) if field.factory else field.default
        if field.kind is Kind.ATTRIBUTE:
            shape.attributes.append(AttributeField(field.ir_name, value, field))
        elif field.kind is Kind.OPERAND:
            shape.operands.append(_items_of_field(shape, field, value))
        else:
            if field.arity is Arity.SINGLE and (position := shape.num_results) is not None:
                shape.result_positions[field.name] = position
            shape.results.append(_read_result(shape, field, value))
    return shape


def _read_result(shape: OpShape, field: Field, value: object) -> ResultField:
    count = 1 if field.arity is Arity.SINGLE else None
    if field.inferred and value is None:
        return ResultField(None, count, False)
    if isinstance(value, Default):
        return ResultField([value], count, False)
    types = _items_of_field(shape, field, value)
    return ResultField(types, _count(types), True)


def _items_of_field(shape: OpShape, field: Field, value: object) -> list[Any]:
    if field.arity is not Arity.SINGLE:
        return items_of(value)
    if isinstance(value, Group | list | tuple):
        raise TypeError(f"'{field.name}' of {shape} takes one item, but got {value!r}")
    return [value]
