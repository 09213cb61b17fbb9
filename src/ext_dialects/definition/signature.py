"""The signatures that `inspect` and `help` show for the native constructors."""

from __future__ import annotations

import keyword
from inspect import Parameter, Signature

from .description import Description
from .fields import Arity, Field, Kind


class _FactoryDefault:
    def __repr__(self) -> str:
        return "<factory>"


def _parameter(field: Field, is_positional: bool) -> Parameter:
    kind = Parameter.POSITIONAL_OR_KEYWORD if is_positional else Parameter.KEYWORD_ONLY
    if field.kind is Kind.REGION:
        return Parameter(field.name, kind, default=0, annotation=int)
    default = _FactoryDefault() if field.factory else field.default
    return Parameter(
        field.name,
        kind,
        default=Parameter.empty if field.required else default,
        annotation=field.annotation,
    )


def signature_of(description: Description, *extras: str) -> Signature | None:
    """The fields, then `extras` as optional keywords. None for a template, or for field names
    that Python's syntax does not allow.
    """
    named = [each for each in (*description.bases, description) if each.name is not None]
    if not named:
        return None
    shown = [
        field
        for field in named[-1].fields
        if (field.kind, field.arity) != (Kind.REGION, Arity.SINGLE)
    ]
    if not all(field.name.isidentifier() and not keyword.iskeyword(field.name) for field in shown):
        return None
    parameters = [_parameter(field, field.name in named[-1].schema.positional) for field in shown]
    parameters.sort(key=lambda parameter: parameter.kind)
    parameters += [Parameter(name, Parameter.KEYWORD_ONLY, default=None) for name in extras]
    assert named[-1].dialect
    return Signature([named[-1].dialect._adapt_parameter(each) for each in parameters])
