// A pass whose work is given as a function.
#pragma once

#include "core/support.h"

namespace mlir {
class OpPassManager;
}

namespace ext {

struct PassSpec {
  /// Runs on each op, on any thread. It may `refuse`.
  using Body = std::function<LogicalResult(Operation *)>;

  std::string name, description;
  /// Makes the body for a context; null if that failed the current run.
  std::function<Body(MLIRContext *)> instantiate;
};

/// Adds the pass, to run on the ops named `anchor` directly inside the
/// manager's own, or on that one if `anchor` is empty.
void addPass(OpPassManager &manager, const PassSpec &spec, StringRef anchor);

/// Lets textual pipelines use the pass by its name, in the place of any earlier
/// one of ours. Refuses a name that MLIR has.
void registerPassSpec(const PassSpec &spec);

} // namespace ext
