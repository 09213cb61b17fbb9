// A rule, compiled for one context. `ext_dialects.rules.compiler` makes these,
// and sees to it that each expression is of the sort that its place needs.
#pragma once

#include "core/ir/constraint.h"
#include "core/rewrite/conversion.h"
#include "core/rules/number.h"
#include "core/rules/omitted.h"

namespace ext {

class Match;

/// Commutative ops with more operands than this match only in order.
constexpr unsigned maxPermuted = 5;

EXT_ENUM(
    ExprKind,
    // Values. A `Result` is number `position` of op `index`, or its only one.
    Value, Result,
    // Groups of values.
    Group, Results,
    // The values that replace one result in a conversion.
    Parts,
    // Region number `position` of op `index`.
    Region,
    // Groups of types. `RootTypes` are those that the replacement must have.
    TypesOf, RootTypes,
    // Types and attributes. A `Call` is also a condition, which holds if `call`
    // gives anything. A `SplatType` is a tensor type of static shape, or else
    // the `ElementType`.
    Entity, Fixed, TypeOf, ElementType, SplatType, RootType, Call,
    // Numbers. A literal's `entity` is what a constructor would make of it.
    Literal, Number, Compute,
    // Conditions.
    Compare, Same, IsInteger, IsFloat, Satisfies, HasOneUse, And, Or, Not)

/// Something worked out from what a match has captured.
struct Expr {
  using Kind = ExprKind;
  static constexpr unsigned onlyResult = -1;

  bool isValue() const { return kind <= Kind::Result; }
  bool isGroup() const { return kind == Kind::Group || kind == Kind::Results; }
  bool isTypeGroup() const {
    return kind == Kind::TypesOf || kind == Kind::RootTypes;
  }
  bool isNumber() const {
    return kind >= Kind::Literal && kind <= Kind::Compute;
  }

  Kind kind;
  /// A slot, or the number of an op: matched ones first, then new ones.
  unsigned index = 0, position = 0;
  std::vector<Expr> arguments;
  Operator op = Operator::Eq;
  ext::Entity entity;
  ext::Number literal;
  /// One for each argument.
  std::vector<ConstraintRef> constraints;
  /// Runs the user's function. A number it gives should take the type, if any.
  std::function<ext::Entity(const Expr &, Match &, Type)> call;
};

/// The slots that a run of operands or results goes to. The one at `spread`, if
/// any, takes as a group all that the others leave.
struct Capture {
  std::vector<unsigned> slots;
  std::optional<unsigned> spread;
  /// For operands that a conversion has made any number of values. Each stands
  /// in for the slot at its `position`.
  std::vector<Capture> parts;
  unsigned position = 0;
};

/// One op of a rule's left side.
struct OpMatcher {
  /// Nothing for any constant, whose value is its one attribute.
  std::optional<OperationName> name;
  /// The slot of the value that the op must define, and as which result. The
  /// root has none.
  unsigned source = 0, position = 0;
  /// One, or else one for each entry of the op's segment sizes. No `results`
  /// means any.
  std::vector<Capture> operands, results;
  std::vector<std::pair<StringAttr, unsigned>> attributes;
  /// What must hold of the slots filled so far.
  std::vector<Expr> checks;
  /// The right side uses this very op, which so stays where it is.
  bool isKept = false;
  /// For each region, whether a variable takes it. Any other must be empty.
  std::vector<bool> regions;
  /// False for a stock op that does not. One of ours may yet get the trait.
  bool mayCommute = true;
  /// A named op of linalg, whose region is not among those.
  bool hasImpliedBody = false;
  OmittedAttributes omitted;
};

/// Whether the operands of an op whose matcher has `mayCommute` commute. So it
/// is true of any stock op.
bool stillCommutes(Operation *op);

/// What goes in one region of a new op.
struct RegionUse {
  /// Nothing leaves it empty.
  std::optional<Expr> source;
  /// What takes the place of the terminators that leave it.
  std::optional<OperationName> terminator;
  /// An earlier use has the same source.
  bool isRepeated = false;
};

/// One op of a rule's right side.
struct OpMaker {
  /// Nothing for any constant, whose value is its one attribute.
  std::optional<OperationName> name;
  /// One list for each field. A result field with none is inferred.
  std::vector<std::vector<Expr>> operands;
  std::vector<std::optional<std::vector<Expr>>> results;
  bool hasOperandSizes = false, hasResultSizes = false;
  std::vector<std::pair<StringAttr, Expr>> attributes;
  /// For a constant: the type it should have if nothing else decides.
  std::optional<Expr> hint;
  std::vector<RegionUse> regions;
  /// A structured op of linalg, and a named one.
  bool isStructured = false, hasImpliedBody = false;
};

struct Condition {
  Expr test;
  /// As the rule's author wrote it, more or less.
  std::string text;
};

/// How a conversion divides the root's operands and result types: where those
/// for each original one begin, and then where the last end.
struct Converted {
  const TypeConverter &converter;
  SmallVector<unsigned, 4> operandOffsets{0}, resultOffsets{0};
};

struct Rule {
  std::string name;
  unsigned benefit = 1, numSlots = 0;
  /// The root first, and each other op after its user.
  std::vector<OpMatcher> matchers;
  std::vector<Condition> conditions;
  /// Each op after those that it uses.
  std::vector<OpMaker> makers;
  std::vector<Expr> replacement;

  /// Rewrites `root` if it matches with `operands` in place of its own, and if
  /// the replacement is valid and has `resultTypes`. Otherwise changes nothing,
  /// and tells the profile why, if there is one.
  LogicalResult apply(Operation *root, ValueRange operands,
                      TypeRange resultTypes, PatternRewriter &rewriter,
                      const Converted *converted = nullptr) const;
};

/// Adds a pattern that applies `rule` to the root's converted operands, and
/// wants the root's converted result types of its replacement.
void addConversionRule(RewritePatternSet &patterns,
                       std::shared_ptr<const Rule> rule,
                       TypeConverterRef converter);

} // namespace ext
