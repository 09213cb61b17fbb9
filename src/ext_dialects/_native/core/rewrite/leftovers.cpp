#include "core/rewrite/leftovers.h"

#include "core/rewrite/forwarding.h"
#include "core/rewrite/pattern.h"

namespace ext {

/// For its lifetime, notes which pattern builds each new op.
struct Leftovers::Credit final : ScopedListener {
  Credit(Leftovers &leftovers, const Pattern &pattern,
         PatternRewriter &rewriter)
      : ScopedListener(rewriter), leftovers(leftovers), pattern(pattern) {}
  void notifyOperationInserted(Operation *op,
                               OpBuilder::InsertPoint previous) override {
    if (!previous.isSet())
      leftovers.builders[op->getName()] = nameOfMatched(pattern);
    ForwardingListener::notifyOperationInserted(op, previous);
  }
  Leftovers &leftovers;
  const Pattern &pattern;
};

FrozenRewritePatternSet
Leftovers::watch(const FrozenRewritePatternSet &patterns,
                 MLIRContext *context) {
  // Compiled PDL cannot be put in another set.
  if (patterns.getPDLByteCode())
    return patterns;
  RewritePatternSet watched(context);
  auto add = [&](const RewritePattern &inner,
                 std::optional<OperationName> root) {
    watched.add(forwardTo(
        inner, root, [this, &inner](Operation *op, PatternRewriter &rewriter) {
          Credit credit(*this, inner, rewriter);
          if (failed(inner.matchAndRewrite(op, rewriter)))
            return failure();
          pattern = nameOfMatched(inner);
          if (op != source && originals.contains(op)) {
            source = op;
            culprit.clear();
          }
          return success();
        }));
  };
  for (auto &[root, list] : patterns.getOpSpecificNativePatterns())
    for (RewritePattern *each : list)
      add(*each, root);
  for (const RewritePattern &each : patterns.getMatchAnyOpNativePatterns())
    add(each, std::nullopt);
  // The driver comes to it only when all other patterns have failed.
  addForAnyOp(watched, /*benefit=*/0,
              [this](Operation *op, PatternRewriter &rewriter) {
                return settle(op, rewriter);
              });
  return FrozenRewritePatternSet(std::move(watched));
}

LogicalResult Leftovers::settle(Operation *op, PatternRewriter &rewriter) {
  bool isNew = !originals.contains(op);
  if (Run::currentHasFailed() || (!isNew && op != source))
    return failure();
  bool isIllegal = target.isIllegal(op);
  if (!isNew) {
    hasSourceFailed = isFull || isIllegal;
    return failure();
  }
  if (!isFull && !isIllegal) {
    keep(op, rewriter);
    return success();
  }
  if (culprit.empty()) {
    culpritLocation = op->getLoc();
    culprit = format(
        "the pattern '{0}' built '{1}', which the target {2} and which no "
        "pattern converts",
        builders.lookup_or(op->getName(), pattern), op->getName(),
        isIllegal ? "calls illegal" : "does not call legal");
  }
  return failure();
}

void Leftovers::keep(Operation *op, PatternRewriter &rewriter) {
  if (keptNames.insert(op->getName()).second)
    runTarget.addDynamicallyLegalOp(
        op->getName(), [this](Operation *asked) -> std::optional<bool> {
          if (std::exchange(keeping, nullptr) == asked || target.isLegal(asked))
            return true;
          return target.isIllegal(asked) ? std::optional(false) : std::nullopt;
        });
  keeping = op;
  rewriter.modifyOpInPlace(op, [] {});
}

void Leftovers::explainFailure() const {
  if (hasSourceFailed && !culprit.empty())
    emitError(culpritLocation, culprit);
}

} // namespace ext
