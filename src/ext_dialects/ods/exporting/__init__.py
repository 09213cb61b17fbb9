"""Writes a dialect as ODS."""

from __future__ import annotations

import textwrap

from mlir import ir

from ...definition.fields import Kind
from ...definition.operation import OpDescription
from ...definition.parametric import ParametricDescription
from ...dialect import Dialect
from ...dialect.loading import with_dependencies
from ...exchange.losses import Loss
from ...traits.constant import ConstantLike
from .constraints import Constraints
from .entities import EntityWriter
from .operations import OpWriter
from .output import Output
from .text import WIDTH, documentation, quoted, record

# Those that the generated code of any dialect needs.
_HEADERS = (
    *("mlir/Bytecode/BytecodeOpInterface.h", "mlir/IR/Builders.h", "llvm/ADT/TypeSwitch.h"),
    *("mlir/IR/DialectImplementation.h", "mlir/IR/OpImplementation.h"),
)
_LEFT_OUT = {
    "materialize_call_conversion": "rewrites: write a DialectInlinerInterface",
    "populate_llvm_conversion": "rewrites: write a ConvertToLLVMPatternInterface",
}


def export(dialect: type[Dialect]) -> tuple[str, list[Loss]]:
    if not hasattr(dialect, "DIALECT_NAMESPACE"):
        raise TypeError(f"only a subclass of Dialect can be written as ODS, but got {dialect!r}")
    context = ir.Context()
    with context, ir.Location.unknown():
        dialect.load()
        out = Output(dialect, context)
        shared = Constraints(out)
        head = _write_dialect(out)
        for each in out.classes:
            if isinstance(each, ParametricDescription):
                EntityWriter(shared, each).write()
            elif isinstance(each, OpDescription):
                OpWriter(shared, each).write()
        body = [*head, *map(str, shared.enums.values()), *out.records.values()]
    guard = f"{out.prefix.upper()}_DIALECT_TD"
    includes = "\n".join(f'include "{each}"' for each in sorted(out.includes))
    opening = [_preface(out), f"#ifndef {guard}\n#define {guard}", includes]
    return "\n\n".join([*opening, *body, f"#endif // {guard}\n"]), out.losses


def _preface(out: Output) -> str:
    lines = [f'#include "{each}"' for each in sorted({*_HEADERS, *out.headers})]
    if out.dialect.types and out.dialect.attributes:
        # Each may have the other as a parameter, and attributes are declared first.
        names = " ".join(f"class {out.classes[x._description]};" for x in out.dialect.types)
        lines += textwrap.wrap(f"namespace {out.namespace[2:]} {{ {names} }}", WIDTH - 5)
    heading = f"// The `{out.dialect.name}` dialect. Put these lines before the generated C++:\n//"
    return heading + "".join(f"\n//   {each}" for each in lines)


def _write_dialect(out: Output) -> list[str]:
    """Its record, and the classes that its other records derive from."""
    dialect, name = out.dialect, f"{out.prefix}_Dialect"
    fields = {"name": quoted(dialect.name), "cppNamespace": quoted(out.namespace)}
    fields |= documentation(dialect)
    ops = [each._description for each in dialect.operations]
    if not dialect._properties and any(
        x.has_sizes(y) for x in ops for y in (Kind.OPERAND, Kind.RESULT)
    ):
        # Without them, the C++ that mlir-tblgen 22 writes for segment sizes does not compile.
        out.lose(None, "syntax: generic form has `<{...}>`, since segment sizes need properties")
    elif not dialect._properties:
        fields["usePropertiesForAttributes"] = "0"
    for sort, classes in (("Type", dialect.types), ("Attribute", dialect.attributes)):
        if classes:
            fields[f"useDefault{sort}PrinterParser"] = "1"
    fields |= _hooks(out)
    records = [record(name, "Dialect", fields, out.notes())]
    for sort, members in (("Type", dialect.types), ("Attr", dialect.attributes)):
        if members:
            records.append(
                f"class {out.prefix}_{sort}<string name, string keyword, list<Trait> traits = []>\n"
                f"    : {sort}Def<{name}, name, traits> {{\n  let mnemonic = keyword;\n}}"
            )
    records.append(
        f"class {out.prefix}_Op<string mnemonic, list<Trait> traits = []>\n"
        f"    : Op<{name}, mnemonic, traits>;"
    )
    return records


def _hooks(out: Output) -> dict[str, str]:
    dialect, fields = out.dialect, {}
    has_constants = any(each.has_trait(ConstantLike) for each in dialect.operations)
    for flag, method, is_implied, reason in (
        (
            "hasConstantMaterializer",
            "materialize_constant",
            has_constants,
            "rewrites: write materializeConstant",
        ),
        (
            "hasCanonicalizer",
            "get_canonicalization_patterns",
            dialect._rules,
            "rewrites: write getCanonicalizationPatterns",
        ),
        (
            "hasOperationAttrVerify",
            "verify_attribute",
            False,
            "verifier: write verifyOperationAttribute",
        ),
    ):
        if is_implied or getattr(dialect, method, None):
            fields[flag] = "1"
            out.lose(None, reason)
    for method, reason in _LEFT_OUT.items():
        if getattr(dialect, method, None):
            out.lose(None, reason)
    if dialect._version is not None:
        out.lose(None, f"rewrites: write a BytecodeDialectInterface for version {dialect._version}")
    if dialect._keeps_unknown:
        out.lose(None, "syntax: a type or attribute with no class is an error", True)
    stock = [each for each in dialect._dependencies if isinstance(each, str)]
    if others := [*stock, *(each.name for each in with_dependencies(dialect)[1:])]:
        out.lose(None, f"traits: put the classes of {', '.join(others)} in dependentDialects")
    return fields
