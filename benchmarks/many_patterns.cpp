// The C++ side of many_patterns.py: `x - k` becomes `x`, one pattern for each
// k.
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

using namespace mlir;

namespace {

struct DropConstant : OpRewritePattern<arith::SubIOp> {
  DropConstant(MLIRContext *context, int64_t wanted)
      : OpRewritePattern(context), wanted(wanted) {}

  LogicalResult matchAndRewrite(arith::SubIOp op,
                                PatternRewriter &rewriter) const override {
    APInt found;
    if (!matchPattern(op.getRhs(), m_ConstantInt(&found)) ||
        found.getSExtValue() != wanted)
      return failure();
    rewriter.replaceOp(op, op.getLhs());
    return success();
  }

  int64_t wanted;
};

} // namespace

extern "C" FrozenRewritePatternSet *freeze(MLIRContext *context, int count) {
  RewritePatternSet patterns(context);
  for (int k = 1; k <= count; ++k)
    patterns.add<DropConstant>(context, k);
  return new FrozenRewritePatternSet(std::move(patterns));
}

extern "C" bool rewrite(Operation *root, FrozenRewritePatternSet *patterns) {
  return succeeded(applyPatternsGreedily(root, *patterns));
}
