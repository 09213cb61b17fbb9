// The one way for a feature to check or prepare IR before a stock pass.
#pragma once

#include "core/support.h"

namespace ext {

/// A feature defines one of these as a static.
class PassHook {
public:
  /// Says why the pass must not run on `root`, if it must not.
  using Check = std::string (*)(Operation *root);
  /// Calls `proceed`, which runs the pass.
  using Wrap = void (*)(Operation *root, function_ref<void()> proceed);

  /// `passes` are the names that pipelines use.
  PassHook(std::initializer_list<StringRef> passes, Check check);
  PassHook(std::initializer_list<StringRef> passes, Wrap wrap);

  /// Calls `execute` inside the hooks of `pass`, or says why one refused it.
  static std::string run(StringRef pass, Operation *root,
                         function_ref<void()> execute);
};

} // namespace ext
