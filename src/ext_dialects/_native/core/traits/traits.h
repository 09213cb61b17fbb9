// The built-in traits, which run with no Python.
#pragma once

#include "core/ir/op_definition.h"

namespace ext {

using TraitArguments = ArrayRef<std::string>;

/// Makes a trait known by name. Each file of traits defines its own as statics.
struct NativeTrait {
  NativeTrait(StringRef name,
              void (*attach)(DynamicOpDefinition &, TraitArguments));
};

/// Attaches the trait of that name. The caller has checked the trait's needs.
void attachTrait(DynamicOpDefinition &definition, StringRef name,
                 TraitArguments arguments);

} // namespace ext
