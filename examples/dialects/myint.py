"""A dialect of 32-bit integers. Run it to see a module before and after `canonicalize`."""

from mlir.dialects import func
from mlir.ir import Context, InsertionPoint, IntegerType, Location, Module, Value
from mlir.passmanager import PassManager

from ext_dialects import (
    I32,
    Attr,
    ConstantLike,
    Dialect,
    IntegerAttrOf,
    Operand,
    Pure,
    Result,
    infer_result,
)
from ext_dialects.rewrite import RewritePatternSet
from ext_dialects.rules import Rule, rule


class MyInt(Dialect, name="myint"):
    """Wrapping arithmetic on `i32`."""


class ConstantOp(MyInt.Operation, name="constant", traits=[ConstantLike]):
    """An integer constant."""

    value: Attr[IntegerAttrOf[I32]]
    result: Result[I32] = infer_result()


class NegOp(MyInt.Operation, name="neg", traits=[Pure]):
    """The negation of an integer."""

    input: Operand[I32]
    result: Result[I32] = infer_result()

    @staticmethod
    def get_canonicalization_patterns(patterns: RewritePatternSet) -> None:
        patterns.add(neg_of_neg)


class BinaryOp(MyInt.Operation, traits=[Pure]):
    """A template: it has no name, so it only passes on its fields and traits."""

    lhs: Operand[I32]
    rhs: Operand[I32]
    result: Result[I32] = infer_result()


class AddOp(BinaryOp, name="add"):
    """The sum of two integers."""


class MulOp(BinaryOp, name="mul"):
    """The product of two integers."""


# A plain rule goes into any set of patterns, here that of NegOp.
@rule
def neg_of_neg(x: Value) -> Rule:
    return Rule(NegOp(NegOp(x)), to=x)


# A dialect's rules join canonicalize by themselves.
@MyInt.rule
def add_zero(x: Value) -> Rule:
    return Rule(AddOp(x, ConstantOp(0)), to=x)


@MyInt.rule
def mul_by_two(x: Value) -> Rule:
    return Rule(MulOp(x, ConstantOp(2)), to=AddOp(x, x))


def main() -> None:
    with Context(), Location.unknown():
        MyInt.load()
        i32 = IntegerType.get_signless(32)
        module = Module.create()
        with InsertionPoint(module.body):
            function = func.FuncOp("twice", ([i32], [i32]))
        with InsertionPoint(function.add_entry_block()):
            x = AddOp(NegOp(NegOp(function.arguments[0])), ConstantOp(0))
            func.ReturnOp([MulOp(x, ConstantOp(2))])

        print(f"// Before\n{module}")
        PassManager.parse("builtin.module(canonicalize)").run(module.operation)
        print(f"// After\n{module}")


if __name__ == "__main__":
    main()
