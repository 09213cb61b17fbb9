"""Small valid modules, each written once with our ops and once with the stock ones like them."""

from collections.abc import Sequence
from string import Template

from mlir import ir

import ext_dialects as ext
from ext_dialects import I1, Dialect, Operand, Region, Result, Successor


class Ours(Dialect, name="s"):
    pass


_ELEMENT = [ext.MemRefElementTypeInterface, ext.VectorElementTypeInterface]


class PixelType(Ours.Type, name="pixel", traits=_ELEMENT):
    pass


class SizedType(Ours.Type, name="sized", traits=[*_ELEMENT, ext.DataLayoutTypeInterface]):
    def size_in_bits(self):
        return 24

    def alignment(self):
        return 4


class ConstantOp(Ours.Operation, name="constant", traits=[ext.ConstantLike]):
    value: ir.Attribute
    result: Result


class AddOp(Ours.Operation, name="add", traits=[ext.Pure, ext.Commutative, ext.Elementwise]):
    lhs: Operand
    rhs: Operand
    result: Result


class CastOp(Ours.Operation, name="cast", traits=[ext.Pure]):
    inputs: Sequence[Operand]
    outputs: Sequence[Result]


class AllocOp(Ours.Operation, name="alloc", traits=[ext.MemAlloc("cell")]):
    cell: Result


class FreeOp(Ours.Operation, name="free", traits=[ext.MemFree("cell")]):
    cell: Operand


class LoadOp(Ours.Operation, name="load", traits=[ext.MemRead("cell")]):
    cell: Operand
    indices: Sequence[Operand]
    value: Result


class StoreOp(Ours.Operation, name="store", traits=[ext.MemWrite("cell")]):
    value: Operand
    cell: Operand
    indices: Sequence[Operand]


class FuncOp(Ours.Operation, name="func", traits=[ext.FunctionOpInterface]):
    sym_name: str
    function_type: ir.FunctionType
    sym_visibility: str | None = None
    body: Region


class ReturnOp(Ours.Operation, name="return", traits=[ext.ReturnLike, ext.Pure]):
    values: Sequence[Operand]


class CallOp(Ours.Operation, name="call", traits=[ext.CallOpInterface]):
    outputs: Sequence[Result]
    callee: ir.FlatSymbolRefAttr
    inputs: Sequence[Operand]


class BranchOp(Ours.Operation, name="br", traits=[ext.BranchOpInterface, ext.Pure]):
    values: Sequence[Operand]
    dest: Successor


class CondBranchOp(
    Ours.Operation, name="cond_br", traits=[ext.BranchOpInterface(condition="condition"), ext.Pure]
):
    condition: Operand[I1]
    true_values: Sequence[Operand]
    false_values: Sequence[Operand]
    true_dest: Successor
    false_dest: Successor


_either = ext.RegionBranchOpInterface(
    {"parent": ["yes", "no"], "yes": ["parent"], "no": ["parent"]}
)
_loop = ext.RegionBranchOpInterface(
    {"parent": ["body", "parent"], "body": ["body", "parent"]},
    operands="inits",
    produced={"body": 1},
)


class IfOp(Ours.Operation, name="if", traits=[_either, ext.RecursiveMemoryEffects]):
    outputs: Sequence[Result]
    condition: Operand[I1]
    yes: Region
    no: Region


class ForOp(
    Ours.Operation, name="for", traits=[_loop, ext.LoopLikeOpInterface, ext.RecursiveMemoryEffects]
):
    outputs: Sequence[Result]
    lower: Operand
    upper: Operand
    step: Operand
    inits: Sequence[Operand]
    body: Region


class YieldOp(Ours.Operation, name="yield", traits=[ext.ReturnLike, ext.Pure]):
    values: Sequence[Operand]


class ScopeOp(Ours.Operation, name="scope"):
    outputs: Sequence[Result]
    body: Region


class ModuleOp(
    Ours.Operation,
    name="module",
    traits=[ext.SymbolTable, ext.IsIsolatedFromAboveTrait, ext.NoTerminatorTrait, ext.SingleBlock],
):
    body: Region


_on_rows = [
    ext.DestinationStyleOpInterface("out"),
    ext.BufferizableOpInterface,
    ext.TilingInterface({"input": "ij", "out": "ij"}, parallel="i"),
]


class SoftmaxOp(Ours.Operation, name="softmax", traits=_on_rows):
    input: Operand
    out: Operand
    result: Result | None = None


