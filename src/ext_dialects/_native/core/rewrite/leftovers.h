// What becomes of the new ops of a conversion that no pattern converts.
#pragma once

#include "core/support.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Transforms/DialectConversion.h"

namespace ext {

/// MLIR undoes any pattern that builds an op which is not legal, even in a
/// partial conversion, and then blames the op that the pattern matched. This
/// keeps such an op if the target says nothing of it, and otherwise names it.
class Leftovers {
public:
  /// `runTarget` is the run's own copy of `target`. `originals` has the ops
  /// that were there before.
  Leftovers(const ConversionTarget &target, ConversionTarget &runTarget,
            const IRMapping &originals, bool isFull)
      : target(target), runTarget(runTarget), originals(originals),
        isFull(isFull) {}

  /// The set to run in place of `patterns`. Both it and they must outlive the
  /// run.
  FrozenRewritePatternSet watch(const FrozenRewritePatternSet &patterns,
                                MLIRContext *context);

  /// After a failure, emits an error on the new op that caused it, if one did.
  void explainFailure() const;

private:
  struct Credit;
  LogicalResult settle(Operation *op, PatternRewriter &rewriter);
  void keep(Operation *op, PatternRewriter &rewriter);

  const ConversionTarget &target;
  ConversionTarget &runTarget;
  const IRMapping &originals;
  const bool isFull;

  /// The op that the driver is about to ask of again, and the names so far.
  Operation *keeping = nullptr;
  DenseSet<OperationName> keptNames;

  /// The original op under conversion, and the last pattern that matched.
  Operation *source = nullptr;
  StringRef pattern;
  /// The last pattern that built an op of each name.
  DenseMap<OperationName, StringRef> builders;
  /// The first new op that failed it.
  LocationAttr culpritLocation;
  std::string culprit;
  bool hasSourceFailed = false;
  std::vector<std::unique_ptr<RewritePattern>> separated;
};

} // namespace ext
