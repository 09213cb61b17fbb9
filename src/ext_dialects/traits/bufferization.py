"""What an op on tensors becomes on buffers."""

from collections.abc import Iterable, Mapping

from .._native import OpDefinitionHandle
from .._native._module import traits as native
from ..definition.fields import Arity, Kind
from ..definition.operation import OpDescription
from ..definition.trait import Trait
from .destination_style import DestinationStyleOpInterface, style_of
from .needs import (
    can_be_memref,
    can_be_tensor,
    lacks,
    need_field,
    need_method,
    need_shaped,
    need_single,
)

# Each of these methods takes the place of a keyword.
_KEYWORDS = {
    "bufferizes_to_memory_read": "reads",
    "bufferizes_to_memory_write": "writes",
    "get_aliasing_values": "aliases",
}


def _names(given: str | Iterable[str] | None) -> list[str] | None:
    return None if given is None else [given] if isinstance(given, str) else list(given)


class BufferizableOpInterface(Trait):
    """`one-shot-bufferize` can put the op on memrefs. A destination-style op becomes itself.

    Any other has a method `bufferize(self, buffers)`, which builds ops and returns a value for each
    result. Unless the keywords say otherwise it reads all its operands, writes none, and gives new
    buffers. `aliases` maps a result field to the operand field whose buffer it may share.
    """

    _is_unique = True

    def __init__(
        self,
        *,
        reads: str | Iterable[str] | None = None,
        writes: str | Iterable[str] | None = None,
        aliases: Mapping[str, str] | None = None,
    ) -> None:
        if not isinstance(aliases, Mapping | None):
            raise TypeError(f"aliases= maps results to operands, but got {aliases!r}")
        self.reads = _names(reads)
        self.writes = _names(writes)
        self.aliases = None if aliases is None else dict(aliases)

    def _hook_names(self) -> Iterable[str]:
        return ("bufferize", *_KEYWORDS)

    def _check(self, op: OpDescription) -> None:
        need_single(op, self, Kind.SUCCESSOR, 0)
        aliases = self.aliases or {}
        for name in (*(self.reads or ()), *(self.writes or ()), *aliases.values()):
            need_shaped(op, self, need_field(op, self, name, Kind.OPERAND))
        for name in aliases:
            need_shaped(op, self, need_field(op, self, name, Kind.RESULT))
        style = style_of(op)
        for method, keyword in _KEYWORDS.items():
            ways = hasattr(op.cls, method) + (getattr(self, keyword) is not None)
            if ways > 1:
                raise lacks(op, self, f"only one of {keyword}= and {method}")
            if ways and style:
                raise op.error(f"DestinationStyleOpInterface says what the op {keyword} already")
        if style is None:
            need_method(op, self, "bufferize(self, buffers)", "DestinationStyleOpInterface")
        elif not hasattr(op.cls, "bufferize"):
            self._check_fits_memrefs(op, style)

    def _check_fits_memrefs(self, op: OpDescription, style: DestinationStyleOpInterface) -> None:
        for result in style._tied_results(op):
            if result.arity is Arity.SINGLE:
                need = f"result '{result.name}' to be optional, since on memrefs there is none"
                raise lacks(op, self, need)
        for field in op.fields_of(Kind.OPERAND):
            if can_be_tensor(field) and not can_be_memref(field):
                raise lacks(op, self, f"'{field.name}' to admit memrefs, as ShapedType does")

    def _apply(self, handle: OpDefinitionHandle, op: OpDescription) -> None:
        reads, writes = (
            None if names is None else [handle.field(name) for name in names]
            for names in (self.reads, self.writes)
        )
        aliases = [
            native.Alias(handle.field(result), handle.field(operand))
            for result, operand in (self.aliases or {}).items()
        ]
        native.bufferizable(handle, reads, writes, aliases)
