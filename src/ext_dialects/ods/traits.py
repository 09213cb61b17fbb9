"""Writes the traits of an op. One whose meaning is in C++ is left out, which only allows more."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from ..definition.fields import Arity, Kind
from .predicates import text_of, tidy, ties
from .source import ClassSource, docstring, quoted
from .tablegen import Record

if TYPE_CHECKING:
    from .fields import FieldSource
    from .importing import Importer

_SAME_NAME = (
    *("AutomaticAllocationScope", "ConstantLike", "Elementwise", "HasOnlyGraphRegion"),
    *("NoRegionArguments", "ReturnLike", "SingleBlock", "SymbolTable", "SameTypeOperands"),
    *("SameOperandsAndResultType", "SameOperandsShape", "SameOperandsAndResultShape"),
    *("SameOperandsElementType", "SameOperandsAndResultElementType", "CastOpInterface"),
    *("SameVariadicOperandSize", "SameVariadicResultSize"),
)
TRAITS = {
    **{name: name for name in _SAME_NAME},
    "IsCommutative": "Commutative",
    "IsInvolution": "Involution",
    "IsIdempotent": "Idempotent",
    "IsTerminator": "IsTerminatorTrait",
    "NoTerminator": "NoTerminatorTrait",
    "IsIsolatedFromAbove": "IsIsolatedFromAboveTrait",
    "SymbolOpInterface": "Symbol",
    "AlwaysSpeculatableImplTrait": "AlwaysSpeculatable",
    "RecursivelySpeculatableImplTrait": "RecursivelySpeculatable",
    "HasRecursiveMemoryEffects": "RecursiveMemoryEffects",
}
"""Ours, by the names of their C++ classes."""
_MAPPABLE = {"Scalarizable", "Vectorizable", "Tensorizable"}
# Each is said by the trait beside it.
_IMPLICIT = {
    "RegionKindInterface": "HasOnlyGraphRegion",
    "RegionBranchTerminatorOpInterface": "ReturnLike",
}
_SIZED = ("AttrSizedOperandSegments", "AttrSizedResultSegments")
_SYMBOL_METHODS = re.compile(r"\b(canDiscardOnUseEmpty|isOptionalSymbol|getVisibility)\b")
_VARIABLE = re.compile(r"\bT\b")
_EFFECTS = {"Read": "MemRead", "Write": "MemWrite", "Allocate": "MemAlloc", "Free": "MemFree"}
_STOCK_OPS = {"ModuleOp": "builtin.module", "func::FuncOp": "func.func"}
_SHAPED = r"cast<:*(Shaped|(Ranked)?Tensor|Vector|MemRef|Complex)Type>\(\$_self\)"
_TRANSFORMS = {
    r"\$_self": "",
    r"[\w:]*getI1SameShape\(\$_self\)": "i1_same_shape",
    _SHAPED + r"\.clone\(:*IntegerType::get\(\$_self\.getContext\(\),1\)\)": "i1_same_shape",
    _SHAPED + r"\.getElementType\(\)": "element_type",
}


def flatten(traits: Iterable[Record]) -> Iterator[Record]:
    for trait in traits:
        if trait.is_a("TraitList"):
            yield from flatten(trait["traits"])
        else:
            yield from flatten(trait["baseInterfaces"] or ())
            yield trait


def cpp_name(trait: Record) -> str:
    """With its arguments, and without its namespace."""
    name = trait["cppInterfaceName"] or trait["trait"] or trait["summary"] or trait.name
    return re.sub(r"^(?:\w*::)+(?!Trait$)|::(?:Trait|Impl)$", "", name)


class Traits:
    def __init__(self, importer: Importer) -> None:
        self._importer = importer
        self._interfaces: dict[str, str] = {}
        self._ops = {
            tidy(f"{op['cppNamespace']}::{op.name.partition('_')[2] or op.name}").strip(":"): op
            for op in importer.records.all("Op")
        }

    def read(self, op: Record, fields: list[FieldSource]) -> tuple[list[str], list[str]]:
        """The source of its traits, and the names of those that are left out."""
        traits = list(dict.fromkeys(flatten(op["traits"])))
        refused = {cpp_name(x) for x in traits if not _means_the_same(x, op, fields)}
        names = {cpp_name(each) for each in traits}
        effects = [each for each in traits if cpp_name(each) == "MemoryEffectOpInterface"]
        written, unknown = self._effects(effects, fields), []
        if written is None:
            # It may then do anything, whatever else it says.
            written, unknown = [], ["MemoryEffectsOpInterface"]
        if not any("Speculatable" in name and name in TRAITS for name in names):
            unknown += sorted(names & {"ConditionallySpeculatable"})
        for trait in traits:
            name = cpp_name(trait)
            is_said = _IMPLICIT.get(name) in names or name in _SIZED
            if trait in effects or name == "ConditionallySpeculatable" or is_said:
                continue
            if name == "HasRecursiveMemoryEffects" and "MemoryEffectsOpInterface" in unknown:
                continue
            if name in _MAPPABLE | {"Elementwise"} and names >= _MAPPABLE:
                written.append("ext.ElementwiseMappable")
            elif name in TRAITS and name not in refused:
                written.append(f"ext.{TRAITS[name]}")
                unknown += ["areCastCompatible"] * (name == "CastOpInterface")
            elif (more := self._with_arguments(trait, op, fields)) is not None:
                written += more
            else:
                unknown.append(name)
                written += self._marker(trait)
        has_one_block = all(x.options.get("blocks") == "1" for x in fields if x.kind is Kind.REGION)
        if "RegionKindInterface" in unknown and ("SingleBlock" in names or has_one_block):
            written.append("ext.HasOnlyGraphRegion")
        if "isCompatibleReturnTypes" not in (op["extraClassDeclaration"] or ""):
            written += self._inferred(names, fields)
        return _shortened(list(dict.fromkeys(written)), fields), list(dict.fromkeys(unknown))

    def _effects(self, traits: list[Record], fields: list[FieldSource]) -> list[str] | None:
        """None if C++ computes them."""
        if not all(each.is_a("SideEffectsTraitBase") for each in traits):
            return None
        targets: dict[str, list[FieldSource | None]] = {}
        listed = [(x, None) for trait in traits for x in trait["effects"]]
        for effect, target in [*listed, *((x, each) for each in fields for x in each.effects)]:
            name = _EFFECTS.get(re.sub(r".*MemoryEffects::", "", effect["effect"]))
            if name is None:
                return None
            is_value = target and (target.kind < Kind.ATTRIBUTE or "SymbolRef" in target.constraint)
            targets.setdefault(name, []).append(target if is_value else None)
        written = [
            f"ext.{name}" if None in each else f"ext.{name}({_names(filter(None, each))})"
            for name, each in targets.items()
        ]
        return written or ["ext.NoMemoryEffect"] * bool(traits)

    def _with_arguments(
        self, trait: Record, op: Record, fields: list[FieldSource]
    ) -> list[str] | None:
        # The type of an attribute may be one that only C++ can ask for.
        is_typed = not self._importer.entities.outsiders.get("TypedAttr")
        by_name = {x.ods_name: x for x in fields if is_typed or x.kind is not Kind.ATTRIBUTE}
        if trait.is_a("PredOpTrait") and (tied := ties(tidy(text_of(trait["predicate"])))):
            return self._tie(tied, by_name)
        if trait.is_a("AllTypesMatch"):
            return _same_types([by_name.get(name) for name in trait["values"]])
        if trait.is_a("TypesMatchWith") and text_of(trait["predicate"]).lstrip("(").startswith(
            "std::equal_to"
        ):
            source, target = by_name.get(trait["lhs"]), by_name.get(trait["rhs"])
            code = tidy(trait["transformer"])
            transform = next((v for k, v in _TRANSFORMS.items() if re.fullmatch(k, code)), None)
            if not transform:
                return None if transform is None else _same_types([source, target])
            if source and target and source.kind is not Kind.ATTRIBUTE:
                return [f"ext.TypesMatchWith({_names([source, target])}, {quoted(transform)})"]
        if named := re.fullmatch(
            r"(HasParent|SingleBlockImplicitTerminator)<(.*)>", cpp_name(trait)
        ):
            others = [self._find_op(each, op) for each in named[2].split(",")]
            if None not in others:
                return [f"ext.{named[1]}({', '.join(quoted(x) for x in others if x)})"]
        return None

    def _tie(self, tied: dict[str, list[str]], fields: dict[str, FieldSource]) -> list[str] | None:
        """Says it with the one variable that there is."""
        if any(_VARIABLE.search(each.constraint) for each in fields.values()):
            return None
        shapes = {}
        for name, steps in tied.items():
            field, shape = fields.get(name), "T"
            for step in reversed(steps):
                if "." in step:
                    cls, getter = step.split(".")
                    shape = (
                        shape and self._importer.entities.with_parameter(cls, getter, shape)
                    ) or ""
                elif step in ("element", "type", "value"):
                    is_shaped = step == "element" and not any("Complex" in x for x in steps)
                    shape = f"ir.ShapedType[{shape}]" if shape and is_shaped else ""
            if not (field and shape) or field.kind > Kind.RESULT or field.arity is not Arity.SINGLE:
                return None
            shapes[name] = shape
        if all(fields[name].kind is Kind.RESULT for name in shapes):
            return None
        for name, shape in shapes.items():
            own = fields[name].constraint
            fields[
                name
            ].constraint = f"Annotated[{own}, {'T' if shape == 'T' else f'{own}, {shape}'}]"
        return []

    def _find_op(self, cpp_class: str, user: Record) -> str | None:
        """Its full name. C++ looks in the user's namespace, and then in those around it."""
        name, namespace = tidy(cpp_class).strip(":"), tidy(user["cppNamespace"] + "::").strip(":")
        scopes = namespace.split("::")
        for depth in range(0 if cpp_class.strip().startswith("::mlir") else len(scopes), -1, -1):
            if op := self._ops.get("::".join([*scopes[:depth], name])):
                is_own = op["opDialect"] is self._importer.dialect
                return (
                    f"{self._importer.name if is_own else op['opDialect']['name']}.{op['opName']}"
                )
        return _STOCK_OPS.get(name)

    def _marker(self, trait: Record) -> list[str]:
        """An interface with no methods, for one of the project's own, so that passes can ask."""
        name = trait["cppInterfaceName"]
        if not name or tidy(f"{trait['cppNamespace']}::").strip(":") == "":
            return []
        if name not in self._interfaces:
            module = self._importer.module
            source = ClassSource(module.names.take(name), "ext.OpInterface")
            source.doc = docstring(None, trait["description"])
            module.add(source)
            self._interfaces[name] = source.name
        return [self._interfaces[name]]

    def _inferred(self, names: set[str], fields: list[FieldSource]) -> list[str]:
        """ODS infers the results of such an op, and then holds it to exactly those types."""
        results = [each for each in fields if each.kind is Kind.RESULT]
        first = next((x for x in fields if (x.kind, x.arity) == (Kind.OPERAND, Arity.SINGLE)), None)
        is_inferred = "InferTypeOpInterface" in self._importer.records and first and results
        if (
            not is_inferred
            or "SameOperandsAndResultType" not in names
            or "InferTypeOpInterface" in names
        ):
            return []
        return _same_types([first, *results]) or []


