"""Complex numbers, as a parametric type. Run it to see a function and the dialect's IRDL."""

import warnings
from typing import Annotated, Generic, TypeVar

from mlir.dialects import func
from mlir.ir import Context, F32Type, InsertionPoint, Location, Module
from mlir.passmanager import PassManager

from ext_dialects import F32, F64, Dialect, Operand, Pure, Result, infer_result
from ext_dialects.irdl import IRDLWarning
from ext_dialects.rewrite import PatternRewriter, RewritePatternSet

E = TypeVar("E")
T = Annotated[F32 | F64, TypeVar("T", F32, F64)]


class CMath(Dialect, name="cmath"):
    """Arithmetic on complex numbers."""


class ComplexType(CMath.Type, Generic[E], name="complex"):
    """A complex number whose two parts have the type `element`."""

    element: F32 | F64


class MakeOp(CMath.Operation, name="make", traits=[Pure]):
    """The complex number with these two parts."""

    re: Operand[T]
    im: Operand[T]
    result: Result[ComplexType[T]] = infer_result()


class RealOp(CMath.Operation, name="real", traits=[Pure]):
    """The real part of a complex number."""

    input: Operand[ComplexType[T]]
    result: Result[T] = infer_result()

    @staticmethod
    def get_canonicalization_patterns(patterns: RewritePatternSet) -> None:
        patterns.add(RealOp, real_of_make)


class MulOp(CMath.Operation, name="mul", traits=[Pure]):
    """The product of two complex numbers of the same type."""

    lhs: Operand[ComplexType[T]]
    rhs: Operand[ComplexType[T]]
    result: Result[ComplexType[T]] = infer_result()


class NormOp(CMath.Operation, name="norm", traits=[Pure]):
    """The distance of a complex number from zero."""

    input: Operand[ComplexType[T]]
    result: Result[T] = infer_result()


def real_of_make(op: RealOp, rewriter: PatternRewriter) -> None:
    if make := MakeOp.match(op.input):
        rewriter.replace_op(op, make.re)


def main() -> None:
    with Context(), Location.unknown():
        CMath.load()
        f32 = F32Type.get()
        module = Module.create()
        with InsertionPoint(module.body):
            function = func.FuncOp("norm_of_square", ([f32, f32], [f32, f32]))
        with InsertionPoint(function.add_entry_block()):
            z = MakeOp(function.arguments[0], function.arguments[1])
            func.ReturnOp([NormOp(MulOp(z, z)), RealOp(z)])
        PassManager.parse("builtin.module(canonicalize)").run(module.operation)
        print(module)

        # IRDL has no traits, so it cannot say that the ops are `Pure`.
        with warnings.catch_warnings(action="ignore", category=IRDLWarning):
            print(CMath.to_irdl())


if __name__ == "__main__":
    main()
