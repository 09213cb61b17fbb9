"""Writes a dialect as an IRDL module."""

from __future__ import annotations

import functools
import re
from typing import Any

from mlir import ir

from ..assembly.aliases import Alias
from ..assembly.syntax import Syntax, format_of
from ..definition.constraints import NativeConstraints
from ..definition.description import Description
from ..definition.fields import Arity, Field, Kind
from ..definition.operation import OpDescription
from ..definition.regions import RegionShape
from ..dialect import Dialect
from ..dialect.loading import descriptions_of, with_dependencies
from ..exchange.losses import Loss, label_of
from ..traits.user import VERIFIERS
from .constraints import ConstraintWriter

_NAME = re.compile(r"(?!.*__)[a-z][a-z0-9_]*")
_NAME_RULE = "an IRDL name has only lowercase letters, digits, and single underscores after those"
_KEYWORDS = {"operations": "operation", "types": "type", "attributes": "attribute"}
_VARIADICITY = {Arity.SINGLE: "", Arity.OPTIONAL: "optional ", Arity.VARIADIC: "variadic "}


def export(
    roots: list[type[Dialect]],
    context: ir.Context | None = None,
    exporter_class: type[Exporter] | None = None,
) -> tuple[ir.Module, list[Loss]]:
    for root in roots:
        if not hasattr(root, "DIALECT_NAMESPACE"):
            raise TypeError(f"only a subclass of Dialect can be written as IRDL, but got {root!r}")
    dialects = list(dict.fromkeys(each for root in roots for each in with_dependencies(root)))
    scratch = ir.Context()
    with scratch, ir.Location.unknown():
        for dialect in dialects:
            if not _NAME.fullmatch(dialect.name):
                raise ValueError(f"'{dialect.name}' cannot be written as IRDL: {_NAME_RULE}")
            dialect.load()
        exporter = (exporter_class or Exporter)(dialects, scratch)
        text = exporter.write_module(0)
    module = ir.Module.parse(text, context or ir.Context.current or ir.Context())
    return module, list(dict.fromkeys(exporter.losses))


def _names_of(fields: list[Field]) -> dict[str, str]:
    """A legal IRDL name for each field. These names never show in the IR."""
    taken = {field.name for field in fields}
    names = {}
    for field in fields:
        name = field.name
        if not _NAME.fullmatch(name):
            name = stem = "_".join(re.findall("[a-z][a-z0-9]*", name.lower())) or "field"
            number = 1
            while name in taken:
                name, number = f"{stem}_{number}", number + 1
            taken.add(name)
        names[field.name] = name
    return names


