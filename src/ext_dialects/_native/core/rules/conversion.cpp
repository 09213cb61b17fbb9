#include "core/rules/conversion.h"

namespace ext {

void addConversionRule(RewritePatternSet &patterns,
                       std::shared_ptr<const Rule> rule,
                       TypeConverterRef converter) {
  auto apply = [rule, converter, runtime = Runtime::get(patterns.getContext())](
                   Operation *op, ArrayRef<ValueRange> converted,
                   PatternRewriter &rewriter) {
    auto decline = [&] {
      PatternProfile::noteReason("a rule needs each type to convert to one");
      return failure();
    };
    SmallVector<Value, 4> operands;
    for (ValueRange values : converted) {
      if (values.size() != 1)
        return decline();
      operands.push_back(values.front());
    }
    SmallVector<Type, 4> types;
    for (Value result : op->getResults())
      if (!types.emplace_back(converter->convertType(result)))
        return decline();
    return rule->apply(op, operands, types, rewriter, bool(runtime->profile));
  };
  addConversionPattern(patterns, rule->matchers.front().name->getStringRef(),
                       rule->benefit, rule->name, converter, apply);
}

} // namespace ext
