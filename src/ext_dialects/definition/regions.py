"""What `region(...)` says of a region's blocks and arguments."""

from __future__ import annotations

from dataclasses import dataclass

from .annotations import AnnotationReader
from .constraints import ANYTHING, Constraint, Each, IrdlWriter, Native, NativeConstraints
from .markers import Specifier


@dataclass(eq=False)
class RegionShape(Constraint):
    """If `has_arguments`, a child for each. A last one that is an `Each` is for all the rest."""

    blocks: int | None
    has_arguments: bool
    children: tuple[Constraint, ...]

    def to_native(self, table: NativeConstraints, children: list[Native]) -> Native:
        return Native.all_of(children)

    def to_irdl(self, writer: IrdlWriter) -> str:
        arguments = size = ""
        if any(isinstance(child, Each) for child in self.children):
            writer.lose("its arguments are left open: IRDL has a fixed number of them")
        elif self.has_arguments:
            arguments = f"({', '.join(map(writer.write, self.children))})"
        if self.blocks == 0:
            writer.lose("its blocks are left open: IRDL cannot say that there are none")
        elif self.blocks is not None:
            size = f" with size {self.blocks}"
        return writer.define(f"region{arguments}{size}")


def read_region(reader: AnnotationReader, specifier: Specifier) -> Constraint:
    blocks, arguments = specifier.blocks, specifier.arguments
    if blocks is None and arguments is None:
        return ANYTHING
    children = [Each((ANYTHING,)) if x is ... else reader.constraint(x) for x in arguments or ()]
    for index, child in enumerate(children):
        is_rest = isinstance(child, Each) and index == len(children) - 1
        if not (child.children[0] if is_rest else child).can_be_type:
            raise TypeError(
                f"argument #{index} must be constrained by a type; only the last can be a Sequence"
            )
    if blocks == 0 and children:
        raise TypeError("a region with no blocks has no arguments")
    return RegionShape(blocks, arguments is not None, tuple(children))
