"""Programs in the spelling of LLVM main. Each test installs in a process of its own."""

import inspect
from collections.abc import Sequence
from typing import Any

import mlir.rewrite
import pytest
from mlir import ir
from mlir.dialects import arith, func, scf, transform
from support import body_names, declare, function_body, new_dialect, run_passes, run_script

import ext_dialects
from ext_dialects.upstream import ext, install

pytestmark = [pytest.mark.isolated, pytest.mark.usefixtures("context")]

ADD = "func.func @f(%x: i32) -> i32 { %0 = arith.addi %x, %x : i32  return %0 : i32 }"
IMPORTS = "from mlir import ir, rewrite; from mlir.dialects import transform, arith"
INSTALL = "import ext_dialects.upstream; ext_dialects.upstream.install()"
PROGRAM = """
from mlir.ir import *
from mlir.dialects.ext import *
from mlir.rewrite import *
from mlir.dialects import ext
from mlir.dialects.transform import TransformOpInterface, modifies_payload
import mlir.dialects.ext

class Demo(Dialect, name="demo"): pass
class Nothing(MemoryEffectsOpInterface):
    @staticmethod
    def get_effects(op): return []
class NopOp(Demo.Operation, name="nop", traits=[Nothing]): pass

with Context():
    Demo.load()
    module = Module.parse('"demo.nop"() : () -> ()')
    SymbolTable(module.operation)
    apply_patterns_and_fold_greedily(module, RewritePatternSet().freeze())
    print(len(module.body.operations), ext is mlir.dialects.ext, len(modifies_payload()))
"""


@pytest.mark.parametrize("lines", [[INSTALL], [IMPORTS, INSTALL], [INSTALL, IMPORTS, INSTALL]])
def test_one_line_is_the_whole_migration(lines):
    done = run_script("\n".join([*lines, PROGRAM]))
    assert done.stdout == "0 True 2\n", done.stderr


def test_without_the_call_the_stock_modules_are_as_they_were():
    done = run_script("""
        import sys, mlir.ir, mlir.rewrite, mlir.dialects.transform
        modules = mlir.ir, mlir.rewrite, mlir.dialects.transform
        def names(): return [{k: v for k, v in vars(m).items() if k != "np"} for m in modules]
        before = names()
        import ext_dialects.upstream
        assert names() == before and "mlir.dialects.ext" not in sys.modules
        assert not hasattr(mlir.ir.OpView, "has_trait")
        assert not hasattr(mlir.ir.Context, "is_dialect_loaded")
    """)
    assert done.returncode == 0, done.stderr


def main_dialect(name="m"):
    install()
    return type("Main", (ext.Dialect,), {}, name=name)


def test_a_second_load_raises_unless_it_is_asked_for(context):
    inner, outer = main_dialect("inner"), main_dialect("outer")
    token = type("Token", (inner.Type,), {}, name="token")
    declare(outer, "use", {"x": ext.Operand[token]})
    assert not context.is_dialect_loaded("outer")
    outer.load()
    inner.load()
    assert context.is_dialect_loaded("outer")
    with pytest.raises(ext.DialectAlreadyLoadedError, match="'outer' has already been loaded"):
        outer.load()
    declare(outer, "late", {})
    outer.load(register=False, reload=True)
    assert context.is_registered_operation("outer.late")
    with ir.Context():
        outer.load()


def test_the_irdl_has_the_order_and_forms_of_main():
    dialect = main_dialect()
    token = type("Token", (dialect.Type,), {}, name="token")
    fields = {"out": ext.Result[token], "key": ir.IntegerAttr | ir.StringAttr, "x": ext.Operand}
    declare(dialect, "op", fields)
    lines = [line.strip() for line in str(dialect._mlir_module).splitlines()]
    assert lines[lines.index("irdl.operation @op {") + 1 :][:8] == [
        "%0 = irdl.any",
        "irdl.operands(x: %0)",
        '%1 = irdl.base "#builtin.integer"',
        '%2 = irdl.base "#builtin.string"',
        "%3 = irdl.any_of(%1, %2)",
        'irdl.attributes {"key" = %3}',
        "%4 = irdl.base @m::@token",
        "irdl.results(out: %4)",
    ]


