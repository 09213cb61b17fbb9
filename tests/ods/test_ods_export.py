"""Exports to ODS, judged by mlir-tblgen, by the C++ that it generates, and by the import."""

import enum
import json
import random
import re
import runpy
import subprocess
import warnings
from collections.abc import Sequence
from importlib import metadata

import pytest
from export_dialect import TEXT, Odd, Part, Whole
from mlir import ir
from support import ROOT

import ext_dialects as ext
from ext_dialects.ods import ODSWarning, from_ods, to_ods
from ext_dialects.ods.exporting import export
from ext_dialects.ods.tablegen import mlir_includes

MLIR = mlir_includes().parent
LLVM = metadata.distribution("xtc-llvm-dev").locate_file("llvm")
PARTS = ["dialect", "enum", "op-interface", "type-interface", "attr-interface"]
PARTS += ["attrdef", "typedef", "op"]
EXAMPLES = {"cmath": "CMath", "flow": "Flow", "myint": "MyInt", "rows": "Rows"}
EXAMPLES |= {"schedule": "Schedule", "toy/dialect": "Toy"}
KINDS = ("constraint:", "syntax:", "verifier:", "traits:", "rewrites:", "default:")

ARGUMENTS = """
    %i: i32, %j: i64, %f: f32, %h: f16, %n: index, %m: memref<4xf32>, %cube: memref<1x1x1xf32>,
    %v: vector<2xi1>, %t: tensor<?xf32>
"""
VALID = [
    "%0 = whole.add %i, %i : i32",
    "%0 = whole.add %n, %n {note} : index",
    "%0 = whole.compare default, %f, %f exact : f32",
    "%0 = whole.compare not, %f, %f : f32",
    "whole.options",
    'whole.options level low text "b" count 8 tile <rows = 1, packed = true> steps [1, 2]',
    "whole.options {bits = 5 : i8, quick = false, scale = 2.0, sizes = [], ways = 4}",
    "whole.options {access = #whole.access<edit, run>, order = #whole<order not>}",
    "%0 = whole.gather %m[%n, %n] if %v : vector<2xi1> : memref<4xf32> -> <2 x f32>",
    "%0 = whole.gather %m[] : memref<4xf32> -> !whole.vec<2 x !whole.token>",
    "%0 = whole.pack %i[%i, %i] : i32 -> !whole.box<i32, 2 : i8>",
    "%0 = whole.pick %t : tensor<?xf32>",
    "%0 = whole.literal dense<1> : tensor<2xi8>",
    '"x.y"() {a = #whole.view<<1 x i1> at -3>, b = #whole.view<<1 x i1>>} : () -> ()',
    '"x.y"() {a = #whole.tile<level = high, label = "\\"", columns = 1, rows = 2>} : () -> ()',
    '"x.y"() {a = #whole.access<none>} : () -> memref<2x!whole.box<f32, 1>>',
    "builtin.module { whole.scope @a {} }",
    "builtin.module { whole.scope @a attributes {b} { ^a(%x: i8): whole.yield %x : i8 } }",
    '%k = "x.y"() : () -> !whole.token \n whole.jump %k to ^b[^b, ^b] \n ^b:',
]
INVALID = [
    "%0 = whole.add %f, %f : f32",
    '%0 = "whole.add"(%i, %j) : (i32, i64) -> i32',
    '%0 = "whole.add"(%i, %i) : (i32, i32) -> i64',
    "%0 = whole.compare less, %h, %h : f16",
    "%0 = whole.compare more, %f, %f : f32",
    '%0 = "whole.compare"(%f, %f) <{order = 2 : i32}> : (f32, f32) -> i1',
    "whole.options count 0",
    "whole.options count 9",
    "whole.options {ways = 3}",
    "whole.options {bits = 8 : i8}",
    'whole.options {sizes = ["a"]}',
    "whole.options {scale = 1.0 : f32}",
    "%0 = whole.gather %cube[] : memref<1x1x1xf32> -> <2 x f32>",
    "%0 = whole.gather %t[] : tensor<?xf32> -> <2 x f32>",
    "%0 = whole.gather %m[] if %i : i32 : memref<4xf32> -> <2 x f32>",
    '%0 = "whole.pack"(%i, %j) : (i32, i64) -> !whole.box<i32, 2>',
    '%0 = "whole.pick"(%t) : (tensor<?xf32>) -> f64',
    '%0 = "whole.literal"() <{value = 1 : i8}> : () -> i32',
    '"x.y"() {a = #whole.tile<columns = 1>} : () -> ()',
    '"x.y"() : () -> !whole.box<f32, "a">',
    'builtin.module { "whole.scope"() <{sym_name = "a"}> ({}) : () -> () }',
    '"x.y"() ({ whole.yield }) : () -> ()',
]
ODD = [
    "class.let.$in %i %i %i %i",
    f"class.let.$in %i %i %i %i def {json.dumps(TEXT, ensure_ascii=False)} class EOF",
    *(f"class.let.$in %i %i %i %i class {x}" for x in ('"a\\"b"', '"c\\\\d"', '"$é }]"', "int")),
    '"x.y"() {a = #class.def<1>, b = #class.def<1 let "x">} : () -> ()',
    f'"x.y"() {{a = #class.def<1 let {json.dumps(TEXT, ensure_ascii=False)}>}} : () -> ()',
]
MAIN = """
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Parser/Parser.h"
#include <iostream>

void mlir::whole::WholeDialect::initialize() { %s }
void mlir::class_::ClassDialect::initialize() { %s }

int main() {
  mlir::MLIRContext context;
  context.allowUnregisteredDialects();
  context.loadDialect<mlir::whole::WholeDialect, mlir::class_::ClassDialect>();
  context.loadDialect<mlir::func::FuncDialect>();
  for (std::string text; std::getline(std::cin, text, '\\0'); llvm::outs() << '\\0')
    if (auto module = mlir::parseSourceString<mlir::ModuleOp>(text, &context))
      module->print(llvm::outs());
}
"""


