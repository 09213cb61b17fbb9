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
    Converted layout{*converter};
    SmallVector<Value, 4> operands;
    for (ValueRange values : converted) {
      llvm::append_range(operands, values);
      layout.operandOffsets.push_back(operands.size());
    }
    SmallVector<Type, 4> types;
    for (Value result : op->getResults()) {
      if (failed(converter->convertType(result, types))) {
        PatternProfile::noteReason(format(
            "the TypeConverter has no conversion for {0}", result.getType()));
        return failure();
      }
      layout.resultOffsets.push_back(types.size());
    }
    return rule->apply(op, operands, types, rewriter, &layout);
  };
  addConversionPattern(patterns, rule->matchers.front().name->getStringRef(),
                       rule->benefit, rule->name, converter, apply);
}

} // namespace ext
