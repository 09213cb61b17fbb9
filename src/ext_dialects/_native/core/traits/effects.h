// The memory effects of our ops.
#pragma once

#include "core/ir/op_definition.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

namespace ext {

using Effects = SmallVectorImpl<MemoryEffects::EffectInstance>;

/// One of MLIR's, which the bindings cannot bind for want of its RTTI.
struct EffectResource {
  SideEffects::Resource *resource;
};

struct EffectSources {
  /// The op's effects are all that these append.
  std::vector<std::function<void(Operation *, Effects &)>> all;
  /// Appends what it has if they append none.
  void (*ifNone)(Effects &) = nullptr;
};

/// Gives the op MemoryEffectOpInterface, if it has not that already.
EffectSources &addEffectsInterface(DynamicOpDefinition &definition);

/// Whether the op lists any effect. One that says nothing may have some too.
bool declaresEffects(Operation *op);

/// Whether it is an op of ours that can never list one. Much cheaper to ask.
bool neverDeclaresEffects(Operation *op);

} // namespace ext
