// TilingInterface, from an op's letters or from its methods.
#include "bindings/traits/indices.h"
#include "bindings/traits/trait.h"
#include "core/runtime/memo.h"
#include "core/traits/destination_style.h"
#include "core/traits/fusion.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

#include <nanobind/stl/vector.h>

namespace ext {
namespace {

using IteratorTypes = SmallVector<utils::IteratorType>;

struct Methods {
  CallbackRef iteratorTypes, domain, tile, position, tileForResult, scalar;
  /// By attributes and types. MLIR aborts if two answers differ in length.
  mutable Memo<std::pair<Attribute, Type>, std::optional<IteratorTypes>> known;
};

/// MLIR cannot be told that an op has no answer, and aborts if no loop is cut.
/// So such an op has more loops than anyone tiles, and fails on its tile.
constexpr unsigned numLoopsAfterFailure = 64;

Type typeOfPart(Value whole, const Tile &part) {
  return tensor::ExtractSliceOp::inferResultType(
      cast<RankedTensorType>(whole.getType()), part.sizes);
}

/// One question about one op.
class Tiler {
public:
  explicit Tiler(Operation *op) : op(op), methods(*findState<Methods>(op)) {
    if (findState<Lettering>(op) && !nest.emplace(op).error.empty())
      problem = std::exchange(nest, std::nullopt)->error;
  }

  IteratorTypes getIteratorTypes() {
    if (nest)
      return nest->getIteratorTypes();
    return (problem.empty() ? askIteratorTypes() : std::nullopt)
        .value_or(IteratorTypes(numLoopsAfterFailure));
  }

  SmallVector<OpFoldResult> getSizes(OpBuilder &builder) {
    if (nest)
      return nest->getSizes(builder);
    size_t count = getIteratorTypes().size();
    SmallVector<OpFoldResult> sizes;
    if (!problem.empty() ||
        !Scratch::build(*methods.domain, op, builder, [&](Scratch &scratch) {
          sizes = toIndices(scratch, scratch.call(), count, "its result");
        }))
      sizes.assign(count, builder.getIndexAttr(1));
    return sizes;
  }

  /// For a driver that has just made the loops.
  FailureOr<TilingResult> tileInLoops(OpBuilder &builder, Tile tile) {
    auto isCut = nest ? nest->findCuts(tile)
                      : llvm::map_to_vector(tile.offsets, [](auto offset) {
                          return !isZeroInteger(offset);
                        });
    if (nest)
      problem = nest->checkCuts(isCut);
    std::optional<size_t> reduction;
    for (auto [index, type] : llvm::enumerate(getIteratorTypes()))
      if (index < isCut.size() && isCut[index] &&
          type != utils::IteratorType::parallel)
        reduction = index;
    if (reduction && problem.empty() &&
        isa<scf::ForallOp>(builder.getInsertionBlock()->getParentOp()))
      problem = format("loop #{0} is a reduction, whose tiles cannot run in "
                       "parallel; use tile_using_for",
                       *reduction);
    FailureOr<TilingResult> tiled = build(builder, tile, isCut);
    // `fuse` would have an init's producer start the sum afresh in each tile.
    if (succeeded(tiled) && reduction)
      llvm::erase_if(tiled->generatedSlices, [&](Operation *slice) {
        return llvm::is_contained(OperandRange(getInits(op)),
                                  slice->getOperand(0));
      });
    return tiled;
  }

  std::optional<Tile> getPosition(OpBuilder &builder, unsigned result,
                                  Tile tile) {
    if (nest && !methods.position) {
      nest->findCuts(tile);
      return nest->getPart(builder, getInits(op)[result], tile);
    }
    auto type = cast<RankedTensorType>(op->getResult(result).getType());
    std::optional<Tile> part;
    bool returned =
        problem.empty() &&
        Scratch::build(*methods.position, op, builder, [&](Scratch &scratch) {
          part = toTile(scratch, call(scratch, tile, result), type.getRank());
          checkInside(*part, type);
        });
    return returned ? part : std::nullopt;
  }

