// A sparse dataflow analysis over states that the core knows nothing of.
#pragma once

#include "core/support.h"

namespace ext {

/// Null for none.
using State = std::shared_ptr<void>;

/// A function that cannot answer fails the current run, which ends the
/// analysis.
struct Domain {
  /// Of a value whose source, or going backward whose use, cannot be seen into.
  function_ref<State(Value)> boundary;
  /// The join of the two; null if that is equal to the first.
  function_ref<State(Value, const State &old, const State &incoming)> join;
  /// Gives a state for each result from those of the operands, or going
  /// backward the reverse.
  function_ref<void(Operation *, ArrayRef<State>, SmallVectorImpl<State> &)>
      transfer;
  /// Called when a value has changed more than `maxChanges` times.
  function_ref<void(Value, const State &old, const State &next)> diverge;
  size_t maxChanges;
};

/// The values in `root`, which must be valid, that get a state. They are in the
/// order of the IR.
std::vector<std::pair<Value, State>>
solveDataflow(Operation *root, const Domain &domain, bool isBackward);

} // namespace ext
