// One attempt to apply a rule: what it has captured, and expressions over that.
#pragma once

#include "core/rewrite/pattern.h"
#include "core/rules/rule.h"

namespace ext {

class Match {
public:
  Match(const Rule &rule, Operation *root, TypeRange rootTypes,
        const Converted *converted)
      : rule(rule), rootTypes(rootTypes), converted(converted),
        slots(rule.numSlots), ops(rule.matchers.size(), root) {}

  // Each gives null, nothing or false where the expression is undefined.

  Value value(const Expr &expr) const;
  ValueRange group(const Expr &expr) const;
  Region &region(const Expr &expr) const {
    return ops[expr.index]->getRegion(expr.position);
  }
  /// `preferred` is the type for a number that the user's function gives.
  Entity entity(const Expr &expr, Type preferred = {});
  Type type(const Expr &expr) {
    return dyn_cast_if_present<Type>(entity(expr));
  }
  std::optional<Number> number(const Expr &expr);
  std::optional<bool> test(const Expr &expr);
  bool appendValues(ArrayRef<Expr> exprs, SmallVectorImpl<Value> &values);
  bool appendTypes(ArrayRef<Expr> exprs, SmallVectorImpl<Type> &types);

  Operation *root() const { return ops.front(); }

  /// Returns false, having said why to whoever is profiling, unless an attempt
  /// with another order of operands got as far.
  template <typename... Args>
  bool decline(StringRef reason, const Args &...arguments) {
    if (explain && furthest < progress) {
      furthest = progress;
      PatternProfile::noteReason(format(reason, arguments...));
    }
    return false;
  }

  /// How many ops this attempt has matched, and how many tests it has passed
  /// since.
  using Progress = std::pair<unsigned, unsigned>;
  Progress progress;

  /// A variable is a value, a type or attribute, or a group of values. A group
  /// of types is kept as the values that have them.
  struct Slot {
    Value value;
    Entity entity;
    ValueRange group;
  };

  const Rule &rule;
  const TypeRange rootTypes;
  /// Null unless the rule was added as a conversion.
  const Converted *const converted;
  SmallVector<Slot, 12> slots;
  /// The matched ops, then the new ones.
  SmallVector<Operation *, 8> ops;

private:
  std::optional<bool> areSame(const Expr &lhs, const Expr &rhs);

  const bool explain = Run::thread().matchFailure;
  std::optional<Progress> furthest;
};

/// Builds the rule's right side and replaces the root with it, or returns false
/// and leaves the IR as it was.
bool replaceRoot(Match &match, PatternRewriter &rewriter);

/// A rule does at its root what the ops that it matched did earlier. Returns
/// whether that is the same, given the new ops in `match` and the `values` that
/// replace the root. If the new ops take over a write, `absorbed` gets the ops
/// to erase after the root, users first.
bool keepsEffects(Match &match, ArrayRef<Value> values,
                  SmallVectorImpl<Operation *> &absorbed);

} // namespace ext
