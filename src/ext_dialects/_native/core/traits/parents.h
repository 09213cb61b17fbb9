// Which ops an op may stand in.
#pragma once

#include "core/traits/traits.h"

namespace ext {

/// What HasParent keeps.
struct ParentState {
  using Names = SmallVector<StringAttr, 1>;

  static bool isOneOf(Operation *op, const Names &names) {
    return op && llvm::is_contained(names, op->getName().getIdentifier());
  }

  /// The parent must be in each of these.
  SmallVector<Names, 1> choices;
};

/// Whether the op's HasParent traits, if any, let it stand in `parent`.
inline bool allowsParent(Operation *op, Operation *parent) {
  const auto *state = findState<ParentState>(op);
  return !state || llvm::all_of(state->choices, [&](const auto &names) {
    return ParentState::isOneOf(parent, names);
  });
}

} // namespace ext
