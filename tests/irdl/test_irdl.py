import enum
import io
import re
import runpy
import subprocess
import sys
import warnings
from collections.abc import Sequence
from typing import Annotated, Any, Literal, TypeVar

import pytest
from mlir import ir
from mlir.dialects import irdl
from support import MLIR_OPT, ROOT, declare, function_body, new_dialect

import ext_dialects as ed
from ext_dialects import I32, DynamicOpTrait, IsTerminatorTrait, Operand, Region, Result
from ext_dialects.irdl import IRDLWarning, Loss, from_irdl

T = TypeVar("T")
CMATH = ROOT / "examples/dialects/cmath.py"


def export(dialect):
    with warnings.catch_warnings(record=True, action="always") as caught:
        module = dialect.to_irdl(ir.Context())
    return module, [loss for warning in caught for loss in warning.message.losses]


def loaded_by_mlir(dialect):
    module, losses = export(dialect)
    irdl.load_dialects(module)
    return module.context, losses


def accepts(context, text):
    try:
        ir.Module.parse(text, context)
    except ir.MLIRError:
        return False
    return True


def one_op(**fields):
    dialect = new_dialect()
    type("Op", (dialect.Operation,), {"__annotations__": fields}, name="op")
    return dialect


def imported(text):
    return from_irdl(ir.Module.parse(text, ir.Context()))


@pytest.mark.parametrize(("other", "code"), [("f32", 0), ("f64", 1)])
def test_mlir_opt_loads_the_export(tmp_path, other, code):
    module, _ = export(runpy.run_path(str(CMATH))["CMath"])
    (tmp_path / "cmath.irdl").write_text(str(module))
    text = f"""func.func @f(%a: !cmath.complex<f32>) {{
      %0 = "cmath.norm"(%a) : (!cmath.complex<f32>) -> {other}
      return
    }}"""
    command = [MLIR_OPT, f"--irdl-file={tmp_path / 'cmath.irdl'}"]
    done = subprocess.run(command, input=text, capture_output=True, text=True)
    assert done.returncode == code
    assert ("expected 'f32' but got 'f64'" in done.stderr) == bool(code)


def test_mlir_opt_reads_the_bytecode_of_a_dialect_with_no_version(context):
    runpy.run_path(str(CMATH))["CMath"].load()
    module, saved = ir.Module.parse("func.func private @f(!cmath.complex<f32>)"), io.BytesIO()
    module.operation.write_bytecode(saved)
    command = [MLIR_OPT, "--allow-unregistered-dialect"]
    done = subprocess.run(command, input=saved.getvalue(), capture_output=True, check=True)
    assert done.stdout.decode().strip() == str(module).strip()


def test_the_example_runs():
    done = subprocess.run([sys.executable, CMATH], capture_output=True, text=True, check=True)
    assert "irdl.parametric @cmath::@complex" in done.stdout
    assert '"cmath.real"' not in done.stdout


def test_an_exact_export_does_not_warn(context):
    with warnings.catch_warnings(action="error"):
        assert one_op(x=Operand[I32]).to_irdl().context is context


def test_the_warning_lists_the_losses_and_points_at_the_caller():
    with pytest.warns(IRDLWarning, match="'t.op', field 'x': left out") as caught:
        one_op(x=int | None).to_irdl()
    assert caught[0].filename == __file__
    assert caught[0].message.losses == [
        Loss("t.op", "x", "left out: IRDL has no optional attributes", False)
    ]


class Color(enum.Enum):
    RED = "red"
    BLUE = "blue"


class Access(enum.Flag):
    READ = 1
    WRITE = 2


@pytest.mark.isolated
@pytest.mark.parametrize(
    ("annotation", "valid", "rejected", "is_exact"),
    [
        (str, '"a"', "1", True),
        (bool, "false", "1", True),
        (Color, '"red"', '"green"', True),
        (Literal['a"\n%0'], r'"a\22\0A%0"', '"a"', True),
        (ir.Type, "i1", "1", True),
        (ed.AnyFloat, "f128", "i32", True),
        (ed.ComplexOf[ed.F32], "complex<f32>", "complex<f64>", True),
        (ir.RankedTensorType, "tensor<1xi1>", "tensor<*xi1>", True),
        (list[Any], "[1]", "1", True),
        (list[int], "[1]", "1", False),
        (int, "1", '"a"', False),
        (Access, "3 : i32", '"a"', False),
        (ed.AnySignlessInteger, "i7", "f32", False),
        (ed.AnyInteger | ed.Index, "index", "1", False),
        (ed.AnyTensor, "tensor<*xi1>", "1", False),
        (ir.DenseI64ArrayAttr, "array<i64: 1>", "[1]", False),
        (Annotated[str, ed.Where(bool)], '"a"', "1", False),
    ],
)
def test_a_constraint_is_kept_or_loosened(annotation, valid, rejected, is_exact):
    context, losses = loaded_by_mlir(one_op(a=annotation))
    assert accepts(context, f'"t.op"() {{a = {valid}}} : () -> ()')
    assert not accepts(context, f'"t.op"() {{a = {rejected}}} : () -> ()')
    assert (not losses) == is_exact
    assert not any(loss.rejects_valid_ir for loss in losses)


