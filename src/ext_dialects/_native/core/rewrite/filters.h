// Whether a pass will pick its patterns by their names.
#pragma once

#include "core/support.h"

namespace mlir {
class OpPassManager;
}

namespace ext {

/// While it lives, the patterns that this thread makes are for that pipeline.
class PatternFilters {
public:
  explicit PatternFilters(OpPassManager &pipeline);
  ~PatternFilters();

  /// Whether a pass of it has `enable-patterns` or `disable-patterns`.
  static bool areInUse();

private:
  OpPassManager &pipeline;
  PatternFilters *const outer;
  std::optional<bool> answer;
};

} // namespace ext
