// The one way for a feature to check or prepare IR before a stock pass.
#pragma once

#include "core/support.h"

namespace ext {

/// A feature defines one of these as a static.
class PassHook {
public:
  /// Calls `proceed` to let the pass run on `root`, or returns why it must not.
  using Fn = std::string (*)(Operation *root, function_ref<void()> proceed);

  /// `passes` are the names that pipelines use.
  PassHook(std::initializer_list<StringRef> passes, Fn fn);

  /// Runs the hooks of `pass` around `execute`. Returns why one refused it.
  static std::string run(StringRef pass, Operation *root,
                         function_ref<void()> execute);
};

} // namespace ext
