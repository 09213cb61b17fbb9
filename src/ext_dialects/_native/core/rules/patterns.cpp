// Rules as patterns, for rewriting and for conversion.
#include "core/rules/rule.h"

namespace ext {

void addRule(RewritePatternSet &patterns, std::shared_ptr<const Rule> rule) {
  addPattern(patterns, rule->matchers.front().name->getStringRef(),
             rule->benefit, rule->name,
             [rule](Operation *op, PatternRewriter &rewriter) {
               return rule->apply(op, op->getOperands(), op->getResultTypes(),
                                  rewriter);
             });
}

void addConversionRule(RewritePatternSet &patterns,
                       std::shared_ptr<const Rule> rule,
                       TypeConverterRef converter) {
  auto apply = [rule, converter](Operation *op, ArrayRef<ValueRange> converted,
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
    return rule->apply(op, operands, types, rewriter);
  };
  addConversionPattern(patterns, rule->matchers.front().name->getStringRef(),
                       rule->benefit, rule->name, converter, apply);
}

} // namespace ext
