import itertools
import math
import re
import subprocess
import sys

import numpy
import pytest
import toy
from hypothesis import given, settings
from hypothesis import strategies as st
from mlir import ir
from support import ROOT, op_names, run_passes

ANY = "tensor<*xf64>"
EXAMPLE = ROOT / "examples/dialects/toy"
A = numpy.array([[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]])

with_and_without = pytest.mark.parametrize("optimize", [False, True])


@pytest.fixture(autouse=True)
def loaded(context):
    toy.Toy.load()


def tensor(shape):
    return f"tensor<{''.join(f'{size}x' for size in shape)}f64>"


def dense(array):
    return f"dense<{array.tolist() if array.size else ''}> : {tensor(array.shape)}"


def main(body, before=""):
    return ir.Module.parse(f"{before}\ntoy.func @main() {{\n{body}\ntoy.return\n}}")


def check_output(module, optimize, *expected):
    printed = toy.execute(module, optimize)
    assert len(printed) == len(expected)
    for found, wanted in zip(printed, expected, strict=True):
        numpy.testing.assert_array_equal(found, wanted, strict=True)


EVERY_OP = """\
module {
  toy.func private @pick(%arg0: !toy.struct<tensor<*xf64>, !toy.struct<tensor<*xf64>>>) -> tensor<*xf64> {
    %0 = toy.struct_access %arg0[0] : !toy.struct<tensor<*xf64>, !toy.struct<tensor<*xf64>>> -> tensor<*xf64>
    %1 = toy.struct_access %arg0[1] : !toy.struct<tensor<*xf64>, !toy.struct<tensor<*xf64>>> -> !toy.struct<tensor<*xf64>>
    %2 = toy.struct_access %1[0] : !toy.struct<tensor<*xf64>> -> tensor<*xf64>
    %3 = toy.transpose(%2 : tensor<*xf64>) to tensor<*xf64>
    %4 = toy.mul %0, %3 : tensor<*xf64>
    toy.return %4 : tensor<*xf64>
  }
  toy.func @main() {
    %0 = toy.struct_constant [dense<3.000000e+00> : tensor<2x1xf64>, [dense<[[1.000000e+00, 2.000000e+00]]> : tensor<1x2xf64>]] : !toy.struct<tensor<*xf64>, !toy.struct<tensor<*xf64>>>
    %1 = toy.generic_call @pick(%0) : (!toy.struct<tensor<*xf64>, !toy.struct<tensor<*xf64>>>) -> tensor<*xf64>
    %2 = toy.constant dense<[1.000000e+01, 2.000000e+01]> : tensor<2xf64>
    %3 = toy.reshape(%2 : tensor<2xf64>) to tensor<2x1xf64>
    %4 = toy.add %1, %3 : (tensor<*xf64>, tensor<2x1xf64>) -> tensor<*xf64>
    %5 = toy.cast %4 : tensor<*xf64> to tensor<2x1xf64>
    toy.print %5 : tensor<2x1xf64>
    toy.return
  }
}
"""  # noqa: E501


def test_every_op_prints_as_it_was_written():
    module = ir.Module.parse(EVERY_OP)
    assert set(op_names(module)) == {op.OPERATION_NAME for op in toy.Toy.operations}
    assert str(module) == EVERY_OP
    assert str(ir.Module.parse(module.operation.get_asm(print_generic_op_form=True))) == EVERY_OP


@with_and_without
def test_every_op_runs(optimize):
    check_output(ir.Module.parse(EVERY_OP), optimize, numpy.array([[13.0], [26.0]]))


@with_and_without
def test_a_generic_function_is_specialized_for_each_call(optimize):
    square = f"""
        toy.func @square_transposed(%x: {ANY}) -> {ANY} {{
          %0 = toy.transpose(%x : {ANY}) to {ANY}
          %1 = toy.mul %0, %0 : {ANY}
          toy.return %1 : {ANY}
        }}"""
    body = f"""
        %a = toy.constant {dense(A)}
        %b = toy.generic_call @square_transposed(%a) : (tensor<2x3xf64>) -> {ANY}
        %c = toy.generic_call @square_transposed(%b) : ({ANY}) -> {ANY}
        toy.print %b : {ANY}
        toy.print %c : {ANY}"""
    check_output(main(body, square), optimize, A.T**2, A**4)


@with_and_without
@pytest.mark.parametrize(
    ("old", "new"), [((), (2, 2)), ((1,), ()), ((0, 3), (2, 0)), ((6,), (2, 3))]
)
def test_scalars_splats_and_empty_tensors(optimize, old, new):
    value = numpy.full(old, 5.5)
    body = f"""
        %0 = toy.constant {dense(value)}
        %1 = toy.reshape(%0 : {tensor(old)}) to {tensor(new)}
        %2 = toy.add %1, %1 : {tensor(new)}
        toy.print %2 : {tensor(new)}"""
    check_output(main(body), optimize, numpy.full(new, 11.0))