class MaskOp(Ours.Operation, name="mask", traits=[ext.Pure, ext.InferIntRangeInterface]):
    lhs: Operand
    rhs: Operand
    result: Result

    def infer_result_ranges(self, ranges):
        return ext.IntRange(0, min(ranges.lhs.umax, ranges.rhs.umax))


class ViewOp(Ours.Operation, name="view", traits=[ext.Pure, ext.ViewLikeOpInterface("source")]):
    source: Operand
    result: Result


class VarOp(Ours.Operation, name="var", traits=[ext.PromotableAllocationOpInterface]):
    cell: Result


class GetOp(Ours.Operation, name="get", traits=[ext.MemRead("cell"), ext.PromotableMemOpInterface]):
    cell: Operand
    value: Result


class SetOp(
    Ours.Operation, name="set", traits=[ext.MemWrite("cell"), ext.PromotableMemOpInterface]
):
    value: Operand
    cell: Operand


_switch = ext.BranchOpInterface(segments="case_operand_segments")


class SwitchOp(Ours.Operation, name="switch", traits=[_switch, ext.Pure]):
    flag: Operand
    other_values: Sequence[Operand]
    case_operands: Sequence[Operand]
    other: Successor
    cases: Sequence[Successor]


STOCK = {
    "softmax": "linalg.softmax",
    "mask": "arith.andi",
    "view": "memref.cast",
    "var": "memref.alloca",
    "get": "memref.load",
    "set": "memref.store",
    "switch": "cf.switch",
    "constant": "arith.constant",
    "add": "arith.addi",
    "cast": "builtin.unrealized_conversion_cast",
    "alloc": "memref.alloc",
    "free": "memref.dealloc",
    "load": "memref.load",
    "store": "memref.store",
    "func": "func.func",
    "return": "func.return",
    "call": "func.call",
    "br": "cf.br",
    "cond_br": "cf.cond_br",
    "if": "scf.if",
    "for": "scf.for",
    "yield": "scf.yield",
    "scope": "scf.execute_region",
    "module": "builtin.module",
}
POINTER = "!ptr.ptr<#ptr.generic_space>"