@pytest.mark.isolated
def test_every_stock_class_can_be_exported():
    classes = [
        cls
        for cls in vars(ir).values()
        if isinstance(cls, type) and issubclass(cls, ir.Type | ir.Attribute)
    ]
    dialect = one_op(**{f"a{i}": cls for i, cls in enumerate(classes)})
    context, _ = loaded_by_mlir(dialect)
    assert context.is_registered_operation("t.op")
    assert len(from_irdl(export(dialect)[0])[0].operations[0].__annotations__) == len(classes)


@pytest.mark.isolated
def test_exact_types_of_the_dialect_itself():
    dialect = new_dialect()

    class Box(dialect.Type, name="box"):
        item: ir.Type

    with ir.Context():
        dialect.load()
        box, tuple_of_box = ir.Type.parse("!t.box<i32>"), ir.Type.parse("tuple<!t.box<i32>>")

    class Op(dialect.Operation, name="op"):
        x: Result[box]
        y: Result[tuple_of_box]

    context, losses = loaded_by_mlir(dialect)
    assert {loss.field for loss in losses} == {"y"}
    assert accepts(context, '"t.op"() : () -> (!t.box<i32>, tuple<!t.box<i32>>)')
    assert not accepts(context, '"t.op"() : () -> (!t.box<i1>, tuple<!t.box<i32>>)')


@pytest.mark.isolated
def test_equal_names_and_other_dialects():
    base, dialect = new_dialect("base"), new_dialect()

    class Unit(base.Type, name="unit"):
        pass

    class SameAttr(dialect.Attribute, name="same"):
        pass

    class SameType(dialect.Type, name="same"):
        tag: SameAttr

    class SameOp(dialect.Operation, name="same"):
        Value_: Result[SameType | Unit]

    context, losses = loaded_by_mlir(dialect)
    again = ir.Context()
    from_irdl(export(dialect)[0])[0].load(again)
    assert not losses
    for each in (context, again):
        assert accepts(each, '"t.same"() : () -> !t.same<#t.same>')
        assert accepts(each, '"t.same"() : () -> !base.unit')
        assert not accepts(each, '"t.same"() : () -> i32')


@pytest.mark.isolated
def test_what_has_no_looser_form_is_marked():
    dialect = new_dialect(properties=True)

    class Op(dialect.Operation, name="op"):
        mixed: Sequence[Operand[Any]]
        same: Sequence[Result[T]]
        bodies: Sequence[Region]
        target: ed.Successor

    class Dotted(dialect.Operation, name="a.b"):
        pass

    class Checked(dialect.Operation, name="checked", traits=[ed.Pure]):
        def verify_invariants(self):
            return True

    _, losses = loaded_by_mlir(dialect)
    assert {(x.definition, x.field) for x in losses if x.rejects_valid_ir} == {
        ("t", None),
        ("t.a.b", None),
        *(("t.op", field) for field in (None, "mixed", "bodies", "target")),
    }
    assert len([x for x in losses if x.definition == "t.checked"]) == 2


def test_a_dialect_whose_name_irdl_forbids():
    with pytest.raises(ValueError, match="'Upper' cannot be written as IRDL"):
        new_dialect("Upper").to_irdl()


def test_imported_classes_build_ops(context):
    (dialect,) = from_irdl(export(runpy.run_path(str(CMATH))["CMath"])[0])
    dialect.load()
    (complex_type,) = dialect.types
    make, _, mul, norm = dialect.operations
    assert (complex_type.__name__, mul.__name__) == ("ComplexType", "MulOp")
    with function_body("f64") as (module, x):
        z = make(x, x)
        product = mul(z, rhs=z)
        assert norm(product).result.type == x.type
    assert product.result.type == complex_type.get(x.type)
    assert module.operation.verify()
    with pytest.raises(ValueError, match="must be .*f32 or f64"):
        complex_type.get(ir.IndexType.get())


def test_imported_names_that_python_cannot_use(context):
    (dialect,) = imported("""irdl.dialect @t { irdl.operation @op {
      %0 = irdl.any
      %1 = irdl.base "#builtin.string"
      irdl.operands(in: optional %0)
      irdl.attributes {"name" = %1, "a.b" = %1, "1" = %1}
    }}""")
    dialect.load()
    op = dialect.operations[0](name_="x", a_b="x", field_1="x")
    assert op.in_ is None
    assert op.verify()
    assert op.attributes["a.b"].value == op.attributes["name"].value == "x"