class Exporter:
    writer = ConstraintWriter

    def __init__(self, dialects: list[type[Dialect]], scratch: ir.Context) -> None:
        self.losses: list[Loss] = []
        self._dialects = dialects
        self._lowered = NativeConstraints(scratch)
        self._stock = ir.Context()
        self._depths: dict[Description, int] = {}
        self._place_definitions()

    def _place_definitions(self) -> None:
        """Ops, types and attributes share a symbol table, so nested modules keep equal names apart.

        A reference can only lead inwards, so the ops are outermost.
        """
        legal = []
        for dialect in self._dialects:
            if dialect._properties:
                reason = "properties become ordinary attributes, and `<{...}>` does not parse"
                self.losses.append(Loss(dialect.name, None, reason, True))
            for each in descriptions_of(dialect):
                if _NAME.fullmatch(each.name or ""):
                    legal.append(each)
                else:
                    self.losses.append(Loss(label_of(each), None, f"left out: {_NAME_RULE}", True))
        names = {key: {x.full_name for x in legal if x.list_name == key} for key in _KEYWORDS}
        inner = int(not names["operations"].isdisjoint(names["types"] | names["attributes"]))
        for each in legal:
            shadowed = each.list_name == "attributes" and each.full_name in names["types"]
            self._depths[each] = 0 if each.list_name == "operations" else inner + shadowed

    def _reference(self, depth: int, cls: Any) -> str | None:
        target = cls._description
        if self._depths.get(target, -1) < depth:
            return None
        return '@"irdl.nested"::' * (self._depths[target] - depth) + (
            f"@{target.dialect.name}::@{target.name}"
        )

    def write_module(self, depth: int) -> str:
        lines = []
        for dialect in self._dialects:
            members = [x for x in descriptions_of(dialect) if self._depths.get(x) == depth]
            if members or depth == 0:
                lines += [f"irdl.dialect @{dialect.name} {{", *map(self._write, members), "}"]
        if depth + 1 in self._depths.values():
            lines += ['module @"irdl.nested" {', self.write_module(depth + 1), "}"]
        return "\n".join(lines)

    def _write(self, description: Description) -> str:
        reference = functools.partial(self._reference, self._depths[description])
        body = self.writer(self._lowered, self._stock, reference)
        if isinstance(description, OpDescription):
            lists = self._write_op(description, body)
        else:
            lists = self._write_parameters(description, body)
        self._report_behaviour(description)
        opening = f"irdl.{_KEYWORDS[description.list_name]} @{description.name} {{"
        return "\n".join([opening, *body.lines, *lists, "}"])

    def _write_field(self, owner: Description, field: Field, body: ConstraintWriter) -> str:
        value = body.write(field.constraint)
        self.losses += [Loss(label_of(owner), field.name, reason) for reason in body.reasons]
        body.reasons.clear()
        return value

    def _write_parameters(self, entity: Description, body: ConstraintWriter) -> list[str]:
        names = _names_of(list(entity.fields))
        items = []
        for field in entity.fields:
            items.append(f"{names[field.name]}: {self._write_field(entity, field, body)}")
            if not field.required or field.arity is Arity.OPTIONAL:
                reason = "a parameter has no default, and must be written"
                self.losses.append(Loss(label_of(entity), field.name, reason, True))
        return [f"irdl.parameters({', '.join(items)})"] if items else []

    def _write_op(self, op: OpDescription, body: ConstraintWriter) -> list[str]:
        names = _names_of([field for field in op.fields if field.kind is not Kind.ATTRIBUTE])
        items: dict[Kind, list[str]] = {kind: [] for kind in Kind}
        for field in op.fields:
            if loss := _loss_of_field(op, field):
                self.losses.append(loss)
            if field.kind < Kind.ATTRIBUTE:
                value = self._write_field(op, field, body)
                item = f"{names[field.name]}: {_VARIADICITY[field.arity]}{value}"
            elif loss:
                continue
            elif field.kind is Kind.ATTRIBUTE:
                item = f"{ir.StringAttr.get(field.ir_name)} = {self._write_field(op, field, body)}"
            else:
                is_shaped = isinstance(field.constraint, RegionShape)
                value = self._write_field(op, field, body) if is_shaped else body.define("region")
                item = f"{names[field.name]}: {value}"
            items[field.kind].append(item)
        forms = {
            Kind.OPERAND: "irdl.operands({})",
            Kind.ATTRIBUTE: "irdl.attributes {{{}}}",
            Kind.REGION: "irdl.regions({})",
            Kind.RESULT: "irdl.results({})",
        }
        return [form.format(", ".join(items[kind])) for kind, form in forms.items() if items[kind]]

    def _report_behaviour(self, description: Description) -> None:
        label = label_of(description)
        if any(getattr(description.cls, name, None) for name in VERIFIERS):
            self.losses.append(Loss(label, None, "its verifier is left out"))
        if format_of(description) is not None:
            # MLIR reads any op in generic form, but a type or attribute has only its own.
            is_stricter = not isinstance(description, OpDescription)
            self.losses.append(Loss(label, None, "its assembly format is left out", is_stricter))
        if traits := [
            trait for trait in description.traits if not isinstance(trait, Syntax | Alias)
        ]:
            names = [trait._trait_name() for trait in traits]
            is_stricter = any(trait._admits_more for trait in traits)
            reason = f"its traits are left out: {', '.join(names)}"
            self.losses.append(Loss(label, None, reason, is_stricter))


def _loss_of_field(op: OpDescription, field: Field) -> Loss | None:
    """What is lost through the field's kind and arity, whatever its constraint becomes."""
    loss = functools.partial(Loss, op.full_name, field.name)
    constraint = field.constraint
    if field.kind is Kind.SUCCESSOR:
        return loss("left out: IRDL has no successors", True)
    if field.kind is Kind.REGION and field.arity is not Arity.SINGLE:
        return loss("left out: IRDL has a fixed number of regions", True)
    if field.kind is Kind.ATTRIBUTE and (
        field.arity is Arity.OPTIONAL or field.default is not None
    ):
        return loss("left out: IRDL has no optional attributes")
    if field.arity is Arity.VARIADIC and not constraint.is_determined(constraint.variables()):
        return loss("IRDL makes all items of a variadic have one type", True)
    return None