SHAPES = [
    shape
    for rank in (1, 2, 3)
    for shape in itertools.product([1, 2, 3, 4, 6, 12], repeat=rank)
    if math.prod(shape) == 12
]
LIBRARY = f"""
    toy.func @call(%a: {ANY}, %b: {ANY}) -> {ANY} {{
      %0 = toy.transpose(%a : {ANY}) to {ANY}
      %1 = toy.transpose(%b : {ANY}) to {ANY}
      %2 = toy.add %0, %1 : {ANY}
      toy.return %2 : {ANY}
    }}"""


@st.composite
def programs(draw):
    """The body of a `main`, and what NumPy makes of the tensors that it prints."""
    lines, values = [], []

    def define(text, type, array):
        values.append((f"%v{len(values)}", type, array))
        lines.append(f"{values[-1][0]} = {text}")

    steps = st.sampled_from(["constant", "member", "transpose", "reshape", "add", "mul", "call"])
    for step in ["constant", *draw(st.lists(steps, min_size=3, max_size=10))]:
        shape = draw(st.sampled_from(SHAPES))
        fresh = (numpy.arange(12.0) % 5 - len(values) % 3).reshape(shape)
        if step == "constant":
            define(f"toy.constant {dense(fresh)}", tensor(shape), fresh)
            continue
        a, a_type, x = draw(st.sampled_from(values[::-1]))
        b, b_type, y = draw(st.sampled_from([v for v in values if v[2].shape == x.shape]))
        if step == "member":
            name, struct = f"%s{len(values)}", f"!toy.struct<{ANY}, {ANY}>"
            lines.append(f"{name} = toy.struct_constant [{dense(A)}, {dense(fresh)}] : {struct}")
            define(f"toy.struct_access {name}[1] : {struct} -> {ANY}", ANY, fresh)
        elif step == "transpose":
            define(f"toy.transpose({a} : {a_type}) to {ANY}", ANY, x.T)
        elif step == "reshape":
            new = tensor(shape)
            define(f"toy.reshape({a} : {a_type}) to {new}", new, x.reshape(shape))
        else:
            head = f"generic_call @call({a}, {b})" if step == "call" else f"{step} {a}, {b}"
            result = {"add": x + y, "mul": x * y, "call": x.T + y.T}[step]
            define(f"toy.{head} : ({a_type}, {b_type}) -> {ANY}", ANY, result)
    shown = [*draw(st.lists(st.sampled_from(values), max_size=2)), values[-1]]
    lines += [f"toy.print {name} : {type}" for name, type, _ in shown]
    return "\n".join(lines), [array for _, _, array in shown]


@with_and_without
@settings(max_examples=25)
@given(program=programs())
def test_random_programs_agree_with_numpy(optimize, program):
    body, expected = program
    check_output(main(body, LIBRARY), optimize, *expected)


def canonical(body):
    text = f"toy.func @f(%x: tensor<2x3xf64>) {{ {body} \n toy.return }}"
    return run_passes(ir.Module.parse(text), "canonicalize")


@pytest.mark.parametrize(("last", "left"), [("tensor<2x3xf64>", []), (ANY, ["toy.cast"])])
def test_two_transposes_cancel(last, left):
    module = canonical(f"""
        %0 = toy.transpose(%x : tensor<2x3xf64>) to {ANY}
        %1 = toy.transpose(%0 : {ANY}) to {last}
        toy.print %1 : {last}""")
    assert op_names(module) == ["toy.func", *left, "toy.print", "toy.return"]


@pytest.mark.parametrize(("last", "left"), [("tensor<3x2xf64>", 1), ("tensor<2x3xf64>", 0)])
def test_reshapes_merge_and_vanish(last, left):
    module = canonical(f"""
        %0 = toy.reshape(%x : tensor<2x3xf64>) to tensor<6xf64>
        %1 = toy.reshape(%0 : tensor<6xf64>) to {last}
        toy.print %1 : {last}""")
    assert op_names(module).count("toy.reshape") == left


def test_a_reshaped_constant_is_a_constant():
    module = canonical(f"""
        %0 = toy.constant {dense(A)}
        %1 = toy.reshape(%0 : tensor<2x3xf64>) to tensor<3x2xf64>
        toy.print %1 : tensor<3x2xf64>""")
    (constant,) = toy.dialect.ConstantOp.walk(module)
    numpy.testing.assert_array_equal(numpy.array(constant.value), A.reshape(3, 2))
    assert "toy.reshape" not in op_names(module)