def _means_the_same(trait: Record, op: Record, fields: list[FieldSource]) -> bool:
    """Whether our trait of that name does to the op what C++ does."""
    match cpp_name(trait):
        case "ConstantLike":
            # Ours folds to its attribute, where a fold in C++ may compute anything.
            return any(
                x.kind is Kind.ATTRIBUTE and x.ods_name in ("value", "values") for x in fields
            )
        case "SymbolOpInterface":
            own = [op["extraClassDeclaration"] or "", *(trait["alwaysOverriddenMethods"] or ())]
            return not any(map(_SYMBOL_METHODS.search, own))
    return not trait.is_a("PredTrait")


def _names(fields: Iterable[FieldSource]) -> str:
    return ", ".join(dict.fromkeys(quoted(each.name) for each in fields))


def _same_types(found: list[FieldSource | None]) -> list[str] | None:
    fields = [each for each in found if each]
    arities = {each.arity for each in fields}
    if len(fields) < max(2, len(found)) or len(arities) > 1:
        return None
    if all(each.kind < Kind.ATTRIBUTE for each in fields):
        return [f"ext.AllTypesMatch({_names(fields)})"]
    # Only a variable can tie the type of an attribute, and there is one.
    if arities != {Arity.SINGLE} or any(_VARIABLE.search(each.constraint) for each in fields):
        return None
    if any(each.kind is Kind.ATTRIBUTE and each.options for each in fields):
        return None
    for each in fields:
        if each.kind is not Kind.ATTRIBUTE:
            each.constraint = f"Annotated[{each.constraint}, T]"
        elif each.constraint == "ext.TypedAttrOf[ir.Type]":
            each.constraint = "Annotated[ir.Attribute, ext.TypedAttrOf[T]]"
        else:
            each.constraint = f"Annotated[{each.constraint}, {each.constraint}, ext.TypedAttrOf[T]]"
    return []


def _shortened(traits: list[str], fields: list[FieldSource]) -> list[str]:
    """Without those that the others imply."""
    pure = ["ext.NoMemoryEffect", "ext.AlwaysSpeculatable"]
    if any(each.kind is Kind.REGION for each in fields):
        pure = ["ext.RecursiveMemoryEffects", "ext.RecursivelySpeculatable"]
    if all(each in traits for each in pure):
        traits = ["ext.Pure", *(each for each in traits if each not in pure)]
    if any(each.startswith("ext.SingleBlockImplicit") for each in traits):
        traits = [each for each in traits if each != "ext.SingleBlock"]
    return traits
