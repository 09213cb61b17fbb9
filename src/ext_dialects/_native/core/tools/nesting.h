// Measures how deeply MLIR's parser would recurse on a text.
#pragma once

#include "core/support.h"

namespace ext {

/// The offset of the first bracket or minus sign that is nested more than
/// `limit` deep, if there is one. Comments and strings do not count.
std::optional<size_t> findNestingBeyond(StringRef text, size_t limit);

/// The same for the first use of an alias that is nested more than `limit` deep
/// once all aliases are written out. MLIR's printers recurse through them.
std::optional<size_t> findAliasBeyond(StringRef text, size_t limit);

} // namespace ext
