"""Writes the traits and interfaces of an op, a type or an attribute."""

from __future__ import annotations

import inspect
from typing import Any

from mlir import ir

from ...assembly.aliases import Alias
from ...assembly.syntax import Syntax
from ...assembly.text import KeptAsText
from ...definition.description import Description
from ...definition.fields import Arity, Kind
from ...definition.operation import OpDescription
from ...definition.trait import Trait
from ...exchange.names import camel_case
from ...runtime import lazy_annotations
from ...traits import structure
from ...traits.control_flow import ReturnLike
from ...traits.effects import Pure, _Effect
from ...traits.interface import Implementation, NativeInterface
from ...traits.user import VERIFIERS
from .constraints import Constraints
from .output import Output
from .text import Identifiers, documentation, listed, quoted

_EFFECTS, _CONTROL = "Interfaces/SideEffectInterfaces", "Interfaces/ControlFlowInterfaces"
_TRANSFORM = "Dialect/Transform/Interfaces/TransformInterfaces"
INFER = "Interfaces/InferTypeOpInterface"
_RENAMED = {
    "IsTerminatorTrait": "Terminator",
    "NoTerminatorTrait": "NoTerminator",
    "IsIsolatedFromAboveTrait": "IsolatedFromAbove",
}
# Those that need no C++, by the file that defines them.
_WHOLE = {
    "": """
        AutomaticAllocationScope Commutative ConstantLike Elementwise Idempotent Involution
        IsolatedFromAbove NoRegionArguments NoTerminator SameOperandsAndResultElementType
        SameOperandsAndResultShape SameOperandsElementType SameOperandsShape SameTypeOperands
        SameVariadicOperandSize SameVariadicResultSize SingleBlock Terminator ElementwiseMappable
    """,
    _EFFECTS: "AlwaysSpeculatable NoMemoryEffect RecursiveMemoryEffects RecursivelySpeculatable",
    _CONTROL: "ReturnLike",
    INFER: "SameOperandsAndResultType",
    "IR/SymbolInterfaces": "Symbol SymbolTable",
    "IR/RegionKindInterface": "HasOnlyGraphRegion",
    _TRANSFORM: "FunctionalStyleTransformOpTrait NavigationTransformOpTrait",
}
_FILE_OF = {name: file for file, names in _WHOLE.items() for name in names.split()}
# Those whose methods are left to write, with the ones that have a default which will not do.
_INTERFACES = {
    "BranchOpInterface": (_CONTROL, ""),
    "RegionBranchOpInterface": (_CONTROL, "getEntrySuccessorOperands"),
    "RegionBranchTerminatorOpInterface": (_CONTROL, ""),
    "LoopLikeOpInterface": ("Interfaces/LoopLikeInterface", ""),
    "CallOpInterface": ("Interfaces/CallInterfaces", ""),
    "CastOpInterface": ("Interfaces/CastInterfaces", ""),
    "FunctionOpInterface": ("Interfaces/FunctionInterfaces", ""),
    "SymbolUserOpInterface": ("IR/SymbolInterfaces", ""),
    "MemoryEffectsOpInterface": (_EFFECTS, ""),
    "ConditionallySpeculatable": (_EFFECTS, ""),
    "DestinationStyleOpInterface": ("Interfaces/DestinationStyleOpInterface", ""),
    "TilingInterface": (
        "Interfaces/TilingInterface",
        "getIterationDomain getLoopIteratorTypes getResultTilePosition getTiledImplementation",
    ),
    "BufferizableOpInterface": (
        "Dialect/Bufferization/IR/BufferizableOpInterface",
        "bufferize bufferizesToMemoryRead bufferizesToMemoryWrite getAliasingValues",
    ),
    "ViewLikeOpInterface": ("Interfaces/ViewLikeInterface", ""),
    "PromotableMemOpInterface": ("Interfaces/MemorySlotInterfaces", ""),
    "PromotableAllocationOpInterface": ("Interfaces/MemorySlotInterfaces", ""),
    "InferIntRangeInterface": ("Interfaces/InferIntRangeInterface", "inferResultRanges"),
    "TransformOpInterface": (_TRANSFORM, ""),
    "PatternDescriptorOpInterface": (_TRANSFORM, ""),
}
_OF_ENTITIES = {
    "MemRefElementTypeInterface": "IR/BuiltinTypeInterfaces",
    "VectorElementTypeInterface": "IR/BuiltinTypeInterfaces",
    "TypedAttrInterface": "IR/BuiltinAttributeInterfaces",
}
_STOCK_OPS = {
    "builtin.module": ("::mlir::ModuleOp", "mlir/IR/BuiltinOps.h"),
    "func.func": ("::mlir::func::FuncOp", "mlir/Dialect/Func/IR/FuncOps.h"),
}
_CPP_TYPES = {
    **{each.__name__: f"::mlir::{each.__name__}" for each in (ir.Type, ir.Attribute, ir.Value)},
    **{"int": "int64_t", "float": "double", "bool": "bool", "str": "std::string", "None": "void"},
}
_SAID_ELSEWHERE = ("AllTypesMatch", "TypesMatchWith", "GraphRegionNoTerminator", "Syntax")


