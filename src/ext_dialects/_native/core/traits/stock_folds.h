// Keeps sealed constants from the folders of stock ops.
#pragma once

#include "core/support.h"

namespace ext {

/// From now on, the fold of each stock op that `context` has loaded gets our
/// constants as numbers that fit their types, or as unknown. No pass may be
/// running. Repeating it is harmless.
void guardStockFolds(MLIRContext *context);

} // namespace ext
