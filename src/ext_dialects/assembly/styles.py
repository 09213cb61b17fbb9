"""Chooses how a field's attribute or type is written, from its constraint."""

from __future__ import annotations

import dataclasses
import enum
from typing import Any, NamedTuple, TypeAlias

from mlir import ir

from .._native import Contents
from .._native._module.assembly import StyleKind
from ..definition import constraints as c
from ..definition.enums import info_of, stored_value
from ..definition.fields import Field
from ..definition.measures import IsA
from ..traits.type_interfaces import written_fields
from .starts import ALIAS, ATTRIBUTE, KEYWORD, Start, start_in_full
from .syntax import format_of
from .text import KeptAsText

Way: TypeAlias = StyleKind


class Case(NamedTuple):
    keyword: str
    value: c.Constraint


@dataclasses.dataclass(frozen=True)
class Style:
    kind: Way = Way.PLAIN
    type: c.Constraint | None = None
    start: Start = ATTRIBUTE
    cases: tuple[Case, ...] = ()
    stripped: Any = None
    element: Style | None = None
    takes_colon: bool = False
    """MLIR would read a colon after it as the start of its type."""
    foreign: str | None = None
    """As `stripped`, for the class of another dialect that has this name."""
    separator: str = ""
    num_unprinted: int = 0
    """How many of `cases`, at the end, are only read."""

    @property
    def last(self) -> Style:
        """The style of what its text ends with."""
        return self.element if self.element and self.kind is Way.BARE_LIST else self


_STRING = Style(Way.TYPED, c.Exact(ir.NoneType, ()), Start.of('"', "#"))
_BOOL = Style(
    Way.KEYWORD,
    start=Start.of("true", "false"),
    cases=tuple(Case(word, c.Printed(word, False)) for word in ("true", "false")),
)
_SQUARE = Start.of("[")
_ELEMENT_PREFIXES = {Contents.INTEGER_ARRAY: "i", Contents.FLOAT_ARRAY: "f"}


def _strippable(constraint: c.Constraint) -> Any:
    """The constraint's class, if its own format shows where one of its members begins."""
    if not isinstance(constraint, c.Parametric):
        return None
    text = getattr(constraint.cls, "assembly_format", None)
    description = constraint.cls._description
    is_text = any(isinstance(trait, KeptAsText) for trait in description.own_traits)
    if not (is_text or (isinstance(text, str) and text.lstrip().startswith("`<`"))):
        return None
    # The type of a typed attribute is read only after its name.
    return constraint.cls if len(written_fields(description)) == len(description.fields) else None


def _parametric_style(constraint: c.Parametric) -> Style:
    description = constraint.cls._description
    if description.holds_enum:
        (field,) = description.fields
        if str(format_of(description)).strip() == f"${field.name}":
            style = _enum_style(field.constraint.core)
            return dataclasses.replace(
                style, stripped=constraint.cls, start=style.start.union(ALIAS)
            )
    stripped = _strippable(constraint)
    return _in_full(constraint, stripped=stripped, takes_colon=not stripped)


def _enum_style(constraint: c.Enumeration) -> Style:
    stored = constraint.children[0]
    guide = stored.children[0].core
    info = info_of(constraint.cls)
    values = {member.name: stored_value(member) for member in constraint.cls.__members__.values()}
    cases = {
        value if isinstance(value, str) else info.keywords.get(name, name): value
        for name, value in values.items()
    }
    is_flag = issubclass(constraint.cls, enum.Flag)
    if is_flag and 0 not in cases.values():
        cases["" if "none" in cases else "none"] = 0
    groups = [
        info.keywords.get(name, name)
        for name in (values if is_flag and not info.prints_groups else ())
        if constraint.cls[name].value.bit_count() > 1
    ]
    cases |= {keyword: cases.pop(keyword) for keyword in groups}
    return Style(
        Way.FLAGS if is_flag else Way.KEYWORD,
        guide.children[0] if is_flag else None,
        Start.of(*(each if KEYWORD.fullmatch(each) else '"' for each in cases)),
        tuple(Case(keyword, c.Plain(value, guide)) for keyword, value in cases.items()),
        separator=info.separator,
        num_unprinted=len(groups),
    )


