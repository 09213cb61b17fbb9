"""Writes the logic of a predicate as an annotation that accepts at least as much."""

from __future__ import annotations

import functools
import itertools
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from mlir import ir

from .predicates import TRUE, Test, parse, text_of, tidy
from .source import WIDTH
from .tablegen import Record

if TYPE_CHECKING:
    from .importing import Importer

_LONG = 44
"""A longer annotation gets a name."""
_MOST_CHOICES = 32

_RENAMED = {
    "IntegerType": "ext.AnyInteger",
    "IndexType": "ext.Index",
    "FloatType": "ext.AnyFloat",
    "BFloat16Type": "ext.BF16",
    **{f"Float{width}Type": f"ext.F{width}" for width in (16, 32, 64)},
    "TensorType": "ext.AnyTensor",
    "DictionaryAttr": "ir.DictAttr",
    "TypedAttr": "ext.TypedAttrOf",
    "quant::QuantizedType": "quant.QuantizedType",
    "quant::UniformQuantizedType": "quant.UniformQuantizedType",
    "quant::UniformQuantizedPerAxisType": "quant.UniformQuantizedPerAxisType",
}
_VECTOR, _SCALABLE = Test("python", ("ir.VectorType",)), Test("condition", ("Scalable",))
_DERIVED = {
    "Type": TRUE,
    "Attribute": TRUE,
    "ScalableVectorType": Test("and", (_VECTOR, _SCALABLE)),
    "FixedVectorType": Test("and", (_VECTOR, Test("not", (_SCALABLE,)))),
    "BaseMemRefType": parse("isa<::MemRefType,::UnrankedMemRefType>($_self)"),
    "ElementsAttr": Test(
        "and",
        (
            parse("isa<::ShapedType>(cast<::TypedAttr>($_self).getType())"),
            Test("unknown", ("the interface ElementsAttr",)),
        ),
    ),
}
_BASES = {
    **dict.fromkeys(("ir.RankedTensorType", "ir.UnrankedTensorType"), "ext.AnyTensor"),
    **dict.fromkeys(("ext.AnyTensor", "ir.VectorType", "ir.MemRefType"), "ir.ShapedType"),
    "ir.UnrankedMemRefType": "ir.ShapedType",
    **{f"ext.I{width}": "ext.AnySignlessInteger" for width in (1, 8, 16, 32, 64, 128)},
    **{f"ext.SI{width}": "ext.AnySignedInteger" for width in (8, 16, 32, 64)},
    **{f"ext.UI{width}": "ext.AnyUnsignedInteger" for width in (8, 16, 32, 64)},
    **{f"ext.Any{sign}Integer": "ext.AnyInteger" for sign in ("Signless", "Signed", "Unsigned")},
    **dict.fromkeys(("ext.BF16", "ext.F16", "ext.F32", "ext.F64"), "ext.AnyFloat"),
    "ir.BoolAttr": "ir.IntegerAttr",
    "ir.FlatSymbolRefAttr": "ir.SymbolRefAttr",
    **dict.fromkeys(("ir.DenseIntElementsAttr", "ir.DenseFPElementsAttr"), "ir.DenseElementsAttr"),
    **dict.fromkeys(("ir.IntegerAttr", "ir.FloatAttr", "ir.DenseElementsAttr"), "ext.TypedAttrOf"),
    **dict.fromkeys(
        ("quant.UniformQuantizedType", "quant.UniformQuantizedPerAxisType"), "quant.QuantizedType"
    ),
}
_WITH_PART = {
    "ext.AnyTensor": "ext.TensorOf",
    "ir.RankedTensorType": "ext.RankedTensorOf",
    "ir.VectorType": "ext.VectorOf",
    "ir.MemRefType": "ext.MemRefOf",
    "ir.ComplexType": "ext.ComplexOf",
    "ir.IntegerAttr": "ext.IntegerAttrOf",
    "ir.FloatAttr": "ext.FloatAttrOf",
    "ir.DenseElementsAttr": "ext.ElementsAttrOf",
    "ir.ArrayAttr": "ext.ArrayAttrOf",
    "ext.TypedAttrOf": "ext.TypedAttrOf",
}
_CLASSES_WITH = {
    "element": ("ir.ShapedType", "ir.ComplexType"),
    "type": ("ext.TypedAttrOf",),
    "each": ("ir.ArrayAttr",),
    "value": ("ir.TypeAttr",),
}


class Choice(NamedTuple):
    """One member of a union."""

    cls: str = ""
    """Empty for any."""
    part: Test = TRUE
    """Of its elements, its type or what it holds, whichever the class has."""
    conditions: tuple[str, ...] = ()
    others: tuple[str, ...] = ()
    """Constraints that are no mere conditions."""


