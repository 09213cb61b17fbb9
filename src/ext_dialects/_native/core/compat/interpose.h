// Redirects the calls that one loaded library makes into another.
//
// MLIR tells nobody when it frees IR, and its bindings tell nobody when they
// make a handle. Both go through the dynamic linker's table, though.
#pragma once

#include "core/support.h"

namespace ext {

/// Makes the library that holds `address` call `replacement` in place of the
/// function that it imports as `symbol`. Returns whether it imports one.
bool interpose(const void *address, StringRef symbol, void *replacement);

/// The function `symbol` as the library that holds `address` first saw it.
void *resolveImport(const void *address, const char *symbol);

} // namespace ext
