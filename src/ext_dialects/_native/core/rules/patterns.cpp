// Rules as patterns, for rewriting and for conversion.
#include "core/rewrite/filters.h"
#include "core/rules/index.h"
#include "core/rules/rule_set.h"

namespace ext {

struct RuleSet::Group final : Alternatives {
  explicit Group(std::vector<std::shared_ptr<const Rule>> rules)
      : rules(std::move(rules)), index(this->rules) {
    for (auto &rule : this->rules)
      names.push_back(StringAttr::get(getRoot().getContext(), rule->name));
  }

  OperationName getRoot() const {
    return *rules.front()->matchers.front().name;
  }
  void find(Operation *op, SmallVectorImpl<unsigned> &found) const override {
    index.find(op, found);
  }
  LogicalResult apply(unsigned position, Operation *op,
                      PatternRewriter &rewriter) const override {
    return rules[position]->apply(op, op->getOperands(), op->getResultTypes(),
                                  rewriter);
  }

  const std::vector<std::shared_ptr<const Rule>> rules;
  const RuleIndex index;
};

RuleSet::RuleSet(ArrayRef<std::shared_ptr<const Rule>> rules) {
  llvm::MapVector<std::pair<OperationName, unsigned>,
                  std::vector<std::shared_ptr<const Rule>>>
      sorted;
  for (auto &rule : rules)
    sorted[{*rule->matchers.front().name, rule->benefit}].push_back(rule);
  for (auto &[key, members] : sorted)
    groups.push_back(std::make_shared<Group>(std::move(members)));
}

void RuleSet::addTo(RewritePatternSet &patterns) const {
  for (auto &group : groups) {
    StringRef root = group->getRoot().getStringRef();
    unsigned benefit = group->rules.front()->benefit;
    if (PatternFilters::areInUse())
      addSeparately(patterns, root, benefit, group);
    else
      addAlternatives(patterns, root, benefit, group);
  }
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
