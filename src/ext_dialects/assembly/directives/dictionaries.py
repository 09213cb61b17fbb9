"""The attributes and properties that the rest of an op's format leaves."""

from ..._native._module.assembly import Form
from ...definition.operation import OpDescription
from ..ambiguity import Ambiguity
from ..checker import Checker, Directive
from ..elements import Element
from ..grammar import Node
from ..spacing import Fuses, Previous
from ..starts import Start


class _Dictionary(Element, Directive):
    """It prints a space of its own."""

    can_be_in_group = False
    first_token: str

    @classmethod
    def read_argument(cls, node: Node, checker: Checker) -> Element:
        return cls(node.text, node.position)

    def start(self) -> Start:
        return Start.of(self.first_token)

    def can_be_empty(self) -> bool:
        return True

    def mark_trailing(self, ambiguity: Ambiguity) -> None:
        pass

    def add_space(self, previous: Previous) -> Previous:
        return previous._replace(is_punctuation=False)

    def keep_apart(self, fuses: Fuses) -> Fuses:
        return fuses


class AttrDict(_Dictionary, of=OpDescription, names=["attr-dict"]):
    form, first_token = Form.ATTR_DICT, "{"

    def binds(self, description: object) -> set[object]:
        return {AttrDict}

    def check_before(self, successor: Element, after: Element | None = None) -> None:
        if self.first_token == "{" and successor.start() == self.start():
            raise self.error(
                "'attr-dict' would read the braces that follow it; use 'attr-dict-with-keyword', "
                "or move it"
            )


class AttrDictWithKeyword(AttrDict, of=OpDescription, names=["attr-dict-with-keyword"]):
    form, first_token = Form.ATTR_DICT_WITH_KEYWORD, "attributes"


class PropDict(_Dictionary, of=OpDescription, names=["prop-dict"]):
    form, first_token = Form.PROP_DICT, "<"

    @classmethod
    def read_argument(cls, node: Node, checker: Checker) -> Element:
        assert checker.description.dialect
        if not checker.description.dialect._properties:
            raise node.error("'prop-dict' needs a dialect with properties=True")
        return super().read_argument(node, checker)

    def binds(self, description: object) -> set[object]:
        return {PropDict}
