"""Ops that can be computed a tile at a time."""

import re
from collections.abc import Iterable, Mapping

from .._native import OpDefinitionHandle
from .._native._module import traits as native
from ..definition.fields import Arity, Kind
from ..definition.operation import OpDescription
from ..definition.trait import Trait
from .destination_style import DestinationStyleOpInterface, style_of
from .needs import lacks, must_be_shaped, need_field, need_method, need_shaped, need_single

_ELLIPSIS = "..."
_WHOLE = "_"
_LOOPS = ("get_loop_iterator_types(self)", "get_iteration_domain(self)")
_TILE = "get_tiled_implementation(self, offsets, sizes)"
_POSITION = "get_result_tile_position(self, result_number, offsets, sizes)"
_OPTIONAL = ("get_iteration_domain_tile_from_result_tile", "generate_scalar_implementation")


def _name(method: str) -> str:
    return method.partition("(")[0]


def _split(text: object) -> list[str]:
    if not (isinstance(text, str) and re.fullmatch(r"[A-Za-z_]*(\.\.\.)?[A-Za-z_]*", text)):
        raise TypeError(
            f"TilingInterface takes a string of letters, with at most one '...', but got {text!r}"
        )
    return re.findall(r"\.\.\.|.", text)


class TilingInterface(Trait):
    """The op can be tiled and fused. `dimensions` has a letter for each dimension of each operand.

    The letters are the op's loops, in the order in which they first appear. `...` stands for any
    number of them, and `_` for a dimension that is no loop. Those in `parallel` can be cut freely.
    One that is in no init is a reduction, and any other must stay whole. With no `dimensions`, the
    op's methods say all that.
    """

    _is_unique = True

    slice = staticmethod(native.slice)
    dim = staticmethod(native.dim)
    add = staticmethod(native.add)

    def __init__(self, dimensions: Mapping[str, str] | None = None, parallel: str = "") -> None:
        if not isinstance(dimensions, Mapping | None):
            raise TypeError(f"TilingInterface takes a dict of letters, but got {dimensions!r}")
        self.dimensions = {name: _split(text) for name, text in (dimensions or {}).items()}
        self.parallel = _split(parallel)

    def _hook_names(self) -> Iterable[str]:
        return map(_name, (*_LOOPS, _TILE, _POSITION, *_OPTIONAL))

    def _letters(self) -> list[str]:
        spelt = (letter for letters in self.dimensions.values() for letter in letters)
        return [letter for letter in dict.fromkeys(spelt) if letter != _WHOLE]

    def _check(self, op: OpDescription) -> None:
        if (style := style_of(op)) is None:
            raise lacks(op, self, "DestinationStyleOpInterface, to know where a tile goes")
        need_single(op, self, Kind.SUCCESSOR, 0)
        for result in op.fields_of(Kind.RESULT)[len(style._tied_results(op)) :]:
            if result.arity is Arity.SINGLE:
                raise lacks(op, self, f"an init for result '{result.name}', to put its tiles in")
        for letter in self.parallel:
            if letter not in self._letters():
                raise lacks(op, self, f"an operand with the parallel dimension '{letter}'")
        if self.dimensions:
            self._check_letters(op, style)
            return
        for method in (*_LOOPS, _TILE, *([_POSITION] if op.fields_of(Kind.RESULT) else [])):
            need_method(op, self, method, "a letter for each dimension")

    def _check_letters(self, op: OpDescription, style: DestinationStyleOpInterface) -> None:
        for method in map(_name, _LOOPS):
            if hasattr(op.cls, method):
                raise lacks(op, self, f"only one of letters and {method}")
        if hasattr(op.cls, _name(_POSITION)):
            need_method(op, self, _TILE, f"no {_name(_POSITION)}")
        for name in self.dimensions:
            need_shaped(op, self, need_field(op, self, name, Kind.OPERAND))
        for field in op.fields_of(Kind.OPERAND):
            is_shaped = field.name in style.inits or must_be_shaped(field)
            if is_shaped and field.name not in self.dimensions:
                raise lacks(op, self, f"letters for operand '{field.name}'")
        for name in style.inits:
            letters = [letter for letter in self.dimensions[name] if letter != _WHOLE]
            if len(set(letters)) < len(letters):
                raise lacks(op, self, f"different letters for the dimensions of the init '{name}'")
            for letter in self.parallel:
                if letter not in letters:
                    raise op.error(
                        f"dimension '{letter}' cannot be parallel, since the init '{name}' lacks "
                        "it and so all its tiles would write the same elements"
                    )

    def _cut(self, letter: str, style: DestinationStyleOpInterface) -> native.Cut:
        if letter in self.parallel:
            return native.Cut.FREELY
        # Each tile of a reduction adds to what the last one left in the inits.
        if style.reads_inits and all(letter not in self.dimensions[x] for x in style.inits):
            return native.Cut.IN_ORDER
        return native.Cut.NEVER

    def _apply(self, handle: OpDefinitionHandle, op: OpDescription) -> None:
        style, names = style_of(op), self._letters()
        assert style
        letters = [native.Letter(x, self._cut(x, style), x == _ELLIPSIS) for x in names]
        spellings = [
            native.Spelling(
                handle.field(field), [None if x == _WHOLE else names.index(x) for x in spelt]
            )
            for field, spelt in self.dimensions.items()
        ]
        native.tiling(handle, native.Lettering(letters, spellings) if spellings else None)
