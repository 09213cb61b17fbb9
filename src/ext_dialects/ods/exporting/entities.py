"""Writes a type or an attribute as a `TypeDef` or an `AttrDef`."""

from __future__ import annotations

from collections import Counter

from ...assembly.elements import Element
from ...assembly.text import KeptAsText
from ...definition import constraints as c
from ...definition.fields import Arity
from ...definition.parametric import ParametricDescription, TypeDescription
from ...traits.type_interfaces import written_fields
from . import defaults
from .constraints import Constraints
from .entity_format import EntityFormatWriter, omissible
from .storage import FLOAT, Parameter, Sort, elements_of
from .text import block, code, documentation, listed, message, predicate, quoted
from .traits import of_entity

_FLOAT = """\
// MLIR has no parser for a parameter that is a float.
class {name}<string value = ""> : APFloatParameter<""> {{
  let defaultValue = value;
  let printer = "$_printer.printFloat($_self)";
  let parser = [{{[&]() -> ::mlir::FailureOr<::llvm::APFloat> {{
    double value;
    if ($_parser.parseFloat(value))
      return ::mlir::failure();
    return ::llvm::APFloat(value);
  }}()}}];
}}"""


def _variables(constraint: c.Constraint) -> list[str]:
    return [each.variable.__name__ for each in constraint.walk() if isinstance(each, c.Variable)]


