// Matches a rule's left side.
#include "core/rules/match.h"

#include "core/rules/linalg.h"
#include "core/rules/regions.h"
#include "core/traits/commutative.h"
#include "core/traits/constant.h"

#include <numeric>

namespace ext {
namespace {

/// Operands or results. In a conversion, each of the root's operands is any
/// number of values.
struct Items {
  size_t size() const {
    return offsets.empty() ? values.size() : offsets.size() - 1;
  }
  Items slice(size_t start, size_t count) const {
    return offsets.empty() ? Items{values.slice(start, count)}
                           : Items{values, offsets.slice(start, count + 1)};
  }
  ValueRange flatten() const {
    return offsets.empty() ? values
                           : values.slice(offsets.front(),
                                          offsets.back() - offsets.front());
  }
  /// Null if that item is not one value.
  Value single(size_t index) const {
    if (offsets.empty())
      return values[index];
    return offsets[index + 1] - offsets[index] == 1 ? values[offsets[index]]
                                                    : Value();
  }

  ValueRange values;
  /// As in `Converted`. None if each item is one value.
  ArrayRef<unsigned> offsets = {};
};

/// Which slot an op fills does not depend on the path taken, so trying another
/// order of operands has nothing to undo.
class Matcher {
public:
  Matcher(Match &match, Items rootOperands, PatternRewriter &rewriter)
      : match(match), rootOperands(rootOperands), rewriter(rewriter) {}

  /// Matches the ops from number `step` on, then rewrites.
  bool run(unsigned step) {
    const Rule &rule = match.rule;
    match.progress = {step, 0};
    if (step == rule.matchers.size())
      return bodiesAreUsual() && conditionsHold() &&
             replaceRoot(match, rewriter);
    const OpMatcher &matcher = rule.matchers[step];
    Operation *op = step == 0 ? match.root() : findOp(matcher);
    if (!op)
      return matcher.name
                 ? match.decline("an operand is not from '{0}'", *matcher.name)
                 : match.decline("an operand is not a constant");
    match.ops[step] = op;
    match.progress = {step, 1};
    Items operands = step == 0 ? rootOperands : Items{op->getOperands()};
    if (!matcher.results.empty() &&
        !capture(op, "resultSegmentSizes", matcher.results, {op->getResults()}))
      return declineCounts(op, {});
    // Another order may fit if the operands convert to different numbers.
    bool fits = capture(op, "operandSegmentSizes", matcher.operands, operands);
    if (!fits)
      declineCounts(op, operands);
    if (!fits && operands.offsets.empty())
      return false;
    if ((op->getNumRegions() != 0 || !matcher.regions.empty()) &&
        matcher.name && !matcher.hasImpliedBody && !regionsFit(matcher, op))
      return false;
    if (StringAttr name = matcher.omitted.findSet(op))
      return match.decline("'{0}' has '{1}' set, which the rule leaves out",
                           op->getName(), name.strref());
    for (auto [name, slot] : matcher.attributes) {
      Attribute attr = matcher.hasImpliedBody ? getEffectiveAttr(op, name)
                       : matcher.name         ? op->getAttr(name)
                                              : getConstantValue(op);
      if (!attr && !matcher.name)
        return match.decline("'{0}' stands for more than its value",
                             op->getName());
      match.slots[slot].entity = attr ? toEntity(attr) : Entity();
    }
    return (fits && goOn(step)) || tryOtherOrders(step, operands);
  }

private:
  bool holds(const Expr &test) {
    ++match.progress.second;
    return match.test(test) == true;
  }

  bool declineCounts(Operation *op, Items operands) {
    if (operands.offsets.empty())
      return match.decline("'{0}' has other numbers of operands or results",
                           op->getName());
    SmallVector<std::string> counts;
    for (size_t i = 0; i < operands.size(); ++i)
      counts.push_back(printed(operands.slice(i, 1).flatten().size()));
    return match.decline("the operands of '{0}' convert to [{1}] values, and "
                         "the rule takes other numbers",
                         op->getName(), llvm::join(counts, ", "));
  }

