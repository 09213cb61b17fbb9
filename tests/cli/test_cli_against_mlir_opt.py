"""`ext-opt` and `mlir-opt` on the same arguments and input."""

import subprocess

import pytest
from ext_opt import ext_opt
from support import MLIR_OPT

FUNCTION = """\
func.func @f(%x: i32, %m: memref<4xi32, affine_map<(i) -> (i + 1)>>) -> (i32, tensor<3xi8>) {
  %zero = arith.constant 0 : i32
  %a = arith.addi %x, %zero : i32
  %b = arith.addi %x, %zero : i32
  %c = arith.muli %a, %b : i32
  %t = arith.constant dense<[1, 2, 3]> : tensor<3xi8>
  affine.for %i = 0 to 4 {
    affine.store %c, %m[%i] : memref<4xi32, affine_map<(i) -> (i + 1)>>
  }
  return %c, %t : i32, tensor<3xi8>
}
"""
INVALID = "func.func @f() -> i32 {\n  return\n}\n"
EXPECTED = "func.func @f() -> i32 {\n  // expected-error @+1 {{has 0 operands}}\n  return\n}\n"
UNMET = "// expected-error @+1 {{never said}}\nmodule {}\n"
UNKNOWN = '"no.op"() {a = #no.attr<1>} : () -> ()\n'
FAILS_IN_A_PASS = "// expected-error @below {{could not find a nested named sequence}}\nmodule {}"
RESOURCES = 'module {}\n{-# external_resources: { other: { key: "value" } } #-}\n'


def parts(*texts):
    return "// -----\n".join(texts)


def mlir_opt(*arguments, input):
    done = subprocess.run([MLIR_OPT, *arguments], input=input, capture_output=True)
    done.stderr = done.stderr.decode()
    return done


SAME = [
    ("", FUNCTION),
    ("", ""),
    ("-", RESOURCES),
    ("--canonicalize --cse", FUNCTION),
    ("-cse -o - -canonicalize", FUNCTION),
    ("--canonicalize=max-iterations=1", FUNCTION),
    ("--affine-loop-unroll=unroll-factor=2 --lower-affine", FUNCTION),
    ("-one-shot-bufferize", FUNCTION),
    ("--buffer-deallocation-pipeline", FUNCTION),
    ("--pass-pipeline=builtin.module(func.func(cse,canonicalize{top-down=false}))", FUNCTION),
    ("-pass-pipeline builtin.module(cse)", FUNCTION),
    ("--pass-pipeline=func.func(cse)", FUNCTION),
    ("--mlir-print-op-generic", FUNCTION),
    ("--mlir-print-op-generic=false", FUNCTION),
    ("-mlir-print-debuginfo", FUNCTION),
    ("--mlir-print-debuginfo --mlir-print-local-scope", FUNCTION),
    ("--mlir-elide-elementsattrs-if-larger=2", FUNCTION),
    ("--mlir-disable-threading --cse --canonicalize --mlir-print-ir-after-all", FUNCTION),
    ("--cse --mlir-print-ir-before-all --mlir-print-op-generic", FUNCTION),
    ("--cse --cse --mlir-print-ir-after-all --mlir-print-ir-after-change", FUNCTION),
    ("--cse --transform-interpreter --mlir-print-ir-after-failure", "module {}"),
    (
        "-mlir-disable-threading -affine-loop-unroll -mlir-print-ir-after-all "
        "-mlir-print-ir-module-scope",
        FUNCTION,
    ),
    ("--cse --verify-each=false", FUNCTION),
    ("--allow-unregistered-dialect", UNKNOWN),
    ("", UNKNOWN),
    ("", INVALID),
    ("", "func.func @f( {\n"),
    ("--transform-interpreter", "module {}"),
    ("--transform-interpreter --verify-diagnostics", FAILS_IN_A_PASS),
    ("--verify-diagnostics", EXPECTED),
    ("--verify-diagnostics", INVALID),
    ("--verify-diagnostics", UNMET),
    ("--verify-diagnostics=only-expected", INVALID),
    ("--split-input-file --cse", parts(FUNCTION, "", FUNCTION)),
    ("--split-input-file", parts(FUNCTION, INVALID, FUNCTION)),
    ("--split-input-file", parts(FUNCTION, "// ----\n")),
    ("--split-input-file --mlir-print-debuginfo", parts(FUNCTION, f"module {{ {FUNCTION} }}")),
    ("-split-input-file -verify-diagnostics", parts(EXPECTED, FUNCTION, EXPECTED)),
    ("-split-input-file -verify-diagnostics", parts(EXPECTED, UNMET)),
    ("--split-input-file=//next --output-split-marker=//then", f"{FUNCTION}//next\n{FUNCTION}"),
]


@pytest.mark.parametrize(("flags", "text"), SAME, ids=[flags for flags, _ in SAME])
def test_output_diagnostics_and_exit_code(flags, text):
    ours = ext_opt(*flags.split(), input=text)
    theirs = mlir_opt(*flags.split(), input=text.encode())
    assert ours.stdout.decode() == theirs.stdout.decode()
    assert ours.stderr == theirs.stderr
    assert ours.returncode == theirs.returncode


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--no-such-pass", "'--no-such-pass' is no flag and no pass"),
        ("--canonicalize=no-such-option=1", "no such option no-such-option"),
        ("--canonicalize=max-iterations=many", "'many' value invalid"),
        ("--pass-pipeline=builtin.module(nothing)", "'nothing' does not refer to a registered"),
        ("--pass-pipeline=cse", "wrapped with the anchor operation type"),
        ("--pass-pipeline=builtin.module(affine-loop-unroll)", "unable to schedule pass"),
        ("--pass-pipeline=builtin.module(cse) --cse", "cannot be used with a pass flag"),
        ("--mlir-timing=perhaps", "expected true or false"),
        ("-o", "expected one argument"),
        ("-o /no/such/directory/out.mlir", "cannot write output file"),
        ("missing.mlir", "cannot open input file 'missing.mlir'"),
        ("a.mlir b.mlir", "expected one input"),
    ],
)
def test_both_refuse(flags, message):
    ours = ext_opt(*flags.split(), input=FUNCTION)
    assert ours.returncode == mlir_opt(*flags.split(), input=FUNCTION.encode()).returncode == 1
    assert message in ours.stderr
    assert "Traceback" not in ours.stderr


def test_each_reads_the_bytecode_of_the_other():
    text = mlir_opt(input=FUNCTION.encode()).stdout
    assert mlir_opt(input=ext_opt("--emit-bytecode", input=FUNCTION).stdout).stdout == text
    assert ext_opt(input=mlir_opt("--emit-bytecode", input=text).stdout).stdout == text


@pytest.mark.parametrize(
    ("flag", "title"),
    [("--mlir-timing", "Execution time report"), ("--mlir-pass-statistics", "statistics report")],
)
def test_reports(flag, title):
    ours, theirs = (run("--cse", flag, input=FUNCTION.encode()) for run in (ext_opt, mlir_opt))
    assert title in ours.stderr
    assert title in theirs.stderr
    assert "CSE" in ours.stderr
