// Whether a value that a callback has named can be used at some place.
#pragma once

#include "core/support.h"

namespace ext {

/// Whether `value` dominates an op that would go before `point` in `block`.
bool isVisibleAt(Value value, Block *block, Block::iterator point);

} // namespace ext