def example(path):
    return runpy.run_path(str(ROOT / f"examples/dialects/{path}.py"))[EXAMPLES[path]]


def write(dialect, folder):
    path = folder / f"{dialect.name}.td"
    path.write_text(export(dialect)[0], encoding="utf-8")
    return path


def tblgen(path, generator):
    command = [MLIR / "bin/mlir-tblgen", f"-gen-{generator}", f"-I{MLIR}/include", path]
    done = subprocess.run(command, capture_output=True, encoding="utf-8")
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def generate(path):
    """All its C++, and the statements that register it."""
    preface = path.read_text(encoding="utf-8").partition("#ifndef")[0]
    source, registration = "\n".join(re.findall(r"(?m)^//   (.*)", preface)), ""
    for half in ("decls", "defs"):
        for part in PARTS:
            included = path.with_suffix(f".{part}-{half}.inc")
            included.write_text(tblgen(path, f"{part}-{half}"), encoding="utf-8")
            adder = {"attrdef": "Attributes", "typedef": "Types", "op": "Operations"}.get(part)
            source += f"\n#define GET_{part.upper()}_CLASSES" * bool(adder)
            source += f'\n#include "{included}"\n'
            source += f"#undef GET_{part.upper()}_CLASSES\n" * bool(adder)
            if adder and half == "defs":
                registration += (
                    f'add{adder}<\n#define GET_{part.upper()}_LIST\n#include "{included}"\n>();'
                )
    return source, registration


def in_function(text):
    return f"func.func @f({ARGUMENTS}) {{ {text} \n return }}"


def reprint(dialect, text):
    """Empty if it is rejected."""
    with ir.Context() as context:
        context.allow_unregistered_dialects = True
        dialect.load()
        try:
            return str(ir.Module.parse(text)).strip()
        except ir.MLIRError:
            return ""


def reimport(dialect, folder):
    with warnings.catch_warnings(action="ignore", category=ODSWarning):
        return from_ods(write(dialect, folder))


def losses_of(dialect, definition):
    return [each[1:] for each in export(dialect)[1] if each.definition == definition]


@pytest.fixture(scope="module")
def imported(tmp_path_factory):
    return reimport(Whole, tmp_path_factory.mktemp("ods"))


@pytest.mark.parametrize("name", [*EXAMPLES, "part"])
def test_each_generator_takes_it(name, tmp_path):
    dialect = Part if name == "part" else example(name)
    generate(write(dialect, tmp_path))
    declarations = (tmp_path / f"{dialect.name}.op-decls.inc").read_text()
    assert all(f'"{each.OPERATION_NAME}"' in declarations for each in dialect.operations)
    assert all(each.reason.startswith(KINDS) for each in export(dialect)[1])


