// Stops patterns that would undo each other for ever.
#pragma once

#include "core/runtime/run.h"

namespace ext {

class RewriteCounter {
public:
  /// The limit grows with the number of ops in `scope`.
  explicit RewriteCounter(Operation *scope);

  /// Counts a rewrite, and fails the run once there have been too many.
  void count(StringRef pattern);

  /// The counter for rewrites around `op` by a driver that has no DriverScope.
  static std::shared_ptr<RewriteCounter> withoutDriver(Operation *op);

private:
  Operation *scope;
  size_t numRewrites = 0, limit;
  llvm::SetVector<StringRef> lastPatterns;
};

} // namespace ext
