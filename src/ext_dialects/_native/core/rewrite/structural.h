// Patterns that convert types and leave the ops as they are.
#pragma once

#include "core/rewrite/conversion.h"

namespace ext {

/// Adds those for functions, calls, returns, blocks, branches and `scf`.
void addStructuralConversions(RewritePatternSet &patterns,
                              TypeConverterRef converter);

} // namespace ext