  bool regionsFit(const OpMatcher &matcher, Operation *op) {
    if (!matcher.regions.empty() && isGone(*op, rewriter))
      return match.decline("'{0}' has been converted, and its regions with it",
                           op->getName());
    if (op->getNumRegions() != matcher.regions.size())
      return match.decline("'{0}' has another number of regions",
                           op->getName());
    for (auto [index, region] : llvm::enumerate(op->getRegions()))
      if (!matcher.regions[index] && !region.empty())
        return match.decline(
            "'{0}' has a region #{1}, which the rule leaves out", op->getName(),
            index);
    return true;
  }

  /// After the rest of the structure, since it has to build each body.
  bool bodiesAreUsual() {
    for (auto [matcher, op] : llvm::zip(match.rule.matchers, match.ops))
      if (matcher.hasImpliedBody && !hasUsualBody(op))
        return match.decline("'{0}' has another body than its name implies",
                             op->getName());
    return true;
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
    bool isRightOp =
        matcher.name ? op->getName() == *matcher.name : isConstant(op);
    bool isRightResult = matcher.position == Expr::onlyResult
                             ? op->getNumResults() == 1
                             : result.getResultNumber() == matcher.position;
    return isRightOp && isRightResult ? op : nullptr;
  }

  bool capture(const Capture &run, const Items &values) {
    size_t count = run.slots.size(), next = 0;
    ArrayRef<Capture> parts = run.parts;
    if (run.spread ? values.size() + 1 < count : values.size() != count)
      return false;
    for (size_t i = 0; i < count; ++i) {
      Match::Slot &slot = match.slots[run.slots[i]];
      if (run.spread == i) {
        slot.group = values.slice(next, values.size() + 1 - count).flatten();
        next += values.size() + 1 - count;
      } else if (!parts.empty() && parts.front().position == i) {
        if (!capture(parts.consume_front(),
                     {values.slice(next++, 1).flatten()}))
          return false;
      } else if (!(slot.value = values.single(next++))) {
        return false;
      }
    }
    return true;
  }

  bool capture(Operation *op, StringRef sizesName, ArrayRef<Capture> runs,
               Items values) {
    if (runs.size() < 2)
      return runs.empty() || capture(runs.front(), values);
    auto sizes = op->getAttrOfType<DenseI32ArrayAttr>(sizesName);
    if (!sizes || size_t(sizes.size()) != runs.size())
      return false;
    for (auto [run, size] : llvm::zip(runs, sizes.asArrayRef())) {
      if (size_t(size) > values.size() || !capture(run, values.slice(0, size)))
        return false;
      values = values.slice(size, values.size() - size);
    }
    return values.size() == 0;
  }

  bool tryOtherOrders(unsigned step, Items operands) {
    const OpMatcher &matcher = match.rule.matchers[step];
    if (operands.size() < 2 || operands.size() > maxPermuted ||
        matcher.operands.size() != 1 || !matcher.mayCommute ||
        !stillCommutes(match.ops[step]))
      return false;
    const Capture &run = matcher.operands.front();
    if (run.spread && run.slots.size() == 1)
      return false;
    SmallVector<unsigned, maxPermuted> order(operands.size());
    std::iota(order.begin(), order.end(), 0);
    ValueRange before = operands.flatten();
    SmallVector<Value, maxPermuted> permuted;
    SmallVector<unsigned, maxPermuted + 1> offsets;
    while (std::next_permutation(order.begin(), order.end())) {
      permuted.clear();
      offsets.assign(1, 0);
      for (unsigned index : order) {
        llvm::append_range(permuted, operands.slice(index, 1).flatten());
        offsets.push_back(permuted.size());
      }
      bool isNew = !operands.offsets.empty() || !llvm::equal(permuted, before);
      if (isNew && (operands.size() == 2 || canReorder(before, permuted)) &&
          capture(run, {permuted, offsets}) && goOn(step))
        return true;
    }
    return false;
  }

  Match &match;
  Items rootOperands;
  PatternRewriter &rewriter;
};

} // namespace

bool stillCommutes(Operation *op) {
  return !DynamicOpDefinition::lookup(op) || commutes(op);
}

LogicalResult Rule::apply(Operation *root, ValueRange operands,
                          TypeRange resultTypes, PatternRewriter &rewriter,
                          const Converted *converted) const {
  Match match(*this, root, resultTypes, converted);
  Items items{operands};
  if (converted)
    items.offsets = converted->operandOffsets;
  return success(Matcher(match, items, rewriter).run(0));
}

} // namespace ext
