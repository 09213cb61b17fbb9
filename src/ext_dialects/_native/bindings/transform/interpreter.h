// Python's end of a run of the transform interpreter.
#pragma once

#include "bindings/runtime/python_run.h"
#include "core/transform/transform_op.h"

namespace ext {

/// The op whose contents a transform op may change.
Operation *payloadScope(transform::TransformState &state);

} // namespace ext
