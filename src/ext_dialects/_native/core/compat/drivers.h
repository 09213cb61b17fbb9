// What MLIR's pass manager and rewrite drivers keep to themselves.
#pragma once

#include "core/support.h"

namespace mlir {
class Pass;
}

namespace ext {

// The classes of these actions are private to their drivers. They are the only
// sign of a driver that a stock pass has begun.
constexpr StringRef greedyIterationTag = "GreedyPatternRewriteIteration";
constexpr StringRef conversionTag = "apply-conversion";

/// Makes the pass manager treat `pass` as failed. A pass can say so only of
/// itself, but a callback fails whichever pass it is under.
void signalFailure(Pass &pass);

// A conversion's rewriter asserts on these two facts, and offers no way to ask.

/// Whether the conversion has replaced or erased `op`, which stays in the IR
/// until the conversion ends.
bool isReplaced(RewriterBase &rewriter, Operation *op);
/// Whether it has done so, or will not look at `op` at all.
bool isIgnored(RewriterBase &rewriter, Operation *op);

} // namespace ext
