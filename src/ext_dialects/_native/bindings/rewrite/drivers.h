// The stock bindings' pattern sets and configs as MLIR's.
#pragma once

#include "bindings/support.h"
#include "core/rewrite/drivers.h"

namespace ext {

/// Raises if the set was made for another context.
const FrozenRewritePatternSet &toPatterns(nb::handle frozen,
                                          MLIRContext *context);

/// The defaults for None.
GreedyRewriteConfig toConfig(nb::handle config);

} // namespace ext
