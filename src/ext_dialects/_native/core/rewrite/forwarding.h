// A pattern that stands for another.
#pragma once

#include "core/support.h"

namespace ext {

/// Has the root, the benefit and the name of `inner`, which must outlive it or
/// be kept by `apply`. `root`, if given, narrows the first to one op.
std::unique_ptr<RewritePattern>
forwardTo(const RewritePattern &inner, std::optional<OperationName> root,
          std::function<LogicalResult(Operation *, PatternRewriter &)> apply);

} // namespace ext
