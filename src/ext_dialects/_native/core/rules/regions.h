// The regions of a rule's new ops. Each is first a copy, so that the matched
// ops are untouched until the replacement is known to be valid.
#pragma once

#include "core/rules/match.h"

namespace ext {

bool isConverting();

/// Whether a conversion has replaced `op`, which it leaves where it is.
bool isGone(Operation &op, RewriterBase &rewriter);

/// Fills the regions of `op`, which `maker` has made, with copies of the
/// matched ones as they will be.
bool copyRegions(Match &match, const OpMaker &maker, Operation *op,
                 PatternRewriter &rewriter);

/// Gives `op` the discardable attributes of the matched ops that it stands for.
bool inheritAttributes(Match &match, const OpMaker &maker, Operation *op);

/// Empties a copy. Its destructor would take time quadratic in its depth.
void discard(Region &copy);

/// MLIR's verifier, less its check of dominance, which would number the ops of
/// the whole block around `op` at each rewrite.
LogicalResult verifyNew(Operation *op);

/// Inserts the ops that the rule has `made`. A copy gives way to the region
/// itself if that is of the root or of an op that is `absorbed`.
void insertWithRegions(Match &match, ArrayRef<Operation *> made,
                       ArrayRef<Operation *> absorbed,
                       PatternRewriter &rewriter);

} // namespace ext
