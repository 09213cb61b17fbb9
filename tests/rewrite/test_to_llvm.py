"""A dialect's own lowering inside the stock `convert-to-llvm`."""

import ctypes

import pytest
from mlir import ir
from mlir.dialects import arith, scf
from mlir.execution_engine import ExecutionEngine
from mlir.passmanager import PassManager
from support import body_names, op_names, run_passes

import ext_dialects as ext
from ext_dialects import I32, Operand, Result
from ext_dialects.rules import Rule, rule

TEXT = """
func.func private @twice(%x: !t.num) -> !t.num {
  %y = "t.add"(%x, %x) : (!t.num, !t.num) -> !t.num
  return %y : !t.num
}
func.func @f(%x: i32) -> i32 attributes {llvm.emit_c_interface} {
  %i = arith.constant 1 : index
  %m = memref.alloc() : memref<2x!t.num>
  %n = "t.make"(%x) : (i32) -> !t.num
  %d = call @twice(%n) : (!t.num) -> !t.num
  cf.br ^next(%d : !t.num)
^next(%e: !t.num):
  memref.store %e, %m[%i] : memref<2x!t.num>
  %l = memref.load %m[%i] : memref<2x!t.num>
  memref.dealloc %m : memref<2x!t.num>
  %r = "t.read"(%l) : (!t.num) -> i32
  return %r : i32
}"""


def keep_operand(op, adaptor, converter, rewriter):
    rewriter.replace_op(op, adaptor.operands[0])


def add(op, adaptor, converter, rewriter):
    rewriter.replace_op(op, arith.addi(adaptor.a, adaptor.b))


def load(
    lower_add=add, convert=lambda type_: ir.IntegerType.get_signless(32), extra=lambda *_: None
):
    class D(ext.Dialect, name="t"):
        @staticmethod
        def populate_llvm_conversion(patterns, converter):
            converter.add_conversion(lambda each: convert(each) if isinstance(each, Num) else each)
            patterns.add_conversion([Make, Read], keep_operand, converter)
            if lower_add:
                patterns.add_conversion(Add, lower_add, converter)
            extra(patterns, converter)

    class Num(
        D.Type, name="num", traits=[ext.MemRefElementTypeInterface, ext.VectorElementTypeInterface]
    ):
        pass

    class Make(D.Operation, name="make"):
        x: Operand[I32]
        result: Result[Num]

    class Read(D.Operation, name="read"):
        x: Operand[Num]
        result: Result[I32]

    class Add(D.Operation, name="add", traits=[ext.Pure]):
        a: Operand[Num]
        b: Operand[Num]
        result: Result[Num] = ext.infer_result()

    D.load()
    return D


def run(module, argument):
    result = ctypes.c_int32()
    pointers = ctypes.pointer(ctypes.c_int32(argument)), ctypes.pointer(result)
    ExecutionEngine(module).invoke("f", *pointers)
    return result.value


@pytest.mark.parametrize("options", ["", "{dynamic}", "{filter-dialects=t,arith,cf,func,memref}"])
def test_one_pass_lowers_our_ops_and_types_with_the_stock_ones(context, options):
    load()
    module = run_passes(ir.Module.parse(TEXT), f"convert-to-llvm{options}")
    assert all(name.startswith("llvm.") for name in op_names(module))
    assert run(module, 21) == 42


def test_it_runs_on_functions_in_parallel_and_with_a_rule(context):
    def with_rule(patterns, converter):
        @rule
        def by_arith(a, b):
            return Rule(dialect.operations[-1](a, b), to=arith.muli(a, b))

        patterns.add_conversion(by_arith, converter)

    dialect = load(None, extra=with_rule)
    module = run_passes(ir.Module.parse(TEXT), "func.func(convert-to-llvm{filter-dialects=t})")
    assert not any(name.startswith("t.") for name in op_names(module))
    assert run(run_passes(module, "convert-to-llvm, reconcile-unrealized-casts"), 5) == 25


