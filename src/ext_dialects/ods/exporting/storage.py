"""Chooses the C++ type of each parameter of a type or an attribute."""

from __future__ import annotations

import enum
from typing import Any, NamedTuple

from mlir import ir

from ...assembly.elements import Element, walk
from ...assembly.styles import Style, Way
from ...assembly.syntax import Syntax
from ...definition import constraints as c
from ...definition.description import Description
from ...definition.fields import Arity, Field
from .enums import EnumRecord, Enums
from .output import Output
from .text import Identifiers, accessor

# Members of every type and attribute, and variables of the generated code.
_TAKEN = """
    abstract_attribute abstract_type allocator alias as_key checked context dialect emit_error impl
    mnemonic ods_parser ods_printer tblgen_key
"""
_RENAMED = {
    "DictAttr": "DictionaryAttr",
    "BF16Type": "BFloat16Type",
    **{f"F{width}Type": f"Float{width}Type" for width in (16, 32, 64)},
    **{f"{sign}Integer": "IntegerType" for sign in ("Signless", "Signed", "Unsigned")},
}
FLOAT = "::llvm::APFloat"


class Sort(enum.Enum):
    TYPE = "::mlir::Type"
    ATTRIBUTE = "::mlir::Attribute"
    VALUE = "a number, a string or an enum"


class Storage(NamedTuple):
    sort: Sort
    cpp_type: str
    """Of each item, if it is a list."""
    is_list: bool = False
    enum: EnumRecord | None = None


TYPE, ATTRIBUTE = (Storage(each, each.value) for each in (Sort.TYPE, Sort.ATTRIBUTE))


class Parameter(NamedTuple):
    field: Field
    name: str
    storage: Storage

    @property
    def cpp_type(self) -> str:
        sort, item, is_list, _ = self.storage
        if sort is Sort.VALUE and self.field.arity is Arity.OPTIONAL:
            return f"std::optional<{item}>"
        return f"::llvm::ArrayRef<{item}>" if is_list else item

    @property
    def getter(self) -> str:
        return f"get{accessor(self.name)}()"


def elements_of(description: Description) -> list[Element] | None:
    """Those of its format, if it has one."""
    checked = next((x._format for x in description.traits if isinstance(x, Syntax)), None)
    return checked.elements if checked else None


def builtin_class(cls: type, family: Any = None) -> str | None:
    """The C++ name of a class of the builtin dialect."""
    name = family.name if family else cls.__name__
    is_builtin = getattr(ir, cls.__name__, None) is cls
    return f"::mlir::{_RENAMED.get(name, name)}" if is_builtin else None


def shared_core(constraint: c.Constraint) -> c.Constraint:
    """Its core, or that of all its choices if they are values of one kind."""
    core = constraint.core
    cores = {each.core for each in core.children} if isinstance(core, c.AnyOf) else set()
    return cores.pop() if len(cores) == 1 else core


class Parameters(dict[Description, list[Parameter]]):
    """A format writes plain values as C++ does. With none, each is written as an attribute."""

    def __init__(self, out: Output, enums: Enums) -> None:
        self._out, self._enums = out, enums

    def __missing__(self, entity: Any) -> list[Parameter]:
        styles = {x.field.name: x.style for x in walk(elements_of(entity) or ()) if x.field}
        names = Identifiers(_TAKEN.split(), by_accessor=True)
        self[entity] = [
            Parameter(
                each,
                names.take("value" if entity.holds_enum and styles else each.name),
                self._storage(each.constraint, styles.get(each.name), each.arity is Arity.OPTIONAL),
            )
            for each in entity.fields
        ]
        return self[entity]

    def _storage(self, constraint: c.Constraint, style: Style | None, is_optional: bool) -> Storage:
        core = shared_core(constraint)
        if style and style.kind is Way.BARE_LIST and isinstance(core, c.Each):
            item = self._storage(core.children[0], style.element, False)
            # A list could neither own such strings, nor read such numbers.
            held = {"::llvm::StringRef": "::mlir::StringAttr", FLOAT: "::mlir::FloatAttr"}
            item = Storage(Sort.ATTRIBUTE, held[item.cpp_type]) if item.cpp_type in held else item
            return item._replace(is_list=True)
        if style and isinstance(core, c.Enumeration):
            info = self._enums[core.cls]
            return Storage(Sort.VALUE, info.cpp_type, enum=info)
        plain = self._plain_type(core) if style else None
        # Only an optional integer has a parser and a printer in MLIR.
        if plain and (not is_optional or plain.endswith("_t")):
            return Storage(Sort.VALUE, plain)
        usual = ATTRIBUTE if constraint.can_be_attribute else TYPE
        cls = None
        if isinstance(core, c.Parametric) and style and style.stripped:
            cls = self._out.cpp_class(core.cls)
        elif isinstance(core, c.Each):
            cls = "::mlir::ArrayAttr"
        elif isinstance(core, c.Base) and usual is ATTRIBUTE:
            is_dense = core.family and core.family.width
            if not is_dense or (style and style.kind is Way.DENSE_ARRAY):
                cls = builtin_class(core.cls, core.family)
        return usual._replace(cpp_type=cls or usual.cpp_type)

    def _plain_type(self, core: c.Constraint) -> str | None:
        if not isinstance(core, c.Base):
            return None
        if core.cls in (ir.StringAttr, ir.BoolAttr):
            return "bool" if core.cls is ir.BoolAttr else "::llvm::StringRef"
        if core.cls not in (ir.IntegerAttr, ir.FloatAttr) or not core.children:
            return None
        if not core.children[0].is_ground():
            return None
        held = str(self._out.native.build(core.children[0]))
        integers = {
            f"{sign}i{width}": f"{'u' * (sign == 'u')}int{width}_t"
            for sign in ("", "s", "u")
            for width in (16, 32, 64)
        }
        return (integers | {"i1": "bool", "index": "int64_t", "f64": FLOAT}).get(held)