# The bodies of a function of (%x: i32, %c: i1, %n: index, %e: $element) that returns %r: i32.
BODIES = {
    "arithmetic": """
        %k = $constant() {value = 3 : i32} : () -> i32
        %i = $constant() {value = 1 : index} : () -> index
        %f = $constant() {value = 2.0 : f32} : () -> f32
        %g = math.powf %f, %f : f32
        %j = affine.apply affine_map<()[s] -> (s * 2)>()[%i]
        %a = $add(%x, %k) : (i32, i32) -> i32
        %b = arith.divsi %a, %k : i32
        %r = $cast(%b, %g, %j) : (i32, f32, index) -> i32
    """,
    "tensors": """
        %k = $constant() {value = dense<[1, 2]> : tensor<2xi32>} : () -> tensor<2xi32>
        %i = $constant() {value = 1 : index} : () -> index
        %t = tensor.insert %x into %k[%i] : tensor<2xi32>
        %a = $add(%t, %k) : (tensor<2xi32>, tensor<2xi32>) -> tensor<2xi32>
        %s = linalg.add ins(%a, %k : tensor<2xi32>, tensor<2xi32>) outs(%t : tensor<2xi32>)
            -> tensor<2xi32>
        %r = tensor.extract %s[%i] : tensor<2xi32>
    """,
    "destinations": """
        %f = arith.sitofp %x : i32 to f32
        %t = tensor.splat %f : tensor<2x4xf32>
        %any = tensor.cast %t : tensor<2x4xf32> to tensor<?x4xf32>
        %empty = tensor.empty(%n) : tensor<?x4xf32>
        %s = $softmax(%any, %empty) {dimension = 1}
            : (tensor<?x4xf32>, tensor<?x4xf32>) -> tensor<?x4xf32>
        %a = linalg.exp ins(%s : tensor<?x4xf32>) outs(%s : tensor<?x4xf32>) -> tensor<?x4xf32>
        %m = memref.alloc() : memref<2x4xf32>
        %view = $view(%m) : (memref<2x4xf32>) -> memref<?x4xf32>
        affine.for %i = 0 to 2 {
          $softmax(%view, %m) {dimension = 1} : (memref<?x4xf32>, memref<2x4xf32>) -> ()
        }
        %v = tensor.extract %a[%n, %n] : tensor<?x4xf32>
        %r = arith.fptosi %v : f32 to i32
    """,
    "variables": """
        %cell = $var() {operandSegmentSizes = array<i32: 0, 0>} : () -> memref<i32>
        %seven = arith.constant 7 : i32
        %low = $mask(%x, %seven) : (i32, i32) -> i32
        $set(%low, %cell) : (i32, memref<i32>) -> ()
        $switch(%low, %x, %low)[^end, ^case, ^end] {
          operandSegmentSizes = array<i32: 1, 1, 1>, case_operand_segments = array<i32: 0, 1>,
          case_values = dense<[1, 2]> : vector<2xi32>} : (i32, i32, i32) -> ()
      ^case:
        $set(%seven, %cell) : (i32, memref<i32>) -> ()
        cf.br ^end(%seven : i32)
      ^end(%v: i32):
        %got = $get(%cell) : (memref<i32>) -> i32
        %r = arith.divsi %got, %v : i32
    """,
    "vectors": """
        %k = $constant() {value = dense<1> : vector<2x2xi32>} : () -> vector<2x2xi32>
        %v = vector.broadcast %x : i32 to vector<2x2xi32>
        %a = $add(%v, %k) : (vector<2x2xi32>, vector<2x2xi32>) -> vector<2x2xi32>
        %r = vector.extract %a[0, 1] : i32 from vector<2x2xi32>
    """,
    "memory": """
        %m = $alloc() $no_sizes : () -> memref<4xi32>
        %own = memref.alloca() : memref<4xi32>
        affine.for %i = 0 to 4 {
          %v = $load(%m, %i) : (memref<4xi32>, index) -> i32
          affine.store %v, %own[%i] : memref<4xi32>
          $store(%x, %m, %i) : (i32, memref<4xi32>, index) -> ()
        }
        affine.for %i = 0 to 4 {
          %v = affine.load %own[%i] : memref<4xi32>
          affine.store %v, %m[%i] : memref<4xi32>
        }
        %r = $load(%own, %n) : (memref<4xi32>, index) -> i32
        $free(%m) : (memref<4xi32>) -> ()
    """,
    "elements in memory": """
        %m = memref.alloc() : memref<4x$element>
        %one = memref.alloca() : memref<$element>
        memref.store %e, %one[] : memref<$element>
        affine.for %i = 0 to 4 {
          affine.store %e, %m[%i] : memref<4x$element>
        }
        %copy = memref.alloc() : memref<4x$element>
        affine.for %i = 0 to 4 {
          %v = affine.load %m[%i] : memref<4x$element>
          affine.store %v, %copy[%i] : memref<4x$element>
        }
        memref.copy %copy, %m : memref<4x$element> to memref<4x$element>
        %a = memref.load %m[%n] : memref<4x$element>
        %b = memref.load %one[] : memref<$element>
        %r = $cast(%a, %b) : ($element, $element) -> i32
    """,
    "elements in values": """
        %t = tensor.from_elements %e, %e : tensor<2x$element>
        %u = linalg.copy ins(%t : tensor<2x$element>) outs(%t : tensor<2x$element>)
            -> tensor<2x$element>
        %a = tensor.extract %u[%n] : tensor<2x$element>
        %v = vector.broadcast %a : $element to vector<2x2x$element>
        %b = vector.extract %v[0, 1] : $element from vector<2x2x$element>
        %s = arith.select %c, %a, %b : $element
        %r = $cast(%s) : ($element) -> i32
    """,
    "branches": """
        %m = memref.alloc() : memref<i32>
        %cell = memref.alloca() : memref<i32>
        memref.store %x, %cell[] : memref<i32>
        $br(%x)[^loop] : (i32) -> ()
      ^loop(%v: i32):
        %w = arith.addi %v, %x : i32
        memref.store %w, %cell[] : memref<i32>
        $cond_br(%c, %w, %m)[^loop, ^end] {operandSegmentSizes = array<i32: 1, 1, 1>}
            : (i1, i32, memref<i32>) -> ()
      ^end(%out: memref<i32>):
        memref.copy %cell, %out : memref<i32> to memref<i32>
        %r = memref.load %out[] : memref<i32>
    """,
    "forward branches": """
        %m = memref.alloc() : memref<i32>
        cf.cond_br %c, ^left, ^right
      ^left:
        $br(%m)[^end] : (memref<i32>) -> ()
      ^right:
        %other = memref.alloc() : memref<i32>
        $br(%other)[^end] : (memref<i32>) -> ()
      ^end(%out: memref<i32>):
        %r = memref.load %out[] : memref<i32>
    """,
    "regions": """
        %m = memref.alloc() : memref<i32>
        %all:2 = $for(%n, %n, %n, %x, %m) ({
        ^body(%i: index, %v: i32, %buffer: memref<i32>):
          %fresh = memref.alloc() : memref<i32>
          %either:2 = $if(%c) ({
            %w = arith.muli %x, %x : i32
            $yield(%w, %fresh) : (i32, memref<i32>) -> ()
          }, {
            $yield(%v, %buffer) : (i32, memref<i32>) -> ()
          }) : (i1) -> (i32, memref<i32>)
          $yield(%either#0, %either#1) : (i32, memref<i32>) -> ()
        }) : (index, index, index, i32, memref<i32>) -> (i32, memref<i32>)
        %r = memref.load %all#1[] : memref<i32>
    """,
    "tensors in regions": """
        %t = tensor.empty() : tensor<4xi32>
        %u = $for(%n, %n, %n, %t) ({
        ^body(%i: index, %v: tensor<4xi32>):
          %w = tensor.insert %x into %v[%i] : tensor<4xi32>
          $yield(%w) : (tensor<4xi32>) -> ()
        }) : (index, index, index, tensor<4xi32>) -> tensor<4xi32>
        %r = tensor.extract %u[%n] : tensor<4xi32>
    """,
    "opaque region": """
        %r = $scope() ({
          %m = memref.alloc() : memref<4xi32>
          scf.for %i = %n to %n step %n {
            memref.store %x, %m[%i] : memref<4xi32>
          }
          %v = scf.if %c -> i32 { scf.yield %x : i32 } else {
            %w = memref.load %m[%n] : memref<4xi32>
            scf.yield %w : i32
          }
          $yield(%v) : (i32) -> ()
        }) : () -> i32
    """,
    "calls": """
        %t = tensor.empty() : tensor<4xi32>
        %m = memref.alloc() : memref<4xi32>
        %all:3 = $call(%x, %t, %m, %e) {callee = @helper}
            : (i32, tensor<4xi32>, memref<4xi32>, $element) -> (i32, tensor<4xi32>, memref<4xi32>)
        %r = arith.addi %all#0, %x : i32
    """,
}
MAIN = """$func() ({
  ^entry(%x: i32, %c: i1, %n: index, %e: $element):
    BODY
    $return(%r) : (i32) -> ()
}) {sym_name = "main", function_type = (i32, i1, index, $element) -> i32} : () -> ()
"""
HELPER = """$func() ({
  ^entry(%x: i32, %t: tensor<4xi32>, %m: memref<4xi32>, %e: $element):
    $return(%x, %t, %m) : (i32, tensor<4xi32>, memref<4xi32>) -> ()
}) {sym_name = "helper", sym_visibility = "private", function_type =
    (i32, tensor<4xi32>, memref<4xi32>, $element) -> (i32, tensor<4xi32>, memref<4xi32>)} : () -> ()
"""