class Annotation(NamedTuple):
    source: str
    unknown: tuple[str, ...] = ()
    """The C++ that it does not check."""


def _ancestors(cls: str) -> list[str]:
    return [cls, *_ancestors(_BASES.get(cls, ""))] if cls else [""]


def _both(a: Choice, b: Choice) -> Iterator[Choice]:
    if a.cls in _ancestors(b.cls):
        a, b = b, a
    others = a.others + b.others
    if b.cls not in _ancestors(a.cls):
        if {a.cls, b.cls} <= {*_BASES, *_BASES.values(), "ir.ComplexType"}:
            return
        others += (b.cls,)
        b = b._replace(part=TRUE)
    part = b.part if a.part == TRUE else a.part if b.part == TRUE else Test("and", (a.part, b.part))
    yield Choice(a.cls, part, tuple(dict.fromkeys(a.conditions + b.conditions)), others)


def _merge_values(choices: list[Choice]) -> list[Choice]:
    """`Rank(1)` or `Rank(2)` is `Rank(1, 2)`."""
    merged: dict[object, Choice] = {}
    for choice in choices:
        listed = re.fullmatch(
            r"(ext\.(?:Rank|Width|NumElements)\()([-\d, ]+)\)", "".join(choice.conditions[-1:])
        )
        key = (choice._replace(conditions=choice.conditions[:-1]), listed[1]) if listed else choice
        if listed and key in merged:
            earlier = merged[key].conditions
            choice = choice._replace(
                conditions=(*earlier[:-1], f"{earlier[-1][:-1]}, {listed[2]})")
            )
        merged[key] = choice
    return list(merged.values())