def test_our_own_dialects_are_not_changed():
    install()
    dialect = new_dialect()
    op = declare(dialect, "op", {"xs": Sequence[ext.Operand]})
    dialect.load()
    dialect.load()
    assert "SegmentSizes" not in str(op([]))


def test_one_varying_field_has_segment_sizes():
    dialect = main_dialect()
    fields = {"ys": Sequence[ext.Result[Any]], "x": ext.Operand, "xs": Sequence[ext.Operand]}
    Op = declare(dialect, "op", fields)
    dialect.load()
    with function_body("i32") as (module, a):
        op = Op([a.type], a, [a, a])
        generic = Op.build_generic(results=[[a.type]], operands=[a, [a, a]])
    sizes = "{operandSegmentSizes = array<i32: 1, 2>, resultSegmentSizes = array<i32: 1>}"
    assert sizes in str(op) and sizes in str(generic)
    op.xs = []
    assert "array<i32: 1, 0>" in str(op) and module.operation.verify()
    assert len(ir.Operation.parse('%0:2 = "m.op"(%0#0) : (i32) -> (i32, i32)').ys) == 2


def test_an_op_with_a_format_has_no_needless_sizes():
    dialect = main_dialect()
    fields = {"xs": Sequence[ext.Operand[ir.IntegerType[32]]]}
    Op = declare(dialect, "op", fields, assembly_format="$xs attr-dict")
    dialect.load()
    with function_body("i32") as (_module, a):
        op = Op([a, a])
    assert str(op) == "m.op %arg0, %arg0"


def test_fields_are_passed_and_read_as_on_main():
    dialect = main_dialect()
    i32 = ir.IntegerType[32]

    class Box(dialect.Type, name="box"):
        element: i32

    @ext.register_operation(dialect)
    class Op(ext.Operation, dialect=dialect, name="op"):
        name: ir.StringAttr
        kind: i32
        first: ext.Result[i32]
        extra: ext.Operand[i32] | None = None
        second: ext.Result[i32] = ext.result(infer_type=True)

    dialect.load()
    shown = "(name, kind, first, *, extra=None, second=None, loc=None, ip=None)"
    assert str(inspect.signature(Op)) == shown
    type = ir.IntegerType.get_signless(32)
    assert isinstance(Box.get(type).element, ir.TypeAttr)
    arguments = ir.StringAttr.get("n"), ir.TypeAttr.get(type)
    for op in (Op(*arguments, type), Op(*arguments)):
        assert (op.name, op.kind) == arguments and op.results.types == [type, type]
        assert op.verify() and not op.has_trait(ir.IsTerminatorTrait)
    with pytest.raises(TypeError, match="takes 3 positional arguments"):
        Op(*arguments, type, None)


def test_any_op_or_class_can_be_asked_for_a_trait():
    dialect = main_dialect()
    End = declare(dialect, "end", {})
    own = type("Own", (ir.DynamicOpTrait,), {})
    dialect.load()
    assert not End.has_trait(ir.IsTerminatorTrait)
    ir.IsTerminatorTrait.attach(End.OPERATION_NAME)
    assert End.has_trait(ir.IsTerminatorTrait) and End().operation.has_trait(ir.IsTerminatorTrait)
    assert not End.has_trait(ir.IsTerminatorTrait, ir.Context())
    module = ir.Module.parse(ADD)
    add, end, function, top = ir.get_ops_of_type(module)
    assert [x.has_trait(ir.IsTerminatorTrait) for x in (add, end.operation)] == [False, True]
    assert function.has_trait(ir.IsIsolatedFromAboveTrait) and top.has_trait(ir.NoTerminatorTrait)
    assert scf.IfOp.has_trait(ir.RecursiveMemoryEffectsTrait) and not add.has_trait(own)
    with pytest.raises(TypeError, match="not defined in Python"):
        add.has_trait(ext_dialects.Commutative)
    assert ir.get_ops_of_type(module, arith.AddIOp) == [add]
    assert ir.get_parent_of_type(add, func.FuncOp) == function
    assert ir.get_parent_of_type(add, scf.IfOp) is None


