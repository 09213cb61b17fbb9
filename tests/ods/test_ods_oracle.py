"""Imports of MLIR's own dialects, judged by those dialects in C++."""

import random
import re
import subprocess
import sys

import pytest
from mlir import ir

from ext_dialects.ods.importing import import_dialect
from ext_dialects.ods.tablegen import mlir_includes, read_records

DIALECTS = mlir_includes() / "mlir/Dialect"
FILES = {
    "arith": "Arith/IR/ArithOps.td",
    "math": "Math/IR/MathOps.td",
    "tosa": "Tosa/IR/TosaOps.td",
}
# Files that are only included by others, or that have no ops.
PARTS = r"SPIRV|Interface|yamlgen|SMT(Array|BitVector|Int)"
ELEMENTS = ["i1", "i8", "i16", "i32", "i64", "index", "f16", "bf16", "f32", "f64", "ui8", "f8E5M2"]
ELEMENTS += ["complex<f32>", "!quant.uniform<i8:f32, 0.5>"]
SCALARS = ["{}", "vector<4x{}>", "vector<[4]x{}>", "memref<4x{}>"]
TENSORS = [f"tensor<{shape}{{}}>" for shape in ("", "1x", "4x", "?x", "1x1x", "1x1x1x", "1x1x1x1x")]
# By the C++ class that stores them.
ATTRIBUTES = {
    "IntegerAttr": ["0 : i32", "1 : i32", "-1 : i32", "1", "0 : i8"],
    "BoolAttr": ["true", "false"],
    "StringAttr": ['"a"', '""'],
    "TypeAttr": ["f32", "i32", "f16"],
    "DenseI64ArrayAttr": ["array<i64: 1, 1>", "array<i64: 0, 0, 0, 0>", "array<i64: 1>"],
    "DenseI32ArrayAttr": ["array<i32: 0>", "array<i32: 1, 0>"],
    "TypedAttr": ["1 : i32", "1.0 : f32", "dense<1> : tensor<4xi32>"],
    "ElementsAttr": ["dense<1> : tensor<4xi32>", "dense<1.0> : tensor<1xf32>"],
    "Attribute": ["1 : i8", "1.0 : f32"],
    "FastMathFlagsAttr": [f"#arith.fastmath<{x}>" for x in ("none", "fast", "nnan,ninf", "afn")],
    "IntegerOverflowFlagsAttr": [f"#arith.overflow<{x}>" for x in ("none", "nsw", "nsw, nuw")],
    "CmpIPredicateAttr": ["0", "9", "10"],
    "CmpFPredicateAttr": ["0", "15", "16"],
    "RoundingModeAttr": ["0 : i32", "4 : i32", "#tosa.rounding_mode<DOUBLE_ROUND>"],
    "NanPropagationModeAttr": ["#tosa.nan_mode<IGNORE>", "#tosa.nan_mode<PROPAGATE>"],
    "UnitAttr": ["unit"],
}
ANY_ATTRIBUTE = [each for group in ATTRIBUTES.values() for each in group]


def random_op(rng, name, record):
    shapes = TENSORS if name == "tosa" else SCALARS + TENSORS[2:4]
    usual = rng.choice(shapes), rng.choice(ELEMENTS)

    def type_of(constraint):
        if "shape" in (constraint["summary"] or "")[:12].lower() and rng.random() < 0.9:
            return f"!tosa.shape<{rng.choice([1, 2])}>"
        shape = usual[0] if rng.random() < 0.85 else rng.choice(shapes)
        if "unit size" in (constraint["summary"] or "") and rng.random() < 0.9:
            shape = "tensor<1x{}>"
        return shape.format(usual[1] if rng.random() < 0.75 else rng.choice(ELEMENTS))

    operands, attributes = [], []
    for argument, field in record["arguments"]:
        if not argument.is_a("Attr"):
            operands.append(type_of(argument))
        elif rng.random() < (0.5 if argument["isOptional"] or argument["defaultValue"] else 0.97):
            suitable = ATTRIBUTES.get((argument["storageType"] or "").strip().rpartition(":")[2])
            value = rng.choice(suitable if suitable and rng.random() < 0.93 else ANY_ATTRIBUTE)
            attributes.append(f"{field} = {value}")
    results = [type_of(result) for result, _ in record["results"]]
    values = [f"%{index}" for index in range(len(operands))]
    properties = f"<{{{', '.join(attributes)}}}>" if attributes else ""
    return f"""func.func @f({", ".join(map(": ".join, zip(values, operands, strict=True)))}) {{
      "{name}.{record["opName"]}"({", ".join(values)}) {properties} {rng.choice(["", "{x.y}"])}
        : ({", ".join(operands)}) -> ({", ".join(results)})
      return
    }}"""


