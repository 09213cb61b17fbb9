#include "core/ir/families.h"

#include "mlir-c/Dialect/GPU.h"
#include "mlir-c/Dialect/NVGPU.h"
#include "mlir-c/Dialect/PDL.h"
#include "mlir-c/Dialect/Quant.h"
#include "mlir-c/Dialect/SMT.h"
#include "mlir-c/Dialect/SparseTensor.h"
#include "mlir/CAPI/IR.h"

namespace ext {
namespace {

using Entities = SmallVectorImpl<Entity>;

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

void attrType(Entity entity, Entities &out) {
  out.push_back(as<TypedAttr>(entity).getType());
}
template <typename T> void elementType(Entity entity, Entities &out) {
  out.push_back(as<T>(entity).getElementType());
}
void shapeAndElementType(Entity entity, Entities &out) {
  auto type = as<ShapedType>(entity);
  out.push_back(Builder(type.getContext()).getI64ArrayAttr(type.getShape()));
  out.push_back(type.getElementType());
}
void arrayElements(Entity entity, Entities &out) {
  llvm::append_range(out, llvm::map_range(as<ArrayAttr>(entity), toEntity));
}
void tupleTypes(Entity entity, Entities &out) {
  auto type = as<TupleType>(entity);
  out.push_back(Builder(type.getContext()).getTypeArrayAttr(type.getTypes()));
}
void functionTypes(Entity entity, Entities &out) {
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

constexpr Parameters typed = {attrType, nullptr, 0, true};
template <typename T>
constexpr Parameters ofElements = {elementType<T>, fromElementType<T>, 0, true};
template <typename T>
constexpr Parameters shaped = {shapeAndElementType, fromShape<T>, 1, true};

template <bool (Type::*test)() const> Family integers(std::string name) {
  return {.name = name, .contains = typeIs<test>, .partOf = "!builtin.integer"};
}
template <typename T>
Family elements(std::string name, Contents contents, std::string partOf = {}) {
  return {name,  is<T>, typed, contents, {"dense", "dense_resource", "sparse"},
          partOf};
}
template <typename T>
Family denseArrays(std::string name, Contents contents, unsigned width) {
  return {name, is<T>, {}, contents, {"array"}, "#builtin.dense_array", width};
}
Family inModule(std::string module, std::string name,
                bool (*contains)(Entity)) {
  return {.name = name, .contains = contains, .module = module};
}

} // namespace

ArrayRef<Family> getFamilies() {
  constexpr char dense[] = "#builtin.dense_int_or_fp_elements";
  static const Family families[] = {
      {"Type", [](Entity entity) { return isa<Type>(entity); }},
      {.name = "FloatType",
       .contains = is<FloatType>,
       // clang-format off
     .members = {"f16", "bf16", "f32", "f64", "f80", "f128", "tf32",
                 "f4E2M1FN", "f6E2M3FN", "f6E3M2FN", "f8E3M4", "f8E4M3",
                 "f8E4M3B11FNUZ", "f8E4M3FN", "f8E4M3FNUZ", "f8E5M2",
                 "f8E5M2FNUZ", "f8E8M0FNU", "!llvm.ppc_fp128"}},
      // clang-format on
      integers<&Type::isSignlessInteger>("SignlessInteger"),
      integers<&Type::isSignedInteger>("SignedInteger"),
      integers<&Type::isUnsignedInteger>("UnsignedInteger"),
      {"ComplexType", is<ComplexType>, ofElements<ComplexType>},
      {"ShapedType",
       is<ShapedType>,
       {elementType<ShapedType>, nullptr, 0, true}},
      {"TensorType",
       is<TensorType>,
       {elementType<TensorType>, nullptr, 0, true}},
      {"RankedTensorType", is<RankedTensorType>, shaped<RankedTensorType>},
      {"UnrankedTensorType", is<UnrankedTensorType>,
       ofElements<UnrankedTensorType>},
      {"VectorType", is<VectorType>, shaped<VectorType>},
      {"MemRefType", is<MemRefType>, shaped<MemRefType>},
      {"UnrankedMemRefType", is<UnrankedMemRefType>,
       ofElements<UnrankedMemRefType>},
      {"TupleType", is<TupleType>, {tupleTypes, toTuple, 1}},
      {"FunctionType", is<FunctionType>, {functionTypes, toFunction, 2}},

      {"TypedAttr",
       is<TypedAttr>,
       typed,
       Contents::Typed,
       {"-", "0", "true", "false", "\"", "dense", "dense_resource", "sparse"}},
      {"IntegerAttr",
       is<IntegerAttr>,
       typed,
       Contents::Integer,
       {"-", "0", "true", "false"}},
      {"FloatAttr", is<FloatAttr>, typed, Contents::Float, {"-", "0"}},
      {.name = "BoolAttr",
       .contains = is<BoolAttr>,
       .contents = Contents::Bool,
       .starts = {"true", "false"},
       .members = {"true", "false"}},
      {"StringAttr", is<StringAttr>, {}, Contents::String, {"\""}},
      {"ArrayAttr",
       is<ArrayAttr>,
       {arrayElements, fromElements},
       Contents::Array,
       {"["}},
      {"DictAttr", is<DictionaryAttr>, {}, Contents::Other, {"{"}},
      {"AffineMapAttr", is<AffineMapAttr>},
      {"IntegerSetAttr", is<IntegerSetAttr>},
      {"SymbolRefAttr", is<SymbolRefAttr>, {}, Contents::Symbol, {"@"}},
      {"FlatSymbolRefAttr",
       is<FlatSymbolRefAttr>,
       {},
       Contents::Symbol,
       {"@"},
       "#builtin.symbol_ref"},
      elements<DenseElementsAttr>("DenseElementsAttr", Contents::Elements),
      elements<DenseIntElementsAttr>("DenseIntElementsAttr", Contents::Elements,
                                     dense),
      elements<DenseFPElementsAttr>("DenseFPElementsAttr",
                                    Contents::FloatElements, dense),
      elements<DenseResourceElementsAttr>("DenseResourceElementsAttr",
                                          Contents::Elements),
      denseArrays<DenseBoolArrayAttr>("DenseBoolArrayAttr",
                                      Contents::IntegerArray, 1),
      denseArrays<DenseI8ArrayAttr>("DenseI8ArrayAttr", Contents::IntegerArray,
                                    8),
      denseArrays<DenseI16ArrayAttr>("DenseI16ArrayAttr",
                                     Contents::IntegerArray, 16),
      denseArrays<DenseI32ArrayAttr>("DenseI32ArrayAttr",
                                     Contents::IntegerArray, 32),
      denseArrays<DenseI64ArrayAttr>("DenseI64ArrayAttr",
                                     Contents::IntegerArray, 64),
      denseArrays<DenseF32ArrayAttr>("DenseF32ArrayAttr", Contents::FloatArray,
                                     32),
      denseArrays<DenseF64ArrayAttr>("DenseF64ArrayAttr", Contents::FloatArray,
                                     64),

      inModule("_mlirDialectsGPU", "gpu.AsyncTokenType",
               typePasses<mlirTypeIsAGPUAsyncTokenType>),
      inModule("_mlirDialectsGPU", "gpu.ObjectAttr",
               attrPasses<mlirAttributeIsAGPUObjectAttr>),
      inModule("_mlirDialectsNVGPU", "nvgpu.TensorMapDescriptorType",
               typePasses<mlirTypeIsANVGPUTensorMapDescriptorType>),
      inModule("_mlirDialectsPDL", "pdl.PDLType",
               typePasses<mlirTypeIsAPDLType>),
      inModule("_mlirDialectsQuant", "quant.QuantizedType",
               typePasses<mlirTypeIsAQuantizedType>),
      inModule("_mlirDialectsSMT", "smt.BitVectorType",
               typePasses<mlirSMTTypeIsABitVector>),
      inModule("_mlirDialectsSMT", "smt.BoolType",
               typePasses<mlirSMTTypeIsABool>),
      inModule("_mlirDialectsSMT", "smt.IntType",
               typePasses<mlirSMTTypeIsAInt>),
      inModule("_mlirDialectsSparseTensor", "sparse_tensor.EncodingAttr",
               attrPasses<mlirAttributeIsASparseTensorEncodingAttr>),
  };
  return families;
}

} // namespace ext