@pytest.mark.isolated
@pytest.mark.parametrize(
    ("region", "result", "is_valid"),
    [
        ("^a(%x: i32): llvm.unreachable", "i32", True),
        ("^a(%x: i64): llvm.unreachable", "i32", False),
        ("^a(%x: f32): llvm.unreachable", "f32", False),
        ("^a: llvm.unreachable", "i32", False),
        ("^a(%x: i32): llvm.unreachable ^b: llvm.unreachable", "i32", False),
        ("", "i32", False),
    ],
)
def test_imported_regions(region, result, is_valid):
    text = """irdl.dialect @t { irdl.operation @op {
      %0 = irdl.base "!builtin.integer"
      %1 = irdl.region(%0) with size 1
      irdl.regions(body: %1)
      irdl.results(out: %0)
    }}"""
    ours, theirs = ir.Context(), ir.Context()
    imported(text)[0].load(ours)
    irdl.load_dialects(ir.Module.parse(text, theirs))
    op = f'"t.op"() ({{ {region} }}) : () -> {result}'
    assert accepts(ours, op) == accepts(theirs, op) == is_valid


def test_imported_cycles_and_foreign_bases(context):
    (dialect,) = imported("""irdl.dialect @t {
      irdl.type @list {
        %0 = irdl.base @t::@list
        %1 = irdl.base @t::@nil
        %2 = irdl.base "!llvm.ptr"
        %3 = irdl.any_of(%0, %1, %2)
        irdl.parameters(rest: %3)
      }
      irdl.type @nil {}
    }""")
    dialect.load()
    assert isinstance(ir.Type.parse("!t.list<!t.list<!t.nil>>").rest, dialect.types[0])
    assert str(ir.Type.parse("!t.list<!llvm.ptr<1>>").rest) == "!llvm.ptr<1>"
    with pytest.raises(ir.MLIRError, match="!llvm.ptr, but got i32"):
        ir.Type.parse("!t.list<i32>")


def in_op(body):
    return f"irdl.dialect @t {{ irdl.type @u {{}} irdl.operation @op {{ {body} }} }}"


DOUBLING = "%0 = irdl.any " + " ".join(f"%{i + 1} = irdl.all_of(%{i}, %{i})" for i in range(60))


@pytest.mark.isolated
@pytest.mark.parametrize(
    ("text", "message"),
    [
        (in_op('%0 = irdl.base "!no.such"'), "MLIR has no type named '!no.such'"),
        (in_op("%0 = irdl.any %1 = irdl.parametric @t::@u<%0>"), "takes 0 parameters, but got 1"),
        (in_op("%0 = irdl.is 1 irdl.results(r: %0)"), "must be constrained by a type"),
        (in_op(DOUBLING), "a constraint may have 10000 parts"),
        ('irdl.dialect @t { %0 = irdl.c_pred "" }', "cannot be directly in an 'irdl.dialect'"),
        ("irdl.dialect @arith {}", "one of MLIR's own dialects"),
        ("func.func private @f()", "expected 'irdl.dialect', but got 'func.func'"),
        (f"{in_op('')} module {{ {in_op('')} }}", "'t.u' is defined twice"),
    ],
    ids=lambda value: value[-30:],
)
def test_irdl_that_cannot_be_imported(text, message):
    with pytest.raises(ValueError, match=r"^-:1:\d+: .*" + re.escape(message)):
        imported(text)


@pytest.mark.isolated
def test_a_name_on_which_the_verifier_of_irdl_aborts(context):
    module = ir.Module.parse('irdl.dialect @t { irdl.type @"!u" {} }')
    assert from_irdl(module)[0].types[0].type_name == "t.u"
    definition = module.body.operations[0].regions[0].blocks[0].operations[0]
    definition.attributes["sym_name"] = ir.StringAttr.get("")
    with pytest.raises(ValueError, match="the name of 'irdl.type' is empty"):
        from_irdl(module)


def test_a_trait_is_judged_by_what_it_is_and_not_by_its_name():
    dialect = new_dialect()
    check = type("CheckGraphShapes", (DynamicOpTrait,), {})
    declare(dialect, "checked", {}, check)
    declare(dialect, "last", {}, IsTerminatorTrait)
    _, losses = export(dialect)
    assert [loss.rejects_valid_ir for loss in losses] == [False, True]


@pytest.mark.parametrize("wrapper", ["irdl.all_of(%0, %1)", "irdl.any_of(%0, %1)"])
def test_a_c_predicate_is_loosened_and_reported(context, wrapper):
    body = f'%0 = irdl.c_pred "f($_self)" %1 = irdl.is i32 %2 = {wrapper} irdl.results(r: %2)'
    text = f"irdl.dialect @t {{ irdl.operation @a {{ {body} }} }}"
    with pytest.warns(IRDLWarning, match=re.escape("does not check f($_self)")):
        (dialect,) = from_irdl(ir.Module.parse(text))
    dialect.load()
    ir.Module.parse('"t.a"() : () -> i32')
    if "all_of" in wrapper:
        with pytest.raises(ir.MLIRError):
            ir.Module.parse('"t.a"() : () -> f32')
    else:
        ir.Module.parse('"t.a"() : () -> f32')
