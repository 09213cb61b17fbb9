"""Verifies what `irdl.region` says of a region."""

from __future__ import annotations

from typing import Any, NamedTuple

from mlir import ir

from .. import _native
from .._native._module import irdl as native
from ..definition.constraints import Constraint, NativeConstraints
from ..definition.fields import Arity, Field, Kind
from ..definition.operation import OpDescription
from ..definition.trait import Trait


class RegionShape(NamedTuple):
    """`None` leaves that part open."""

    blocks: int | None
    arguments: tuple[Constraint, ...] | None


def _entities(op: Any, field: Field) -> list[Any]:
    if field.kind is Kind.ATTRIBUTE:
        return [op.attributes[field.ir_name]]
    found = getattr(op, field.name)
    values = found if field.arity is Arity.VARIADIC else [found]
    return [value.type for value in values if value is not None]


class RegionShapes(Trait):
    """The number of blocks and the entry arguments of each region, by the name of its field."""

    def __init__(self, shapes: dict[str, RegionShape]) -> None:
        self.shapes = shapes

    def _apply(self, handle: _native.OpDefinitionHandle, op: OpDescription) -> None:
        lowered = NativeConstraints(handle.context)
        # The arguments may share variables with these fields.
        binding = [(f, lowered[f.constraint]) for f in op.fields if f.constraint.variables()]
        regions = [
            (name, blocks, None if arguments is None else [lowered[each] for each in arguments])
            for name, (blocks, arguments) in self.shapes.items()
        ]

        def verify(op: ir.OpView) -> None:
            solutions = native.Solutions()

            def check(label: str, constraint: _native.Constraint, entity: object) -> None:
                if mismatch := solutions.why_not(constraint, entity):
                    raise _native.VerifyError(f"{label} {mismatch}")

            for field, constraint in binding:
                for entity in _entities(op, field):
                    check(f"'{field.name}'", constraint, entity)
            for name, blocks, arguments in regions:
                found = getattr(op, name).blocks
                _check_count(name, "block", blocks, len(found))
                if arguments is not None:
                    types = found[0].arguments.types if len(found) else []
                    _check_count(name, "argument", len(arguments), len(types))
                    for index, constraint in enumerate(arguments):
                        check(f"argument #{index} of region '{name}'", constraint, types[index])

        handle.add_verifier(verify, after_regions=False)


def _check_count(region: str, noun: str, expected: int | None, found: int) -> None:
    if expected not in (None, found):
        raise _native.VerifyError(
            f"region '{region}' must have {expected} {noun}{'s' * (expected != 1)}, but has {found}"
        )
