#include "core/runtime/pass_hooks.h"

namespace ext {
namespace {

struct Hooks {
  SmallVector<PassHook::Check, 1> checks;
  SmallVector<PassHook::Wrap, 2> wraps;
};

llvm::StringMap<Hooks> &hooksByPass() {
  static auto &hooks = *new llvm::StringMap<Hooks>;
  return hooks;
}

void runNested(ArrayRef<PassHook::Wrap> wraps, Operation *root,
               function_ref<void()> execute) {
  if (wraps.empty())
    return execute();
  wraps.front()(root, [&] { runNested(wraps.drop_front(), root, execute); });
}

} // namespace

PassHook::PassHook(std::initializer_list<StringRef> passes, Check check) {
  for (StringRef pass : passes)
    hooksByPass()[pass].checks.push_back(check);
}

PassHook::PassHook(std::initializer_list<StringRef> passes, Wrap wrap) {
  for (StringRef pass : passes)
    hooksByPass()[pass].wraps.push_back(wrap);
}

std::string PassHook::run(StringRef pass, Operation *root,
                          function_ref<void()> execute) {
  Hooks hooks = hooksByPass().lookup(pass);
  for (Check check : hooks.checks)
    if (std::string problem = check(root); !problem.empty())
      return problem;
  runNested(hooks.wraps, root, execute);
  return {};
}

} // namespace ext