def declared(out: Output, name: str, file: str, methods: str = "", sort: str = "Op") -> str:
    out.include(file)
    out.lose(None, f"traits: write the methods of {name}")
    names = f", [{', '.join(map(quoted, methods.split()))}]" if methods else ""
    return f"Declare{sort}InterfaceMethods<{name}{names}>"


def has_verifier(op: OpDescription, name: str) -> bool:
    """Whether it, or a trait of the user's, has that method."""
    return any(getattr(each, name, None) for each in (op.cls, *op.traits))


def of_op(shared: Constraints, op: OpDescription) -> list[str]:
    out = shared.out
    written = [text for trait in op.traits for text in _of_op(shared, op, trait)]
    if anywhere := [x._trait_name() for x in op.traits if isinstance(x, _Effect) and not x.fields]:
        written.append(f"MemoryEffects<[{', '.join(anywhere)}]>")
    implied = {
        "Pure": ["NoMemoryEffect", "AlwaysSpeculatable"],
        "ElementwiseMappable": ["Elementwise"],
    }
    written = [x for x in written if not any(x in implied.get(y, ()) for y in written)]
    for kind in (Kind.OPERAND, Kind.RESULT):
        written += [f"AttrSized{kind.name.title()}Segments"] * op.has_sizes(kind)
    results = op.fields_of(Kind.RESULT)
    if op.infers_in_python and all(each.inferred for each in results):
        written.append(declared(out, "InferTypeOpInterface", INFER))
    elif op.infers_in_python:
        out.lose(None, "traits: infer_return_types is left out, since ODS infers all or none")
    elif any(each.inferred for each in results):
        # ODS then makes builders that infer what they can.
        out.include(INFER)
    if getattr(op.cls, "get_asm_result_names", None):
        written.append(declared(out, "OpAsmOpInterface", "IR/OpAsmInterface", "getAsmResultNames"))
    elif len(results) > 1:
        out.lose(None, "syntax: C++ names the results after their fields")
    return written


def _of_op(shared: Constraints, op: OpDescription, trait: Trait) -> list[str]:
    out, name = shared.out, trait._trait_name()
    if isinstance(trait, Implementation) and not issubclass(trait.model, NativeInterface):
        return [_interface(out, trait.model._interface, "Op")]
    cls = trait.model if isinstance(trait, Implementation) else type(trait)
    own = next(x for x in cls.__mro__ if x.__module__.partition(".")[0] == "ext_dialects")
    ods = _RENAMED.get(own.__name__, own.__name__)
    if isinstance(trait, Pure | _Effect):
        out.include(_EFFECTS)
        return ["Pure"] * (isinstance(trait, Pure) and not op.fields_of(Kind.REGION))
    if isinstance(trait, structure.HasParent | structure.SingleBlockImplicitTerminator):
        others = trait.parents if isinstance(trait, structure.HasParent) else [trait.terminator]
        if all(classes := [_op_class(out, each) for each in others]):
            names = ", ".join(map(quoted, classes))
            return [f"ParentOneOf<[{names}]>" if len(classes) > 1 else f"{ods}<{names}>"]
        name += f"({', '.join(others)})"
    elif ods == "RegionBranchTerminatorOpInterface" and op.has_trait(ReturnLike):
        return []
    elif ods in _INTERFACES:
        return [declared(out, ods, *_INTERFACES[ods])]
    elif ods in _FILE_OF:
        if _FILE_OF[ods]:
            out.include(_FILE_OF[ods])
        companion = {"HasOnlyGraphRegion": ["RegionKindInterface"]}.get(ods, [])
        if _FILE_OF[ods] == _TRANSFORM:
            out.include(_EFFECTS)
            companion = ["MemoryEffectsOpInterface"]
        if ods.startswith("SameVariadic"):
            companion = [_divides(op, Kind.OPERAND if "Operand" in ods else Kind.RESULT)]
        return [*companion, ods]
    elif ods in _SAID_ELSEWHERE or any(getattr(trait, each, None) for each in VERIFIERS):
        return []
    is_implicit = isinstance(trait, structure.SingleBlockImplicitTerminator)
    out.lose(None, f"traits: {name} is left out", is_implicit)
    return []


