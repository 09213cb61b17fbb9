#include "core/traits/fusion.h"

#include "core/runtime/run.h"
#include "core/traits/destination_style.h"
#include "mlir/Interfaces/LoopLikeInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "mlir/Interfaces/ValueBoundsOpInterface.h"

namespace ext {
namespace {

using Bounds = ValueBoundsConstraintSet;

/// Null unless `value` is an argument that its loop carries.
LoopLikeOpInterface carrierOf(Value value) {
  auto argument = dyn_cast<BlockArgument>(value);
  auto loop =
      argument ? dyn_cast<LoopLikeOpInterface>(ownerOf(argument)) : nullptr;
  return loop && llvm::is_contained(loop.getRegionIterArgs(), argument)
             ? loop
             : nullptr;
}

llvm::SetVector<Value> sourcesOf(ArrayRef<OpFoldResult> offsets) {
  llvm::SetVector<Value> sources;
  for (OpFoldResult offset : offsets)
    if (auto value = dyn_cast<Value>(offset))
      sources.insert(value);
  for (size_t i = 0; i < sources.size(); ++i)
    if (Operation *op = sources[i].getDefiningOp())
      for (Value operand : op->getOperands())
        if (operand.getType().isIndex())
          sources.insert(operand);
  return sources;
}

Bounds::Variable endOf(const Tile &tile, unsigned dim, MLIRContext *context) {
  AffineExpr sum = getAffineDimExpr(0, context) + getAffineDimExpr(1, context);
  return {AffineMap::get(2, 0, sum),
          ArrayRef<Bounds::Variable>{tile.offsets[dim], tile.sizes[dim]}};
}

} // namespace

bool hasEffectsInTheWay(Operation *producer) {
  if (isMemoryEffectFree(producer))
    return false;
  if (!wouldOpBeTriviallyDead(producer))
    Run::failCurrent(format("cannot fuse {0}: its effects would be repeated",
                            describe(producer)));
  return true;
}

bool wouldClobberCarried(Operation *producer, unsigned result, Block *body,
                         ArrayRef<OpFoldResult> offsets) {
  OpOperand &init = getInits(producer)[result];
  if (init.get().getParentBlock() != body || !carrierOf(init.get()))
    return false;
  for (OpOperand &operand : producer->getOpOperands())
    if (&operand != &init && operand.get() == init.get() &&
        !goInStep(producer, {&operand, &init}))
      return true;

  SmallVector<LoopLikeOpInterface, 4> loops;
  Value carried = init.get();
  while (LoopLikeOpInterface loop = carrierOf(carried)) {
    loops.push_back(loop);
    OpOperand *first = loop.getTiedLoopInit(cast<BlockArgument>(carried));
    if (!first)
      break;
    carried = first->get();
  }
  // Outer loops are the driver's only if they start from the producer's result.
  if (Operation *start = carried.getDefiningOp();
      !start || start->getName() != producer->getName())
    loops.truncate(1);
  llvm::SetVector<Value> sources = sourcesOf(offsets);
  return llvm::any_of(loops, [&](LoopLikeOpInterface loop) {
    auto counters = loop.getLoopInductionVars();
    return !counters || !llvm::all_of(*counters, [&](Value counter) {
      return sources.contains(counter);
    });
  });
}

std::optional<bool> covers(const Tile &made, const Tile &part, Value whole) {
  std::optional<bool> answer = true;
  for (unsigned dim = 0; dim < part.sizes.size(); ++dim) {
    if (isEqualConstantIntOrValue(made.offsets[dim], part.offsets[dim]) &&
        isEqualConstantIntOrValue(made.sizes[dim], part.sizes[dim]))
      continue;
    if (isZeroInteger(made.offsets[dim]) &&
        isWhole(made.sizes[dim], whole, dim))
      continue;
    Bounds::Variable end = endOf(made, dim, whole.getContext()),
                     wanted = endOf(part, dim, whole.getContext());
    if (Bounds::compare(made.offsets[dim], Bounds::GT, part.offsets[dim]) ||
        Bounds::compare(end, Bounds::LT, wanted))
      return false;
    if (!Bounds::compare(made.offsets[dim], Bounds::LE, part.offsets[dim]) ||
        !Bounds::compare(end, Bounds::GE, wanted))
      answer.reset();
  }
  return answer;
}

} // namespace ext
