"""Dialect conversion."""

import pytest
from conversion_support import (
    SUM,
    Add,
    Int,
    Num,
    Pair,
    Scope,
    Swap,
    Yield,
    fail_the_second,
    lower_add,
    setup,
)
from mlir import ir
from mlir.dialects import arith, func, scf
from support import body_names, op_names

from ext_dialects.rewrite import (
    ConversionConfig,
    ConversionTarget,
    RewritePatternSet,
    TypeConverter,
    apply_full_conversion,
    apply_partial_conversion,
    apply_patterns_and_fold_greedily,
)

pytestmark = pytest.mark.isolated


@pytest.fixture(autouse=True)
def loaded(context):
    Num.load()


@pytest.mark.parametrize("driver", [apply_partial_conversion, apply_full_conversion])
def test_ops_and_signatures_are_converted(driver):
    module, (_, target, patterns) = ir.Module.parse(SUM), setup()
    driver(module, target, patterns.freeze())
    assert module.operation.verify()
    assert body_names(module) == ["arith.addi", "arith.addi"]
    assert "num." not in str(module)


def test_the_converter_answers_by_itself():
    converter, i32 = setup()[0], ir.IntegerType.get_signless(32)
    assert (converter.convert_type(Int.get()), converter.convert_type(Pair.get())) == (i32, None)
    assert converter.convert_types([Pair.get(), Int.get()]) == [i32] * 3
    assert converter.is_legal(i32)
    assert not converter.is_legal(ir.Module.parse(SUM).body.operations[0].clone(ip=False))
    assert TypeConverter().convert_type(i32) is None
    converter.add_conversion(lambda t: 3)
    with pytest.raises(TypeError, match="the converted type must be a Type"):
        converter.convert_type(i32)


def test_a_pattern_may_read_the_original_operands():
    seen = []

    def nosy(op, adaptor, converter, rewriter):
        seen.append(
            (
                str(op.rhs.type),
                str(op.operands[1].type),
                str(adaptor.operands[1].type),
                "num.add" in str(op),
            )
        )
        lower_add(op, adaptor, converter, rewriter)

    apply_full_conversion(ir.Module.parse(SUM), *setup((Add, nosy))[1:])
    assert seen == [("!num.int", "!num.int", "i32", True)] * 2


def test_one_type_becomes_several():
    text = """func.func @f(%p: !num.pair) -> !num.pair {
      %0 = "num.swap"(%p) : (!num.pair) -> !num.pair
      return %0 : !num.pair }"""
    module = ir.Module.parse(text)

    def lower(op, adaptor, converter, rewriter):
        rewriter.replace_op_with_multiple(op, [adaptor.pair[::-1]])

    apply_full_conversion(module, *setup((Swap, lower))[1:])
    assert "return %arg1, %arg0 : i32, i32" in str(module)


def test_adaptors_of_stock_ops_have_their_field_names():
    text = """func.func @f(%c: i1, %x: !num.int) -> !num.int {
      %0 = arith.select %c, %x, %x : !num.int
      %1 = func.call @f(%c, %0) : (i1, !num.int) -> !num.int
      return %1 : !num.int }"""
    seen = []

    def select(op, adaptor, converter, rewriter):
        rewriter.replace_op(
            op, arith.select(adaptor.condition, adaptor.true_value, adaptor.false_value)
        )

    def call(op, adaptor, converter, rewriter):
        seen.append((adaptor.callee.value, [str(value.type) for value in adaptor.operands_]))

    converter, target, patterns = setup((arith.SelectOp, select))
    patterns.add_conversion(func.CallOp, call, converter, benefit=9)
    target.add_dynamically_legal_op(arith.SelectOp, when=lambda op: converter.is_legal(op))
    module = ir.Module.parse(text)
    apply_full_conversion(module, target, patterns)
    assert seen == [("f", ["i1", "i32"])]
    assert "num." not in str(module)


