// Keeps the IR before and after each pass of a pipeline.
#pragma once

#include "core/support.h"

namespace mlir {
class PassManager;
}

namespace ext {

/// One pass on one op.
struct PassRecord {
  std::string pass, op;
  /// How many passes were running this one as part of their own work.
  size_t depth;
  std::string before;
  /// None if the pass failed.
  std::optional<std::string> after;
  /// Attributes differ, which the texts do not show if they are elided.
  bool attributesDiffer = false;
};

/// In the order in which the passes began, up to the first that failed.
using PassRecords = std::vector<PassRecord>;

/// Records the passes of `manager`, which must run on one thread. MLIR cannot
/// remove an instrumentation, so this one does nothing once the result is gone.
std::shared_ptr<PassRecords> recordPasses(PassManager &manager,
                                          OpPrintingFlags flags);

} // namespace ext
