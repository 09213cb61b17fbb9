// Uses of IR by ops that are not in it. MLIR aborts if it frees what they use.
#pragma once

#include "core/support.h"

namespace ext {

/// An op outside `root` that uses a result of it, or a value or a block in it.
Operation *findOutsideUser(Operation *root);

/// Whether such an op uses the results, blocks or arguments of `op` itself.
bool isUsedOutside(Operation *op, Operation *root);

/// Why a pass must not run on `root`, if it could delete such a value along
/// with the function, block or region that holds it.
std::string explainEndangeredUse(Operation *root);

} // namespace ext
