#include "core/rewrite/forwarding.h"

#include "core/rewrite/pattern.h"

namespace ext {
namespace {

class Forwarder final : public RewritePattern {
public:
  template <typename... Root>
  Forwarder(const RewritePattern &inner, PatternFn apply, Root... root)
      : RewritePattern(root..., inner.getBenefit(), inner.getContext()),
        apply(std::move(apply)) {
    setDebugName(inner.getDebugName());
    setHasBoundedRewriteRecursion(inner.hasBoundedRewriteRecursion());
  }

  LogicalResult matchAndRewrite(Operation *op,
                                PatternRewriter &rewriter) const override {
    return apply(op, rewriter);
  }

  using RewritePattern::MatchAnyOpTypeTag;
  using RewritePattern::MatchInterfaceOpTypeTag;

private:
  PatternFn apply;
};

} // namespace

std::unique_ptr<RewritePattern> forwardTo(const RewritePattern &inner,
                                          std::optional<OperationName> root,
                                          PatternFn apply) {
  auto make = [&](auto... tags) {
    return std::make_unique<Forwarder>(inner, std::move(apply), tags...);
  };
  if (root || (root = inner.getRootKind()))
    return make(root->getStringRef());
  if (std::optional<TypeID> interface = inner.getRootInterfaceID())
    return make(Forwarder::MatchInterfaceOpTypeTag(), *interface);
  return make(Forwarder::MatchAnyOpTypeTag());
}

} // namespace ext
