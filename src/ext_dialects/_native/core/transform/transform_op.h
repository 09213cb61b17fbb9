// The interfaces of the transform dialect, for ops defined at run time.
#pragma once

#include "core/ir/op_definition.h"
#include "mlir/Dialect/Transform/Interfaces/TransformInterfaces.h"

namespace ext {

/// What a transform op, or an op inside `transform.apply_patterns`, does.
struct TransformHooks {
  /// Gets a valid op. It must set every result if it succeeds.
  std::function<DiagnosedSilenceableFailure(Operation *, RewriterBase &,
                                            transform::TransformResults &,
                                            transform::TransformState &)>
      apply;
  std::function<bool(Operation *)> allowsRepeatedHandles;
  /// The state is null outside the interpreter.
  std::function<void(Operation *, RewritePatternSet &,
                     transform::TransformState *)>
      populatePatterns;
};

// Each gives the op that interface, and returns the hooks to be filled in.
TransformHooks &addTransformOpInterface(DynamicOpDefinition &definition);
TransformHooks &addPatternDescriptorInterface(DynamicOpDefinition &definition);

// What the effects of a transform op are on.
SideEffects::Resource *getHandleResource();
SideEffects::Resource *getPayloadResource();

/// What a value of the transform IR stands for.
enum class HandleKind { Ops, Values, Params };
std::optional<HandleKind> handleKindOf(Type type);

/// Whether `state` can be asked for the payload of `handle`.
bool hasPayload(transform::TransformState &state, Value handle);

/// Why the interpreter would abort on an op in `script`, if it would.
std::string checkScript(Operation *script);

/// The ops of the sequences that may be running while `op` does.
void collectScript(Operation *op, SmallVectorImpl<Operation *> &ops);

} // namespace ext
