// The classes of stock types and attributes that a TypeID alone cannot tell,
// and those whose parameters can be constrained.
#include "core/ir/constraint.h"

#include "mlir-c/Dialect/GPU.h"
#include "mlir-c/Dialect/NVGPU.h"
#include "mlir-c/Dialect/PDL.h"
#include "mlir-c/Dialect/Quant.h"
#include "mlir-c/Dialect/SMT.h"
#include "mlir-c/Dialect/SparseTensor.h"
#include "mlir/CAPI/IR.h"

namespace ext {
namespace {

using Parameters = SmallVectorImpl<Entity>;

template <typename T> T as(Entity entity) {
  using Base = std::conditional_t<std::is_base_of_v<Type, T>, Type, Attribute>;
  return dyn_cast_if_present<T>(dyn_cast<Base>(entity));
}
template <typename T> bool is(Entity entity) { return bool(as<T>(entity)); }

template <bool (*test)(MlirType)> bool typePasses(Entity entity) {
  return isa<Type>(entity) && test(wrap(cast<Type>(entity)));
}
template <bool (*test)(MlirAttribute)> bool attrPasses(Entity entity) {
  return isa<Attribute>(entity) && test(wrap(cast<Attribute>(entity)));
}
template <bool (Type::*test)() const> bool typeIs(Entity entity) {
  return isa<Type>(entity) && (cast<Type>(entity).*test)();
}

void attrType(Entity entity, Parameters &out) {
  out.push_back(as<TypedAttr>(entity).getType());
}
template <typename T> void elementType(Entity entity, Parameters &out) {
  out.push_back(as<T>(entity).getElementType());
}
void shapeAndElementType(Entity entity, Parameters &out) {
  auto type = as<ShapedType>(entity);
  out.push_back(Builder(type.getContext()).getI64ArrayAttr(type.getShape()));
  out.push_back(type.getElementType());
}
void arrayElements(Entity entity, Parameters &out) {
  llvm::append_range(out, llvm::map_range(as<ArrayAttr>(entity), toEntity));
}
void tupleTypes(Entity entity, Parameters &out) {
  auto type = as<TupleType>(entity);
  out.push_back(Builder(type.getContext()).getTypeArrayAttr(type.getTypes()));
}
void functionTypes(Entity entity, Parameters &out) {
  auto type = as<FunctionType>(entity);
  Builder builder(type.getContext());
  out.push_back(builder.getTypeArrayAttr(type.getInputs()));
  out.push_back(builder.getTypeArrayAttr(type.getResults()));
}

/// The caller reports a failure, in terms of the field.
auto silentIn(MLIRContext *context) {
  return [context] {
    InFlightDiagnostic diagnostic = emitError(UnknownLoc::get(context));
    diagnostic.abandon();
    return diagnostic;
  };
}

template <typename T>
Entity fromElementType(const Constraint &, MLIRContext *context,
                       ArrayRef<Entity> in) {
  if (in.size() != 1 || !isa<Type>(in[0]))
    return {};
  if constexpr (std::is_same_v<T, UnrankedMemRefType>)
    return Type(
        T::getChecked(silentIn(context), cast<Type>(in[0]), Attribute()));
  else
    return Type(T::getChecked(silentIn(context), cast<Type>(in[0])));
}

template <typename T>
Entity fromShape(const Constraint &, MLIRContext *context,
                 ArrayRef<Entity> in) {
  if (in.size() != 2 || !is<ArrayAttr>(in[0]) || !isa<Type>(in[1]))
    return {};
  SmallVector<int64_t> shape;
  for (Attribute dimension : as<ArrayAttr>(in[0])) {
    auto size = dyn_cast<IntegerAttr>(dimension);
    if (!size || !size.getValue().isSignedIntN(64))
      return {};
    shape.push_back(size.getValue().getSExtValue());
  }
  return Type(T::getChecked(silentIn(context), shape, cast<Type>(in[1])));
}

Entity fromElements(const Constraint &, MLIRContext *context,
                    ArrayRef<Entity> in) {
  if (in.empty())
    return {};
  return ArrayAttr::get(context, llvm::map_to_vector(in, toAttribute));
}

std::optional<SmallVector<Type>> typeList(Entity entity) {
  auto array = as<ArrayAttr>(entity);
  if (!array || !llvm::all_of(array, llvm::IsaPred<TypeAttr>))
    return std::nullopt;
  return SmallVector<Type>(array.getAsValueRange<TypeAttr>());
}

Entity toTuple(const Constraint &, MLIRContext *context, ArrayRef<Entity> in) {
  auto types = in.size() == 1 ? typeList(in[0]) : std::nullopt;
  return types ? TupleType::get(context, *types) : Entity();
}

Entity toFunction(const Constraint &, MLIRContext *context,
                  ArrayRef<Entity> in) {
  if (in.size() != 2)
    return {};
  auto inputs = typeList(in[0]), results = typeList(in[1]);
  return inputs && results ? FunctionType::get(context, *inputs, *results)
                           : Entity();
}

const Family families[] = {
    {"Type", [](Entity entity) { return isa<Type>(entity); }},
    {"FloatType", is<FloatType>},
    {"SignlessInteger", typeIs<&Type::isSignlessInteger>},
    {"SignedInteger", typeIs<&Type::isSignedInteger>},
    {"UnsignedInteger", typeIs<&Type::isUnsignedInteger>},
    {"ComplexType", is<ComplexType>, elementType<ComplexType>,
     fromElementType<ComplexType>},
    {"ShapedType", is<ShapedType>, elementType<ShapedType>},
    {"TensorType", is<TensorType>, elementType<TensorType>},
    {"RankedTensorType", is<RankedTensorType>, shapeAndElementType,
     fromShape<RankedTensorType>},
    {"UnrankedTensorType", is<UnrankedTensorType>, elementType<ShapedType>,
     fromElementType<UnrankedTensorType>},
    {"VectorType", is<VectorType>, shapeAndElementType, fromShape<VectorType>},
    {"MemRefType", is<MemRefType>, shapeAndElementType, fromShape<MemRefType>},
    {"UnrankedMemRefType", is<UnrankedMemRefType>, elementType<ShapedType>,
     fromElementType<UnrankedMemRefType>},
    {"TupleType", is<TupleType>, tupleTypes, toTuple},
    {"FunctionType", is<FunctionType>, functionTypes, toFunction},

    {"TypedAttr", is<TypedAttr>, attrType},
    {"IntegerAttr", is<IntegerAttr>, attrType},
    {"FloatAttr", is<FloatAttr>, attrType},
    {"BoolAttr", is<BoolAttr>},
    {"StringAttr", is<StringAttr>},
    {"ArrayAttr", is<ArrayAttr>, arrayElements, fromElements},
    {"DictAttr", is<DictionaryAttr>},
    {"AffineMapAttr", is<AffineMapAttr>},
    {"IntegerSetAttr", is<IntegerSetAttr>},
    {"SymbolRefAttr", is<SymbolRefAttr>},
    {"FlatSymbolRefAttr", is<FlatSymbolRefAttr>},
    {"DenseElementsAttr", is<DenseElementsAttr>, attrType},
    {"DenseIntElementsAttr", is<DenseIntElementsAttr>, attrType},
    {"DenseFPElementsAttr", is<DenseFPElementsAttr>, attrType},
    {"DenseResourceElementsAttr", is<DenseResourceElementsAttr>, attrType},
    {"DenseBoolArrayAttr", is<DenseBoolArrayAttr>},
    {"DenseI8ArrayAttr", is<DenseI8ArrayAttr>},
    {"DenseI16ArrayAttr", is<DenseI16ArrayAttr>},
    {"DenseI32ArrayAttr", is<DenseI32ArrayAttr>},
    {"DenseI64ArrayAttr", is<DenseI64ArrayAttr>},
    {"DenseF32ArrayAttr", is<DenseF32ArrayAttr>},
    {"DenseF64ArrayAttr", is<DenseF64ArrayAttr>},

    {"gpu.AsyncTokenType", typePasses<mlirTypeIsAGPUAsyncTokenType>},
    {"gpu.ObjectAttr", attrPasses<mlirAttributeIsAGPUObjectAttr>},
    {"nvgpu.TensorMapDescriptorType",
     typePasses<mlirTypeIsANVGPUTensorMapDescriptorType>},
    {"pdl.PDLType", typePasses<mlirTypeIsAPDLType>},
    {"quant.QuantizedType", typePasses<mlirTypeIsAQuantizedType>},
    {"smt.BitVectorType", typePasses<mlirSMTTypeIsABitVector>},
    {"smt.BoolType", typePasses<mlirSMTTypeIsABool>},
    {"smt.IntType", typePasses<mlirSMTTypeIsAInt>},
    {"sparse_tensor.EncodingAttr",
     attrPasses<mlirAttributeIsASparseTensorEncodingAttr>},
};

} // namespace

const Family *lookupFamily(StringRef name) {
  for (const Family &family : families)
    if (family.name == name)
      return &family;
  return nullptr;
}

} // namespace ext