class Constraints:
    def __init__(self, importer: Importer) -> None:
        self._module, self._records = importer.module, importer.records
        self._entities = importer.entities
        # Its own types are then not the stock ones.
        self._is_quant = importer.dialect["name"] == "quant"
        self._aliases: dict[str, str] = {}
        self._written: dict[tuple[Test, bool], Annotation] = {}

    @functools.cached_property
    def _names(self) -> dict[Test, str]:
        """What the `.td` files call each constraint on types."""
        named = (each for each in self._records.all("TypeConstraint") if not each.is_anonymous)
        return {self.test_of(each): each.name for each in named if each["predicate"]}

    @staticmethod
    def test_of(constraint: Record) -> Test:
        predicate = constraint["predicate"]
        try:
            return parse(tidy(text_of(predicate))) if predicate else TRUE
        except RecursionError:
            return Test("unknown", ("a predicate that is nested too deeply",))

    def write(self, test: Test, is_type: bool, name: str) -> Annotation:
        """`name` is for an alias, if it needs one and the `.td` files have none."""
        if test == TRUE:
            return Annotation("ir.Type" if is_type else "ir.Attribute")
        if (test, is_type) not in self._written:
            unknown: list[str] = []
            choices = self._choices(test, is_type, unknown)
            if Choice() not in choices:
                choices += self._outsiders(test, is_type, unknown)
            if len(" | ".join(choice.cls for choice in choices)) > _LONG or any(
                choice[1:] != Choice()[1:] for choice in choices
            ):
                name = self._names.get(test, name)
            members = [self._choice(each, is_type, name, unknown) for each in choices]
            source = self._union(list(dict.fromkeys(members)), name, is_type)
            self._written[test, is_type] = Annotation(source, tuple(dict.fromkeys(unknown)))
        return self._written[test, is_type]

    def _outsiders(self, test: Test, is_type: bool, unknown: list[str]) -> Iterator[Choice]:
        """The dialect's classes that may pass the test through an interface that they lack here."""
        if test.kind in ("and", "or"):
            for part in test.parts:
                yield from self._outsiders(part, is_type, unknown)
        elif test.kind == "isa":
            name = test.parts[0].rpartition("::")[2]
            for record in self._entities.outsiders.get(name, ()):
                unknown.append(f"what {record['cppClassName']} says as a {name}")
                anything = "ir.Type" if is_type else "ir.Attribute"
                yield Choice(self._entities.annotation_of(record) or anything)

    def _union(self, members: list[str], name: str, is_type: bool) -> str:
        anything = "ir.Type" if is_type else "ir.Attribute"
        source = " | ".join(members) or f"Annotated[{anything}, ext.Not({anything})]"
        if len(source) > _LONG and source not in self._aliases:
            alias = self._aliases[source] = self._module.names.take(name[:1].upper() + name[1:])
            line = f"{alias}: TypeAlias = {source}"
            if len(line) > WIDTH:
                inner = source if len(source) <= WIDTH - 4 else "\n    | ".join(members)
                line = f"{alias}: TypeAlias = (\n    {inner}\n)"
            self._module.add(line)
        return self._aliases.get(source, source)

    def _choices(self, test: Test, is_type: bool, unknown: list[str]) -> list[Choice]:
        kind, parts = test
        if kind == "isa":
            return self._choices(self._class(parts[0]), is_type, unknown)
        if kind == "python":
            return [Choice(parts[0])]
        if kind == "condition":
            return [Choice(conditions=(f"ext.{parts[0]}({', '.join(parts[1:])})",))]
        if kind == "parameter":
            inner = self.write(parts[2], True, "Parameter")
            source = self._entities.with_parameter(parts[0], parts[1], inner.source)
            unknown += inner.unknown if source else [f"{parts[0]}::{parts[1]}()"]
            return [Choice(others=(source,) if source else ())]
        if kind in _CLASSES_WITH:
            return [Choice(cls, parts[0]) for cls in _CLASSES_WITH[kind]]
        if kind == "or":
            choices = [x for part in parts for x in self._choices(part, is_type, unknown)]
            return [Choice()] if Choice() in choices else _merge_values(choices)
        if kind == "and":
            choices = [Choice()]
            for part in parts:
                more = self._choices(part, is_type, unknown)
                if len(choices) > 1 and len(choices) * len(more) > _MOST_CHOICES:
                    more = [Choice(others=(self.write(part, is_type, "Part").source,))]
                choices = [x for pair in itertools.product(choices, more) for x in _both(*pair)]
            return list(dict.fromkeys(choices))
        if kind == "not":
            if parts[0].kind == "condition":
                (choice,) = self._choices(parts[0], is_type, unknown)
                return [Choice(conditions=(f"ext.Not({choice.conditions[0]})",))]
            # To leave out what is loosened would be to reject too much.
            inner = self.write(parts[0], is_type, "Excluded")
            if not inner.unknown:
                return [Choice(conditions=(f"ext.Not({inner.source})",))]
            parts = inner.unknown
        unknown += parts
        return [Choice()]

    def _class(self, name: str) -> Test:
        plain = name.removeprefix("::")
        is_mlirs = name.startswith("::") and "::" not in plain
        if self._is_quant and plain.startswith("quant::"):
            return Test("unknown", (f"isa<{plain}>",))
        if not is_mlirs and plain not in _RENAMED and (source := self._entities.find_class(plain)):
            return Test("python", (source,))
        if plain in _DERIVED:
            return _DERIVED[plain]
        stock = getattr(ir, plain, None)
        if plain in _RENAMED or (
            isinstance(stock, type) and issubclass(stock, ir.Type | ir.Attribute)
        ):
            return Test("python", (_RENAMED.get(plain, f"ir.{plain}"),))
        source = self._entities.find_class(plain)
        return Test("python", (source,)) if source else Test("unknown", (f"isa<{plain}>",))

    def _choice(self, choice: Choice, is_type: bool, name: str, unknown: list[str]) -> str:
        cls, part, conditions, others = choice
        is_ranked = any(each.startswith(("ext.Rank", "ext.Dimensions")) for each in conditions)
        cls = "ir.RankedTensorType" if cls == "ext.AnyTensor" and is_ranked else cls
        if cls in ("ir.RankedTensorType", "ir.VectorType", "ir.MemRefType"):
            conditions = tuple(each for each in conditions if each != "ext.Rank(min=0)")
        source = cls or ("ir.Type" if is_type else "ir.Attribute")
        inner = self.write(part, cls != "ir.ArrayAttr", f"{name}Element")
        unknown += inner.unknown
        if cls == "ir.TypeAttr":
            # An attribute that is constrained by a type holds one.
            source = inner.source
        elif cls == "ext.TypedAttrOf" or (
            cls in _WITH_PART and inner.source not in ("ir.Type", "ir.Attribute")
        ):
            source = f"{_WITH_PART[cls]}[{inner.source}]"
        elif inner.source not in ("ir.Type", "ir.Attribute"):
            family = next(
                (_WITH_PART[x] for x in _ancestors(cls) if x in _WITH_PART), "ir.ShapedType"
            )
            others += (f"{family}[{inner.source}]",)
        # A constraint in `Annotated` takes the place of the class.
        parts = [*([source] if others and cls != "ir.ShapedType" else []), *others, *conditions]
        return f"Annotated[{source}, {', '.join(parts)}]" if parts else source
