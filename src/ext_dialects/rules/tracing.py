"""Turns calls of op classes into terms, while a rule's function runs."""

from __future__ import annotations

import contextlib
import inspect
from collections.abc import Iterator, Sequence
from typing import Any, get_origin

from mlir import ir

from .._native._module.rules import ExprKind
from ..definition.fields import Arity, Field, Kind
from ..definition.operation import _CONSTRUCTOR, Operation, _init_of
from ..definition.signature import signature_of
from ..runtime import lazy_annotations
from ..traits.constant import ConstantLike
from . import linalg
from .symbols import AttributeLike, EntitySymbol, Group, RegionSymbol
from .terms import (
    AttributeField,
    Default,
    OpShape,
    ResultField,
    Term,
    constant_shape,
    items_of,
)


class _Built(BaseException):
    """Stops a constructor that would go on to fill regions, which the rule gives whole."""


class _Parts(list[Any]):
    """A generated builder may ask an operand for its type, even one that is a list of values."""

    type = EntitySymbol(ExprKind.ROOT_TYPE)


class Tracer:
    """Gets each call of an op class, and each call that an `__init__` makes to its base's."""

    def __init__(self) -> None:
        self._context: ir.Context | None = None
        self._shapes: dict[int, OpShape] = {}
        self._regions: dict[int, dict[str, Any]] = {}
        linalg.hook_functions()

    def __call__(self, subject: Any, /, *args: Any, **kwargs: Any) -> Term | None:
        if not isinstance(subject, type):
            read = _read_own if isinstance(subject, Operation) else _read_stock
            kwargs |= self._regions.pop(id(subject), {})
            shape = self._shapes[id(subject)] = read(type(subject), *args, **kwargs)
            if shape.regions:
                raise _Built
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
        if linalg.needs_real_types(cls):
            cls = generated(cls)
        regions = _take_regions(cls, kwargs)
        op = cls.__new__(cls)
        self._regions[id(op)] = regions
        try:
            with self._scratch_context(cls), contextlib.suppress(_Built):
                _run_init(op, *args, **kwargs)
        except Exception as error:
            has_called_base = id(op) not in self._regions
            if has_called_base or not _is_hand_written(cls):
                raise
            raise _in_the_way(cls, str(error).partition("\n")[0]) from error
        shape = self._shapes.pop(id(op), None)
        if shape is None:
            raise TypeError(f"{cls.__name__}.__init__ must call super().__init__() to build the op")
        if _is_hand_written(cls):
            _check_passed_on(cls, shape, [*args, *kwargs.values()])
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


def generated(cls: type[ir.OpView]) -> Any:
    """The generated base of a stock op's class, whose constructor takes each field as it is."""
    if isinstance(cls, type) and not issubclass(cls, Operation):
        for base in cls.__mro__:
            if "_ODS_REGIONS" in vars(base):
                return base
    raise TypeError(f"generated() needs the class of a stock op, but got {cls!r}")


def _is_hand_written(cls: Any) -> bool:
    is_stock = hasattr(cls, "OPERATION_NAME") and not issubclass(cls, Operation)
    return is_stock and cls.__init__ is not generated(cls).__init__


def _in_the_way(cls: Any, why: str) -> TypeError:
    _, *parameters = inspect.signature(generated(cls).__init__).parameters.values()
    names = [
        each.name if each.default is each.empty else f"{each.name}="
        for each in parameters
        if each.name not in ("loc", "ip")
    ]
    return TypeError(
        f"the hand-written constructor of '{cls.OPERATION_NAME}' cannot take these arguments in a "
        f"rule ({why}); call generated({cls.__name__})({', '.join(names)})"
    )


def _check_passed_on(cls: Any, shape: OpShape, arguments: list[Any]) -> None:
    """A constructor that calls `str` on a variable would silently take its name for its value."""
    kept = {id(each.value) for each in shape.attributes}
    kept |= {id(each) for field in shape.results for each in field.types or ()}
    for each in arguments:
        if isinstance(each, AttributeLike) and id(each) not in kept:
            raise _in_the_way(cls, f"it does not pass on {each!r}")


def _run_init(op: Any, /, *args: Any, **kwargs: Any) -> None:
    if not isinstance(op, Operation):
        args = tuple(map(_for_builder, args))
        kwargs = {key: _for_builder(item) for key, item in kwargs.items()}
    type(op).__init__(op, *args, **kwargs)


def _for_builder(item: Any) -> Any:
    if not isinstance(item, list):
        return item
    if item and all(isinstance(each, ir.AffineMap | ir.AffineMapAttr) for each in item):
        # They are of another context than the one that the builder runs in.
        maps = (each.value if isinstance(each, ir.AffineMapAttr) else each for each in item)
        return ir.Attribute.parse(f"[{', '.join(f'affine_map<{each}>' for each in maps)}]")
    return _Parts(item)


