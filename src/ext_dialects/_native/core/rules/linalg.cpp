#include "core/rules/linalg.h"

#include "core/runtime/diagnostics.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace ext {
namespace {

using namespace linalg;

LinalgDialect::RegionBuilderFunType findBodyBuilder(OperationName name) {
  auto *dialect = dyn_cast_if_present<LinalgDialect>(name.getDialect());
  return dialect ? dialect->getRegionBuilder(name.getStringRef()) : nullptr;
}

/// `emitOpError` would print the op, which may be unfinished.
InFlightDiagnostic complainOf(Operation *op) {
  return emitError(op->getLoc()) << "'" << op->getName() << "' op ";
}

/// Whether it can be asked for its outs.
bool hasPlaceForOuts(Operation *op) {
  unsigned count = op->getNumOperands();
  if (isa<TransposeOp, BroadcastOp>(op))
    return count == 2;
  return count != 0 && (!isa<ReduceOp>(op) || count % 2 == 0);
}

template <typename Op> using Counts = decltype(Op::getNumRegionArgs());

template <typename Op> bool hasNumOperandsOf(Operation *op) {
  if constexpr (llvm::is_detected<Counts, Op>::value)
    return !isa<Op>(op) || op->getNumOperands() == Op::getNumRegionArgs();
  return true;
}

template <typename... Ops> bool hasNumOperandsOfAll(Operation *op) {
  return (hasNumOperandsOf<Ops>(op) && ...);
}

/// The builder of `linalg.elementwise` counts for itself.
bool hasRightNumOperands(LinalgOp op) {
  return op.getNumDpsInits() == 1 && hasNumOperandsOfAll<
#define GET_OP_LIST
#include "mlir/Dialect/Linalg/IR/LinalgStructuredOps.cpp.inc"
                                         >(op);
}

bool isComplex(Type type) {
  auto complex = dyn_cast<ComplexType>(type);
  return complex && isa<FloatType>(complex.getElementType());
}

bool canCast(Type from, Type to) {
  if (from == to || (from.isIndex() && to.isInteger()))
    return true;
  if (isa<FloatType>(from) && isa<FloatType>(to))
    return from.getIntOrFloatBitWidth() != to.getIntOrFloatBitWidth();
  return isComplex(to) ? from.isIntOrFloat() || isComplex(from)
                       : from.isIntOrFloat() && to.isIntOrFloat();
}

/// Some builders of bodies report element types that they cannot take, and the
/// others abort. `types` ends with that of the result.
bool canComputeWith(Operation *op, ArrayRef<Type> types) {
  auto elementwise = dyn_cast<ElementwiseOp>(op);
  StringRef function = elementwise
                           ? stringifyElementwiseKind(elementwise.getKind())
                           : op->getName().stripDialect();
  Type type = types.back();
  // Only the shape of the window matters.
  if (function.starts_with("pooling") && types.size() == 3)
    return canComputeWith(op, {types.front(), type});
  if (function == "select")
    return types.front().isInteger(1) && llvm::all_equal(types.drop_front());
  if (elementwise || function == "powf"
          ? !llvm::all_equal(types)
          : !llvm::all_of(types, [&](Type in) { return canCast(in, type); }))
    return false;
  if (isa<CopyOp, FillOp, TransposeOp, BroadcastOp>(op))
    return true;
  if (function == "powf" || (elementwise && types.size() == 2))
    return isa<FloatType>(type);
  if (function.ends_with("unsigned"))
    return type.isInteger() && !type.isInteger(1);
  if (function.contains("max") || function.contains("min"))
    return type.isIntOrFloat();
  if (type.isInteger(1))
    return function != "sub" && function != "div";
  return type.isIntOrFloat() || isComplex(type);
}

/// Fills `body`, which may be left unfinished on failure.
LogicalResult buildBody(Operation *op, Block &body) {
  SmallVector<Type, 4> types;
  for (Type type : op->getOperandTypes())
    types.push_back(isa<RankedTensorType, MemRefType>(type)
                        ? getElementTypeOrSelf(type)
                        : type);
  auto complain = [&] { return complainOf(op); };
  if (!hasRightNumOperands(cast<LinalgOp>(op)))
    return complain() << "has the wrong number of ins or outs";
  if (!canComputeWith(op, types))
    return complain() << "cannot compute with the element types " << types;
  for (Type type : types)
    body.addArgument(type, op->getLoc());
  ImplicitLocOpBuilder builder(op->getLoc(), op->getContext());
  builder.setInsertionPointToEnd(&body);
  findBodyBuilder(op->getName())(builder, body, op->getAttrs(), complain);
  return success(!body.empty() && isa<YieldOp>(body.back()));
}

/// What the op's verifier assumes of its attributes, if they break that.
const char *findUncheckedNeed(Operation *op) {
  if (auto maps =
          dyn_cast_if_present<ArrayAttr>(op->getAttr("indexing_maps"))) {
    if (maps.size() != op->getNumOperands())
      return "an indexing map for each operand";
    for (AffineMap map : maps.getAsValueRange<AffineMapAttr>())
      if (isa<MatmulOp>(op) && map.getNumResults() == 0)
        return "a result in each indexing map";
  }
  if (auto order = op->getAttrOfType<DenseI64ArrayAttr>("permutation");
      order && order.empty())
    return "a permutation of at least one dimension";
  if (auto added = op->getAttrOfType<DenseI64ArrayAttr>("dimensions"))
    for (int64_t each : added.asArrayRef())
      if (llvm::count(added.asArrayRef(), each) > 1)
        return "each dimension only once";
  return nullptr;
}

/// By what they compute, since a driver hoists constants out of a body.
bool computeAlike(Operation *usual, Operation *found, Block &body) {
  auto areAlike = [&](Value left, Value right) {
    if (auto argument = dyn_cast<BlockArgument>(left))
      return success(right == body.getArgument(argument.getArgNumber()));
    return success(
        right.getDefiningOp() &&
        computeAlike(left.getDefiningOp(), right.getDefiningOp(), body));
  };
  return OperationEquivalence::isEquivalentTo(
      usual, found, areAlike, nullptr, OperationEquivalence::IgnoreLocations);
}

SmallVector<AffineMap> getDefaultMaps(Operation *op) {
  MLIRContext *context = op->getContext();
  if (isa<MatmulOp>(op))
    return MatmulOp::getDefaultIndexingMaps(context);
  if (isa<BatchMatmulOp>(op))
    return BatchMatmulOp::getDefaultIndexingMaps(context);
  if (isa<BatchReduceMatmulOp>(op))
    return BatchReduceMatmulOp::getDefaultIndexingMaps(context);
  if (!isa<ElementwiseOp>(op))
    return {};
  auto out = cast<ShapedType>(op->getOperands().back().getType());
  return ElementwiseOp::getDefaultIndexingMaps(op->getNumOperands(),
                                               out.getRank(), context);
}

bool isPerWindowDim(StringAttr name) {
  return name == "strides" || name == "dilations";
}

/// Only the op's check of the attribute knows how many there are.
Attribute getOnes(OperationName op, StringAttr name) {
  Builder builder(name.getContext());
  FirstError ignored(name.getContext());
  for (size_t count = 1; count <= 3; ++count) {
    Attribute ones = builder.getI64TensorAttr(SmallVector<int64_t>(count, 1));
    NamedAttrList attributes;
    attributes.append(name, ones);
    if (succeeded(op.verifyInherentAttrs(
            attributes, [&] { return emitError(builder.getUnknownLoc()); })))
      return ones;
  }
  return {};
}

} // namespace

