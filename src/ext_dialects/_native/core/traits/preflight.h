// Checks, before passes run, what they would assert of our ops.
#pragma once

#include "core/ir/op_definition.h"

namespace ext {

/// Adds a verifier of something that stock passes rely on. It must cope with
/// attributes and nested ops that have not been verified.
void addStructuralVerifier(DynamicOpDefinition &definition,
                           DynamicOpDefinition::VerifyFn verify,
                           bool afterRegions = false);

/// Checks the layout of each of our ops in `root`, and runs its structural
/// verifiers. Emits the first error.
LogicalResult verifyStructure(Operation *root);

} // namespace ext
