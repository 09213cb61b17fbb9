// The effects of a transform op on its handles and on the payload.
#pragma once

#include "core/ir/op_definition.h"

namespace ext {

/// Gives the op MemoryEffectOpInterface, which the interpreter asserts that it
/// has. An effect whose parameters are a string such as
/// "transform.consumes_handle" becomes the effects of MLIR's function of that
/// name, which are on the resources of the transform dialect.
void addHandleEffects(DynamicOpDefinition &definition);

} // namespace ext
