"""The elements that stand for a field, or with no `field` for all of `field_kind`."""

from __future__ import annotations

from collections.abc import Iterable

from .._native._module.assembly import Form
from ..definition.description import Description
from ..definition.fields import Arity, Field, Kind
from .ambiguity import Ambiguity, Paths
from .elements import Element, walk
from .spacing import NOTHING, VALUE_NAME, Fuses, Previous, end_of_style
from .starts import COLON, COMMA, TYPE, Start
from .styles import Way

_SIGILS = {Kind.OPERAND: "%", Kind.REGION: "{", Kind.SUCCESSOR: "^"}


class Variable(Element):
    can_begin_group = True

    def fields_in(self, description: Description) -> list[Field]:
        return [self.field] if self.field else description.fields_of(self.field_kind)

    def binds(self, description: Description) -> set[object]:
        return {(self.form, field.name) for field in self.fields_in(description)}

    def is_list(self) -> bool:
        is_variadic = self.field is None or self.field.arity is Arity.VARIADIC
        return is_variadic or self.style.kind is Way.BARE_LIST

    def can_be_empty(self) -> bool:
        return self.is_list() or (self.field is not None and self.field.arity is Arity.OPTIONAL)

    def check_before(self, successor: Element, after: Element | None = None) -> None:
        item, other = self.start(), after and after.start()
        is_alike = item and other and other.tokens <= item.tokens
        if successor.literal() == "," and self.is_list() and is_alike:
            raise successor.error(
                f"this comma would be read as part of the list '{self.text}'; put the list in "
                "brackets"
            )

    def analyze(self, ambiguity: Ambiguity, after: Paths, is_certain: bool = False) -> Paths:
        if (start := self.start()) and self.is_list():
            self.more = ambiguity.choose((COMMA, start), after)
        self.choose_tails(ambiguity, after)
        return super().analyze(ambiguity, after, is_certain)

    def choose_tails(self, ambiguity: Ambiguity, after: Paths) -> None:
        """Notes what MLIR or a style would read as part of it, if that came next."""


class Values(Variable):
    """Operands, regions or successors."""

    form = Form.VALUES

    def start(self) -> Start:
        return Start.of(_SIGILS[self.field_kind])

    def end(self) -> Fuses:
        return NOTHING if self.field_kind is Kind.REGION else VALUE_NAME

    def choose_tails(self, ambiguity: Ambiguity, after: Paths) -> None:
        if self.field_kind is Kind.OPERAND:
            self.tails = [ambiguity.choose((Start.of("#"),), after)]


class Types(Variable):
    form = Form.TYPES

    def start(self) -> Start:
        return self.style.start if self.style.stripped or self.style.foreign else TYPE


class Attribute(Variable):
    """Or a parameter. One whose style is implied has no text."""

    form = Form.ATTRIBUTE

    def start(self) -> Start | None:
        return None if self.style.kind is Way.IMPLIED else self.style.start

    def end(self) -> Fuses:
        return end_of_style(self.style.last)

    def check_before(self, successor: Element, after: Element | None = None) -> None:
        if successor.literal() == ":" and self.style.takes_colon:
            raise successor.error(
                f"this colon would be read as the start of the type of '{self.text}'; narrow the "
                "field's constraint, or put something else between them"
            )
        super().check_before(successor, after)

    def analyze(self, ambiguity: Ambiguity, after: Paths, is_certain: bool = False) -> Paths:
        return super().analyze(ambiguity, after, is_certain) if self.start() else after

    def choose_tails(self, ambiguity: Ambiguity, after: Paths) -> None:
        style = self.style.last
        if style.kind is Way.FLAGS:
            self.tails = [ambiguity.choose((Start.of(style.separator.strip()),), after)]
        elif style.kind is Way.PLAIN and "@" in style.start.tokens:
            self.tails = [(COLON, COLON)]
            ambiguity.choose((COLON, COLON), after)
        if style.takes_colon:
            ambiguity.choose((COLON,), after)

    def mark_trailing(self, ambiguity: Ambiguity) -> None:
        if self.start():
            super().mark_trailing(ambiguity)

    def add_space(self, previous: Previous) -> Previous:
        return super().add_space(previous) if self.start() else previous


def variables_in(elements: Iterable[Element]) -> list[Variable]:
    """Those that parse something of a field, at any depth."""
    return [each for each in walk(elements) if isinstance(each, Variable) and not each.is_ref]


def has_default(field: Field | None) -> bool:
    """Whether the text can leave the attribute out: the IR has a default for it, or needs none."""
    if field is None or field.kind is not Kind.ATTRIBUTE:
        return False
    has_value = field.default is not None and not field.constraint.variables()
    return has_value or field.arity is Arity.OPTIONAL
