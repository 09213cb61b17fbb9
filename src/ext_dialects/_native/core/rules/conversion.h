// Rules as conversion patterns.
#pragma once

#include "core/rewrite/conversion.h"
#include "core/rules/rule.h"

namespace ext {

/// Adds a pattern that applies `rule` to the root's converted operands, and
/// wants the root's converted result types of its replacement.
void addConversionRule(RewritePatternSet &patterns,
                       std::shared_ptr<const Rule> rule,
                       TypeConverterRef converter);

} // namespace ext
