"""A dialect with all that the export to ODS can say, and one with what it cannot."""

import enum
from abc import abstractmethod
from collections.abc import Sequence
from typing import Annotated, Literal, TypeVar

from mlir import ir

import ext_dialects as ext
from ext_dialects import F32, F64, I1, I32, Operand, Result, infer_result

T = TypeVar("T")
E = TypeVar("E", F32, F64)


class Whole(ext.Dialect, name="whole", properties=True):
    """All of it is declarative.

    So nothing is left to write.
    """


@ext.EnumInfo(keywords={"not_": "not"})
class Order(enum.Enum):
    """How two numbers compare."""

    less = 0
    default = 1
    not_ = 5


@ext.EnumInfo(8, separator=", ")
class Access(enum.Flag):
    edit = 3
    read = 1
    write = 2
    run = 4


@ext.EnumInfo(16)
class Level(enum.Enum):
    low = 1
    high = 300


class VecType(Whole.Type, name="vec"):
    """A few numbers."""

    size: int
    element: ir.Type
    assembly_format = "`<` $size `x` $element `>`"


class TokenType(Whole.Type, name="token"):
    pass


class BoxType(Whole.Type, name="box", traits=[ext.MemRefElementTypeInterface]):
    content: ir.Type
    count: ir.IntegerAttr


class OrderAttr(Whole.Attribute, name="order"):
    value: Order


class AccessAttr(Whole.Attribute, name="access"):
    flags: Access
    assembly_format = "`<` $flags `>`"


class TileAttr(Whole.Attribute, name="tile"):
    rows: int
    columns: int = 1
    label: str = "none"
    level: Level = Level.low
    packed: bool = False
    assembly_format = "`<` struct(params) `>`"


class ViewAttr(Whole.Attribute, name="view"):
    of: VecType
    offset: int | None = None
    assembly_format = "`<` $of (`at` $offset^)? `>`"


class AddOp(Whole.Operation, name="add", traits=[ext.Pure, ext.Commutative]):
    """Adds.

    It wraps around:

        whole.add %a, %b : i32
    """

    lhs: Operand[Annotated[ext.AnySignlessInteger | ext.Index, T]]
    rhs: Operand[T]
    result: Result[T] = infer_result()
    assembly_format = "$lhs `,` $rhs attr-dict `:` type($lhs)"


class CompareOp(Whole.Operation, name="compare"):
    order: Order
    lhs: Operand[E]
    rhs: Operand[E]
    exact: ir.UnitAttr | None = None
    result: Result[I1] = infer_result()
    assembly_format = "$order `,` $lhs `,` $rhs (`exact` $exact^)? attr-dict `:` type($lhs)"


class OptionsOp(Whole.Operation, name="options"):
    count: Annotated[int, ext.Number(min=1, max=8)] = 2
    scale: float = 0.5
    text: str = "a"
    quick: bool = True
    sizes: list[int] = ext.attribute(default=[1, 2])
    level: Level = Level.high
    order: ext.Attr[OrderAttr] = Order.less
    access: ext.Attr[AccessAttr] = Access.read
    tile: TileAttr | None = None
    steps: ir.DenseI64ArrayAttr | None = None
    ways: Literal[1, 2, 4] = 1
    bits: Access | None = None
    assembly_format = """
        oilist(`count` $count | `text` $text | `level` $level)
        (`tile` $tile^)? (`steps` $steps^)? attr-dict
    """


class GatherOp(Whole.Operation, name="gather", traits=[ext.MemRead("source")]):
    source: Operand[Annotated[ext.MemRefOf[F32 | I32], ext.Rank(1, 2)]]
    indices: ext.VariadicOperand[ext.Index]
    mask: ext.OptionalOperand[ext.VectorOf[I1]] = ext.operand(default=None)
    result: Result[VecType] = ext.result(kw_only=True)
    assembly_format = """
        $source `[` $indices `]` (`if` $mask^ `:` type($mask))? attr-dict
        `:` type($source) `->` type($result)
    """


class PackOp(Whole.Operation, name="pack"):
    first: Operand[T]
    rest: ext.VariadicOperand[T]
    box: Result[BoxType]
    assembly_format = "$first `[` $rest `]` attr-dict `:` type($first) `->` type($box)"


class PickOp(Whole.Operation, name="pick", traits=[ext.Pure]):
    input: Operand[ext.TensorOf[T]]
    result: Result[T] = infer_result()
    assembly_format = "$input attr-dict `:` type($input)"


class LiteralOp(Whole.Operation, name="literal"):
    value: ext.Attr[ext.TypedAttrOf[T]]
    result: Result[T] = infer_result()
    assembly_format = "attr-dict $value"


class YieldOp(Whole.Operation, name="yield", traits=[ext.ReturnLike, ext.HasParent("whole.scope")]):
    values: ext.VariadicOperand
    assembly_format = "attr-dict ($values^ `:` type($values))?"


class ScopeOp(
    Whole.Operation, name="scope", traits=[ext.Symbol, ext.SingleBlockImplicitTerminator(YieldOp)]
):
    sym_name: str
    body: ext.Region = ext.region(blocks=1)
    assembly_format = "$sym_name attr-dict-with-keyword $body"


class JumpOp(Whole.Operation, name="jump"):
    token: Operand[TokenType]
    first: ext.Successor
    others: Sequence[ext.Successor]
    assembly_format = "$token `to` $first `[` $others `]` attr-dict"