def test_a_conversion_gets_the_adaptor_class_of_the_op():
    dialect = main_dialect()
    Use = declare(dialect, "use", {"x": ext.Operand[Any]})
    dialect.load()
    with function_body("i32") as (module, a):
        Use(a)
    seen = []

    def convert(op, adaptor, converter, rewriter):
        seen.append((type(adaptor), adaptor.x, adaptor.OPERATION_NAME))
        rewriter.erase_op(op)

    converter, patterns = mlir.rewrite.TypeConverter(), mlir.rewrite.RewritePatternSet()
    converter.add_conversion(lambda type: type)
    patterns.add_conversion(Use, convert, converter)
    target = mlir.rewrite.ConversionTarget()
    target.add_illegal_dialect(dialect)
    mlir.rewrite.apply_partial_conversion(module, target, patterns.freeze())
    assert seen == [(Use.Adaptor, a, "m.use")] and body_names(module) == []
    assert issubclass(Use.Adaptor, ir.OpAdaptor) and Use.Adaptor.OPERATION_NAME == "m.use"


@pytest.mark.parametrize(
    "changes, answer, goes_on",
    [(False, True, True), (False, None, False), (True, True, True), (True, False, False)],
)
def test_the_walk_driver_goes_by_what_a_pattern_returns(changes, answer, goes_on):
    install()

    def first(op, rewriter):
        if changes:
            op.attributes["seen"] = ir.UnitAttr.get()
        return answer

    tried, patterns = [], mlir.rewrite.RewritePatternSet()
    patterns.add(arith.AddIOp, first, benefit=2)
    patterns.add(arith.AddIOp, lambda op, rewriter: tried.append(op.name))
    mlir.rewrite.walk_and_apply_patterns(op=ir.Module.parse(ADD), set=patterns.freeze())
    assert tried == ["arith.addi"] * goes_on


@pytest.mark.parametrize("driver", ["walk_and_apply_patterns", "apply_patterns_and_fold_greedily"])
def test_a_pattern_that_removes_its_op_has_matched_whatever_it_returns(driver):
    install()
    module, patterns = ir.Module.parse(ADD), mlir.rewrite.RewritePatternSet()
    patterns.add(arith.AddIOp, lambda op, rewriter: rewriter.replace_op(op, [op.lhs]) or True, 2)
    patterns.add(arith.AddIOp, lambda op, rewriter: 1 / 0)
    assert getattr(mlir.rewrite, driver)(module, patterns.freeze()) is None
    assert body_names(module) == []


def test_interfaces_are_attached_after_loading():
    dialect = main_dialect()
    Mark = declare(dialect, "mark", {"target": ext.Operand[transform.AnyOpType]})

    class Model(transform.TransformOpInterface):
        @staticmethod
        def apply(op, rewriter, results, state):
            for each in state.get_payload_ops(op.target):
                each.attributes["m.marked"] = ir.UnitAttr.get()
            return transform.DiagnosedSilenceableFailure.Success

    class Effects(ir.MemoryEffectsOpInterface):
        @staticmethod
        def get_effects(op):
            return transform.only_reads_handle(op.op_operands[:1]) + transform.modifies_payload()

    dialect.load()
    Model.attach(Mark.OPERATION_NAME, context=None)
    Effects.attach(Mark.OPERATION_NAME, context=None)
    module = ir.Module.parse("""
      module attributes {transform.with_named_sequence} {
        transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
          "m.mark"(%root) : (!transform.any_op) -> ()
          transform.yield
        }
      }""")
    assert "m.marked" in run_passes(module, "transform-interpreter").operation.attributes
