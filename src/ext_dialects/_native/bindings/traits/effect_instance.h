// One effect of one op, as Python sees it.
#pragma once

#include "bindings/handles/classes.h"
#include "core/traits/effects.h"

namespace ext {

EXT_ANNOTATED(ResourceObject,
              "ext_dialects._native._module.traits.SideEffectResource")

enum class EffectKind { Allocate = 1, Free, Read, Write };
MemoryEffects::Effect *toEffect(EffectKind kind);

/// Appends what `get_effects` has returned for `op`, or raises.
void appendEffects(Operation *op, nb::handle answer, Effects &effects);
nb::object wrapEffect(ContextRef &context,
                      const MemoryEffects::EffectInstance &effect,
                      nb::handle keepAlive);

/// The same object for each resource of that name.
ResourceObject wrapResource(SideEffects::Resource *resource);

} // namespace ext
