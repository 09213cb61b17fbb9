"""Writes an op as a record."""

from __future__ import annotations

import re

from ...assembly.styles import Way, attribute_style
from ...definition.fields import Arity, Field, Kind
from ...definition.operation import OpDescription
from ...definition.regions import RegionShape
from ...exchange.names import camel_case
from ...traits.algebra import SameOperandsAndResultType, TypesMatchWith
from ...traits.constant import ConstantLike
from ...traits.effects import _Effect
from ...traits.functions import CallOpInterface, FunctionOpInterface
from ...traits.structure import SingleBlockImplicitTerminator
from . import defaults, traits
from .constraints import Constraints, Written
from .op_format import OpFormatWriter, written_types
from .relations import Relations
from .storage import elements_of
from .text import Identifiers, block, code, documentation, listed, quoted

# Members of every op, and variables of the generated code.
_TAKEN = """
    attribute_names attributes context loc ods_builder ods_state operation operation_name
    builder properties inferred_return_types result_types operand_segment_sizes result_segment_sizes
"""
_LISTS = {
    "arguments": ("ins", Kind.OPERAND, Kind.ATTRIBUTE),
    "results": ("outs", Kind.RESULT),
    "regions": ("region", Kind.REGION),
    "successors": ("successor", Kind.SUCCESSOR),
}
_COMPATIBLE = """\
static bool isCompatibleReturnTypes(::mlir::TypeRange a, ::mlir::TypeRange b) {
  return ::mlir::succeeded(::mlir::verifyCompatibleShapes(a, b));
}"""

_I1_SAME_SHAPE = """\
static ::mlir::Type getI1SameShape(::mlir::Type type) {
  ::mlir::Type i1 = ::mlir::IntegerType::get(type.getContext(), 1);
  auto shaped = ::llvm::dyn_cast<::mlir::ShapedType>(type);
  return shaped ? ::mlir::Type(shaped.clone(i1)) : i1;
}"""