def test_what_a_type_becomes_is_converted_in_its_turn(context):
    seen = []
    ask = lambda _, converter: seen.append(converter.convert_type(ir.Type.parse("!t.num")))  # noqa: E731
    load(convert=lambda _: ir.IndexType.get(), extra=ask)
    module = run_passes(ir.Module.parse("func.func private @g(!t.num)"), "convert-to-llvm")
    assert "@g(i64)" in str(module) and str(seen[0]) == "i64"


def test_an_op_that_the_pass_cannot_lower_is_kept_for_later_passes(context):
    def by_region(op, adaptor, converter, rewriter):
        scope = scf.ExecuteRegionOp([adaptor.a.type])
        with ir.InsertionPoint(scope.region.blocks.append()):
            scf.YieldOp([arith.addi(adaptor.a, adaptor.b)])
        rewriter.replace_op(op, scope)

    load(by_region)
    module = run_passes(ir.Module.parse(TEXT), "convert-to-llvm")
    assert "scf.execute_region" in body_names(module) and "t.add" not in body_names(module)
    assert run(run_passes(module, "convert-scf-to-cf, convert-to-llvm"), 4) == 8


@pytest.mark.isolated
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"lower_add": lambda *_: 1 / 0}, "division by zero"),
        ({"extra": lambda *_: 1 / 0}, "in populate_llvm_conversion of 't'"),
        ({"convert": lambda _: 1 / 0}, "in a type conversion"),
        ({"convert": lambda _: [ir.F32Type.get()] * 2}, "must become one type in LLVM"),
        ({"convert": lambda _: ir.Type.parse("tensor<2xf32>")}, "which LLVM has no type for"),
        ({"convert": lambda _: ir.Type.parse("memref<2x!t.num>")}, "never ends"),
        ({"lower_add": lambda _, __, c, ___: c.add_conversion(id)}, "only inside populate_llvm"),
        ({"extra": lambda p, c: p.add_type_conversions(c)}, "its own patterns for functions"),
    ],
)
def test_a_mistake_fails_the_pass_each_time(context, options, message):
    load(**options)
    passes = PassManager.parse("builtin.module(convert-to-llvm)")
    with pytest.raises(ir.MLIRError) as raised:
        passes.run(ir.Module.parse(TEXT).operation)
    assert message in f"{raised.value} {raised.value.__cause__}"
    with pytest.raises(ir.MLIRError):
        passes.run(ir.Module.parse(TEXT).operation)


@pytest.mark.isolated
def test_the_converter_raises_once_its_pass_is_gone(context):
    kept = []
    load(extra=lambda _, converter: kept.append(converter))
    run_passes(ir.Module.parse(TEXT), "convert-to-llvm")
    with pytest.raises(Exception, match="conversion to LLVM that is over"):
        kept[0].convert_type(ir.IndexType.get())
    with pytest.raises(ir.MLIRError, match="cannot run with allow-pattern-rollback=false"):
        run_passes(ir.Module.parse(TEXT), "convert-to-llvm{allow-pattern-rollback=false}")


@pytest.mark.isolated
def test_memrefs_of_bits_are_lowered(context):
    load()
    module = ir.Module.parse(
        """func.func @f(%x: i32) -> i32 attributes {llvm.emit_c_interface} {
             %m = memref.alloca() : memref<2xi1>
             %0 = arith.constant 0 : index   %1 = arith.constant 1 : index
             %bit = arith.trunci %x : i32 to i1   %false = arith.constant false
             memref.store %bit, %m[%1] : memref<2xi1>   memref.store %false, %m[%0] : memref<2xi1>
             %l = memref.load %m[%1] : memref<2xi1>
             %r = arith.extui %l : i1 to i32   return %r : i32 }"""
    )
    run_passes(module, "convert-to-llvm")
    assert [run(module, number) for number in (2, 3)] == [0, 1]


@pytest.mark.isolated
@pytest.mark.parametrize("element", ["!llvm.struct<(i8)>", "complex<f32>", "vector<2xi8>"])
def test_a_vector_that_llvm_cannot_have_is_an_error(context, element):
    load(convert=lambda _: ir.Type.parse(element))
    with pytest.raises(ir.MLIRError, match="LLVM has no vectors of"):
        run_passes(ir.Module.parse("func.func private @g(vector<4x!t.num>)"), "convert-to-llvm")
