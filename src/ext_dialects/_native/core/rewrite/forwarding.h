// A pattern or a listener that stands for another.
#pragma once

#include "core/rewrite/pattern.h"

namespace ext {

/// Has the root, the benefit and the name of `inner`, which must outlive it or
/// be kept by `apply`. `root`, if given, narrows the first to one op.
std::unique_ptr<RewritePattern> forwardTo(const RewritePattern &inner,
                                          std::optional<OperationName> root,
                                          PatternFn apply);

/// Adds a pattern that calls `apply`, with none of what `addPattern` adds.
void addForAnyOp(RewritePatternSet &patterns, unsigned benefit,
                 PatternFn apply);

/// Comes between a rewriter and its listener for as long as it lives.
struct ScopedListener : RewriterBase::ForwardingListener {
  explicit ScopedListener(RewriterBase &rewriter)
      : ForwardingListener(rewriter.getListener()), rewriter(rewriter) {
    rewriter.setListener(this);
  }
  ~ScopedListener() override { rewriter.setListener(outer); }

  RewriterBase &rewriter;
  OpBuilder::Listener *const outer = rewriter.getListener();
};

} // namespace ext
