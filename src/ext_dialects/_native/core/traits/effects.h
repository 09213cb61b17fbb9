// Memory effects and speculatability.
#pragma once

#include "core/ir/op_definition.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

namespace ext {

using Effects = SmallVectorImpl<MemoryEffects::EffectInstance>;

/// "Allocate", "Free", "Read" or "Write". Refuses any other name.
MemoryEffects::Effect *getEffect(StringRef name);

/// Adds what `compute` appends to the effects that the op has declared.
void addComputedEffects(DynamicOpDefinition &definition,
                        std::function<void(Operation *, Effects &)> compute);

/// Whether the op lists any effect. One that says nothing may have some too.
bool declaresEffects(Operation *op);

/// Whether it is an op of ours that can never list one. Much cheaper to ask.
bool neverDeclaresEffects(Operation *op);

void setSpeculatability(
    DynamicOpDefinition &definition,
    std::function<Speculation::Speculatability(Operation *)> compute);

} // namespace ext