def test_regions_are_converted():
    text = """func.func @f(%x: !num.int) -> !num.int {
      %0 = "num.scope"(%x) ({ ^bb0(%a: !num.int):
        %1 = "num.add"(%a, %a) : (!num.int, !num.int) -> !num.int
        "num.yield"(%1) : (!num.int) -> ()
      }) : (!num.int) -> !num.int
      return %0 : !num.int }"""

    def scope(op, adaptor, converter, rewriter):
        new = scf.ExecuteRegionOp([converter.convert_type(op.result.type)])
        entry = rewriter.convert_region_types(op.body, converter)
        rewriter.inline_block_before(entry, new.region.blocks.append(), adaptor.inputs)
        rewriter.replace_op(op, new)

    def lower_yield(op, adaptor, converter, rewriter):
        rewriter.replace_op(op, scf.YieldOp([adaptor.value]))

    module = ir.Module.parse(text)
    apply_full_conversion(
        module, *setup((Scope, scope), (Yield, lower_yield), (Add, lower_add))[1:]
    )
    assert module.operation.verify()
    assert body_names(module) == ["scf.execute_region", "arith.addi", "scf.yield"]


def cast(type, values):
    return ir.Operation.create(
        "builtin.unrealized_conversion_cast", [type], values, {"mine": ir.UnitAttr.get()}
    )


def test_materializations_bridge_what_is_not_converted():
    converter, target, patterns = setup(structural=False)
    module = ir.Module.parse(SUM)
    apply_partial_conversion(
        module, target, patterns, ConversionConfig(build_materializations=False)
    )
    assert "unrealized_conversion_cast" in str(module)
    converter.add_source_materialization(cast)
    converter.add_target_materialization(cast)
    module = ir.Module.parse(SUM)
    apply_partial_conversion(module, target, patterns)
    assert module.operation.verify()
    assert str(module).count("{mine}") == str(module).count("unrealized_conversion_cast") >= 2


@pytest.mark.parametrize(
    ("mistake", "error", "message"),
    [
        (lambda op, a, c, rw: None, ir.MLIRError, "failed to legalize operation 'num.add'"),
        (
            lambda op, a, c, rw: arith.addi(a.lhs, a.rhs),
            ir.MLIRError,
            "failed to legalize operation 'num.add'",
        ),
        (lambda op, a, c, rw: rw.replace_op(op, Add(op.lhs, op.rhs)), ir.MLIRError, "'num.add'"),
        (lambda op, a, c, rw: rw.erase_op(op), ir.MLIRError, "remained live"),
        (lambda op, a, c, rw: (lower_add(op, a, c, rw), 1 / 0), ZeroDivisionError, "division"),
        (
            lambda op, a, c, rw: (lower_add(op, a, c, rw), rw.erase_op(op)),
            ValueError,
            "already replaced",
        ),
        (lambda op, a, c, rw: op.lhs.owner.erase(), ValueError, "already replaced"),
        (
            lambda op, a, c, rw: op.lhs.owner.attributes.__setitem__("a", ir.UnitAttr.get()),
            ValueError,
            "already replaced",
        ),
        (lambda op, a, c, rw: rw.replace_op(op, []), ValueError, "it has 1 result"),
        (lambda op, a, c, rw: rw.replace_op(op, op), ValueError, "the op itself"),
        (
            lambda op, a, c, rw: rw.replace_op(op, arith.addi(op.lhs, op.rhs)),
            ValueError,
            "invalid op",
        ),
        (lambda op, a, c, rw: op.detach_from_parent(), ValueError, "could not undo"),
        (lambda op, a, c, rw: (op.result.set_type(a.lhs.type), a.nope), AttributeError, "nope"),
    ],
)
def test_a_failed_conversion_leaves_the_ir_as_it_was(mistake, error, message):
    module = ir.Module.parse(SUM)
    before = module.operation.get_asm(enable_debug_info=True)
    with pytest.raises(error, match=message):
        apply_partial_conversion(module, *setup((Add, fail_the_second(mistake)))[1:])
    assert module.operation.get_asm(enable_debug_info=True) == before
    apply_partial_conversion(module, *setup()[1:])
    assert module.operation.verify()


