// Python's handle on a compiled rule.
#pragma once

#include "bindings/support.h"
#include "core/rules/rule.h"

namespace ext {

/// `rules.CompiledRule`. It does not keep its context alive, and is of use only
/// in that context.
struct RuleHandle {
  std::shared_ptr<const Rule> rule;
};

} // namespace ext
