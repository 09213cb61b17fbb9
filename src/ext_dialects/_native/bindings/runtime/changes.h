// Tells an analysis that the IR it has looked at may have changed.
//
// What Python does is noted op by op. What MLIR does in a pass or a driver is
// not seen, so all IR counts as changed whenever MLIR has had its turn.
#pragma once

#include "bindings/handles/handles.h"

namespace ext {

class CallbackFrame;

/// How far a change goes. Each includes those before it.
enum class Extent {
  /// Attributes that the op does not define.
  Labels,
  Attributes,
  /// Which ops there are, their order and their operands.
  Uses,
  /// Which blocks there are, their arguments and the edges between them.
  Blocks
};

/// Looks out for changes to an op and all in it. Guarded by the GIL.
class Watch {
public:
  /// Changes of less than `extent` are ignored.
  Watch(Operation *op, Extent extent);
  ~Watch();
  Watch(const Watch &) = delete;

  /// Whether there may have been one since the last `reset`.
  bool sawChange() const;
  void reset();
  /// Null once it has been erased.
  Operation *get() const { return op.get(); }

  static bool any() { return count; }
  static void note(Operation *op, Extent extent) {
    if (any())
      noteAround(op, extent);
  }
  /// For an op that has been inserted, or is about to be moved or erased.
  static void notePlaced(Operation *op) {
    if (any())
      noteAround(op, op->getNumRegions() || op->getNumSuccessors() ||
                             !op->getBlock() || !op->getNextNode()
                         ? Extent::Blocks
                         : Extent::Uses);
  }
  static void noteAll() { ++epoch; }

private:
  static void noteAround(Operation *op, Extent extent);

  static inline size_t count = 0;
  static inline uint64_t epoch = 1;
  Pinned<Operation> op;
  Extent extent;
  uint64_t seen = epoch;
};

/// While alive, C++ that tells nobody may change any IR.
class UnseenChanges {
public:
  UnseenChanges();
  ~UnseenChanges();
  UnseenChanges(const UnseenChanges &) = delete;

  /// Whether that C++ is the last thing that `frame` has called.
  static bool areDirectlyUnder(const CallbackFrame *frame);

private:
  const UnseenChanges *outer;
  const CallbackFrame *frame;
};

} // namespace ext
