"""Makes dialect classes from an IRDL module."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any, TypeVar

from mlir import ir

from ..definition import constraints as c
from ..definition import markers
from ..definition.operation import Operation
from ..definition.parametric import Attribute, Type
from ..dialect import Dialect
from ..exchange.losses import Loss
from ..exchange.names import Names, camel_case
from .reading import ConstraintReader, error_at, text_of

_BASES: dict[str, tuple[type, str]] = {
    "irdl.type": (Type, "Type"),
    "irdl.attribute": (Attribute, "Attr"),
    "irdl.operation": (Operation, "Op"),
}
_SIGILS: dict[type, str] = {Type: "!", Attribute: "#", Operation: ""}
_LISTS = ("irdl.parameters", "irdl.operands", "irdl.attributes", "irdl.regions", "irdl.results")
_MARKERS: dict[tuple[str, str], Any] = {
    ("irdl.operands", "single"): markers.Operand,
    ("irdl.operands", "optional"): markers.OptionalOperand,
    ("irdl.operands", "variadic"): markers.VariadicOperand,
    ("irdl.results", "single"): markers.Result,
    ("irdl.results", "optional"): markers.OptionalResult,
    ("irdl.results", "variadic"): markers.VariadicResult,
}


def import_dialects(module: ir.Module) -> tuple[list[type[Dialect]], list[Loss]]:
    _verify(module)
    importer = _Importer()
    return importer.run(module.operation.opview), list(dict.fromkeys(importer.losses))


def _verify(module: ir.Module) -> None:
    unnamed = []

    def visit(op: Any) -> ir.WalkResult:
        is_named = op.name in _BASES and "sym_name" in op.attributes
        if is_named and str(op.attributes["sym_name"]) == '""':
            unnamed.append(op)
        return ir.WalkResult.ADVANCE

    # MLIR's verifier aborts on these.
    module.operation.walk(visit, ir.WalkOrder.PRE_ORDER)
    if unnamed:
        raise error_at(unnamed[0], f"the name of '{unnamed[0].name}' is empty")
    module.operation.verify()


def _children(op: Any) -> list[Any]:
    return list(op.regions[0].blocks[0].operations)


def _dialect_ops(op: Any) -> Iterator[Any]:
    if op.name == "irdl.dialect":
        yield op
    elif op.name == "builtin.module":
        for child in _children(op):
            yield from _dialect_ops(child)
    else:
        raise error_at(op, f"expected 'irdl.dialect', but got '{op.operation.name}'")


def _variadicities(op: Any) -> list[str]:
    # The bindings have no class for this attribute.
    return re.findall(r"\b(?:single|optional|variadic)\b", str(op.attributes["variadicity"]))


def _names(op: Any) -> list[str]:
    key = "attributeValueNames" if op.name == "irdl.attributes" else "names"
    return [name.value for name in op.attributes[key]]


class _Members:
    """The body of a class."""

    def __init__(self, base: type) -> None:
        self.annotations: dict[str, object] = {}
        self.values: dict[str, object] = {}
        self._names = Names.of_fields(base)

    def add(self, wanted: str, annotation: object, value: object = None) -> str:
        """Adds a field under the nearest name that Python and the base class allow."""
        name = self._names.take(wanted)
        self.annotations[name] = annotation
        if value is not None:
            self.values[name] = value
        return name


class _Importer:
    def __init__(self) -> None:
        self.losses: list[Loss] = []
        self._dialects: dict[str, Any] = {}
        self._classes: dict[Any, type] = {}
        self._defined: set[tuple[type, type, str]] = set()
        self._references: list[tuple[c.Parametric, Any]] = []

    def run(self, root: Any) -> list[type[Dialect]]:
        definitions = []
        for op in list(_dialect_ops(root)):
            name = text_of(op, "sym_name")
            if name not in self._dialects:
                members = {"__module__": __package__}
                try:
                    self._dialects[name] = type(camel_case(name), (Dialect,), members, name=name)
                except ValueError as error:
                    raise error_at(op, str(error)) from None
            definitions += [(self._dialects[name], child) for child in _children(op)]
        # Types and attributes may refer to each other in cycles, so references are filled in late.
        for dialect, op in definitions:
            if op.name != "irdl.operation":
                self._define(dialect, op)
        for constraint, target in self._references:
            constraint.cls = self._classes[target]
        for dialect, op in definitions:
            if op.name == "irdl.operation":
                self._define(dialect, op)
        return list(self._dialects.values())

    def _refer(
        self, op: Any, symbol: Any, parameters: tuple[c.Constraint, ...] | None
    ) -> c.Constraint:
        target = op.parent.parent.parent
        for name in symbol.value if isinstance(symbol.value, list) else [symbol.value]:
            target = ir.SymbolTable(target)[name]
        if target.name not in ("irdl.type", "irdl.attribute"):
            raise error_at(op, f"{symbol} is not a type or an attribute")
        count = sum(len(x.operands) for x in _children(target) if x.name == "irdl.parameters")
        if parameters is not None and len(parameters) != count:
            raise error_at(op, f"{symbol} takes {count} parameters, but got {len(parameters)}")
        if target in self._classes:
            return c.Parametric(self._classes[target], parameters or ())
        constraint = c.Parametric(_BASES[target.name][0], parameters or ())
        self._references.append((constraint, target))
        return constraint

    def _define(self, dialect: Any, op: Any) -> None:
        if op.name not in _BASES:
            raise error_at(op, f"'{op.operation.name}' cannot be directly in an 'irdl.dialect'")
        base, suffix = _BASES[op.name]
        # A sigil only keeps the symbol of a type or attribute apart from an op's.
        name = text_of(op, "sym_name").lstrip("!#")
        if (dialect, base, name) in self._defined:
            raise error_at(op, f"'{dialect.name}.{name}' is defined twice")
        self._defined.add((dialect, base, name))
        reader, lists = self._read_body(op)
        label = f"{_SIGILS[base]}{dialect.name}.{name}"
        self.losses += [
            Loss(label, None, f"constraint: does not check {x}") for x in reader.unchecked
        ]
        members = _Members(base)
        if base is Operation:
            _add_op_fields(members, reader, lists)
        elif parameters := lists.get("irdl.parameters"):
            for field, value in zip(_names(parameters), parameters.operands, strict=True):
                members.add(field, reader[value])
        body = {"__annotations__": members.annotations, "__module__": __package__, **members.values}
        try:
            self._classes[op] = type(
                camel_case(name) + suffix,
                (getattr(dialect, base.__name__),),
                body,
                name=name,
            )
        except (TypeError, ValueError) as error:
            raise error_at(op, str(error)) from None

    def _read_body(self, definition: Any) -> tuple[ConstraintReader, dict[str, Any]]:
        body = _children(definition)
        lists = {op.name: op for op in body if op.name in _LISTS}
        repeated = {
            value
            for op in lists.values()
            if "variadicity" in op.attributes
            for value, variadicity in zip(op.operands, _variadicities(op), strict=True)
            if variadicity == "variadic"
        }
        reader = ConstraintReader(self._refer)
        for op in body:
            if op.name not in (*_LISTS, "irdl.region"):
                reader.read(op, any(result in repeated for result in op.results))
        return reader, lists


def _add_op_fields(members: _Members, reader: ConstraintReader, lists: dict[str, Any]) -> None:
    """Adds operands, attributes, regions and results, in that order."""

    def items(name: str) -> Iterator[tuple[str, Any, str]]:
        if op := lists.get(name):
            has_arity = "variadicity" in op.attributes
            arities = _variadicities(op) if has_arity else ["single"] * len(op.operands)
            yield from zip(_names(op), op.operands, arities, strict=True)

    bound: set[TypeVar] = set()
    for name, value, arity in items("irdl.operands"):
        specifier = markers.operand(default=None) if arity == "optional" else None
        members.add(name, _MARKERS["irdl.operands", arity][reader[value]], specifier)
        if arity == "single":
            bound |= reader[value].surely_bound()
    for name, value, _ in items("irdl.attributes"):
        members.add(name, reader[value], markers.attribute(name=name))
        bound |= reader[value].surely_bound()

    for name, value, _ in items("irdl.regions"):
        region = value.owner
        if region.name != "irdl.region":
            raise error_at(region, f"region '{name}' must be defined by 'irdl.region'")
        blocks = (
            region.attributes["numberOfBlocks"].value
            if "numberOfBlocks" in region.attributes
            else None
        )
        is_constrained = "constrainedArguments" in region.attributes
        arguments = [reader[each] for each in region.operands] if is_constrained else None
        members.add(name, markers.Region, markers.region(blocks=blocks, arguments=arguments))

    for name, value, arity in items("irdl.results"):
        specifier = markers.result(default=None) if arity == "optional" else None
        if arity == "single" and reader[value].is_determined(bound):
            specifier = markers.infer_result()
        members.add(name, _MARKERS["irdl.results", arity][reader[value]], specifier)