def _take_regions(cls: Any, kwargs: dict[str, Any]) -> dict[str, Any]:
    """Takes out the regions that are not for the constructor, but for its base's."""
    if issubclass(cls, Operation):
        names = {field.name for field in cls._description.fields_of(Kind.REGION)}
        names -= set(lazy_annotations.signature(cls.__init__).parameters)
        return {name: kwargs.pop(name) for name in names & set(kwargs)}
    if getattr(cls, "_ODS_REGIONS", (0, True)) == (0, True) or linalg.is_named(cls):
        return {}
    if not isinstance(kwargs.get("regions"), list | tuple):
        raise TypeError(
            f"'{cls.OPERATION_NAME}' has regions; call its class with regions=[...], which has a "
            "Region variable for each, or None for an empty one"
        )
    return {"given_regions": kwargs.pop("regions")}


def _check_regions(name: str, items: Sequence[object]) -> list[Any]:
    for item in items:
        if item is not None and not isinstance(item, RegionSymbol):
            raise TypeError(
                f"a region of '{name}' must be a parameter annotated Region, or None for an empty "
                f"one, but got {item!r}"
            )
    return list(items)


def _has_successors(cls: Any) -> TypeError:
    return TypeError(
        f"'{cls.OPERATION_NAME}' has successors, which a rule cannot describe; write a pattern "
        "function"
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
    region_spec: tuple[int, bool] | None = None,
    operand_spec: list[int] | None = None,
    result_spec: list[int] | None = None,
    results: list[Any] | None = None,
    operands: list[Any] | None = None,
    attributes: dict[str, Any] | None = None,
    successors: object = None,
    regions: int | None = None,
    loc: object = None,
    ip: object = None,
    given_regions: Sequence[object] | None = None,
) -> OpShape:
    """Takes what a generated builder passes to `OpView.__init__`."""
    _refuse_placement(loc, ip)
    if successors is not None:
        raise _has_successors(cls)

    def by_field(entries: list[Any], spec: list[int] | None) -> list[list[Any]]:
        if spec is None:
            return [items_of([entry for entry in entries if entry is not None])]
        return [
            items_of(entry if size < 0 or entry is None else [entry])
            for entry, size in zip(entries, spec, strict=True)
        ]

    operands = operands or []
    if sum(isinstance(each, Group) for each in operands) > 1 and not _has_operand_lists(cls):
        operands = [[each] if isinstance(each, Group) else each for each in operands]
    positions, count = _stock_results(cls)
    shape = OpShape(
        name,
        operands=by_field(operands, operand_spec),
        results=[ResultField(None, count, False)]
        if results is None
        else [ResultField(each, _count(each), True) for each in by_field(results, result_spec)],
        attributes=[AttributeField(*entry) for entry in (attributes or {}).items()],
        result_positions=positions,
        has_operand_sizes=operand_spec is not None,
        has_result_sizes=result_spec is not None and results is not None,
    )
    if given_regions is not None:
        shape.regions = _check_regions(name, given_regions)
        wanted = regions if regions is not None else region_spec[0] if region_spec else 0
        if len(shape.regions) != wanted:
            raise TypeError(f"{shape} has {wanted} region(s), but got {len(shape.regions)}")
        if results == []:
            # Stock builders have no other way to leave them out.
            shape.results = [ResultField([], None, False)]
    if linalg.is_structured(cls):
        linalg.adjust(shape, cls)
    return shape


def _accessors(cls: type) -> Iterator[tuple[str, object]]:
    """The properties of a generated class, and what each returns."""
    for name, member in vars(generated(cls)).items():
        if isinstance(member, property) and inspect.isfunction(member.fget):
            yield name, member.fget.__annotations__.get("return")


def _has_operand_lists(cls: type) -> bool:
    return any("OpOperandList" in str(returned) for _, returned in _accessors(cls))


def _stock_results(cls: type) -> tuple[dict[str, int], int | None]:
    """The positions of a generated class's results, and their number, from its accessors."""
    positions: dict[str, int] = {}
    for name, returned in _accessors(cls):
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
    if description.fields_of(Kind.SUCCESSOR):
        raise _has_successors(cls)
    hidden = [field.name for field in fields if field.inferred or field.kind is Kind.REGION]
    given = {name: kwargs.pop(name) for name in hidden if name in kwargs}
    signature = signature_of(description)
    assert signature
    try:
        given |= signature.bind(*args, **kwargs).arguments
    except TypeError as error:
        names = ", ".join(signature.parameters)
        raise TypeError(f"'{cls.OPERATION_NAME}'({names}): {error}") from None

    shape = OpShape(
        cls.OPERATION_NAME,
        cls,
        has_operand_sizes=description.has_sizes(Kind.OPERAND),
        has_result_sizes=description.has_sizes(Kind.RESULT),
        is_constant=cls.has_trait(ConstantLike),
    )
    for field in fields:
        if field.kind is Kind.REGION:
            shape.regions += _regions_of_field(shape, field, given)
            continue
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


def _regions_of_field(shape: OpShape, field: Field, given: dict[str, Any]) -> list[Any]:
    if field.arity is not Arity.SINGLE:
        return _check_regions(str(shape.name), items_of(given.get(field.name)))
    if field.name not in given:
        raise TypeError(
            f"{shape} needs {field.name}=, with a Region variable, or None for an empty region"
        )
    return _check_regions(str(shape.name), [given[field.name]])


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
        if field.kind is Kind.OPERAND:
            return [items_of(value)]
        raise TypeError(f"'{field.name}' of {shape} takes one item, but got {value!r}")
    return [value]
