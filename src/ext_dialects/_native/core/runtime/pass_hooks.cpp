#include "core/runtime/pass_hooks.h"

namespace ext {
namespace {

using Hooks = SmallVector<PassHook::Fn, 2>;

llvm::StringMap<Hooks> &hooksByPass() {
  static auto &hooks = *new llvm::StringMap<Hooks>;
  return hooks;
}

std::string runNested(ArrayRef<PassHook::Fn> hooks, Operation *root,
                      function_ref<void()> execute) {
  if (hooks.empty()) {
    execute();
    return {};
  }
  std::string inner, outer = hooks.front()(root, [&] {
    inner = runNested(hooks.drop_front(), root, execute);
  });
  return outer.empty() ? inner : outer;
}

} // namespace

PassHook::PassHook(std::initializer_list<StringRef> passes, Fn fn) {
  for (StringRef pass : passes)
    hooksByPass()[pass].push_back(fn);
}

std::string PassHook::run(StringRef pass, Operation *root,
                          function_ref<void()> execute) {
  return runNested(hooksByPass().lookup(pass), root, execute);
}

} // namespace ext
