// TransformState asserts that a handle is mapped, and offers no way to ask.
#pragma once

#include "core/support.h"
#include "mlir/Dialect/Transform/Interfaces/TransformInterfaces.h"

namespace ext {
namespace {

/// What each handle stands for, by region. The type is private too.
inline auto &mappingsOf(transform::TransformState &state);
template <auto member> struct MappingAccess {
  friend auto &mappingsOf(transform::TransformState &state) {
    return state.*member;
  }
};
template struct MappingAccess<&transform::TransformState::mappings>;

} // namespace
} // namespace ext