def _divides(op: OpDescription, kind: Kind) -> str:
    """ODS shares the values out among the fields, and does not check that none is left over."""
    arities = [field.arity for field in op.fields_of(kind)]
    fixed, count = arities.count(Arity.SINGLE), f"$_op.getNum{kind.name.title()}s()"
    test = f"({count} - {fixed}) % {max(1, len(arities) - fixed)} == 0"
    test += f" && {count} <= {len(arities)}" * (Arity.OPTIONAL in arities)
    return f'PredOpTrait<"its {kind.name.lower()} fields have one size", CPred<"{test}">>'


def _op_class(out: Output, name: str) -> str:
    """Empty if its C++ class is not known."""
    if name in _STOCK_OPS:
        out.headers.add(_STOCK_OPS[name][1])
        return _STOCK_OPS[name][0]
    ops = (x for x in out.classes if isinstance(x, OpDescription) and x.full_name == name)
    return next(map(out.classes.__getitem__, ops), "")


def of_entity(shared: Constraints, entity: Description, sort: str) -> list[str]:
    out, written = shared.out, []
    for trait in entity.traits:
        name = trait._trait_name()
        if isinstance(trait, Implementation):
            written.append(_interface(out, trait.model._interface, sort))
        elif isinstance(trait, Alias):
            written.append(
                declared(out, f"OpAsm{sort}Interface", "IR/OpAsmInterface", "getAlias", sort)
            )
        elif name == "DataLayoutTypeInterface":
            written.append(declared(out, name, "Interfaces/DataLayoutInterfaces", "", sort))
        elif name in _OF_ENTITIES:
            out.include(_OF_ENTITIES[name])
            written.append(name)
        elif not isinstance(trait, Syntax | KeptAsText):
            out.lose(None, f"traits: {name} is left out")
    return written


def _interface(out: Output, cls: type, sort: str) -> str:
    """One of the user's, which is defined when it is first met."""
    if cls not in out.interfaces:
        name = out.names.take(camel_case(cls.__name__))
        members = {k: v for k, v in vars(cls).items() if not k.startswith("_")}
        methods = {key: _method(key, value) for key, value in members.items()}
        for key in (key for key, text in methods.items() if not text):
            out.lose(None, f"traits: {cls.__name__}.{key} is left out, as its types are Python's")
        fields = {"cppNamespace": quoted(out.namespace)}
        if doc := documentation(cls):
            fields["description"] = ' # "\\n" # '.join(doc.values())
        fields["methods"] = listed("[", filter(None, methods.values()), "]", 16, "  ")
        out.interfaces[cls] = out.define(name, f"{sort}Interface<{quoted(name)}>", fields)
    out.lose(None, f"traits: write the methods of {cls.__name__}")
    return f"Declare{sort}InterfaceMethods<{out.interfaces[cls]}>"


def _method(name: str, function: Any) -> str | None:
    """None unless each of its annotations has a counterpart in C++."""
    if not inspect.isfunction(function):
        return None
    signature, names = lazy_annotations.signature(function), Identifiers(("impl",))
    arguments = list(signature.parameters.values())[1:]
    annotations = [signature.return_annotation, *(each.annotation for each in arguments)]
    annotations = [getattr(each, "__forward_arg__", each) for each in annotations]
    found = [
        _CPP_TYPES.get(str(getattr(x, "__name__", x)).removeprefix("ir.")) for x in annotations
    ]
    if None in found:
        return None
    result, *types = (quoted(each or "") for each in found)
    inputs = ", ".join(f"{x}:${names.take(y.name)}" for x, y in zip(types, arguments, strict=True))
    words = camel_case(name) or "Method"
    parts = [documentation(function).get("summary", '""'), result]
    parts += [
        quoted(Identifiers().take(words[0].lower() + words[1:])),
        *[f"(ins {inputs})"] * bool(inputs),
    ]
    return listed("InterfaceMethod<", parts, ">", 4)
