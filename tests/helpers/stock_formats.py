"""Stock ops, declared again with the formats that they have in ODS."""

import enum
import re
from typing import TypeVar

from mlir import ir

from ext_dialects import (
    I1,
    AnyFloat,
    Dialect,
    Index,
    IsTerminatorTrait,
    Operand,
    Region,
    Result,
    SameOperandsAndResultType,
    SingleBlockImplicitTerminator,
    Successor,
    TypedAttrOf,
    VariadicOperand,
    VariadicResult,
    infer_result,
)
from ext_dialects.assembly import result_names

T = TypeVar("T")


F = TypeVar("F", bound=AnyFloat)


Predicate = enum.Enum("Predicate", "eq ne slt sle sgt sge ult ule ugt uge", start=0)


Rounding = enum.Enum("Rounding", "to_nearest_even downward upward", start=0)


Overflow = enum.Flag("Overflow", {"none": 0, "nsw": 1, "nuw": 2})


FastMath = enum.Flag("FastMath", {"none": 0, "nnan": 1, "ninf": 2, "fast": 3})


def declare(properties):
    class Twin(Dialect, name="twin", properties=properties):
        pass

    class OverflowAttr(Twin.Attribute, name="overflow"):
        value: Overflow
        assembly_format = "`<` $value `>`"

    class AddI(Twin.Operation, name="addi", traits=[SameOperandsAndResultType]):
        lhs: Operand
        rhs: Operand
        result: Result
        flags: OverflowAttr | None = None
        assembly_format = "$lhs `,` $rhs (`overflow` `` $flags^)? attr-dict `:` type($result)"

    class DivSI(Twin.Operation, name="divsi"):
        lhs: Operand[T]
        rhs: Operand[T]
        result: Result[T]
        exact: ir.UnitAttr | None = None
        assembly_format = "$lhs `,` $rhs (`exact` $exact^)? attr-dict `:` type($result)"

    class NegF(Twin.Operation, name="negf"):
        operand: Operand[F]
        result: Result[F]
        fastmath: FastMath = FastMath.none
        assembly_format = "$operand (`fastmath` `<` $fastmath^ `>`)? attr-dict `:` type($result)"

    class CmpI(Twin.Operation, name="cmpi"):
        predicate: Predicate
        lhs: Operand[T]
        rhs: Operand[T]
        result: Result[I1] = infer_result()
        assembly_format = "$predicate `,` $lhs `,` $rhs attr-dict `:` type($lhs)"

    class TruncF(Twin.Operation, name="truncf"):
        source: Operand
        out: Result
        rounding: Rounding | None = None
        assembly_format = "$source ($rounding^)? attr-dict `:` type($source) `to` type($out)"

    class AddExtended(Twin.Operation, name="addui_extended"):
        lhs: Operand[T]
        rhs: Operand[T]
        sum: Result[T]
        overflow: Result
        assembly_format = "$lhs `,` $rhs attr-dict `:` type($sum) `,` type($overflow)"
        get_asm_result_names = result_names()

    class Constant(Twin.Operation, name="constant"):
        value: TypedAttrOf[T]
        result: Result[T] = infer_result()
        assembly_format = "attr-dict $value"

        def get_asm_result_names(self):
            is_integer = isinstance(self.value, ir.IntegerAttr)
            return f"c{self.value.value}_{self.result.type}" if is_integer else "cst"

    class Assert(Twin.Operation, name="assert"):
        arg: Operand[I1]
        msg: str
        assembly_format = "$arg `,` $msg attr-dict"

    class Br(Twin.Operation, name="br"):
        args: VariadicOperand
        dest: Successor
        assembly_format = "$dest (`(` $args^ `:` type($args) `)`)? attr-dict"

    class CondBr(Twin.Operation, name="cond_br"):
        condition: Operand[I1]
        if_args: VariadicOperand
        else_args: VariadicOperand
        if_dest: Successor
        else_dest: Successor
        weights: ir.DenseI32ArrayAttr | None = None
        assembly_format = """
            $condition (`weights` `(` $weights^ `)`)? `,`
            $if_dest (`(` $if_args^ `:` type($if_args) `)`)? `,`
            $else_dest (`(` $else_args^ `:` type($else_args) `)`)? attr-dict
        """

    class Yield(Twin.Operation, name="yield", traits=[IsTerminatorTrait]):
        values: VariadicOperand
        assembly_format = "attr-dict ($values^ `:` type($values))?"

    class Condition(Twin.Operation, name="condition", traits=[IsTerminatorTrait]):
        condition: Operand[I1]
        args: VariadicOperand
        assembly_format = "`(` $condition `)` attr-dict ($args^ `:` type($args))?"

    class Execute(Twin.Operation, name="execute_region"):
        results: VariadicResult
        body: Region
        assembly_format = "(`->` type($results)^)? $body attr-dict"

    class While(Twin.Operation, name="while"):
        inits: VariadicOperand
        results: VariadicResult
        before: Region
        after: Region
        assembly_format = """
            (`(` $inits^ `)`)? `:` functional-type($inits, $results) $before `do` $after
            attr-dict-with-keyword
        """

    class Switch(Twin.Operation, name="index_switch"):
        arg: Operand[Index]
        cases: ir.DenseI64ArrayAttr
        results: VariadicResult
        default: Region
        bodies: list[Region]
        assembly_format = r"""
            $arg attr-dict (`->` type($results)^)? ` ` `` custom<Cases>($cases, $bodies) `\n`
            `` `default` $default
        """

        @staticmethod
        def parse_cases(parser):
            cases, bodies = [], []
            while parser.parse_optional_literal("case"):
                cases.append(parser.parse_integer())
                bodies.append(parser.parse_region())
            return cases, bodies

        @staticmethod
        def print_cases(printer, cases, bodies):
            for case, body in zip(cases, bodies, strict=True):
                printer.print_newline()
                printer.write(f"case {case} ")
                printer.print_region(body)

    class For(Twin.Operation, name="for", traits=[SingleBlockImplicitTerminator(Yield)]):
        lower: Operand[Index]
        upper: Operand[Index]
        step: Operand[Index]
        body: Region
        assembly_format = "custom<Loop>($lower, $upper, $step, $body) attr-dict"

        @staticmethod
        def parse_loop(parser):
            counter, bounds = parser.parse_argument(), []
            for word in ("=", "to", "step"):
                parser.parse_literal(word)
                bounds.append(parser.parse_operand())
            return *bounds, parser.parse_region([(counter, ir.IndexType.get())])

        @staticmethod
        def print_loop(printer, lower, upper, step, body):
            printer.print_operand(body.blocks[0].arguments[0])
            for word, value in (("=", lower), ("to", upper), ("step", step)):
                printer.write(f" {word} ")
                printer.print_operand(value)
            printer.write(" ")
            printer.print_region(body, entry_arguments=False, terminators=False)

    class Call(Twin.Operation, name="call"):
        callee: ir.FlatSymbolRefAttr
        operands: VariadicOperand
        results: VariadicResult
        assembly_format = (
            "$callee `(` $operands `)` attr-dict `:` functional-type($operands, results)"
        )

    class Return(Twin.Operation, name="return", traits=[IsTerminatorTrait]):
        operands: VariadicOperand
        assembly_format = "attr-dict ($operands^ `:` type($operands))?"

    return Twin