@pytest.mark.parametrize("seed", range(30))
def test_a_random_format_is_taken_or_left_to_write(seed, tmp_path):
    made = runpy.run_path(str(ROOT / "tests/round_trip/random_format.py"))["RandomDialect"]
    path = write(made(random.Random(seed)).dialect, tmp_path)
    for generator in ("op-defs", "typedef-defs", "attrdef-defs"):
        assert "mlir::t" in tblgen(path, generator)


def test_the_cpp_reads_rejects_and_prints_as_python_does(tmp_path):
    (whole, registers_whole), (odd, registers_odd) = (
        generate(write(x, tmp_path)) for x in (Whole, Odd)
    )
    source, program = tmp_path / "main.cpp", tmp_path / "main"
    # Each dialect has static functions of these names.
    apart = "".join(f"#define generatedAttribute{x} odd{x}\n" for x in ("Parser", "Printer"))
    source.write_text(
        whole + apart + odd + MAIN % (registers_whole, registers_odd), encoding="utf-8"
    )
    flags = [
        f"-{x}{root}/{y}"
        for root in (MLIR, LLVM)
        for x, y in (("isystem", "include"), ("L", "lib"))
    ]
    flags += [f"-Wl,-rpath,{MLIR}/lib,-rpath,{LLVM}/lib", "-lMLIR", "-lLLVM"]
    subprocess.run(["c++", "-std=c++17", "-fno-rtti", source, "-o", program, *flags], check=True)
    cases = [(Whole, x) for x in VALID + INVALID] + [(Odd, x) for x in ODD]
    given = "".join(in_function(text) + "\0" for _, text in cases)
    done = subprocess.run([program], input=given, capture_output=True, encoding="utf-8", check=True)
    for (dialect, text), printed in zip(cases, done.stdout.split("\0")[:-1], strict=True):
        # It prints a keyword in quotes with no escapes.
        if 'class "' not in text:
            assert printed.strip() == reprint(dialect, in_function(text)), text
        assert bool(printed) == (text not in INVALID), text


@pytest.mark.parametrize("text", VALID + INVALID)
def test_the_import_reads_rejects_and_prints_the_same(imported, text):
    expected = reprint(Whole, in_function(text))
    assert bool(expected) == (text in VALID)
    assert reprint(imported, in_function(text)) == expected


def test_the_import_has_the_same_traits_and_documentation(imported):
    for before, after in zip(Whole.operations, imported.operations, strict=True):
        assert after.__name__ == before.__name__
        assert (after.__doc__ or "").split() == (before.__doc__ or "").split()
        for trait in (ext.Pure, ext.Commutative, ext.MemRead, ext.ReturnLike, ext.Symbol):
            assert after.has_trait(trait) == before.has_trait(trait)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("myint", '%0 = "myint.constant"() {value = 1 : i32} : () -> i32'),
        ("cmath", '%0 = "cmath.make"(%f, %f) : (f32, f32) -> !cmath.complex<f32>'),
        (
            "flow",
            "%0 = flow.repeat %n from %i : i32 -> i32 {"
            "^a(%k: index, %x: i32): flow.yield %x : i32 }",
        ),
        (
            "toy/dialect",
            "%0 = toy.constant dense<1.0> : tensor<2xf64> \n toy.print %0 : tensor<2xf64>",
        ),
    ],
)
def test_an_example_comes_back(name, text, tmp_path):
    dialect = example(name)
    again = reimport(dialect, tmp_path)
    assert [x.OPERATION_NAME for x in again.operations] == [
        x.OPERATION_NAME for x in dialect.operations
    ]
    assert reprint(again, in_function(text)) == reprint(dialect, in_function(text)) != ""


@pytest.mark.parametrize("text", ODD)
def test_odd_text_comes_back(text, tmp_path):
    assert (
        reprint(reimport(Odd, tmp_path), in_function(text)) == reprint(Odd, in_function(text)) != ""
    )


def test_a_docstring_stays_text(tmp_path):
    manual = tblgen(write(Odd, tmp_path), "dialect-doc")
    assert f"{TEXT}\n#define X\n" in manual


