// Result type inference, and InferTypeOpInterface on top of it.
#pragma once

#include "core/ir/op_definition.h"

namespace ext {

/// Attaches the interface if all of the op's results are inferred, and checks
/// them in the verifier if the user's function infers them.
void attachInferTypeInterface(DynamicOpDefinition &definition);

} // namespace ext
