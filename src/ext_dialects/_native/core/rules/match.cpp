#include "core/rules/match.h"

#include "mlir/IR/TypeUtilities.h"

namespace ext {

using Kind = Expr::Kind;

Value Match::value(const Expr &expr) const {
  if (expr.kind == Kind::Value)
    return slots[expr.index].value;
  ResultRange results = ops[expr.index]->getResults();
  if (expr.position == Expr::onlyResult)
    return results.size() == 1 ? results.front() : Value();
  return expr.position < results.size() ? results[expr.position] : Value();
}

ValueRange Match::group(const Expr &expr) const {
  return expr.kind == Kind::Group ? slots[expr.index].group
                                  : ops[expr.index]->getResults();
}

Entity Match::entity(const Expr &expr, Type preferred) {
  switch (expr.kind) {
  case Kind::Entity:
    return slots[expr.index].entity;
  case Kind::Fixed:
    return expr.entity;
  case Kind::RootType:
    return expr.index < rootTypes.size() ? rootTypes[expr.index] : Entity();
  case Kind::Call:
    return expr.call(expr, *this, preferred);
  case Kind::ElementType:
  case Kind::SplatType: {
    Type whole = type(expr.arguments.front());
    if (auto tensor = dyn_cast_if_present<TensorType>(whole);
        tensor && tensor.hasStaticShape() && expr.kind == Kind::SplatType)
      return whole;
    return whole ? getElementTypeOrSelf(whole) : Entity();
  }
  case Kind::TypeOf: {
    const Expr &subject = expr.arguments.front();
    if (subject.isValue()) {
      Value typed = value(subject);
      return typed ? typed.getType() : Entity();
    }
    auto typed = dyn_cast_if_present<TypedAttr>(
        dyn_cast_if_present<Attribute>(entity(subject)));
    return typed ? typed.getType() : Entity();
  }
  default:
    std::optional<Number> computed = number(expr);
    return computed && computed->type ? computed->toAttribute(computed->type)
                                      : expr.entity;
  }
}

std::optional<Number> Match::number(const Expr &expr) {
  if (expr.kind == Kind::Literal)
    return expr.literal;
  if (expr.kind != Kind::Compute)
    return Number::of(dyn_cast_if_present<Attribute>(
        expr.kind == Kind::Number ? slots[expr.index].entity : entity(expr)));
  std::optional<Number> lhs = number(expr.arguments.front());
  if (!lhs)
    return std::nullopt;
  if (expr.arguments.size() == 1)
    return compute(expr.op, *lhs);
  if (expr.op == Operator::Sext || expr.op == Operator::Zext) {
    Type target = type(expr.arguments.back());
    return target ? resize(expr.op, *lhs, target) : std::nullopt;
  }
  std::optional<Number> rhs = number(expr.arguments.back());
  return rhs ? compute(expr.op, *lhs, *rhs) : std::nullopt;
}

bool Match::appendValues(ArrayRef<Expr> exprs, SmallVectorImpl<Value> &values) {
  for (const Expr &expr : exprs) {
    if (expr.isGroup()) {
      llvm::append_range(values, group(expr));
    } else if (expr.kind == Kind::Parts) {
      if (!appendValues(expr.arguments, values))
        return false;
    } else if (!values.emplace_back(value(expr))) {
      return decline("'{0}' does not have the result that the rule uses",
                     ops[expr.index]->getName());
    }
  }
  return true;
}

bool Match::appendTypes(ArrayRef<Expr> exprs, SmallVectorImpl<Type> &types) {
  for (const Expr &expr : exprs)
    if (expr.kind == Kind::RootTypes)
      llvm::append_range(types, rootTypes);
    else if (expr.kind == Kind::TypesOf)
      llvm::append_range(types, group(expr.arguments.front()).getTypes());
    else if (!types.emplace_back(type(expr)))
      return decline("a result type is undefined");
  return true;
}

std::optional<bool> Match::areSame(const Expr &lhs, const Expr &rhs) {
  if (lhs.isValue())
    return value(lhs) == value(rhs);
  if (lhs.isGroup())
    return llvm::equal(group(lhs), group(rhs));
  if (lhs.kind == Kind::Region)
    return OperationEquivalence::isRegionEquivalentTo(
        &region(lhs), &region(rhs), OperationEquivalence::IgnoreLocations);
  if (lhs.isTypeGroup()) {
    SmallVector<Type> left, right;
    return appendTypes(lhs, left) && appendTypes(rhs, right) && left == right;
  }
  if (!rhs.isNumber())
    return entity(lhs) == entity(rhs);
  // By their bits, so that 0.0 is not -0.0.
  std::optional<Number> found = number(lhs), expected = number(rhs);
  if (!expected)
    return std::nullopt;
  return found && found->type && (expected = expected->as(found->type)) &&
         expected->bits == found->bits;
}

std::optional<bool> Match::test(const Expr &expr) {
  ArrayRef<Expr> arguments = expr.arguments;
  switch (expr.kind) {
  case Kind::Same:
    return areSame(arguments[0], arguments[1]);
  case Kind::Compare: {
    std::optional<Number> lhs = number(arguments[0]),
                          rhs = number(arguments[1]);
    return lhs && rhs ? compare(expr.op, *lhs, *rhs) : std::nullopt;
  }
  case Kind::IsInteger:
  case Kind::IsFloat: {
    std::optional<Number> found = number(arguments[0]);
    return found && found->isFloat == (expr.kind == Kind::IsFloat);
  }
  case Kind::Satisfies: {
    Solutions solutions;
    for (auto [argument, constraint] : llvm::zip(arguments, expr.constraints)) {
      if (argument.isTypeGroup()) {
        for (Value each : group(argument.arguments.front()))
          if (!constraint->check(each.getType(), solutions))
            return false;
      } else if (Entity found = entity(argument);
                 found && !constraint->check(found, solutions)) {
        return false;
      }
    }
    return true;
  }
  case Kind::HasOneUse: {
    if (arguments[0].kind == Kind::Results)
      return ops[arguments[0].index]->hasOneUse();
    Value used = value(arguments[0]);
    return used && used.hasOneUse();
  }
  case Kind::And:
  case Kind::Or: {
    std::optional<bool> first = test(arguments[0]);
    return first == (expr.kind == Kind::And) ? test(arguments[1]) : first;
  }
  case Kind::Not: {
    std::optional<bool> holds = test(arguments[0]);
    return holds ? std::optional(!*holds) : std::nullopt;
  }
  default:
    // A type or an attribute holds if it is there.
    return bool(entity(expr));
  }
}

} // namespace ext
