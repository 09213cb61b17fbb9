"""A pass or a pattern that adds and removes functions."""

import pytest
from mlir import ir
from mlir.dialects import arith, func, math
from mlir.passmanager import PassManager

from ext_dialects import rewrite
from ext_dialects.passes import Pass

pytestmark = [pytest.mark.isolated, pytest.mark.usefixtures("context")]
COUNT = 30
SOURCE = "func.func private @old()" + "".join(
    f"func.func @f{i}(%x: f32) -> f32 {{ %0 = math.sin %x : f32 return %0 : f32 }}"
    for i in range(COUNT)
)


def run(each):
    module, manager = ir.Module.parse(SOURCE), PassManager()
    manager.add(each)
    manager.run(module.operation)
    return module


def outline(op, rewriter, name="sine"):
    table, f32 = ir.SymbolTable(op.parent.parent), op.result.type
    if name not in table:
        function = func.FuncOp(name, ([f32], [f32]), visibility="private", ip=False)
        with ir.InsertionPoint(function.add_entry_block()):
            func.ReturnOp([arith.negf(function.arguments[0])])
        table.insert(function)
    rewriter.replace_op(op, func.CallOp([f32], name, [op.operand]))


def as_rewrite(anchor):
    patterns = rewrite.RewritePatternSet()
    patterns.add(math.SinOp, outline)
    return Pass(patterns, anchor=anchor)


def as_conversion(anchor):
    patterns, target = rewrite.RewritePatternSet(), rewrite.ConversionTarget()
    (converter := rewrite.TypeConverter()).add_conversion(lambda type: type)
    patterns.add_conversion(math.SinOp, lambda op, _, __, to: outline(op, to), converter)
    target.add_illegal_dialect(math)
    return Pass(patterns, anchor=anchor, target=target)


@pytest.mark.parametrize("anchor", [None, "func.func"])
@pytest.mark.parametrize("make", [as_rewrite, as_conversion])
def test_a_pattern_adds_a_function(make, anchor):
    text = str(run(make(anchor)))
    assert text.count("call @sine") == COUNT and text.count("private @sine") == 1


def test_a_pass_renames_and_erases():
    def tidy(module):
        table = ir.SymbolTable(module)
        name = table.insert(func.FuncOp("old", ([], []), visibility="private", ip=False))
        table.erase(table["old"])
        assert name.value in table and "old" not in table

    assert [op.name.value for op in run(Pass(tidy)).body][-2:] == [f"f{COUNT - 1}", "old_0"]


def test_a_nested_pass_cannot_erase_another_function():
    with pytest.raises(ir.MLIRError, match="a pass may remove only what is inside its op"):
        run(Pass(lambda op: ir.SymbolTable(op.parent).__delitem__("old"), anchor="func.func"))


def test_a_pattern_renames_uses():
    module = ir.Module.parse(
        "func.func private @a() func.func private @b()"
        "func.func @f() { call @a() : () -> () return }"
    )

    def redirect(op, rewriter):
        if op.callee.value == "a":
            ir.SymbolTable.replace_all_symbol_uses("a", "b", op.parent)

    patterns = rewrite.RewritePatternSet()
    patterns.add(func.CallOp, redirect)
    assert rewrite.apply_patterns_and_fold_greedily(module, patterns)
    assert "call @b" in str(module)
