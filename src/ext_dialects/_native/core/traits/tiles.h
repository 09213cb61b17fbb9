// The loops and tiles of an op that gives a letter to each dimension.
#pragma once

#include "core/ir/op_definition.h"
#include "mlir/Interfaces/TilingInterface.h"

namespace ext {

/// What tiles may do with a dimension: take it apart in any order, take it
/// apart one after another, or only keep it whole.
EXT_ENUM(Cut, Freely, InOrder, Never)

struct Letter {
  std::string name;
  Cut cut;
  /// It stands for any number of dimensions.
  bool isEllipsis;
};

struct Spelling {
  const Field *operand;
  /// For each dimension, its place among the letters. One that has none is no
  /// loop, and is always whole.
  std::vector<std::optional<unsigned>> letters;
};

struct Lettering {
  std::vector<Letter> letters;
  std::vector<Spelling> spellings;
};

/// A box, in the loops or in an operand.
struct Tile {
  SmallVector<OpFoldResult> offsets, sizes;
};

/// The loops of one op that has a Lettering.
class LoopNest {
public:
  explicit LoopNest(Operation *op);

  /// Why the op does not fit its letters. If set, nothing else may be used.
  std::string error;

  SmallVector<utils::IteratorType> getIteratorTypes() const;
  SmallVector<OpFoldResult> getSizes(OpBuilder &builder) const;

  /// Which loops a driver has cut. It starts all others at a constant zero.
  SmallVector<bool> findCuts(Tile &tile) const;
  /// Why those loops cannot be cut, if they cannot.
  std::string checkCuts(ArrayRef<bool> isCut) const;

  /// The part of an operand that a tile of the loops uses.
  Tile getPart(OpBuilder &builder, OpOperand &operand, const Tile &tile) const;
  /// The tile of the loops that makes at least that part of an init.
  std::optional<Tile> getTileFor(OpBuilder &builder, OpOperand &init,
                                 const Tile &part,
                                 SmallVectorImpl<bool> &isCut) const;

  /// The op itself on the parts of its operands. Emits an error if it fails.
  FailureOr<TilingResult> build(OpBuilder &builder, const Tile &tile,
                                ArrayRef<bool> isCut) const;

private:
  friend bool goInStep(Operation *, ArrayRef<OpOperand *>);
  std::string bind(const Spelling &spelling, OpOperand &operand,
                   ArrayRef<unsigned> starts);

  struct Loop {
    const Letter *letter;
    /// Where its size is read; null if no operand has the letter.
    Value source = {};
    unsigned dim = 0;
    int64_t size = 1;
  };
  OpFoldResult getSize(OpBuilder &builder, const Loop &loop) const;

  Operation *op;
  SmallVector<Loop, 4> loops;
  /// For each dimension of each operand, its loop.
  SmallVector<SmallVector<std::optional<unsigned>, 4>, 4> loopsOf;
};

/// Whether the op's letters say that it touches the same element of each of
/// those operands at a time, and only once.
bool goInStep(Operation *op, ArrayRef<OpOperand *> operands);

/// Whether `size` is known to be that of a dimension of a ranked `source`.
bool isWhole(OpFoldResult size, Value source, unsigned dim);

/// An `extract_slice` or a `subview`; null for anything that has neither.
Operation *createSlice(OpBuilder &builder, Location location, Value source,
                       const Tile &part);

/// The size of a dimension of a ranked tensor or memref.
OpFoldResult getSize(OpBuilder &builder, Location location, Value source,
                     unsigned dim);

} // namespace ext