class Part(ext.Dialect, name="part", version=2):
    """Much of it is Python."""

    @staticmethod
    def verify_attribute(op, name, value):
        return True


class Cost(ext.OpInterface):
    """What the op takes to run."""

    @abstractmethod
    def cycles(self, width: int) -> int:
        """On a machine of that width."""

    def plan(self) -> dict: ...


class Sized(ext.TypeInterface):
    @abstractmethod
    def byte_count(self) -> int: ...


class Color(enum.Enum):
    red = "red"
    dark = "dark red"


class PairType(Part.Type, name="pair", traits=[Sized]):
    first: F32 | F64
    size: Annotated[int, ext.Number(min=1)]
    color: Color = Color.red
    assembly_format = "`<` $first `,` custom<Size>($size) (`,` $color^)? `>`"

    def byte_count(self):
        return self.size

    def verify_invariants(self):
        return self.size != 3

    def get_alias(self):
        return "pair"

    @staticmethod
    def parse_size(parser):
        return parser.parse_integer()

    @staticmethod
    def print_size(printer, size):
        printer.write(str(size))


class RecordType(Part.Type, name="record"):
    members: "list[ir.IntegerType | RecordType]"
    assembly_format = "`<` $members `>`"


class ScaleAttr(Part.Attribute, name="scale", traits=[ext.TypedAttrInterface]):
    factor: float
    names: list[str]
    type: ir.Type
    assembly_format = "`<` $factor `,` $names `>`"


class PlainAttr(Part.Attribute, name="plain"):
    number: int
    sizes: list[int]
    word: Literal["a", "b"] | None = None


class PadAttr(Part.Attribute, name="pad"):
    low: int
    high: int = 0
    extra: int = 0
    assembly_format = "`<` params `>`"


class WorkOp(Part.Operation, name="work", traits=[Cost, ext.NoInline, ext.MemWrite]):
    input: Operand[Annotated[ir.IntegerType, ext.Where(lambda x: x.width > 4, "wide")]]
    other: Operand[Annotated[ir.Type, ext.Not(Annotated[I32, ext.Where(lambda x: False, "odd")])]]
    rest: ext.VariadicOperand[T]
    maybe: ext.OptionalOperand[ext.ComplexOf[T]]
    color: Color = Color.red
    result: Result[ir.RankedTensorType[[2, 3], F32]] = infer_result()
    body: ext.Region = ext.region(arguments=[I32])
    assembly_format = """
        $color $input `,` $other custom<Rest>($rest, type($rest), $maybe, type($maybe), $body)
        `:` type($input) `,` type($other) attr-dict
    """

    def cycles(self, width):
        return 1

    def fold(self, constants):
        return None

    def verify_invariants(self):
        return True

    def verify_region_invariants(self):
        return True

    @staticmethod
    def get_canonicalization_patterns(patterns):
        pass

    @staticmethod
    def parse_rest(parser):
        return [], [], None, None, parser.parse_region([])

    @staticmethod
    def print_rest(printer, rest, rest_types, maybe, maybe_type, body):
        printer.print_region(body)


class DivideOp(Part.Operation, name="divide", traits=[ext.SameOperandsAndResultType]):
    lhs: Operand
    rhs: Operand
    result: Result
    assembly_format = "$lhs `/` $rhs attr-dict `:` type($lhs)"


class MakeOp(
    Part.Operation, name="make", traits=[ext.TypesMatchWith("x", "mask", "i1_same_shape")]
):
    x: Operand[E]
    pair: Operand[PairType[E, 4, Color.dark]]
    foreign: Operand[VecType]
    handle: Operand[ext.Is("!pdl.value")]
    kind: Annotated[ir.Type, E]
    order: Literal[Order.less, Order.default] = Order.less
    shape: list[Annotated[int, ext.IntegerAttrOf[I32]]] = ext.attribute(default=[1])
    either: int | str = 3
    result: Result[ext.ComplexOf[E]] = infer_result()
    mask: Result = infer_result()
    assembly_format = """
        $x $pair $foreign $handle attr-dict `:` type($x) `,` type($pair) `,` type($foreign) `,`
        type($handle)
    """


TEXT = 'a "b" \\ }] [{ $x $_builder é → {0} */ \\'


class Odd(ext.Dialect, name="class"):
    __doc__ = f"{TEXT}\n\n{TEXT}\n#define X\n{TEXT}"


@ext.EnumInfo(keywords={"quote": 'a"b', "slash": "c\\d", "money": "$é }]"})
class Type(enum.Enum):
    __doc__ = Odd.__doc__
    EOF = 0
    int = 1
    quote = 2
    slash = 3
    money = 4


class Attr(Odd.Attribute, name="def"):
    __doc__ = Odd.__doc__
    new: int
    string: str = TEXT
    assembly_format = "`<` $new (`let` $string^)? `>`"


class Op(Odd.Operation, name="let.$in"):
    __doc__ = Odd.__doc__
    operator: Operand[I32]
    größe: Operand[I32]
    a_b: Operand[I32]
    aB: Operand[I32]
    code: str = TEXT
    list: Type = Type.int
    bits: Literal[TEXT, "b"] | None = None
    default: int | None = None
    dotted: int | None = ext.attribute(default=None, name='a."b')
    assembly_format = "$operator $größe $a_b $aB (`def` $code^)? (`class` $list^)? attr-dict"
