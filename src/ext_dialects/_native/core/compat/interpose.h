// Redirects the calls that one loaded library makes into another.
//
// MLIR tells nobody when it frees IR, and its bindings tell nobody when they
// make a handle. Both go through the dynamic linker's table, though.
#pragma once

#include "core/compat/import_table.h"

namespace ext {

/// Makes the library that holds `address` call `replacement` in place of the
/// function that it imports as `symbol`. Returns whether it now does.
bool interpose(const void *address, StringRef symbol, void *replacement);

} // namespace ext
