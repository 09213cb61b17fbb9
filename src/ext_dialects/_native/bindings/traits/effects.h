// What an effect is on, as Python sees it.
#pragma once

#include "bindings/support.h"
#include "core/traits/effects.h"

namespace ext {

EXT_ANNOTATED(ResourceObject,
              "ext_dialects._native._module.traits.SideEffectResource")

/// The same object for each resource of that name.
ResourceObject wrapResource(SideEffects::Resource *resource);

} // namespace ext
