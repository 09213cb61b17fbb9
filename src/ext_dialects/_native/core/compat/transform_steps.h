// The transform interpreter has no hook between one step and the next.
#pragma once

#include "core/support.h"
#include "mlir/Dialect/Transform/Interfaces/TransformInterfaces.h"

namespace ext {

/// Says whether the step may be applied.
using StepCheck = bool (*)(Operation *step, transform::TransformState &state);

/// From now on, each transform op of that name in its context fails definitely
/// unless `check` allows it. The op's model of the interface is a table of
/// functions, in which this swaps one. Repeating it is harmless.
void checkBeforeApplying(OperationName name, StepCheck check);

} // namespace ext
