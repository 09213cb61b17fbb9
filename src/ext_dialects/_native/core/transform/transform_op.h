// What MLIR's transform interpreter assumes of an op, and does not check.
#pragma once

#include "core/ir/op_definition.h"
#include "mlir/Dialect/Transform/Interfaces/TransformInterfaces.h"

namespace ext {

/// Calls `apply` if `op` is valid, and keeps the handles of `state` in step
/// with what it does through `rewriter`.
DiagnosedSilenceableFailure
applyTracked(Operation *op, RewriterBase &rewriter,
             transform::TransformState &state,
             function_ref<DiagnosedSilenceableFailure()> apply);

/// The ops that later iterations of the running `transform.foreach` loops need.
/// A loop has copied its handles, so no listener can take an op out of them.
SmallVector<Operation *> pendingOps(transform::TransformState &state);

LogicalResult verifyTransformOp(Operation *op);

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
