// Rules that are added to pattern sets together.
#pragma once

#include "core/rules/rule.h"

namespace ext {

/// Sorts them and builds their indexes once, however many sets it is added to.
class RuleSet {
public:
  explicit RuleSet(ArrayRef<std::shared_ptr<const Rule>> rules);

  /// Adds patterns that apply the rules to an op as it stands.
  void addTo(RewritePatternSet &patterns) const;

private:
  /// The rules of one root and one benefit.
  struct Group;
  std::vector<std::shared_ptr<const Group>> groups;
};

} // namespace ext
