#include "core/traits/buffers.h"

#include "core/traits/traits.h"
#include "mlir/Dialect/Bufferization/IR/BufferizableOpInterface.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace ext {
namespace {

bool hasTensor(TypeRange types) {
  return llvm::any_of(types, llvm::IsaPred<TensorType>);
}

/// What the ops of `built` have made `value` a view of.
Value rootOf(Value value, Block &built) {
  while (auto view = value.getDefiningOp<ViewLikeOpInterface>()) {
    if (!built.findAncestorOpInBlock(*view) || view.getViewDest() != value)
      break;
    value = view.getViewSource();
  }
  return value;
}

std::string labelOf(const BufferUse &use) { return ext::labelOf(*use.operand); }

std::string checkAccesses(Operation *op, Block &built,
                          ArrayRef<BufferUse> uses) {
  if (hasTensor(op->getOperandTypes()) || hasTensor(op->getResultTypes()))
    return format("must build only ops on buffers, but '{0}' has a tensor",
                  op->getName());
  SmallVector<MemoryEffects::EffectInstance> effects;
  if (auto declared = dyn_cast<MemoryEffectOpInterface>(op))
    declared.getEffects(effects);
  for (const MemoryEffects::EffectInstance &effect : effects) {
    if (!effect.getValue())
      continue;
    Value root = rootOf(effect.getValue(), built);
    auto onRoot = llvm::make_filter_range(
        uses, [&](const BufferUse &use) { return use.buffer == root; });
    if (onRoot.empty())
      continue;
    auto undeclared = [&](StringRef verb) {
      return format("built '{0}', which {1} {2}, but the op does not say that "
                    "it {1} that",
                    op->getName(), verb, labelOf(*onRoot.begin()));
    };
    if (isa<MemoryEffects::Free>(effect.getEffect()))
      return format("cannot free {0}", labelOf(*onRoot.begin()));
    if (isa<MemoryEffects::Write>(effect.getEffect()) &&
        llvm::none_of(onRoot, std::mem_fn(&BufferUse::isWritten)))
      return undeclared("writes");
    // It may read back what it has written.
    if (isa<MemoryEffects::Read>(effect.getEffect()) &&
        llvm::none_of(onRoot, [](const BufferUse &use) {
          return use.isRead || use.isWritten;
        }))
      return undeclared("reads");
  }
  return {};
}

bool canStandFor(Type buffer, Type result) {
  auto tensor = dyn_cast<TensorType>(result);
  auto memref = dyn_cast<BaseMemRefType>(buffer);
  if (!tensor || !memref)
    return !tensor && buffer == result;
  return tensor.getElementType() == memref.getElementType() &&
         tensor.hasRank() == memref.hasRank() &&
         (!tensor.hasRank() || tensor.getShape() == memref.getShape());
}

bool isAllocatedIn(Value root, Block &built) {
  auto op = root.getDefiningOp<MemoryEffectOpInterface>();
  auto effect = op && op->getBlock() == &built
                    ? op.getEffectOnValue<MemoryEffects::Allocate>(root)
                    : std::nullopt;
  // A tensor may outlive the stack frame.
  return effect && !isa<SideEffects::AutomaticAllocationScopeResource>(
                       effect->getResource());
}

} // namespace

std::string checkBuffers(Operation *op, Block &built, ArrayRef<BufferUse> uses,
                         ValueRange results,
                         SmallVectorImpl<unsigned> &foreign) {
  std::string problem;
  for (Operation &outermost : built)
    forEachOp(&outermost, [&](Operation *each) {
      if (problem.empty())
        problem = checkAccesses(each, built, uses);
    });
  if (!problem.empty())
    return problem;
  if (results.size() != op->getNumResults())
    return format("must return {0}, but returned {1}",
                  counted(op->getNumResults(), "value"), results.size());

  llvm::SmallPtrSet<Value, 2> taken;
  for (auto [result, buffer] : llvm::zip(op->getResults(), results)) {
    unsigned number = result.getResultNumber();
    if (!canStandFor(buffer.getType(), result.getType()))
      return format("cannot return {0} for result #{1}, which is {2}",
                    buffer.getType(), number, result.getType());
    Value root = rootOf(buffer, built);
    bool isDeclared = false;
    for (const BufferUse &use : uses) {
      if (!llvm::is_contained(use.aliases, result))
        continue;
      if (use.isUpdate && buffer != use.buffer)
        return format("must return the buffer of {0} for result #{1}, since "
                      "the op writes that operand and the result aliases it",
                      labelOf(use), number);
      isDeclared |= root == use.buffer;
    }
    if (isa<TensorType>(result.getType()) && !isDeclared &&
        !(isAllocatedIn(root, built) && taken.insert(root).second))
      foreign.push_back(number);
  }
  return {};
}

Value copyBuffer(OpBuilder &builder, Value buffer,
                 const bufferization::BufferizationOptions &options) {
  Location location = buffer.getLoc();
  auto type = dyn_cast<MemRefType>(buffer.getType());
  if (!type) {
    emitError(location, "bufferize returned an unranked buffer that is neither "
                        "new nor a declared alias, so it cannot be copied");
    return {};
  }
  SmallVector<Value> sizes;
  for (int64_t dim = 0; dim < type.getRank(); ++dim)
    if (type.isDynamicDim(dim))
      sizes.push_back(memref::DimOp::create(builder, location, buffer, dim));
  FailureOr<Value> copy = options.createAlloc(
      builder, location, MemRefType::Builder(type).setLayout({}), sizes);
  return succeeded(copy) && succeeded(options.createMemCpy(builder, location,
                                                           buffer, *copy))
             ? *copy
             : Value();
}

bool passesTensorsToRegions(Operation *op) {
  for (Region &region : op->getRegions())
    for (Block &block : region)
      if (Operation *end = findTerminator(block);
          hasTensor(block.getArgumentTypes()) ||
          (end && hasTensor(end->getOperandTypes())))
        return true;
  return false;
}

} // namespace ext
