// Constraints as Python holds them.
#pragma once

#include "bindings/support.h"
#include "core/ir/constraint.h"

namespace ext {

/// `_native.Constraint`. It must not outlive the context it was made for.
struct ConstraintHandle {
  ConstraintRef constraint;
};

/// A constraint that `holds` decides, and that messages call `summary`.
ConstraintHandle makeCondition(std::string summary,
                               std::function<bool(Entity)> holds,
                               bool callsPython = false);

} // namespace ext
