// Matches a rule's left side.
#include "core/rules/match.h"

#include "core/traits/commutative.h"
#include "core/traits/constant.h"

#include <numeric>

namespace ext {
namespace {

/// Commutative ops with more operands than this match only in order.
constexpr unsigned maxPermuted = 5;

/// Which slot an op fills does not depend on the path taken, so trying another
/// order of operands has nothing to undo.
class Matcher {
public:
  Matcher(Match &match, ValueRange rootOperands, PatternRewriter &rewriter)
      : match(match), rootOperands(rootOperands), rewriter(rewriter) {}

  /// Matches the ops from number `step` on, then rewrites.
  bool run(unsigned step) {
    const Rule &rule = match.rule;
    match.progress = {step, 0};
    if (step == rule.matchers.size())
      return conditionsHold() && replaceRoot(match, rewriter);
    const OpMatcher &matcher = rule.matchers[step];
    Operation *op = step == 0 ? match.root() : findOp(matcher);
    if (!op)
      return matcher.name
                 ? match.decline("an operand is not from '{0}'", *matcher.name)
                 : match.decline("an operand is not a constant");
    match.ops[step] = op;
    match.progress = {step, 1};
    ValueRange operands = step == 0 ? rootOperands : op->getOperands();
    if (!capture(op, "operandSegmentSizes", matcher.operands, operands) ||
        !capture(op, "resultSegmentSizes", matcher.results, op->getResults()))
      return match.decline("'{0}' has other numbers of operands or results",
                           op->getName());
    if (StringAttr name = matcher.omitted.findSet(op))
      return match.decline("'{0}' has '{1}' set, which the rule leaves out",
                           op->getName(), name.strref());
    for (auto [name, slot] : matcher.attributes) {
      Attribute attr = matcher.name ? op->getAttr(name) : getConstantValue(op);
      if (!attr && !matcher.name)
        return match.decline("'{0}' stands for more than its value",
                             op->getName());
      match.slots[slot].entity = attr ? toEntity(attr) : Entity();
    }
    return goOn(step) || tryOtherOrders(step, operands);
  }

private:
  bool holds(const Expr &test) {
    ++match.progress.second;
    return match.test(test) == true;
  }

  bool conditionsHold() {
    for (const Condition &condition : match.rule.conditions)
      if (!holds(condition.test))
        return match.decline("a condition is false: {0}", condition.text);
    ++match.progress.second;
    return true;
  }

  bool goOn(unsigned step) {
    match.progress = {step, 1};
    for (const Expr &check : match.rule.matchers[step].checks)
      if (!holds(check))
        return match.decline("an operand, attribute or type of '{0}' differs",
                             match.ops[step]->getName());
    return run(step + 1);
  }

  Operation *findOp(const OpMatcher &matcher) const {
    auto result = dyn_cast<OpResult>(match.slots[matcher.source].value);
    if (!result)
      return nullptr;
    Operation *op = result.getOwner();
    bool isRightOp = matcher.name ? op->getName() == *matcher.name
                                  : op->hasTrait<OpTrait::ConstantLike>();
    bool isRightResult = matcher.position == Expr::onlyResult
                             ? op->getNumResults() == 1
                             : result.getResultNumber() == matcher.position;
    return isRightOp && isRightResult ? op : nullptr;
  }

  bool capture(const Capture &run, ValueRange values) {
    size_t count = run.slots.size(), next = 0;
    if (run.spread ? values.size() + 1 < count : values.size() != count)
      return false;
    for (size_t i = 0; i < count; ++i) {
      Match::Slot &slot = match.slots[run.slots[i]];
      if (run.spread == i) {
        slot.group = values.slice(next, values.size() + 1 - count);
        next += slot.group.size();
      } else {
        slot.value = values[next++];
      }
    }
    return true;
  }

  bool capture(Operation *op, StringRef sizesName, ArrayRef<Capture> runs,
               ValueRange values) {
    if (runs.size() < 2)
      return runs.empty() || capture(runs.front(), values);
    auto sizes = op->getAttrOfType<DenseI32ArrayAttr>(sizesName);
    if (!sizes || size_t(sizes.size()) != runs.size())
      return false;
    for (auto [run, size] : llvm::zip(runs, sizes.asArrayRef())) {
      if (size_t(size) > values.size() ||
          !capture(run, values.take_front(size)))
        return false;
      values = values.drop_front(size);
    }
    return values.empty();
  }

  bool tryOtherOrders(unsigned step, ValueRange operands) {
    const OpMatcher &matcher = match.rule.matchers[step];
    if (operands.size() < 2 || operands.size() > maxPermuted ||
        matcher.operands.size() != 1 || !commutes(match.ops[step]))
      return false;
    const Capture &run = matcher.operands.front();
    if (run.spread && run.slots.size() == 1)
      return false;
    SmallVector<unsigned, maxPermuted> order(operands.size());
    std::iota(order.begin(), order.end(), 0);
    SmallVector<Value, maxPermuted> permuted(operands.size());
    while (std::next_permutation(order.begin(), order.end())) {
      for (auto [value, index] : llvm::zip(permuted, order))
        value = operands[index];
      if (!llvm::equal(permuted, operands) && canReorder(operands, permuted) &&
          capture(run, permuted) && goOn(step))
        return true;
    }
    return false;
  }

  Match &match;
  ValueRange rootOperands;
  PatternRewriter &rewriter;
};

} // namespace

LogicalResult Rule::apply(Operation *root, ValueRange operands,
                          TypeRange resultTypes,
                          PatternRewriter &rewriter) const {
  Match match(*this, root, resultTypes);
  return success(Matcher(match, operands, rewriter).run(0));
}

} // namespace ext
