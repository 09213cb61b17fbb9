"""`add_type_conversions`, and patterns with several roots."""

import pytest
from conversion_support import Add, Num, Scope, Swap, Yield, setup
from mlir import ir
from support import body_names

from ext_dialects.rewrite import (
    ConversionTarget,
    RewritePatternSet,
    apply_partial_conversion,
    walk_and_apply_patterns,
)

TEXT = """
ml_program.global private mutable @kept : tensor<2xT>
func.func @f(%c: i1, %x: T, %y: T, %i: index) -> T {
  %s = arith.select %c, %x, %y : T
  %t = tensor.from_elements %s, %x : tensor<2xT>
  %r = "num.scope"(%s) ({
  ^first(%a: T):
    cf.br ^next(%a : T)
  ^next(%b: T):
    %e = tensor.extract %t[%i] : tensor<2xT>
    "num.yield"(%e) {kind = T} : (T) -> ()
  }) {signature = (T) -> T, note = "kept"} : (T) -> T
  %l = scf.if %c -> T { scf.yield %r : T } else { scf.yield %x : T }
  return %l : T
}"""


def convert(text):
    Num.load()
    converter, _, _ = setup()

    @converter.add_conversion
    def elements(type_):
        if isinstance(type_, ir.RankedTensorType):
            return ir.RankedTensorType.get(type_.shape, converter.convert_type(type_.element_type))
        return None

    patterns = RewritePatternSet()
    patterns.add_type_conversions(converter)
    target = ConversionTarget()
    target.mark_unknown_op_dynamically_legal(converter)
    target.add_dynamically_legal_op(Scope, Yield, when=converter)
    module = ir.Module.parse(text)
    apply_partial_conversion(module, target, patterns)
    return module


def test_any_op_becomes_what_it_would_be_with_the_new_types(context):
    module = convert(TEXT.replace("T", "!num.int"))
    assert str(module) == str(ir.Module.parse(TEXT.replace("T", "i32")))


@pytest.mark.parametrize(
    ("type_", "op", "message"),
    [
        ("!num.int", '"num.add"(%x, %x) : (T, T) -> T', "'lhs' must be !num.int, but got i32"),
        ("!num.pair", "arith.select %c, %x, %y : T", "must become exactly one"),
    ],
)
def test_an_op_that_needs_more_says_so(context, type_, op, message):
    text = f"func.func @f(%c: i1, %x: T, %y: T) -> T {{ %r = {op} return %r : T }}"
    with pytest.raises(ir.MLIRError, match=f"needs a pattern of its own.*{message}"):
        convert(text.replace("T", type_))


def test_a_pattern_can_have_several_roots(context):
    Num.load()
    patterns = RewritePatternSet()
    patterns.add((Add, "num.swap", Swap), lambda op, rewriter: rewriter.erase_op(op))
    module = ir.Module.parse(
        """func.func @f(%x: !num.int, %p: !num.pair) {
             "num.add"(%x, %x) : (!num.int, !num.int) -> !num.int
             "num.swap"(%p) : (!num.pair) -> !num.pair   return }"""
    )
    walk_and_apply_patterns(module, patterns)
    assert body_names(module) == []
    with pytest.raises(ValueError, match="at least one root"):
        patterns.add([], print)
    with pytest.raises(ValueError, match="has no op 'num.sub'"):
        patterns.add([Add, "num.sub"], print)
