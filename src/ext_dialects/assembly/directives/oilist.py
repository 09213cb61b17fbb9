"""`oilist(a | b)`: optional groups that may come in any order."""

from ..._native._module.assembly import Form
from ...definition.operation import OpDescription
from ..ambiguity import Ambiguity, Path, Paths
from ..checker import Checker, Directive
from ..elements import Element, keep_apart
from ..grammar import Node
from ..groups import Group
from ..spacing import Fuses, Previous
from ..variables import variables_in


class OIList(Element, Directive, of=OpDescription, names=["oilist"]):
    form = Form.OILIST
    separator = "|"

    @classmethod
    def read(cls, node: Node, checker: Checker) -> list[Element]:
        clauses: list[Element] = [_read_clause(each, checker) for each in node.children]
        return [cls(node.text, node.position, children=clauses)]

    def can_be_empty(self) -> bool:
        return True

    def analyze(self, ambiguity: Ambiguity, after: Paths, is_certain: bool = False) -> Paths:
        own = {each: Path.of(each.full_key()) for each in self.children if isinstance(each, Group)}
        paths = after | set(own.values())
        for clause, path in own.items():
            clause.analyze(ambiguity, paths - {path})
        return paths

    def mark_trailing(self, ambiguity: Ambiguity) -> None:
        for clause in self.children:
            clause.mark_trailing(ambiguity)
        super().mark_trailing(ambiguity)

    def add_space(self, previous: Previous) -> Previous:
        for clause in self.children:
            clause.add_space(previous)
        return Previous()

    def keep_apart(self, fuses: Fuses) -> Fuses:
        return keep_apart(self.children, fuses)


def _read_clause(node: Node, checker: Checker) -> Group:
    clause = Group("", node.position, children=checker.sequence(node.children))
    clause.anchors = list(variables_in(clause.children))
    if not clause.anchors or clause.children[0].literal() is None:
        raise node.error("a clause of 'oilist' must begin with a literal, and have a variable")
    checker.check_group(clause)
    return clause
