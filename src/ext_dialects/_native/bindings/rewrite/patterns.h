// Python's patterns, pattern sets and configs as MLIR's.
#pragma once

#include "bindings/runtime/callback.h"
#include "core/rewrite/drivers.h"

namespace ext {

/// `_native.PatternSet`: patterns on their way to a driver.
struct PatternSetHandle {
  explicit PatternSetHandle(ContextRef context)
      : context(context), patterns(unwrapContext(context)) {
    ContextState::of(context).activate();
  }
  PatternSetHandle(const PatternSetHandle &) = delete;

  ContextRef context;
  RewritePatternSet patterns;
};

/// `PatternRewriter`. It works only while its pattern is running.
struct RewriterHandle {
  CallbackFrame *frame = nullptr;
};

/// Calls a pattern through `call`, which gets the function, its frame and a
/// PatternRewriter. It matched if it changed the IR.
LogicalResult
applyPattern(Callback &callback, Operation *op, PatternRewriter &rewriter,
             function_ref<void(nb::handle, CallbackFrame &, nb::handle)> call);

/// Gets what a pattern returned, and may say whether it matched.
using ReadAnswer = std::optional<bool> (*)(nb::handle, CheckedRewriter &);

void addPythonPattern(PatternSetHandle &set, const std::string &root,
                      nb::handle fn, unsigned benefit, const std::string &name,
                      ReadAnswer read = nullptr);

/// Adds the patterns of the PatternSet that `call` returns. That gets the hook
/// and its Context.
void collectPatterns(Callback &hook, RewritePatternSet &patterns,
                     function_ref<nb::object(nb::handle, nb::handle)> call);

/// Raises if the set was made for another context.
const FrozenRewritePatternSet &toPatterns(nb::handle frozen,
                                          MLIRContext *context);

/// The defaults for None.
GreedyRewriteConfig toConfig(nb::handle config);

} // namespace ext