@pytest.mark.parametrize("where", ["conversion", "legality", "source", "target"])
def test_any_callable_may_raise(where):
    converter, target, patterns = setup(structural=False)
    converter.add_source_materialization(cast)
    converter.add_target_materialization(cast)
    adders = {
        "conversion": converter.add_conversion,
        "legality": target.mark_unknown_op_dynamically_legal,
        "source": converter.add_source_materialization,
        "target": converter.add_target_materialization,
    }
    adders[where](lambda *arguments: 1 / 0)
    module = ir.Module.parse(SUM)
    with pytest.raises(ZeroDivisionError):
        apply_partial_conversion(module, target, patterns)
    assert str(module) == str(ir.Module.parse(SUM))


def test_handles_survive_a_conversion_that_is_undone():
    module, kept = ir.Module.parse(SUM), []
    first = Add.walk(module)[0]

    def keep(op, adaptor, converter, rewriter):
        kept.append(arith.AddIOp(adaptor.lhs, adaptor.rhs))

    with pytest.raises(ir.MLIRError):
        apply_partial_conversion(module, *setup((Add, keep))[1:])
    assert first.verify()
    apply_partial_conversion(module, *setup()[1:])
    for op in (first, *kept):
        with pytest.raises(RuntimeError, match="invalidated"):
            _ = op.lhs


def test_stock_mutations_and_plain_patterns_take_part():
    def plain(op, rewriter):
        op.result.replace_all_uses_with(op.lhs)
        op.erase()

    module, patterns, target = ir.Module.parse(SUM), RewritePatternSet(), ConversionTarget()
    patterns.add(Add, plain)
    target.add_illegal_op(Add)
    target.add_legal_dialect("func")
    apply_partial_conversion(module, target, patterns)
    assert "call @f(%arg0)" in str(module)


def test_modes_and_recursive_legality():
    module, patterns, target = ir.Module.parse(SUM), RewritePatternSet(), ConversionTarget()
    apply_partial_conversion(module, target, patterns)
    with pytest.raises(ir.MLIRError, match="failed to legalize operation 'builtin.module'"):
        apply_full_conversion(module, target, patterns)
    target.add_illegal_dialect("num")
    target.add_recursively_legal_op("builtin.module")
    apply_full_conversion(module, target, patterns)
    assert "num.add" in op_names(module)


def test_misuse():
    module, (_, target, patterns) = ir.Module.parse(SUM), setup()
    with pytest.raises(RuntimeError, match="is a conversion pattern"):
        apply_patterns_and_fold_greedily(module, patterns)
    with pytest.raises(ValueError, match="nmu"):
        target.add_illegal_dialect("nmu")
    with pytest.raises(ValueError, match="different Context"):
        apply_partial_conversion(module, ConversionTarget(ir.Context()), patterns)
    patterns = RewritePatternSet()
    patterns.add_conversion(Add, lower_add, TypeConverter())
    target = ConversionTarget()
    target.add_illegal_op(Add)
    with pytest.raises(ir.MLIRError, match="has no conversion for '!num.int'"):
        apply_partial_conversion(module, target, patterns)


def test_a_dialect_can_be_legal_op_by_op():
    target, patterns = ConversionTarget(), RewritePatternSet()
    target.add_dynamically_legal_dialect(arith, when=lambda op: "keep" in op.attributes)
    patterns.add(arith.AddIOp, lambda op, rewriter: rewriter.replace_op(op, op.lhs))
    module = ir.Module.parse("""func.func @f(%x: i32) -> i32 {
      %0 = arith.addi %x, %x {keep} : i32
      %1 = arith.addi %0, %x : i32
      return %1 : i32 }""")
    apply_partial_conversion(module, target, patterns)
    assert str(module).count("arith.addi") == 1 and "{keep}" in str(module)
