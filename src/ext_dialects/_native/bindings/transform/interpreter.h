// Python's end of a run of the transform interpreter.
#pragma once

#include "bindings/runtime/python_run.h"
#include "core/transform/transform_op.h"

namespace ext {

/// Makes the interpreter's entry points raise what callbacks under them raise.
void guardInterpreter();

/// The verifier accepts any op in a named sequence, but the pass asserts.
void checkScriptsOfPipeline(nb::handle passManager, Operation *root);

/// The op whose contents a transform op may change.
Operation *payloadScope(transform::TransformState &state);

/// Invalidates the handles on ops that stock transform ops have erased so far.
void invalidateErasedHandles();

} // namespace ext
