"""Toy's type and ops."""

import math
from abc import abstractmethod
from typing import Any, Generic, TypeAlias, TypeVar

from mlir import ir

import ext_dialects as ext
from ext_dialects import F64, Attr, Dialect, Operand, Pure, Result, VerifyError
from ext_dialects.assembly import AsmParser, AsmPrinter, ParseError


class Toy(Dialect, name="toy"):
    """Tensors of `f64`, whose shapes are unknown until all calls have been inlined."""

    @staticmethod
    def materialize_call_conversion(value: Operand, type: ir.Type) -> "CastOp | None":
        return CastOp(type, value) if is_compatible(value.type, type) else None


class ShapeInference(ext.OpInterface):
    """The type of the op's result follows from those of its operands."""

    @abstractmethod
    def infer_type(self) -> ir.Type:
        """Called once the shapes of all operands are known."""


Tensor: TypeAlias = ext.TensorOf[F64]
T = TypeVar("T", bound=ext.RankedTensorOf[F64])


class StructType(Toy.Type, name="struct"):
    members: "list[Tensor | StructType]"
    assembly_format = "`<` $members `>`"


def shape_of(type: ir.Type) -> list[int] | None:
    """None until it is known."""
    return type.shape if isinstance(type, ir.RankedTensorType) and type.has_static_shape else None


def is_compatible(a: ir.Type, b: ir.Type) -> bool:
    """Whether both are tensors, and could have the same shape."""
    if not (isinstance(a, ir.ShapedType) and isinstance(b, ir.ShapedType)):
        return False
    return a == b or (a.element_type == b.element_type and None in (shape_of(a), shape_of(b)))


def check_constant(value: ir.Attribute, type: ir.Type) -> None:
    if not isinstance(type, StructType):
        if not (isinstance(value, ir.DenseFPElementsAttr) and is_compatible(value.type, type)):
            raise VerifyError(f"cannot have {value} as a value of {type}")
    elif isinstance(value, ir.ArrayAttr) and len(value) == len(type.members):
        for index, member in enumerate(type.members):
            check_constant(value[index], member)
    else:
        raise VerifyError(f"needs an array with a value for each member of {type}")


class ConstantOp(Toy.Operation, Generic[T], name="constant", traits=[ext.ConstantLike]):
    value: Attr[ext.TypedAttrOf[T]]
    output: Result[T] = ext.infer_result()
    assembly_format = "attr-dict $value"

    def verify_invariants(self) -> None:
        check_constant(self.value, self.output.type)


class BinaryOp(Toy.Operation, traits=[Pure, ext.SameOperandsAndResultShape, ShapeInference]):
    """A template for the ops that work element by element."""

    output: Result[Tensor]
    lhs: Operand[Tensor]
    rhs: Operand[Tensor]
    assembly_format = """
        $lhs `,` $rhs attr-dict `:` custom<Types>(type($lhs), type($rhs), type($output))
    """

    @staticmethod
    def parse_types(parser: AsmParser) -> tuple[ir.Type, ...]:
        found = parser.parse_type()
        if not isinstance(found, ir.FunctionType):
            return found, found, found
        if (len(found.inputs), len(found.results)) != (2, 1):
            raise ParseError("expected two operand types and one result type")
        return *found.inputs, *found.results

    @staticmethod
    def print_types(printer: AsmPrinter, lhs: ir.Type, rhs: ir.Type, result: ir.Type) -> None:
        same = lhs == rhs == result
        printer.print_type(result if same else ir.FunctionType.get([lhs, rhs], [result]))

    def infer_type(self) -> ir.Type:
        return self.lhs.type


class AddOp(BinaryOp, name="add"): ...


class MulOp(BinaryOp, name="mul"): ...


class UnaryOp(Toy.Operation, traits=[Pure]):
    output: Result[Tensor]
    input: Operand[Tensor]
    assembly_format = "`(` $input `:` type($input) `)` attr-dict `to` type($output)"


class TransposeOp(UnaryOp, name="transpose", traits=[ShapeInference]):
    """Reverses the order of the dimensions."""

    def infer_type(self) -> ir.Type:
        return ir.RankedTensorType.get(self.input.type.shape[::-1], ir.F64Type.get())

    def verify_invariants(self) -> None:
        if shape_of(self.input.type) is None:
            return
        if not is_compatible(self.infer_type(), self.output.type):
            raise VerifyError(f"must give {self.infer_type()}, not {self.output.type}")


class ReshapeOp(UnaryOp, name="reshape"):
    """Gives the same elements a new shape, which must be known. A scalar fills any shape."""

    def verify_invariants(self) -> None:
        old, new = shape_of(self.input.type), shape_of(self.output.type)
        if new is None or (old and math.prod(old) != math.prod(new)):
            raise VerifyError(f"cannot turn {self.input.type} into {self.output.type}")


class CastOp(
    UnaryOp,
    name="cast",
    traits=[ext.CastOpInterface, ext.SameOperandsAndResultShape, ShapeInference],
):
    """Forgets or asserts a shape."""

    assembly_format = "$input attr-dict `:` type($input) `to` type($output)"

    def infer_type(self) -> ir.Type:
        return self.input.type


class PrintOp(Toy.Operation, name="print"):
    input: Operand[Tensor | ext.MemRefOf[F64]]
    assembly_format = "$input attr-dict `:` type($input)"


class FuncOp(Toy.Operation, name="func", traits=[ext.FunctionOpInterface]):
    sym_name: str
    function_type: ir.FunctionType
    body: ext.Region = ext.region()


class ReturnOp(Toy.Operation, name="return", traits=[ext.ReturnLike, ext.HasParent(FuncOp), Pure]):
    input: ext.OptionalOperand[Tensor | StructType] = ext.operand(default=None)
    assembly_format = "($input^ `:` type($input))? attr-dict"


class GenericCallOp(Toy.Operation, name="generic_call", traits=[ext.CallOpInterface]):
    output: Result[Tensor | StructType]
    callee: Attr[ir.FlatSymbolRefAttr]
    inputs: ext.VariadicOperand[Tensor | StructType]
    assembly_format = "$callee `(` $inputs `)` attr-dict `:` functional-type($inputs, results)"


class StructConstantOp(Toy.Operation, name="struct_constant", traits=[ext.ConstantLike]):
    output: Result[StructType]
    value: Attr[ir.ArrayAttr]
    assembly_format = "$value attr-dict `:` qualified(type($output))"

    def verify_invariants(self) -> None:
        check_constant(self.value, self.output.type)


class StructAccessOp(Toy.Operation, name="struct_access", traits=[Pure]):
    output: Result[Tensor | StructType]
    input: Operand[StructType]
    index: int
    assembly_format = """
        $input `[` $index `]` attr-dict `:` qualified(type($input)) `->` type($output)
    """

    def verify_invariants(self) -> None:
        if (self.index, self.output.type) not in enumerate(self.input.type.members):
            raise VerifyError(f"finds no member {self.index} of type {self.output.type}")

    def fold(self, constants: Any) -> Any:
        # A tensor's constant has a shape that the result lacks, so a rule handles that case.
        if constants.input is not None and isinstance(self.output.type, StructType):
            return constants.input[self.index]