  /// Nothing if the op cannot make that part by itself.
  std::optional<Tile> getTileFor(OpBuilder &builder, unsigned result,
                                 const Tile &part,
                                 SmallVectorImpl<bool> &isCut) {
    if (!hasOnlyTiledResults())
      return std::nullopt;
    // The letters cannot know what a position method does.
    if (!methods.tileForResult)
      return nest && !methods.position
                 ? nest->getTileFor(builder, getInits(op)[result], part, isCut)
                 : std::nullopt;
    size_t count = getIteratorTypes().size();
    isCut.assign(count, true);
    std::optional<Tile> tile;
    bool returned = Scratch::build(
        *methods.tileForResult, op, builder, [&](Scratch &scratch) {
          if (nb::object answer = call(scratch, part, result);
              !answer.is_none())
            tile = toTile(scratch, answer, count);
        });
    return returned ? tile : std::nullopt;
  }

  /// For a driver that fuses the op into the loops of a user.
  FailureOr<TilingResult> tileAsProducer(OpBuilder &builder, unsigned result,
                                         const Tile &part) {
    if (!hasOnlyTiledResults() || hasEffectsInTheWay(op) ||
        wouldClobberCarried(op, result, builder.getInsertionBlock(),
                            part.offsets))
      return failure();
    SmallVector<bool> isCut;
    std::optional<Tile> tile = getTileFor(builder, result, part, isCut), made;
    if (!tile || !(made = getPosition(builder, result, *tile)))
      return failure();
    std::optional<bool> isEnough =
        methods.tileForResult ? covers(*made, part, getInits(op)[result].get())
                              : true;
    if (isEnough == false)
      Run::failCurrent(
          format("get_iteration_domain_tile_from_result_tile of {0} gave a "
                 "tile that makes less than was asked for",
                 describe(op)));
    FailureOr<TilingResult> tiled = isEnough == true
                                        ? build(builder, *tile, isCut)
                                        : FailureOr<TilingResult>();
    if (failed(tiled))
      return failure();
    Value value = tiled->tiledValues[result];
    if (!isEqualConstantIntOrValueArray(made->offsets, part.offsets) ||
        !isEqualConstantIntOrValueArray(made->sizes, part.sizes) ||
        value.getType() != typeOfPart(op->getResult(result), part))
      value = createSlice(
                  builder, op->getLoc(), value,
                  {subtract(builder, op->getLoc(), part.offsets, made->offsets),
                   part.sizes})
                  ->getResult(0);
    tiled->tiledValues = {value};
    return tiled;
  }

  LogicalResult buildScalar(OpBuilder &builder, ValueRange counters) {
    if (!methods.scalar)
      return op->emitOpError("needs a method generate_scalar_implementation "
                             "to be lowered to loops");
    return success(
        Scratch::build(*methods.scalar, op, builder,
                       [&](Scratch &scratch) { scratch.call(counters); }));
  }

private:
  template <typename... Before>
  static nb::object call(Scratch &scratch, const Tile &tile, Before... before) {
    return scratch.call(before..., wrapIndices(scratch.context, tile.offsets),
                        wrapIndices(scratch.context, tile.sizes));
  }

  bool hasOnlyTiledResults() {
    return llvm::all_of(op->getResultTypes(), llvm::IsaPred<RankedTensorType>);
  }

  std::optional<IteratorTypes> askIteratorTypes() {
    auto signature = FunctionType::get(op->getContext(), op->getOperandTypes(),
                                       op->getResultTypes());
    return methods.known.get({op->getAttrDictionary(), signature}, [&] {
      IteratorTypes types;
      methods.iteratorTypes->invoke(op, [&](nb::handle fn,
                                            CallbackFrame &frame) {
        Named what{"its result"};
        forEachItem(ran(fn(wrapOp(frame.context, op))), what, "a list",
                    [&](nb::handle item) {
                      auto type =
                          utils::symbolizeIteratorType(nb::str(item).c_str());
                      if (!type)
                        refuse(format("a loop is 'parallel' or 'reduction', "
                                      "but it returned {0}",
                                      nb::repr(item).c_str()));
                      types.push_back(*type);
                    });
        if (types.empty())
          refuse("it must return at least one loop");
      });
      return std::optional(types);
    });
  }

