// What `inline` asks of a dialect.
#pragma once

#include "core/ir/op_definition.h"

namespace ext {

/// Allows all that is safe, unless an op opts out.
void addInliner(Dialect &dialect);

/// Returns a detached op that casts the value to the type, or null.
using ConversionFn = std::function<Operation *(Value, Type, Location)>;

/// Lets the dialect's calls differ in type from their callees.
void setCallConversion(PythonDialect &dialect, ConversionFn convert);
bool hasCallConversion(Dialect *dialect);

/// Keeps the inliner from each op for which `applies` is true: from that call,
/// that function, or any function that holds it.
void forbidInlining(DynamicOpDefinition &definition,
                    std::function<bool(Operation *)> applies);
/// Whether the op has such a condition, and none applies.
bool allowsInlining(Operation *op);

} // namespace ext
