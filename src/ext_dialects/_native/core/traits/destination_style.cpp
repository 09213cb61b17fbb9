#include "core/traits/destination_style.h"

#include "core/runtime/diagnostics.h"
#include "core/traits/traits.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Action.h"
#include "mlir/IR/IRMapping.h"

namespace ext {
namespace {

Operation *copyWith(Operation *op, ValueRange operands) {
  SmallVector<Type, 2> types;
  for (OpOperand &init : getInits(op))
    if (Type type = operands[init.getOperandNumber()].getType();
        isa<TensorType>(type))
      types.push_back(type);
  unsigned numTied =
      llvm::count_if(op->getResultTypes(), llvm::IsaPred<TensorType>);
  int32_t numLost = numTied - types.size();
  llvm::append_range(types, op->getResults().drop_front(numTied).getTypes());

  Operation *copy = Operation::create(
      op->getLoc(), op->getName(), types, operands, op->getRawDictionaryAttrs(),
      op->getPropertiesStorage(), op->getSuccessors(), op->getNumRegions());
  StringRef name = "resultSegmentSizes";
  if (auto old = numLost ? op->getAttrOfType<DenseI32ArrayAttr>(name)
                         : DenseI32ArrayAttr()) {
    SmallVector<int32_t> sizes(old.asArrayRef());
    for (int32_t &size : sizes) {
      int32_t lost = std::min(size, numLost);
      size -= lost;
      numLost -= lost;
    }
    copy->setAttr(name, DenseI32ArrayAttr::get(op->getContext(), sizes));
  }
  IRMapping mapping;
  for (auto [from, to] : llvm::zip(op->getRegions(), copy->getRegions()))
    from.cloneInto(&to, mapping);
  return copy;
}

/// Tells no listener.
Operation *insertIfValid(OpBuilder &builder, Operation *op, ValueRange operands,
                         std::string &error) {
  Operation *copy = copyWith(op, operands);
  builder.getInsertionBlock()->getOperations().insert(
      builder.getInsertionPoint(), copy);
  FirstError first(op->getContext());
  if (succeeded(copy->getName().verifyInvariants(copy)) &&
      succeeded(copy->getName().verifyRegionInvariants(copy)))
    return copy;
  error = first.text();
  copy->erase();
  return nullptr;
}

/// A view with the layout that all others of its shape can be cast to.
Value withAnyLayout(OpBuilder &builder, Value value) {
  auto type = dyn_cast<MemRefType>(value.getType());
  if (!type || !type.isStrided())
    return value;
  auto layout = StridedLayoutAttr::get(
      type.getContext(), ShapedType::kDynamic,
      SmallVector<int64_t>(type.getRank(), ShapedType::kDynamic));
  MemRefType general = MemRefType::Builder(type).setLayout(layout);
  return builder.createOrFold<memref::CastOp>(value.getLoc(), general, value);
}

} // namespace

Segment findInits(Operation *op) {
  const DynamicOpDefinition &definition = *DynamicOpDefinition::lookup(op);
  const auto *style = definition.findState<DestinationStyle>();
  if (style &&
      definition.hasFixedLayout(FieldKind::Operand, op->getNumOperands()))
    return {style->first->index, style->last->index + 1 - style->first->index};
  std::optional<Segment> first, last;
  if (!style || !(first = definition.getSegment(op, *style->first)) ||
      !(last = definition.getSegment(op, *style->last)))
    return {};
  return {first->start, last->start + last->size - first->start};
}

MutableOperandRange getInits(Operation *op) {
  // Only the range of one field can change its length.
  if (const auto &style = *findState<DestinationStyle>(op);
      style.first == style.last && style.first->arity != Arity::Single)
    return getOperands(op, style.first);
  Segment inits = findInits(op);
  return MutableOperandRange(op, inits.start, inits.size);
}

Operation *remake(OpBuilder &builder, Operation *op, ValueRange operands,
                  std::string &error) {
  Operation *copy = insertIfValid(builder, op, operands, error);
  // The op may want one type of operands whose buffers differ in layout.
  if (!copy && llvm::any_of(operands.getTypes(), llvm::IsaPred<MemRefType>)) {
    auto general = llvm::map_to_vector(
        operands, [&](Value value) { return withAnyLayout(builder, value); });
    std::string ignored;
    copy = insertIfValid(builder, op, general, ignored);
  }
  if (copy)
    notifyInserted(builder, copy);
  return copy;
}

bool wouldFoldCastBadly(const tracing::Action &action, Operation *op) {
  if (!findState<DestinationStyle>(op) ||
      !tensor::hasFoldableTensorCastOperand(op))
    return false;
  // An action tells of its pattern only in its text.
  std::string text;
  llvm::raw_string_ostream stream(text);
  action.print(stream);
  if (!StringRef(text).ends_with("FoldTensorCastProducerOp"))
    return false;
  auto operands = llvm::map_to_vector(op->getOperands(), [](Value operand) {
    auto cast = operand.getDefiningOp<tensor::CastOp>();
    return tensor::canFoldIntoConsumerOp(cast) ? cast.getOperand() : operand;
  });
  OpBuilder builder(op);
  Operation *trial = insertIfValid(builder, op, operands, text);
  if (trial)
    trial->erase();
  return !trial;
}

} // namespace ext