  FailureOr<TilingResult> build(OpBuilder &builder, const Tile &tile,
                                ArrayRef<bool> isCut) {
    if (Run::currentHasFailed())
      return failure();
    if (!hasOnlyTiledResults())
      problem = "it has a result that is no ranked tensor";
    if (!problem.empty())
      return op->emitOpError("cannot be tiled: ") << problem;
    return methods.tile ? callTile(builder, tile)
                        : nest->build(builder, tile, isCut);
  }

  FailureOr<TilingResult> callTile(OpBuilder &builder, const Tile &tile) {
    SmallVector<Type> types;
    for (OpResult result : op->getResults()) {
      auto part = getPosition(builder, result.getResultNumber(), tile);
      if (!part)
        return failure();
      types.push_back(typeOfPart(result, *part));
    }
    TilingResult tiled;
    if (!Scratch::build(*methods.tile, op, builder, [&](Scratch &scratch) {
          nb::object answer = call(scratch, tile);
          if (answer.is_none())
            refuse("it must return the op or the values of the tile, but "
                   "returned None; raise an exception to refuse a tile");
          tiled.tiledValues = scratch.toValues(answer, Named{"its result"});
          checkTypes(ValueRange(tiled.tiledValues).getTypes(), types);
          if (scratch.getBlock().empty())
            refuse("it must build the ops of the tile, but built none");
          Value first = types.empty() ? Value() : tiled.tiledValues.front();
          tiled.tiledOps = {first && scratch.isNew(first)
                                ? first.getDefiningOp()
                                : &scratch.getBlock().back()};
          for (Operation &each : scratch.getBlock())
            if (isa<tensor::ExtractSliceOp>(each) &&
                !scratch.isNew(each.getOperand(0)))
              tiled.generatedSlices.push_back(&each);
        }))
      return failure();
    return tiled;
  }

  static void checkInside(const Tile &part, RankedTensorType type) {
    for (auto [offset, size, extent] :
         llvm::zip(part.offsets, part.sizes, type.getShape()))
      if (int64_t end = getConstantIntValue(offset).value_or(0) +
                        getConstantIntValue(size).value_or(0);
          ShapedType::isStatic(extent) && end > extent)
        refuse(format("the part reaches {0}, which is outside {1}", end, type));
  }

  static void checkTypes(TypeRange found, TypeRange expected) {
    if (found.size() != expected.size())
      refuse(format("it must return {0}, but returned {1}",
                    counted(expected.size(), "value"), found.size()));
    for (auto [index, type] : llvm::enumerate(found))
      if (type != expected[index])
        refuse(format("the tile of result #{0} must be {1}, but is {2}", index,
                      expected[index], type));
  }

  Operation *op;
  const Methods &methods;
  std::optional<LoopNest> nest;
  std::string problem;
};

/// MLIR leaves its new loops behind when a tile fails, with no terminators.
void closeLoops(OpBuilder &builder) {
  for (Block *block = builder.getInsertionBlock();;) {
    auto loop = dyn_cast<scf::ForOp>(block->getParentOp());
    if (!loop || (!block->empty() && isa<scf::YieldOp>(block->back())))
      return;
    OpBuilder atEnd = OpBuilder::atBlockEnd(block);
    scf::YieldOp::create(atEnd, loop.getLoc(), loop.getRegionIterArgs());
    block = loop->getBlock();
  }
}

using Indices = ArrayRef<OpFoldResult>;

Tile tileOf(Indices offsets, Indices sizes) {
  return {llvm::to_vector(offsets), llvm::to_vector(sizes)};
}

LogicalResult unpack(std::optional<Tile> tile,
                     SmallVectorImpl<OpFoldResult> &offsets,
                     SmallVectorImpl<OpFoldResult> &sizes) {
  if (!tile)
    return failure();
  offsets.assign(tile->offsets);
  sizes.assign(tile->sizes);
  return success();
}

struct TilingView : View<TilingView, TilingInterface::Trait> {
  using View::View;