def parsed(text):
    try:
        return ir.Module.parse(text)
    except ir.MLIRError:
        return None


def generic(module):
    return module.operation.get_asm(print_generic_op_form=True)


@pytest.mark.isolated
@pytest.mark.parametrize("name", FILES)
def test_random_ops_are_accepted_and_printed_as_in_cpp(context, name):
    path, twin = DIALECTS / FILES[name], f"our{name}"
    imported = import_dialect(path, [], twin)
    imported.run().load()
    loose = {(x.definition, x.reason.partition(":")[0]) for x in imported.losses}
    assert name == "tosa" or {x for x, kind in loose if kind == "syntax"} <= {"ourarith.select"}
    rng, accepted, rejected = random.Random(name), set(), set()
    records = [x for x in read_records(path, []).all("Op") if not x["regions"]]
    for record in records * 120:
        label = f"{twin}.{record['opName']}"
        text = random_op(rng, name, record)
        theirs, ours = parsed(text), parsed(re.sub(rf'(?<=["#!]){name}\.', f"{twin}.", text))
        if theirs is None:
            is_whole = not loose & {(label, x) for x in ("constraint", "verifier", "traits")}
            assert ours is None or not is_whole, text
            rejected |= {label} if ours is None else set()
            continue
        assert ours is not None, text
        accepted.add(label)
        # Where the syntax in C++ loses a type, ours gives way to the generic form.
        reread = parsed(str(theirs))
        is_faithful = reread is not None and generic(reread) == generic(theirs)
        for is_generic in [True] + [False] * (is_faithful and (label, "syntax") not in loose):
            written = ours.operation.get_asm(print_generic_op_form=is_generic)
            expected = theirs.operation.get_asm(print_generic_op_form=is_generic)
            # C++ names the result of a constant, and puts two spaces where there are no operands.
            expected = re.sub(r"%\w+(?= = arith.constant)", "%0", expected).replace("e  {", "e {")
            assert written.replace(twin, name) == expected, written + expected
            assert str(parsed(written)) == str(ours)
    assert len(accepted) > len(records) * 0.55 and len(rejected) > len(records) * 0.9


def shipped_files():
    files = [x for x in sorted(DIALECTS.rglob("*.td")) if not re.search(PARTS, x.name)]
    has_ops = re.compile(r"^def \w+\s*:\s*\w*Op(Base)?<", re.MULTILINE)
    return [x for x in files if has_ops.search(x.read_text())] + [DIALECTS / "SPIRV/IR/SPIRVOps.td"]


def test_every_shipped_dialect_loads_and_is_clean_python(tmp_path):
    num_ops = 0
    for index, path in enumerate(shipped_files()):
        imported = import_dialect(path, [], "ours")
        assert not [loss for loss in imported.losses if loss.rejects_valid_ir]
        dialect = imported.run()
        dialect.load(ir.Context())
        num_ops += len(dialect.operations)
        (tmp_path / f"dialect_{index}.py").write_text(imported.source)
    assert num_ops > 2500
    for command in (["ruff", "check", "--isolated"], ["mypy", "--strict"]):
        command = [sys.executable, "-m", *command, "."]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