class OpWriter:
    def __init__(self, shared: Constraints, op: OpDescription) -> None:
        self._shared, self._out, self._op = shared, shared.out, op
        self._class = self._out.classes[op]
        self._names: dict[str, str] = {}
        self._constraints: dict[str, Written] = {}
        self._declarations: list[str] = []

    def write(self) -> None:
        out, op = self._out, self._op
        out.begin(op)
        self._name_fields()
        fields = documentation(op.cls)
        for member, (operator, *kinds) in _LISTS.items():
            own = [each for each in op.fields if each.kind in kinds and each.name in self._names]
            items = [f"{self._field(each)}:${self._names[each.name]}" for each in own]
            if items := items + (self._interface_attributes() if member == "arguments" else []):
                fields[member] = listed(f"({operator} ", items, ")", len(member) + 10, "  ")
        listed_traits = traits.of_op(self._shared, op)
        elements = elements_of(op)
        written = None if elements is None else written_types(op, elements)
        relations = Relations(self._shared, op, self._names, self._constraints, written)
        results = {each.name for each in op.fields_of(Kind.RESULT)}
        if any("<InferTypeOp" in each for each in listed_traits) and not results & (
            written or set()
        ):
            relations.inferable |= results
        if elements is not None:
            writer = OpFormatWriter(out, op, self._names, self._constraints, relations.inferable)
            fields |= writer.write(elements)
            self._declarations += writer.declarations
        elif op.has_trait(FunctionOpInterface):
            fields["hasCustomAssemblyFormat"] = "1"
            out.lose(None, "syntax: write parse and print, as those of func.func")
        fields |= self._hooks()
        self._declare_for_traits()
        if self._declarations:
            fields["extraClassDeclaration"] = block("\n".join(self._declarations))
        opening = f"{out.prefix}_Op<{quoted(op.name or '')}"
        all_traits = dict.fromkeys([*listed_traits, *relations.traits])
        used = len(out.prefix + self._class) + 9
        head = listed(f"{opening}, [", all_traits, "]>", used) if all_traits else f"{opening}>"
        out.define(self._class, head, fields, has_notes=True)

    def _interface_attributes(self) -> list[str]:
        """Those that the interfaces of functions and calls read in C++."""
        op = self._op
        is_needed = op.has_trait(FunctionOpInterface) or op.has_trait(CallOpInterface)
        missing = [x for x in ("arg_attrs", "res_attrs") if x not in self._names.values()]
        return [f"OptionalAttr<DictArrayAttr>:${name}" for name in missing if is_needed]

    def _name_fields(self) -> None:
        """Attributes go first, since only their names show in the IR."""
        out, op = self._out, self._op
        names = Identifiers(_TAKEN.split(), by_accessor=True)
        for field in op.fields_of(Kind.ATTRIBUTE):
            is_usual = re.fullmatch(r"[A-Za-z]\w*", field.ir_name, re.ASCII)
            if is_usual and names.take(field.ir_name) == field.ir_name:
                self._names[field.name] = field.ir_name
                names.take(f"{field.ir_name}_attr")
            else:
                reason = f"constraint: it is left out, as C++ cannot name it {field.ir_name!r}"
                out.lose(field.name, reason, out.dialect._properties)
        open_ended = set()
        for field in op.fields:
            if field.kind in open_ended:
                out.lose(field.name, "constraint: it is part of the variadic field before it")
            elif field.kind is not Kind.ATTRIBUTE:
                self._names[field.name] = names.take(field.name)
                names.take(f"{self._names[field.name]}_mutable")
            if field.kind > Kind.ATTRIBUTE and field.arity is not Arity.SINGLE:
                open_ended.add(field.kind)

    def _field(self, field: Field) -> str:
        if field.kind > Kind.ATTRIBUTE:
            return self._block_holder(field)
        alias = self._class.removesuffix("Op") + camel_case(field.name)
        if field.kind is Kind.ATTRIBUTE:
            text = self._attribute(field, alias)
        else:
            written = self._shared.of_type(field.constraint, field.name, alias)
            self._constraints[field.name] = written
            is_single = field.arity is Arity.SINGLE
            text = written.text if is_single else f"{field.arity.name.title()}<{written.text}>"
            if field.factory:
                defaults.report_factory(self._out, field)
        effects = [
            x._trait_name()
            for x in self._op.traits
            if isinstance(x, _Effect) and field.name in x.fields
        ]
        holder = "Res" if field.kind is Kind.RESULT else "Arg"
        return f'{holder}<{text}, "", [{", ".join(effects)}]>' if effects else text

    def _block_holder(self, field: Field) -> str:
        noun, shape = field.kind.name.title(), field.constraint
        text = f"Any{noun}"
        is_last = field is self._op.fields_of(field.kind)[-1]
        if isinstance(shape, RegionShape):
            if shape.blocks is not None and (is_last or field.arity is Arity.SINGLE):
                text = f"SizedRegion<{shape.blocks}>"
            if shape.has_arguments:
                self._out.lose(field.name, "constraint: does not check the region's arguments")
        if field.arity is Arity.OPTIONAL:
            self._out.lose(field.name, "constraint: does not check that there is at most one")
        return text if field.arity is Arity.SINGLE else f"Variadic{noun}<{text}>"

    def _attribute(self, field: Field, alias: str) -> str:
        out = self._out
        written = self._shared.of_attribute(field.constraint, field.name, alias)
        if written.text == "StrAttr" and attribute_style(field, False).kind is Way.SYMBOL:
            written = written._replace(text="SymbolNameAttr")
        self._constraints[field.name] = written
        is_optional = field.arity is Arity.OPTIONAL
        if field.factory or (is_optional and field.default is not None):
            defaults.report_factory(out, field)
        if written.text == "UnitAttr":
            if not is_optional:
                out.lose(field.name, "constraint: does not check that it is there")
            return written.text
        value = field.implied if is_optional else field.default
        if value is None:
            return f"OptionalAttr<{written.text}>" if is_optional else written.text
        if default := self._default(field, written, value):
            return f"DefaultValued{'Optional' * is_optional}Attr<{written.text}, {code(default)}>"
        out.lose(field.name, f"default: it is optional, since C++ has no literal for {value!r}")
        return f"OptionalAttr<{written.text}>"

    def _default(self, field: Field, written: Written, value: object) -> str | None:
        if written.cpp_type.startswith(self._out.namespace + "::"):
            return (
                defaults.as_member(self._shared.enums, field, value)
                if written.takes_literal
                else None
            )
        if written.takes_literal:
            stored = field.codec.encode(value, field.name) if field.codec.encode else value
            return defaults.as_literal(field, stored)
        if written.is_made_whole:
            return defaults.as_entity(self._out, field, value, "$_builder.getContext()")
        return None

    def _hooks(self) -> dict[str, str]:
        out, op = self._out, self._op
        folds = getattr(op.cls, "fold", None) or op.has_trait(ConstantLike)
        rewrites = getattr(op.cls, "get_canonicalization_patterns", None)
        hooks = {
            "hasVerifier": (traits.has_verifier(op, "verify_invariants"), "verifier: write verify"),
            "hasRegionVerifier": (
                traits.has_verifier(op, "verify_region_invariants"),
                "verifier: write verifyRegions",
            ),
            "hasFolder": (folds, "rewrites: write fold"),
            "hasCanonicalizer": (rewrites, "rewrites: write getCanonicalizationPatterns"),
        }
        fields = {}
        ends_blocks = any(
            isinstance(trait, SingleBlockImplicitTerminator) and trait.terminator == op.full_name
            for each in out.classes
            for trait in each.traits
        )
        if ends_blocks and any(
            x.kind is not Kind.ATTRIBUTE or x.default is None for x in op.fields
        ):
            # A parser builds a terminator that is left out from nothing.
            fields["builders"] = "[OpBuilder<(ins), [{ /* It is empty. */ }]>]"
        for name, (is_there, reason) in hooks.items():
            if is_there:
                fields[name] = "1"
                out.lose(None, reason)
        return fields

    def _declare_for_traits(self) -> None:
        """Declares what an interface calls and ODS does not."""
        op = self._op
        results = op.fields_of(Kind.RESULT)
        if op.has_trait(SameOperandsAndResultType) and not all(
            x.constraint.is_ground() for x in results
        ):
            # ODS infers the results of such an op, and would hold it to exactly those types.
            self._out.headers.add("mlir/IR/TypeUtilities.h")
            self._declarations.append(_COMPATIBLE)
        if any(isinstance(x, TypesMatchWith) and x.transform == "i1_same_shape" for x in op.traits):
            self._declarations.append(_I1_SAME_SHAPE)
        if op.has_trait(FunctionOpInterface):
            self._declarations += [
                "::mlir::Region *getCallableRegion();",
                "::llvm::ArrayRef<::mlir::Type> getArgumentTypes();",
                "::llvm::ArrayRef<::mlir::Type> getResultTypes();",
            ]
