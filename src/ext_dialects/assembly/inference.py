"""Works out how the parser finds each type that a format does not have."""

from __future__ import annotations

from .._native._module.assembly import TypeOrigin
from ..definition import constraints as c
from ..definition.fields import Arity, Field, Kind
from ..definition.operation import OpDescription
from ..traits.algebra import SameOperandsAndResultType, SameTypeOperands
from .checker import TypeSource
from .grammar import FormatError


def _equal_kinds(op: OpDescription) -> tuple[Kind, ...]:
    """The kinds of field whose types the op's traits make all the same."""
    if op.has_trait(SameOperandsAndResultType):
        return (Kind.OPERAND, Kind.RESULT)
    return (Kind.OPERAND,) if op.has_trait(SameTypeOperands) else ()


def _given(op: OpDescription, written: set[str]) -> list[c.Constraint]:
    """Those of the fields that are always read. One that may be empty binds nothing for certain."""
    return [
        field.constraint
        for field in op.fields
        if field.arity is Arity.SINGLE and (field.kind is Kind.ATTRIBUTE or field.name in written)
    ]


def may_infer_otherwise(op: OpDescription, written: set[str], sources: list[TypeSource]) -> bool:
    """Whether a valid op can have another type than the parser would build from a constraint."""
    bound = set().union(*(each.surely_bound() for each in _given(op, written)))
    return any(
        source.origin is TypeOrigin.CONSTRAINT
        and not isinstance(field.constraint, c.Exact | c.Printed)
        and getattr(field.constraint, "variable", None) not in bound
        for field, source in zip(op.fields, sources, strict=True)
    )


def _sources(
    op: OpDescription, written: set[str], given: list[c.Constraint], arity: Arity
) -> dict[str, TypeSource]:
    """Those that follow from `given`, and from the written fields of up to that arity."""
    bound = set().union(*(each.variables() for each in given))
    equal_kinds = _equal_kinds(op)
    models = [
        TypeSource(TypeOrigin.FIELD, field.name)
        for field in op.fields
        if field.kind in equal_kinds
        and (
            (field.name in written and field.arity <= arity)
            or (field.arity is Arity.SINGLE and field.constraint.is_determined(bound))
        )
    ]

    def source_of(field: Field) -> TypeSource | None:
        if field.kind > Kind.RESULT or field.name in written:
            return TypeSource(TypeOrigin.WRITTEN)
        if field.kind is Kind.RESULT and field.arity is not Arity.SINGLE:
            return None
        if field.constraint.is_determined(bound):
            return TypeSource(TypeOrigin.CONSTRAINT)
        return models[0] if models and field.kind in equal_kinds else None

    return {field.name: source for field in op.fields if (source := source_of(field))}


def _add_copies(op: OpDescription, sources: dict[str, TypeSource]) -> None:
    """The parser makes them in the order of the fields, after all that is no copy."""
    known = {name for name, x in sources.items() if x.origin is not TypeOrigin.FUNCTION}
    for field in op.fields:
        for copy in op.type_copies:
            if (
                copy.target == field.name
                and field.name not in sources
                and known.issuperset(copy.sources)
            ):
                sources[field.name] = TypeSource(TypeOrigin.COPY, copy=copy)
                known.add(field.name)


def find_type_sources(op: OpDescription, written: set[str]) -> list[TypeSource]:
    """One for each field. `written` names the fields whose types the format has."""
    sources = _sources(op, written, _given(op, written), Arity.SINGLE)
    inferred = [field.name for field in op.fields if field.inferred]
    if op.infers_in_python and written.isdisjoint(inferred) and not sources.keys() >= set(inferred):
        sources.update(dict.fromkeys(inferred, TypeSource(TypeOrigin.FUNCTION)))
    _add_copies(op, sources)
    # Last, since an op in which these fields are empty has to print in generic form.
    perhaps = [x.constraint for x in op.fields if x.kind is Kind.ATTRIBUTE or x.name in written]
    sources = _sources(op, written, perhaps, Arity.VARIADIC) | sources
    _add_copies(op, sources)
    for field in op.fields:
        if field.name not in sources:
            raise FormatError(
                f"the type of '{field.name}' is not written and cannot be inferred; add "
                f"'type(${field.name})'"
            )
    return [sources[field.name] for field in op.fields]