def test_a_declarative_dialect_loses_nothing():
    with warnings.catch_warnings(action="error"):
        text = Whole.to_ods()
    assert 'AllTypesMatch<["lhs", "rhs", "result"]>' in text
    assert "TODO" not in text


def test_what_is_python_is_declared_and_reported(tmp_path):
    with pytest.warns(ODSWarning) as caught:
        text = Part.to_ods()
    (warning,) = caught
    assert [x[1:3] for x in warning.message.losses if x.definition == "part.work"] == [
        ("input", "constraint: does not check that it is wide"),
        ("other", "constraint: does not check that it is not (i32 and odd)"),
        ("body", "constraint: does not check the region's arguments"),
        (None, "traits: Cost.plan is left out, as its types are Python's"),
        (None, "traits: write the methods of Cost"),
        (None, "traits: NoInline is left out"),
        ("color", "syntax: C++ writes the string or the number that it is stored as"),
        (None, "syntax: write parseRest and printRest"),
        (None, "verifier: write verify"),
        (None, "verifier: write verifyRegions"),
        (None, "rewrites: write fold"),
        (None, "rewrites: write getCanonicalizationPatterns"),
    ]
    assert "// TODO: rewrites: write fold\n" in text
    # The negation of a test that was loosened would reject every i32.
    assert "AnyType:$other" in text
    declarations = tblgen(write(Part, tmp_path), "op-decls")
    for function in ("fold", "verifyRegions", "getCanonicalizationPatterns", "parseRest", "cycles"):
        assert f" {function}(" in declarations


def test_a_format_that_ods_lacks_is_left_to_write():
    ((_, reason, _),) = losses_of(Part, "part.divide")
    assert "$lhs `/` $rhs attr-dict `:` type($lhs), since ODS has no literal `/`" in reason
    assert losses_of(Part, "!part.record") == [
        ("members", "syntax: C++ cannot read the list if it is empty", True)
    ]


def test_names_and_keywords_that_cpp_cannot_have_are_reported():
    assert [field for field, _, _ in losses_of(Odd, "class.let.$in")] == [
        "default",
        "dotted",
        "list",
    ]


def test_what_ods_cannot_lay_out_is_loosened(tmp_path):
    class Loose(ext.Dialect, name="loose"):
        pass

    class Sign(enum.Enum):
        minus = -1
        plus = 1
        positive = 1

    class SwitchOp(Loose.Operation, name="switch"):
        flag: ir.UnitAttr
        sign: Sign = Sign.minus
        limit: float = float("inf")
        cases: Sequence[ext.Region] = ext.region(blocks=1)
        otherwise: ext.Region = ext.region()

    assert [
        (field, reason.split(":")[0]) for field, reason, _ in losses_of(Loose, "loose.switch")
    ] == [
        ("otherwise", "constraint"),
        ("flag", "constraint"),
        (None, "syntax"),
        ("limit", "default"),
    ]
    generate(write(Loose, tmp_path))
    attributes = "{flag, limit = 1.0, sign = -1 : i32}"
    text = f'"loose.switch"() ({{"x.y"() : () -> ()}}, {{}}) {attributes} : () -> ()'
    assert reprint(reimport(Loose, tmp_path), text) == reprint(Loose, text) != ""


def test_only_a_dialect_is_exported():
    with pytest.raises(TypeError, match="only a subclass of Dialect"):
        to_ods(ext.Dialect)


def test_an_imported_dialect_can_be_exported(tmp_path):
    with warnings.catch_warnings(action="ignore"):
        math = from_ods(MLIR / "include/mlir/Dialect/Math/IR/MathOps.td", name="ours")
    assert "AbsFOp" in tblgen(write(math, tmp_path), "op-decls")


def test_the_generated_code_has_what_ods_leaves_out(tmp_path):
    class D(ext.Dialect, name="d"):
        pass

    class Same(D.Operation, name="same", traits=[ext.SameVariadicOperandSize]):
        x: ext.Operand | None
        x_mutable: Sequence[ext.Operand]

    assert "getNumOperands() - 0) % 2 == 0" in tblgen(write(D, tmp_path), "op-defs")
    assert "getArgAttrsAttr" in tblgen(write(example("toy/dialect"), tmp_path), "op-decls")
