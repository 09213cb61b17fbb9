#include "core/traits/tiles.h"

#include "core/traits/destination_style.h"
#include "core/traits/traits.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Interfaces/ValueBoundsOpInterface.h"

namespace ext {
namespace {

/// Nothing for what has no rank. Far quicker than asking a ShapedType.
std::optional<ArrayRef<int64_t>> sizesOf(Value value) {
  if (auto tensor = dyn_cast<RankedTensorType>(value.getType()))
    return tensor.getShape();
  if (auto memref = dyn_cast<MemRefType>(value.getType()))
    return memref.getShape();
  return std::nullopt;
}

/// A vector is one too.
bool isScalar(Value value) {
  return !isa<TensorType, BaseMemRefType>(value.getType());
}

} // namespace

bool isWhole(OpFoldResult size, Value source, unsigned dim) {
  int64_t extent = (*sizesOf(source))[dim];
  if (ShapedType::isStatic(extent) && isa<Attribute>(size))
    return isConstantIntValue(size, extent);
  return ValueBoundsConstraintSet::compare(size, ValueBoundsConstraintSet::EQ,
                                           {source, int64_t(dim)});
}

LoopNest::LoopNest(Operation *op) : op(op), loopsOf(op->getNumOperands()) {
  const DynamicOpDefinition &definition = *DynamicOpDefinition::lookup(op);
  const Lettering &lettering = *definition.findState<Lettering>();
  if (!(error = definition.explainLayout(op)).empty())
    return;
  auto operandsOf = [&](const Spelling &spelling) {
    Segment segment = *definition.getSegment(op, *spelling.operand);
    return op->getOpOperands().slice(segment.start, segment.size);
  };

  // The first operand with an ellipsis says how long that is.
  std::optional<int64_t> numElided;
  for (const Spelling &spelling : lettering.spellings)
    if (llvm::any_of(spelling.letters, [&](std::optional<unsigned> letter) {
          return letter && lettering.letters[*letter].isEllipsis;
        }))
      for (OpOperand &operand : operandsOf(spelling))
        if (auto sizes = sizesOf(operand.get()); sizes && !numElided)
          numElided = std::max<int64_t>(
              0, int64_t(sizes->size()) + 1 - int64_t(spelling.letters.size()));

  SmallVector<unsigned, 4> starts;
  for (const Letter &letter : lettering.letters) {
    starts.push_back(loops.size());
    loops.append(letter.isEllipsis ? numElided.value_or(0) : 1, {&letter});
  }
  starts.push_back(loops.size());
  for (const Spelling &spelling : lettering.spellings)
    for (OpOperand &operand : operandsOf(spelling))
      if (std::string problem = bind(spelling, operand, starts);
          !problem.empty()) {
        error = labelOf(operand) + problem;
        return;
      }
  for (auto [operand, own] : llvm::zip(op->getOpOperands(), loopsOf))
    if (Value value = operand.get(); own.empty() && !isScalar(value) &&
                                     sizesOf(value) != ArrayRef<int64_t>())
      error = format("{0} is {1}, but TilingInterface has no letters for it",
                     labelOf(operand), value.getType());
}

std::string LoopNest::bind(const Spelling &spelling, OpOperand &operand,
                           ArrayRef<unsigned> starts) {
  std::optional<ArrayRef<int64_t>> sizes = sizesOf(operand.get());
  if (!sizes && isScalar(operand.get()))
    return {};
  auto &own = loopsOf[operand.getOperandNumber()];
  for (std::optional<unsigned> letter : spelling.letters) {
    if (!letter)
      own.emplace_back();
    else
      for (unsigned loop = starts[*letter]; loop < starts[*letter + 1]; ++loop)
        own.push_back(loop);
  }
  if (!sizes)
    return format(" must be ranked for TilingInterface, but is {0}",
                  operand.get().getType());
  if (sizes->size() != own.size())
    return format(" must have rank {0}, as TilingInterface says, but is {1}",
                  own.size(), operand.get().getType());
  for (auto [dim, index] : llvm::enumerate(own)) {
    if (!index)
      continue;
    Loop &loop = loops[*index];
    int64_t size = (*sizes)[dim];
    if (!loop.source ||
        (ShapedType::isDynamic(loop.size) && ShapedType::isStatic(size)))
      loop = {loop.letter, operand.get(), unsigned(dim), size};
    else if (ShapedType::isStatic(size) && size != loop.size)
      return format(" has size {0} in dimension '{1}', which is {2} elsewhere",
                    size, loop.letter->name, loop.size);
  }
  return {};
}

SmallVector<utils::IteratorType> LoopNest::getIteratorTypes() const {
  return llvm::map_to_vector(loops, [](const Loop &loop) {
    return loop.letter->cut == Cut::Freely ? utils::IteratorType::parallel
                                           : utils::IteratorType::reduction;
  });
}

OpFoldResult LoopNest::getSize(OpBuilder &builder, const Loop &loop) const {
  if (ShapedType::isStatic(loop.size))
    return builder.getIndexAttr(loop.size);
  return ext::getSize(builder, op->getLoc(), loop.source, loop.dim);
}

SmallVector<OpFoldResult> LoopNest::getSizes(OpBuilder &builder) const {
  return llvm::map_to_vector(loops, [&](const Loop &loop) -> OpFoldResult {
    return getSize(builder, loop);
  });
}

SmallVector<bool> LoopNest::findCuts(Tile &tile) const {
  SmallVector<bool> isCut;
  for (auto [loop, offset, size] : llvm::zip(loops, tile.offsets, tile.sizes)) {
    bool isAll = isa<Attribute>(size) && isConstantIntValue(size, loop.size);
    // A loop that runs once cuts nothing.
    if (isAll && isa<Value>(offset) && loop.letter->cut != Cut::Freely)
      offset = Builder(op->getContext()).getIndexAttr(0);
    isCut.push_back(isa<Value>(offset) || !isZeroInteger(offset) ||
                    (ShapedType::isStatic(loop.size) && !isAll));
  }
  return isCut;
}

std::string LoopNest::checkCuts(ArrayRef<bool> isCut) const {
  for (auto [index, loop] : llvm::enumerate(loops))
    if (isCut[index] && loop.letter->cut == Cut::Never)
      return format("dimension '{0}' is neither parallel nor a reduction, so "
                    "tile size #{1} must be 0",
                    loop.letter->name, index);
  return {};
}

Tile LoopNest::getPart(OpBuilder &builder, OpOperand &operand,
                       const Tile &tile) const {
  Tile part;
  for (auto [dim, loop] :
       llvm::enumerate(loopsOf[operand.getOperandNumber()])) {
    part.offsets.push_back(loop ? tile.offsets[*loop]
                                : builder.getIndexAttr(0));
    part.sizes.push_back(
        loop ? tile.sizes[*loop]
             : ext::getSize(builder, op->getLoc(), operand.get(), dim));
  }
  return part;
}

std::optional<Tile> LoopNest::getTileFor(OpBuilder &builder, OpOperand &init,
                                         const Tile &part,
                                         SmallVectorImpl<bool> &isCut) const {
  const auto &own = loopsOf[init.getOperandNumber()];
  auto isFree = [&](std::optional<unsigned> loop) {
    return loop && loops[*loop].letter->cut == Cut::Freely;
  };
  // Each later part would compute the whole again, from an init that the
  // earlier ones may have overwritten.
  for (auto [loop, offset] : llvm::zip(own, part.offsets))
    if (!isFree(loop) && !isZeroInteger(offset))
      return std::nullopt;

  Tile tile;
  tile.offsets.assign(loops.size(), builder.getIndexAttr(0));
  tile.sizes.resize(loops.size());
  isCut.assign(loops.size(), false);
  for (auto [dim, loop, offset, size] :
       llvm::enumerate(own, part.offsets, part.sizes)) {
    if (!loop)
      continue;
    bool isAll = isZeroInteger(offset) && isWhole(size, init.get(), dim);
    if (!isAll && !isFree(loop))
      continue;
    tile.offsets[*loop] = offset;
    tile.sizes[*loop] = size;
    isCut[*loop] = !isAll;
  }
  for (auto [loop, size] : llvm::zip(loops, tile.sizes))
    if (!size)
      size = getSize(builder, loop);
  return tile;
}

FailureOr<TilingResult> LoopNest::build(OpBuilder &builder, const Tile &tile,
                                        ArrayRef<bool> isCut) const {
  TilingResult result;
  SmallVector<Value> operands;
  for (OpOperand &operand : op->getOpOperands()) {
    // Fusion would compute all of a sliced input again for each tile.
    if (!isInit(operand) &&
        llvm::none_of(loopsOf[operand.getOperandNumber()],
                      [&](auto loop) { return loop && isCut[*loop]; })) {
      operands.push_back(operand.get());
      continue;
    }
    Operation *slice = createSlice(builder, op->getLoc(), operand.get(),
                                   getPart(builder, operand, tile));
    if (!slice)
      return op->emitOpError("cannot be tiled: there are no slices of ")
             << operand.get().getType();
    result.generatedSlices.push_back(slice);
    operands.push_back(slice->getResult(0));
  }
  std::string reason;
  Operation *tiled = remake(builder, op, operands, reason);
  if (!tiled)
    return op->emitOpError("is not valid on a tile: ") << reason;
  result.tiledOps = {tiled};
  llvm::append_range(result.tiledValues, tiled->getResults());
  return result;
}

bool goInStep(Operation *op, ArrayRef<OpOperand *> operands) {
  if (!findState<Lettering>(op))
    return false;
  LoopNest nest(op);
  return nest.error.empty() &&
         llvm::all_of(
             nest.loops,
             [](auto &loop) { return loop.letter->cut == Cut::Freely; }) &&
         llvm::all_of(operands, [&](OpOperand *operand) {
           const auto &own = nest.loopsOf[operand->getOperandNumber()];
           return own.size() == nest.loops.size() &&
                  !llvm::is_contained(own, std::nullopt) &&
                  own == nest.loopsOf[operands.front()->getOperandNumber()];
         });
}

Operation *createSlice(OpBuilder &builder, Location location, Value source,
                       const Tile &part) {
  SmallVector<OpFoldResult> strides(part.sizes.size(), builder.getIndexAttr(1));
  if (isa<RankedTensorType>(source.getType()))
    return tensor::ExtractSliceOp::create(builder, location, source,
                                          part.offsets, part.sizes, strides);
  auto type = dyn_cast<MemRefType>(source.getType());
  if (!type || !type.isStrided())
    return nullptr;
  return memref::SubViewOp::create(builder, location, source, part.offsets,
                                   part.sizes, strides);
}

OpFoldResult getSize(OpBuilder &builder, Location location, Value source,
                     unsigned dim) {
  return isa<TensorType>(source.getType())
             ? tensor::getMixedSize(builder, location, source, dim)
             : memref::getMixedSize(builder, location, source, dim);
}

} // namespace ext
