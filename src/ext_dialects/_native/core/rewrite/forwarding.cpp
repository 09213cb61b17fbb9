#include "core/rewrite/forwarding.h"

namespace ext {
namespace {

class Forwarder final : public RewritePattern {
public:
  template <typename... Args>
  Forwarder(PatternFn apply, Args... args)
      : RewritePattern(args...), apply(std::move(apply)) {}

  LogicalResult matchAndRewrite(Operation *op,
                                PatternRewriter &rewriter) const override {
    return apply(op, rewriter);
  }

  using RewritePattern::MatchAnyOpTypeTag;
  using RewritePattern::MatchInterfaceOpTypeTag;
  using RewritePattern::setHasBoundedRewriteRecursion;

private:
  PatternFn apply;
};

} // namespace

void addForAnyOp(RewritePatternSet &patterns, unsigned benefit,
                 PatternFn apply) {
  patterns.add(std::make_unique<Forwarder>(std::move(apply),
                                           Forwarder::MatchAnyOpTypeTag(),
                                           benefit, patterns.getContext()));
}

std::unique_ptr<RewritePattern> forwardTo(const RewritePattern &inner,
                                          std::optional<OperationName> root,
                                          PatternFn apply) {
  auto make = [&](auto... tags) {
    auto outer = std::make_unique<Forwarder>(
        std::move(apply), tags..., inner.getBenefit(), inner.getContext());
    outer->setDebugName(inner.getDebugName());
    outer->setHasBoundedRewriteRecursion(inner.hasBoundedRewriteRecursion());
    return outer;
  };
  if (root || (root = inner.getRootKind()))
    return make(root->getStringRef());
  if (std::optional<TypeID> interface = inner.getRootInterfaceID())
    return make(Forwarder::MatchInterfaceOpTypeTag(), *interface);
  return make(Forwarder::MatchAnyOpTypeTag());
}

} // namespace ext