BODIES = [
    "%0 = arith.addi %i, %i : i32",
    "%0 = arith.addi %i, %i overflow<nsw> {note} : i32",
    "%0 = arith.divsi %i, %i : i32\n%1 = arith.divsi %0, %i exact : i32",
    "%0 = arith.negf %f : f32\n%1 = arith.negf %0 fastmath<nnan> : f32",
    "%0 = arith.cmpi sle, %i, %i {a = 1, b = [2.0]} : i32",
    "%0 = arith.truncf %f : f32 to f16\n%1 = arith.truncf %f upward : f32 to bf16",
    "%0:2 = arith.addui_extended %i, %i : i32, i1",
    "%0 = arith.constant 7 : i32\n%1 = arith.constant {x} dense<[1.0, 2.0]> : tensor<2xf32>",
    r'cf.assert %c, "a \"b\"\n"',
    "cf.br ^a\n^a: cf.br ^b(%i, %f : i32, f32) {x}\n^b(%p: i32, %q: f32):",
    "cf.cond_br %c, ^a, ^b(%i : i32)\n^a: cf.br ^b(%i : i32)\n^b(%p: i32):",
    "cf.cond_br %c weights([1, 9]), ^a(%i : i32), ^a(%i : i32)\n^a(%p: i32):",
    "%0 = scf.execute_region -> i32 { scf.yield %i : i32 }",
    "%0 = scf.index_switch %n -> i32 case 2 { scf.yield %i : i32 } default { scf.yield %i : i32 }",
    "scf.for %k = %n to %n step %n { %0 = arith.addi %k, %n : index }",
    "%0 = func.call @g(%i, %f) : (i32, f32) -> i32\nfunc.call @h() {x = 1} : () -> ()",
    "%0 = scf.while : () -> i32 { scf.condition(%c) %i : i32 } do { ^a(%p: i32): scf.yield }",
]


def as_twin(text, twin):
    """Renames the ops that have twins."""
    names = "|".join(op.OPERATION_NAME.partition(".")[2] for op in twin.operations)
    text = re.sub(r"(?<![.\w])(call|return)\b", r"func.\1", text)
    return re.sub(rf"\b(?:arith|cf|scf|func)\.({names})\b", r"twin.\1", text)
