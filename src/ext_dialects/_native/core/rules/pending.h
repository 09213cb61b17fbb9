// A conversion that gives a block new arguments takes the old block out of the
// IR, but leaves the uses of its arguments as they are until it ends.
#pragma once

#include "core/rules/match.h"

namespace ext {

/// While it lives, those that the verifiers of `op` and of the regions that it
/// is to get can see give way to their replacements.
class PendingValues {
public:
  PendingValues(Match &match, const OpMaker &maker, Operation *op,
                PatternRewriter &rewriter);
  PendingValues(const PendingValues &) = delete;
  ~PendingValues();

private:
  void visit(Operation *op);
  void resolveOperands(Operation *op);

  PatternRewriter &rewriter;
  SmallVector<std::pair<OpOperand *, Value>> originals;
  /// What stands for a value whose replacement has other types, and that value.
  SmallVector<std::pair<Operation *, Value>> casts;
  SmallPtrSet<Operation *, 8> followed;
};

} // namespace ext
