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

  /// What MLIR shows of an option, in help and in a printed pipeline.
  struct Option {
    std::string name, kind, summary, value;
  };

  std::string name, description;
  std::vector<Option> options;
  /// Sets the values of `options` from a pipeline's text, or says what is wrong
  /// with that. Only a registered pass needs it.
  std::function<std::string(StringRef text, std::vector<Option> &)> configure;
  /// Makes the body for a context, with that text; null if that failed the
  /// current run.
  std::function<Body(MLIRContext *, StringRef text)> instantiate;
};

/// Adds the pass, to run on the ops named `anchor` directly inside the
/// manager's own, or on that one if `anchor` is empty.
void addPass(OpPassManager &manager, const PassSpec &spec, StringRef anchor);

/// Lets textual pipelines use the pass by its name, in the place of any earlier
/// one of ours. Refuses a name that MLIR has.
void registerPassSpec(const PassSpec &spec);

} // namespace ext
