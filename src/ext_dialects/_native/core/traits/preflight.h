// Checks, before passes run, what they would assert of our ops.
#pragma once

#include "core/ir/op_definition.h"

namespace ext {

/// Adds a verifier of something that stock passes rely on. It must cope with
/// attributes and nested ops that have not been verified.
void addStructuralVerifier(DynamicOpDefinition &definition,
                           DynamicOpDefinition::VerifyFn verify,
                           bool afterRegions = false);

/// For a model that passes ask about its fields, and that has no verifier.
void requireSoundLayout(DynamicOpDefinition &definition);

/// Whether the ops in `root` have their operands, and ours have sound blocks
/// and pass their structural verifiers. Much cheaper than verifying, and
/// reports nothing.
///
/// `alsoVisit` gets every op, since a second walk would cost as much again.
bool hasSoundStructure(Operation *root,
                       function_ref<void(Operation *)> alsoVisit = nullptr);

} // namespace ext
