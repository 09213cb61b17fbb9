#pragma once

#include "bindings/support.h"
#include "core/ir/constraint.h"

namespace ext {

/// `_native.Constraint`. It must not outlive the context it was made for.
struct ConstraintHandle {
  ConstraintRef constraint;
};

} // namespace ext
