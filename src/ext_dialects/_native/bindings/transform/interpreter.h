// Python's end of a run of the transform interpreter.
#pragma once

#include "bindings/runtime/python_run.h"
#include "core/transform/transform_op.h"

namespace ext {

/// Makes the interpreter's entry points raise what callbacks under them raise.
void guardInterpreter();

/// The op whose contents a transform op may change.
Operation *payloadScope(transform::TransformState &state);

} // namespace ext
