// A pattern that stands for another.
#pragma once

#include "core/rewrite/pattern.h"

namespace ext {

/// Has the root, the benefit and the name of `inner`, which must outlive it or
/// be kept by `apply`. `root`, if given, narrows the first to one op.
std::unique_ptr<RewritePattern> forwardTo(const RewritePattern &inner,
                                          std::optional<OperationName> root,
                                          PatternFn apply);

/// Adds a pattern that calls `apply`, with none of what DynamicPattern adds.
void addForAnyOp(RewritePatternSet &patterns, unsigned benefit,
                 PatternFn apply);

} // namespace ext