def write(template, ours, element):
    names = {key: f'"s.{key}"' if key in ours else f'"{name}"' for key, name in STOCK.items()}
    sizes = "" if "alloc" in ours else "{operandSegmentSizes = array<i32: 0, 0>}"
    return Template(template).substitute(names, element=element, no_sizes=sizes)


def twins():
    """Yields a name, a module with our ops or types, and the same with stock ones.

    Some of the mixtures are not valid, such as a stock return in our function.
    """
    inner = set(STOCK) - {"func", "return", "call"}
    for name, body in BODIES.items():
        template = MAIN.replace("BODY", body) + (HELPER if name == "calls" else "")
        # Many passes give up at the first thing that they do not know.
        variants = {"ops": (inner, "i32"), "ops and functions": (set(STOCK), "i32")}
        variants |= {key: ({key}, "i32") for key in STOCK if key not in ("func", "yield")}
        if "$element" in body:
            variants |= {"types": ((), "!s.pixel"), "sized types": ((), "!s.sized")}
        for variant, (ours, element) in variants.items():
            stock = write(template, (), "i32" if element == "i32" else POINTER)
            if (text := write(template, ours, element)) != stock:
                yield f"{name}, our {variant}", text, stock
    nested = f"$module() ({{ {MAIN.replace('BODY', BODIES['calls'])} {HELPER} }}) : () -> ()"
    yield "our module", write(nested, {"module"}, "i32"), write(nested, (), "i32")
