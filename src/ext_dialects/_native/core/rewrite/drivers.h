// MLIR's pattern drivers, with their preconditions checked.
#pragma once

#include "core/support.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace ext {

/// A listener made of functions, any of which may be empty. None is called once
/// the run has failed.
struct ListenerFns {
  std::function<void(Operation *)> inserted, erased, modified;
  std::function<void(Operation *, ValueRange)> replaced;
  std::function<void(Block *)> blockInserted, blockErased;
};

// Each returns whether the IR changed, and needs a current Run, which it fails
// if the patterns do not converge.

bool applyGreedily(Operation *root, const FrozenRewritePatternSet &patterns,
                   GreedyRewriteConfig config, const ListenerFns &listener);
bool applyToOpsGreedily(ArrayRef<Operation *> ops,
                        const FrozenRewritePatternSet &patterns,
                        GreedyRewriteConfig config,
                        const ListenerFns &listener);
bool walkAndApply(Operation *root, const FrozenRewritePatternSet &patterns,
                  const ListenerFns &listener);

} // namespace ext
