// Finds, among many rules of one root, the few that an op may match.
#pragma once

#include "core/rules/rule.h"

namespace ext {

/// A decision tree over the producers, constants, attributes and types around
/// the root. It asks only what a match needs, so it never hides one, and the
/// rules that it finds are then matched in full.
class RuleIndex {
public:
  explicit RuleIndex(ArrayRef<std::shared_ptr<const Rule>> rules);
  ~RuleIndex();

  /// Appends the positions of those rules, in order.
  void find(Operation *root, SmallVectorImpl<unsigned> &positions) const;

  struct Node;

private:
  std::unique_ptr<Node> top;
};

} // namespace ext