  IteratorTypes getLoopIteratorTypes() {
    return Tiler(*this).getIteratorTypes();
  }
  SmallVector<Range> getIterationDomain(OpBuilder &builder) {
    OpFoldResult zero = builder.getIndexAttr(0), one = builder.getIndexAttr(1);
    return llvm::map_to_vector(Tiler(*this).getSizes(builder), [&](auto size) {
      return Range{zero, size, one};
    });
  }
  FailureOr<TilingResult>
  getTiledImplementation(OpBuilder &builder, Indices offsets, Indices sizes) {
    auto tiled = Tiler(*this).tileInLoops(builder, tileOf(offsets, sizes));
    if (failed(tiled))
      closeLoops(builder);
    return tiled;
  }
  LogicalResult getResultTilePosition(OpBuilder &builder, unsigned result,
                                      Indices offsets, Indices sizes,
                                      SmallVector<OpFoldResult> &partOffsets,
                                      SmallVector<OpFoldResult> &partSizes) {
    auto part =
        Tiler(*this).getPosition(builder, result, tileOf(offsets, sizes));
    if (!part)
      closeLoops(builder);
    return unpack(part, partOffsets, partSizes);
  }
  FailureOr<TilingResult> generateResultTileValue(OpBuilder &builder,
                                                  unsigned result,
                                                  Indices offsets,
                                                  Indices sizes) {
    return Tiler(*this).tileAsProducer(builder, result, tileOf(offsets, sizes));
  }
  LogicalResult getIterationDomainTileFromResultTile(
      OpBuilder &builder, unsigned result, Indices offsets, Indices sizes,
      SmallVectorImpl<OpFoldResult> &tileOffsets,
      SmallVectorImpl<OpFoldResult> &tileSizes) {
    SmallVector<bool> isCut;
    return unpack(
        Tiler(*this).getTileFor(builder, result, tileOf(offsets, sizes), isCut),
        tileOffsets, tileSizes);
  }
  LogicalResult generateScalarImplementation(OpBuilder &builder, Location,
                                             ValueRange counters) {
    return Tiler(*this).buildScalar(builder, counters);
  }
};

void addTiling(OpDefinitionHandle &op, std::optional<Lettering> lettering) {
  Methods &methods = op->getState<Methods>();
  methods.iteratorTypes = op.method("get_loop_iterator_types");
  methods.domain = op.method("get_iteration_domain");
  methods.tile = op.method("get_tiled_implementation");
  methods.position = op.method("get_result_tile_position");
  methods.tileForResult =
      op.method("get_iteration_domain_tile_from_result_tile");
  methods.scalar = op.method("generate_scalar_implementation");
  op->addInterface<TilingInterface::Model<TilingView>>();
  if (!lettering)
    return;
  op->getState<Lettering>() = std::move(*lettering);
  addStructuralVerifier(*op, [](Operation *op) -> LogicalResult {
    std::string error = LoopNest(op).error;
    return error.empty() ? success() : op->emitOpError(error);
  });
}

Exports exports("traits", [](nb::module_ &m) {
  bindEnum<Cut>(m, "Cut");
  nb::class_<Letter>(m, "Letter")
      .def(nb::init<std::string, Cut, bool>(), "name"_a, "cut"_a,
           "is_ellipsis"_a);
  nb::class_<Spelling>(m, "Spelling")
      .def(nb::init<const Field *, std::vector<std::optional<unsigned>>>(),
           "operand"_a, "letters"_a);
  nb::class_<Lettering>(m, "Lettering")
      .def(nb::init<std::vector<Letter>, std::vector<Spelling>>(), "letters"_a,
           "spellings"_a);
  m.def("tiling", addTiling, "op"_a, "lettering"_a.none());
});

} // namespace
} // namespace ext
