// Keeps a rule from changing the order or the number of memory effects.
#pragma once

#include "core/rules/match.h"

namespace ext {

/// A rule does at its root what the ops that it matched did earlier. Returns
/// whether that is the same, given the new ops in `match` and the `values` that
/// replace the root. If the new ops take over a write, `absorbed` gets the ops
/// to erase after the root, users first.
bool keepsEffects(Match &match, ArrayRef<Value> values,
                  SmallVectorImpl<Operation *> &absorbed);

} // namespace ext
