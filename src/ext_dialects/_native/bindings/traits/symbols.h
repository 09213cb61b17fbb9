// Symbols, their tables, and checked references to them.
#pragma once

#include "bindings/traits/trait.h"
#include "mlir/IR/SymbolTable.h"

namespace ext {

/// Has `verify` called with each symbol that the attribute `field` refers to.
/// A reference to no symbol is an error.
void addSymbolUse(
    DynamicOpDefinition &definition, const Field &field,
    std::function<LogicalResult(Operation *user, Operation *symbol)> verify);

} // namespace ext