def test_the_first_stage_leaves_no_call_struct_cast_or_unknown_shape():
    module = ir.Module.parse(EVERY_OP)
    toy.compile_to("toy", module)
    for word in ("@pick", "struct", "cast", "*"):
        assert word not in str(module)
    # Without optimization, nothing is canonicalized.
    assert "toy.reshape" in op_names(module)


def test_optimization_fuses_the_loops():
    loops = []
    for optimize in (False, True):
        module = ir.Module.parseFile(str(EXAMPLE / "example.mlir"))
        toy.compile_to("affine", module, optimize)
        loops.append(op_names(module).count("affine.for"))
    assert loops == [8, 2]


CONSTANT = f"%a = toy.constant {dense(A)}\n"
HIDDEN = CONSTANT + f"%t = toy.transpose(%a : tensor<2x3xf64>) to {ANY}\n"
STRUCT = f"!toy.struct<{ANY}>"


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("%0 = toy.constant dense<1> : tensor<2xi32>", "value"),
        (CONSTANT + "%0 = toy.reshape(%a : tensor<2x3xf64>) to tensor<5xf64>", "cannot turn"),
        (CONSTANT + "%0 = toy.transpose(%a : tensor<2x3xf64>) to tensor<2x3xf64>", "must give"),
        (CONSTANT + "%0 = toy.cast %a : tensor<2x3xf64> to tensor<6xf64>", "same shape"),
        (CONSTANT + f"%0 = toy.add %a, %a : ({ANY}) -> {ANY}", "two operand types"),
        (f"%0 = toy.generic_call @nowhere() : () -> {ANY}", "nowhere"),
        (f"%0 = toy.struct_constant [] : {STRUCT}", "a value for each member"),
        (f"%0 = toy.struct_constant [1.0] : {STRUCT}", "cannot have"),
        ("%0 = toy.struct_constant [1] : !toy.struct<i32>", "members"),
        (
            f"%0 = toy.struct_constant [{dense(A)}] : {STRUCT}\n"
            f"%1 = toy.struct_access %0[-1] : {STRUCT} -> {ANY}",
            "no member -1",
        ),
    ],
)
def test_invalid_programs_do_not_parse(body, message):
    with pytest.raises(ir.MLIRError, match=message):
        main(body)


@pytest.mark.isolated
@with_and_without
@pytest.mark.parametrize(
    ("line", "message"),
    [
        (f"toy.add %a, %t : (tensor<2x3xf64>, {ANY}) -> {ANY}", "same shape"),
        (f"toy.generic_call @forever(%t) : ({ANY}) -> {ANY}", "shape of 'toy.generic_call'"),
    ],
)
def test_errors_found_while_compiling(optimize, line, message):
    forever = f"""
        toy.func @forever(%x: {ANY}) -> {ANY} {{
          %0 = toy.generic_call @forever(%x) : ({ANY}) -> {ANY}
          toy.return %0 : {ANY}
        }}"""
    module = main(f"{HIDDEN} %0 = {line} \n toy.print %0 : {ANY}", forever)
    with pytest.raises(ir.MLIRError, match=message):
        toy.execute(module, optimize)


def command(*arguments):
    line = [sys.executable, str(EXAMPLE), *arguments]
    return subprocess.run(line, capture_output=True, text=True, timeout=60)


def test_one_command_runs_the_example():
    assert command("--opt").stdout == f"{A.T * 10 + numpy.arange(0.5, 6).reshape(3, 2)}\n"
    assert "llvm.func @main" in command("--emit", "llvm").stdout


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "main"),
        ("toy.func @main(%x: tensor<2xf64>) { toy.return }", "no arguments and no results"),
        ("toy.func private @main()", "main"),
    ],
)
def test_the_command_reports_a_bad_main(tmp_path, text, message):
    (tmp_path / "bad.mlir").write_text(text)
    result = command(str(tmp_path / "bad.mlir"))
    assert result.returncode == 1
    assert message in result.stderr and "Traceback" not in result.stderr


def test_the_tutorial_quotes_the_source():
    """Blocks fenced with tildes are excerpts, which cannot run by themselves."""
    source = "".join(path.read_text() for path in EXAMPLE.glob("*.py"))
    quotes = re.findall(r"~~~python\n(.*?)~~~", (ROOT / "docs/tutorial.md").read_text(), re.S)
    assert quotes
    for quote in quotes:
        for part in quote.split("\n\n\n"):
            assert part.strip() in source
