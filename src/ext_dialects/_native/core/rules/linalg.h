// What rules know of linalg's structured ops. A named one, such as
// `linalg.matmul`, has a body that follows from its types and attributes.
#pragma once

#include "core/support.h"

namespace ext {

bool isStructured(OperationName name);
bool hasImpliedBody(OperationName name);

/// The types of a structured op's `outs` that are tensors.
void appendTypesOfOuts(Operation *op, SmallVectorImpl<Type> &types);

/// Gives a new structured op what is implied: its body and its indexing maps.
/// Emits an error for whatever MLIR's builders and verifiers would abort on.
LogicalResult completeStructured(Operation *op);

/// Whether a named op computes what its name says. The generic form can give it
/// any body.
bool hasUsualBody(Operation *op);

/// What a named op goes by if the attribute is absent; null if nothing.
Attribute getImpliedDefault(Operation *op, StringAttr name);

/// The attribute that a named op goes by, in one spelling.
Attribute getEffectiveAttr(Operation *op, StringAttr name);

} // namespace ext