def _in_full(constraint: c.Constraint, kind: Way = Way.PLAIN, **options: Any) -> Style:
    start = start_in_full(constraint)
    core = constraint.children[0].core if isinstance(constraint, c.Wrapped) else constraint
    if isinstance(core, IsA):
        options["foreign"] = core.name
    if options.get("stripped") or options.get("foreign"):
        start = start.union(Start.of("<"))
    return Style(kind, start=start, **options)


def _family_style(constraint: c.Base) -> Style:
    if (family := constraint.family) is None:
        return _in_full(constraint, takes_colon=True)
    if family.contents in (Contents.STRING, Contents.BOOL):
        return _STRING if family.contents is Contents.STRING else _BOOL
    if prefix := _ELEMENT_PREFIXES.get(family.contents):
        return Style(Way.DENSE_ARRAY, c.Printed(f"{prefix}{family.width}", True), _SQUARE)
    if not (
        family.ends_with_type
        and constraint.children
        and constraint.children[0].is_determined(frozenset())
    ):
        return _in_full(constraint, takes_colon=family.contents is Contents.TYPED)
    known = constraint.children[0]
    if isinstance(known, c.Exact) and known.arguments == (1, "signless"):
        return _BOOL
    return _in_full(constraint, Way.TYPED, type=known)


def _style(constraint: c.Constraint) -> Style:
    constraint = constraint.core
    if isinstance(constraint, c.Wrapped):
        return _in_full(constraint, Way.TYPE, stripped=_strippable(constraint.children[0].core))
    if not constraint.can_be_attribute:
        return _in_full(constraint, Way.TYPE, stripped=_strippable(constraint))
    if isinstance(constraint, c.Enumeration):
        return _enum_style(constraint)
    if isinstance(constraint, c.Base):
        return _family_style(constraint)
    if isinstance(constraint, c.Each):
        return Style(Way.LIST, start=_SQUARE, element=_qualified(_style(constraint.children[0])))
    if isinstance(constraint, c.AnyOf):
        styles = set(map(_style, constraint.children))
        if len(styles) == 1:
            return styles.pop()
        # A unit stands for an absent attribute, which leaves no doubt of the class of any other.
        others = [child.core for child in constraint.children if not is_unit(child)]
        if len(others) == 1 and not others[0].can_be_type and (stripped := _strippable(others[0])):
            return _in_full(constraint, stripped=stripped)
        return _in_full(constraint, takes_colon=any(map(_may_take_colon, constraint.children)))
    if isinstance(constraint, c.Parametric):
        return _parametric_style(constraint)
    return _in_full(
        constraint, takes_colon=not (is_unit(constraint) or isinstance(constraint, IsA))
    )


def _may_take_colon(constraint: c.Constraint) -> bool:
    """Whether a member might, when written in full."""
    style = _qualified(_style(constraint))
    return style.takes_colon or style is _STRING or style.kind is Way.KEYWORD


def _qualified(style: Style) -> Style:
    if style.stripped is None and style.foreign is None:
        return style
    if style.cases:
        return Style(start=ALIAS, takes_colon=True)
    start = style.start._replace(tokens=style.start.tokens - {"<"})
    return dataclasses.replace(
        style, stripped=None, foreign=None, start=start, takes_colon=style.kind is Way.PLAIN
    )


def is_unit(constraint: c.Constraint) -> bool:
    return isinstance(constraint, c.Exact) and constraint.cls is ir.UnitAttr


def attribute_style(field: Field, qualified: bool) -> Style:
    style = _style(field.constraint)
    if field.ir_name == "sym_name" and style is _STRING:
        return Style(Way.SYMBOL, start=Start.of("@"))
    if qualified and style.kind is Way.DENSE_ARRAY:
        return _in_full(field.constraint)
    return _qualified(style) if qualified else style


def type_style(field: Field) -> Style:
    stripped = _strippable(field.constraint.core)
    return _in_full(c.Wrapped((field.constraint,)), Way.TYPE, stripped=stripped)
