#include "core/compat/drivers.h"

#include "mlir/Pass/Pass.h"
#include "mlir/Transforms/DialectConversion.h"

// MLIR exports these, but has no header for them.
struct mlir::detail::ConversionPatternRewriterImpl {
  __attribute__((visibility("default"))) bool
  wasOpReplaced(Operation *op) const;
  __attribute__((visibility("default"))) bool isOpIgnored(Operation *op) const;
};

namespace ext {

void signalFailure(Pass &pass) {
  struct Access : Pass {
    using Pass::signalPassFailure;
  };
  (pass.*&Access::signalPassFailure)();
}

bool isReplaced(RewriterBase &rewriter, Operation *op) {
  return static_cast<ConversionPatternRewriter &>(rewriter)
      .getImpl()
      .wasOpReplaced(op);
}

bool isIgnored(RewriterBase &rewriter, Operation *op) {
  return static_cast<ConversionPatternRewriter &>(rewriter)
      .getImpl()
      .isOpIgnored(op);
}

} // namespace ext
