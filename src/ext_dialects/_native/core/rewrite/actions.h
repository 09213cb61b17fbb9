// Steps in around each pass, pattern and iteration that MLIR runs.
#pragma once

#include "core/support.h"

namespace ext {

/// From then on, passes get their hooks, and passes and drivers stop once their
/// run has failed.
void installActionHandler(MLIRContext *context);

} // namespace ext
