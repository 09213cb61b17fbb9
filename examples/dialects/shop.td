// A dialect in ODS, with some parts that only C++ could supply. See docs/ods.md.

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/EnumAttr.td"
include "mlir/IR/OpBase.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Shop_Dialect : Dialect {
  let name = "shop";
  let cppNamespace = "::shop";
  let summary = "Goods and their prices";
  let useDefaultTypePrinterParser = 1;
  let useDefaultAttributePrinterParser = 1;
}

def Shop_Box : TypeDef<Shop_Dialect, "Box"> {
  let mnemonic = "box";
  let parameters = (ins "::mlir::Type":$item, DefaultValuedParameter<"unsigned", "1">:$count);
  let assemblyFormat = "`<` $item (`,` $count^)? `>`";
}

def Shop_Shelf : TypeDef<Shop_Dialect, "Shelf"> {
  let mnemonic = "shelf";
  let parameters = (ins "int64_t":$width);
  let hasCustomAssemblyFormat = 1;
}

def Shop_Size : I32Enum<"Size", "A size", [
    I32EnumCase<"Small", 0, "small">, I32EnumCase<"Large", 1, "large">]> {
  let cppNamespace = "::shop";
}
def Shop_SizeAttr : EnumAttr<Shop_Dialect, Shop_Size, "size"> {
  let assemblyFormat = "`<` $value `>`";
}

class Shop_Op<string name, list<Trait> traits = []> : Op<Shop_Dialect, name, traits>;

def Shop_AddOp : Shop_Op<"add", [Pure, Commutative, SameOperandsAndResultType]> {
  let summary = "Adds two prices";
  let arguments = (ins AnySignlessInteger:$lhs, AnySignlessInteger:$rhs);
  let results = (outs AnySignlessInteger:$sum);
  let assemblyFormat = "$lhs `,` $rhs attr-dict `:` type($sum)";
  let hasFolder = 1;
}

def Shop_PackOp : Shop_Op<"pack", [Pure, AttrSizedOperandSegments]> {
  let arguments = (ins Variadic<F32>:$items, Optional<Index>:$in,
                       DefaultValuedAttr<Shop_SizeAttr, "Size::Small">:$size,
                       OptionalAttr<ConfinedAttr<I64Attr, [IntPositive]>>:$limit);
  let results = (outs Shop_Box:$box);
  let assemblyFormat = "`[` $items `]` (`in` $in^)? (`size` $size^)? attr-dict `:` type($box)";
}

def Shop_LabelOp : Shop_Op<"label"> {
  let arguments = (ins Type<CPred<"isSaleable($_self)">, "goods">:$item, I64Attr:$price);
  let assemblyFormat = "$item custom<Price>($price) attr-dict `:` type($item)";
  let hasVerifier = 1;
}

def Shop_WeighOp : Shop_Op<"weigh", [DeclareOpInterfaceMethods<MemoryEffectsOpInterface>,
                                     DeclareOpInterfaceMethods<InferTypeOpInterface>]> {
  let arguments = (ins AnyType:$item);
  let results = (outs AnyFloat:$weight);
  let assemblyFormat = "$item attr-dict `:` type($item)";
}

def Shop_OpenOp : Shop_Op<"open", [SingleBlockImplicitTerminator<"CloseOp">]> {
  let regions = (region SizedRegion<1>:$body);
  let assemblyFormat = "$body attr-dict";
}

def Shop_CloseOp : Shop_Op<"close", [Terminator, HasParent<"OpenOp">]>;

def Shop_LeaveOp : Shop_Op<"leave", [Terminator]> {
  let successors = (successor VariadicSuccessor<AnySuccessor>:$doors);
  let hasCustomAssemblyFormat = 1;
}