bool isStructured(OperationName name) { return name.hasInterface<LinalgOp>(); }

bool hasImpliedBody(OperationName name) { return bool(findBodyBuilder(name)); }

void appendTypesOfOuts(Operation *op, SmallVectorImpl<Type> &types) {
  if (hasPlaceForOuts(op))
    llvm::copy_if(
        cast<DestinationStyleOpInterface>(op).getDpsInits().getTypes(),
        std::back_inserter(types), llvm::IsaPred<TensorType>);
}

LogicalResult completeStructured(Operation *op) {
  auto structured = cast<LinalgOp>(op);
  auto complain = [&] { return complainOf(op); };
  if (!hasPlaceForOuts(op) || structured.getNumDpsInits() == 0)
    return complain() << "has the wrong number of ins or outs";
  for (OpOperand &operand : op->getOpOperands())
    if (Type type = operand.get().getType();
        !isa<RankedTensorType, MemRefType>(type) &&
        (isa<ShapedType>(type) || structured.isDpsInit(&operand)))
      return complain() << "needs a ranked tensor or memref, but got " << type;
  if (!hasImpliedBody(op->getName()))
    return success();

  if (isa<ElementwiseOp>(op) && !op->hasAttr("kind"))
    return complain() << "needs a kind";
  NamedAttrList attributes(op->getAttrDictionary());
  if (failed(op->getName().verifyInherentAttrs(attributes, complain)) ||
      failed(buildBody(op, op->getRegion(0).emplaceBlock())))
    return failure();
  auto name = StringAttr::get(op->getContext(), "indexing_maps");
  if (Attribute maps = getEffectiveAttr(op, name))
    op->setAttr(name, maps);
  if (const char *need = findUncheckedNeed(op))
    return complain() << "needs " << need;
  return success();
}

bool hasUsualBody(Operation *op) {
  FirstError ignored(op->getContext());
  Block usual;
  if (!op->getRegion(0).hasOneBlock() || failed(buildBody(op, usual)))
    return false;
  Block &body = op->getRegion(0).front();
  return !body.empty() && body.getNumArguments() == usual.getNumArguments() &&
         computeAlike(&usual.back(), &body.back(), body) &&
         llvm::all_of(
             body, [](Operation &inner) { return isMemoryEffectFree(&inner); });
}

Attribute getImpliedDefault(Operation *op, StringAttr name) {
  if (isPerWindowDim(name))
    return getOnes(op->getName(), name);
  if (name == "cast")
    return TypeFnAttr::get(op->getContext(), TypeFn::cast_signed);
  if (name == "indexing_maps")
    if (SmallVector<AffineMap> maps = getDefaultMaps(op); !maps.empty())
      return Builder(op).getAffineMapArrayAttr(maps);
  return {};
}

Attribute getEffectiveAttr(Operation *op, StringAttr name) {
  Attribute attr = op->getAttr(name);
  if (!attr)
    return getImpliedDefault(op, name);
  // They may be written as a vector or as a tensor.
  if (auto dense = dyn_cast<DenseIntElementsAttr>(attr);
      dense && isPerWindowDim(name))
    return dense.reshape(RankedTensorType::get(dense.getType().getShape(),
                                               dense.getElementType()));
  return attr;
}

} // namespace ext