class EntityWriter:
    def __init__(self, shared: Constraints, entity: ParametricDescription) -> None:
        self._shared, self._out, self._entity = shared, shared.out, entity
        self._sort = "Type" if isinstance(entity, TypeDescription) else "Attr"
        self._name = self._out.classes[entity]
        self._defaults: dict[str, str] = {}

    def write(self) -> None:
        out, entity = self._out, self._entity
        out.begin(entity)
        out.includes.add("mlir/IR/AttrTypeBase.td")
        parameters, elements = self._shared.parameters[entity], elements_of(entity)
        traits = of_entity(self._shared, entity, self._sort)
        items = [f"{self._parameter(x, elements)}:${x.name}" for x in parameters]
        used_twice = Counter(x for each in entity.fields for x in _variables(each.constraint))
        for variable in (each for each, count in used_twice.items() if count > 1):
            out.lose(None, f"constraint: does not check that each {variable} is the same")
        fields = documentation(entity.cls)
        stem = self._name.removesuffix(self._sort)
        info = parameters[0].storage.enum if entity.holds_enum else None
        if info and not self._defaults:
            arguments = [f"{out.prefix}_Dialect", info.name, quoted(entity.name or "")]
            base = "EnumAttr"
            if stem != info.class_name:
                fields |= {
                    "cppClassName": quoted(self._name),
                    "storageClass": quoted(f"{self._name}Storage"),
                }
        else:
            arguments, base = (
                [quoted(stem), quoted(entity.name or "")],
                f"{out.prefix}_{self._sort}",
            )
            if items:
                fields["parameters"] = listed("(ins ", items, ")", 20, "  ")
        fields |= self._syntax(parameters, elements)
        if getattr(entity.cls, "verify_invariants", None) and parameters:
            fields["genVerifyDecl"] = "1"
            out.lose(None, "verifier: write verify")
        elif getattr(entity.cls, "verify_invariants", None):
            out.lose(None, "verifier: it is left out, since C++ verifies only parameters")
        opening = f"{base}<{', '.join(arguments)}"
        used = len(out.prefix + self._name) + 8
        head = listed(f"{opening}, [", traits, "]>", used) if traits else f"{opening}>"
        out.define(self._name, head, fields, has_notes=True)

    def _syntax(
        self, parameters: list[Parameter], elements: list[Element] | None
    ) -> dict[str, str]:
        out, entity = self._out, self._entity
        if elements is not None:
            writer = EntityFormatWriter(out, entity, parameters, self._defaults)
            fields = writer.write(elements)
            if writer.declarations:
                fields["extraClassDeclaration"] = block("\n".join(writer.declarations))
            return fields if elements else {}
        written = [each for each in parameters if each.field in written_fields(entity)]
        is_text = any(isinstance(each, KeptAsText) for each in entity.traits)
        if is_text or any(each.field.arity is Arity.OPTIONAL for each in written[:-1] or written):
            out.lose(None, "syntax: write parse and print, since ODS has no format for it")
            return {"hasCustomAssemblyFormat": "1"}
        if not written:
            return {"assemblyFormat": '""'} if parameters else {}
        names = [f"${each.name}" for each in written]
        if written[-1].field.arity is Arity.OPTIONAL:
            names[-2:] = [f"{names[-2]} (`,` {names[-1]}^)?"]
        return {"assemblyFormat": quoted(f"`<` {' `,` '.join(names)} `>`")}

    def _parameter(self, parameter: Parameter, elements: list[Element] | None) -> str:
        field, name, storage = parameter
        is_optional = field.arity is Arity.OPTIONAL
        is_self_type = field not in written_fields(self._entity)
        alias = self._name.removesuffix(self._sort) + name.title().replace("_", "")
        if storage[:3] == (Sort.TYPE, Sort.TYPE.value, False) and not (is_optional or is_self_type):
            self._default(parameter, False)
            written = self._shared.of_type(field.constraint, field.name, alias, is_opaque=True)
            return quoted(storage.cpp_type) if written.text == "AnyType" else written.text
        return self._constrained(parameter, self._holder(parameter, elements), alias)

    def _holder(self, parameter: Parameter, elements: list[Element] | None) -> str:
        field, _, storage = parameter
        out, cpp_type = self._out, quoted(parameter.cpp_type)
        default = self._default(parameter, field.name in omissible(elements or []))
        if field not in written_fields(self._entity):
            return 'AttributeSelfTypeParameter<"">'
        if field.arity is Arity.OPTIONAL:
            self._defaults[field.name] = ""
            return f"OptionalParameter<{cpp_type}>"
        if storage.is_list:
            return f"{'Optional' * bool(default)}ArrayRefParameter<{quoted(storage.cpp_type)}>"
        if storage.cpp_type == "::llvm::StringRef":
            return f'StringRefParameter<"", {code(default)}>' if default else "StringRefParameter<>"
        if storage.cpp_type == FLOAT:
            cls = f"{out.prefix}_FloatParameter"
            out.records.setdefault(cls, _FLOAT.format(name=cls))
            return f"{cls}<{quoted(default) if default else ''}>"
        return f"DefaultValuedParameter<{cpp_type}, {code(default)}>" if default else cpp_type

    def _default(self, parameter: Parameter, can_omit: bool) -> str | None:
        field, _, storage = parameter
        value, text = field.default, None
        if value is None and field.factory is None:
            return None
        if value is None or not can_omit or field.arity is Arity.OPTIONAL:
            text = None
        elif storage.is_list:
            text = "{}" if value in ([], ()) else None
        elif storage.enum:
            text = storage.enum.value(value)
        elif storage.sort is Sort.VALUE:
            text = defaults.as_literal(field, value)
            text = f"{FLOAT}({text})" if text and storage.cpp_type == FLOAT else text
        elif storage.sort is Sort.ATTRIBUTE:
            text = defaults.as_entity(self._out, field, value, "$_ctxt")
        if text:
            self._defaults[field.name] = text
        else:
            is_written = value is not None and field.arity is Arity.SINGLE
            self._out.lose(field.name, "default: C++ needs the parameter to be given", is_written)
        return text

    def _constrained(self, parameter: Parameter, base: str, alias: str) -> str:
        """`base`, or a record of it that also checks whatever its C++ type does not say."""
        field, _, storage = parameter
        is_optional = field.arity is Arity.OPTIONAL
        subject = "(*$_self)" if is_optional and storage.sort is Sort.VALUE else "$_self"
        test = self._shared.predicates.write(field.constraint, subject, storage, field.name)
        if test in ("true", f"::llvm::isa<{storage.cpp_type}>({subject})"):
            return base
        test = f"!$_self || ({test})" if is_optional else test
        base = f'AttrOrTypeParameter<{base}, "">' if base[0] == '"' else base
        summary = message(str(self._out.native[field.constraint]))
        head = f"{base}, Constraint<\n  {predicate(test)},\n  {summary}>"
        return self._out.define(self._out.names.take(f"{alias}Parameter"), head, {})
