#include "core/rules/number.h"

#include "core/ir/numbers.h"
#include "mlir/IR/TypeUtilities.h"

namespace ext {
namespace {

bool isSigned(Operator op) {
  return op >= Operator::Sdiv && op <= Operator::Sle;
}
bool isUnsigned(Operator op) {
  return op >= Operator::Udiv && op <= Operator::Ule;
}

/// APFloat aborts on a result that the format has no encoding for.
bool isClosed(Type type) {
  const llvm::fltSemantics &semantics =
      cast<FloatType>(type).getFloatSemantics();
  return APFloat::semanticsHasNaN(semantics) &&
         APFloat::semanticsHasSignedRepr(semantics);
}

/// An operand of `op`, in `type`. A literal wraps unless `op` reads its sign.
std::optional<Number> operandAs(Operator op, const Number &operand, Type type) {
  if (operand.type || isa<FloatType>(type) || operand.isFloat)
    return operand.as(type);
  unsigned width = widthOf(type);
  if ((isSigned(op) && !fitsSigned(operand.bits, width)) ||
      (isUnsigned(op) && !fitsUnsigned(operand.bits, width)))
    return std::nullopt;
  return Number{type, operand.bits.sextOrTrunc(width)};
}

std::optional<APInt> computeFloat(Operator op, APFloat a, const APFloat &b) {
  switch (op) {
  case Operator::Add:
    return (a + b).bitcastToAPInt();
  case Operator::Sub:
    return (a - b).bitcastToAPInt();
  case Operator::Mul:
    return (a * b).bitcastToAPInt();
  default:
    if (b.isZero())
      return std::nullopt;
    return (a / b).bitcastToAPInt();
  }
}

std::optional<APInt> computeInteger(Operator op, const APInt &a,
                                    const APInt &b) {
  switch (op) {
  case Operator::Add:
    return a + b;
  case Operator::Sub:
    return a - b;
  case Operator::Mul:
    return a * b;
  case Operator::And:
    return a & b;
  case Operator::Or:
    return a | b;
  case Operator::Xor:
    return a ^ b;
  case Operator::Smin:
    return llvm::APIntOps::smin(a, b);
  case Operator::Smax:
    return llvm::APIntOps::smax(a, b);
  case Operator::Umin:
    return llvm::APIntOps::umin(a, b);
  case Operator::Umax:
    return llvm::APIntOps::umax(a, b);
  default:
    if (b.isZero())
      return std::nullopt;
    return op == Operator::Sdiv   ? a.sdiv(b)
           : op == Operator::Srem ? a.srem(b)
           : op == Operator::Udiv ? a.udiv(b)
                                  : a.urem(b);
  }
}

std::optional<Number> shift(Operator op, const Number &value,
                            const Number &amount) {
  std::optional<Number> result =
      value.as(value.type ? value.type : amount.type);
  if (!result || (!amount.type && amount.bits.isNegative()) ||
      amount.bits.uge(result->bits.getBitWidth()))
    return std::nullopt;
  unsigned count = amount.bits.getZExtValue();
  APInt &bits = result->bits;
  bits = op == Operator::Shl    ? bits.shl(count)
         : op == Operator::Ashr ? bits.ashr(count)
                                : bits.lshr(count);
  return result;
}

} // namespace

std::optional<Number> Number::of(Attribute attr) {
  if (auto integer = dyn_cast_if_present<IntegerAttr>(attr)) {
    APInt bits = integer.getValue();
    // Much of APInt is not defined on `i0`.
    if (bits.getBitWidth() == 0)
      return std::nullopt;
    return Number{integer.getType(), std::move(bits)};
  }
  if (auto real = dyn_cast_if_present<FloatAttr>(attr))
    return Number{real.getType(), real.getValue().bitcastToAPInt(), true};
  if (auto splat = dyn_cast_if_present<SplatElementsAttr>(attr);
      splat && splat.getElementType().isIntOrIndexOrFloat() && !splat.empty())
    return of(splat.getSplatValue<Attribute>());
  return std::nullopt;
}

APFloat Number::toFloat() const {
  return APFloat(type ? cast<FloatType>(type).getFloatSemantics()
                      : APFloat::IEEEdouble(),
                 bits);
}

std::optional<Number> Number::nearest(Type target) const {
  if (type)
    return type == target ? std::optional(*this) : std::nullopt;
  if (isa<IntegerType, IndexType>(target)) {
    std::optional<APInt> fitted =
        isFloat ? std::nullopt : fitInteger(bits, target);
    return fitted && fitted->getBitWidth() != 0
               ? std::optional(Number{target, std::move(*fitted)})
               : std::nullopt;
  }
  auto floatType = dyn_cast<FloatType>(target);
  if (!floatType)
    return std::nullopt;
  std::optional<APFloat> real = isFloat ? nearestFloat(toFloat(), floatType)
                                        : nearestFloat(bits, floatType);
  return real ? std::optional(Number{target, real->bitcastToAPInt(), true})
              : std::nullopt;
}

std::optional<Number> Number::as(Type target) const {
  std::optional<Number> found = nearest(target);
  bool underflows = found && !type && isFloat && found->toFloat().isZero() &&
                    !toFloat().isZero();
  return underflows ? std::nullopt : found;
}

Attribute Number::toAttribute(Type target) const {
  std::optional<Number> number = nearest(getElementTypeOrSelf(target));
  if (!number)
    return {};
  Attribute scalar =
      number->isFloat
          ? Attribute(FloatAttr::get(number->type, number->toFloat()))
          : IntegerAttr::get(number->type, number->bits);
  auto shaped = dyn_cast<ShapedType>(target);
  if (!shaped)
    return scalar;
  if (!isa<TensorType, VectorType>(shaped) || !shaped.hasStaticShape())
    return {};
  return DenseElementsAttr::get(shaped, scalar);
}

std::optional<Number> compute(Operator op, const Number &operand) {
  Number result = operand;
  APInt &bits = result.bits;
  if (operand.isFloat) {
    if (!isClosed(operand.type))
      return std::nullopt;
    APFloat real = operand.toFloat();
    bits = (op == Operator::Neg ? neg(real) : abs(real)).bitcastToAPInt();
  } else if (op == Operator::Log2) {
    if (!bits.isPowerOf2())
      return std::nullopt;
    bits = APInt(bits.getBitWidth(), bits.logBase2());
  } else {
    bits = op == Operator::Neg   ? -bits
           : op == Operator::Abs ? bits.abs()
                                 : ~bits;
  }
  return result;
}

std::optional<Number> compute(Operator op, const Number &lhs,
                              const Number &rhs) {
  if (op >= Operator::Shl && op <= Operator::Lshr)
    return shift(op, lhs, rhs);
  Type type = lhs.type ? lhs.type : rhs.type;
  std::optional<Number> a = operandAs(op, lhs, type),
                        b = operandAs(op, rhs, type);
  if (!a || !b || (a->isFloat && !isClosed(type)))
    return std::nullopt;
  std::optional<APInt> bits = a->isFloat
                                  ? computeFloat(op, a->toFloat(), b->toFloat())
                                  : computeInteger(op, a->bits, b->bits);
  if (!bits)
    return std::nullopt;
  return Number{type, std::move(*bits), a->isFloat};
}

std::optional<bool> compare(Operator op, const Number &lhs, const Number &rhs) {
  if (lhs.type && rhs.type && lhs.type != rhs.type)
    return std::nullopt;
  if (isSigned(op) || isUnsigned(op)) {
    // Wide enough that a literal keeps its value.
    unsigned width =
        std::max(lhs.bits.getBitWidth(), rhs.bits.getBitWidth()) + 1;
    auto widen = [&](const Number &number) {
      return number.type && isUnsigned(op) ? number.bits.zext(width)
                                           : number.bits.sext(width);
    };
    return op == Operator::Slt || op == Operator::Ult
               ? widen(lhs).slt(widen(rhs))
               : widen(lhs).sle(widen(rhs));
  }
  Type type = lhs.type ? lhs.type : rhs.type;
  std::optional<Number> a = lhs.as(type), b = rhs.as(type);
  if (!a || !b)
    return op == Operator::Eq ? std::optional(false) : std::nullopt;
  if (!a->isFloat)
    return a->bits == b->bits;
  APFloat::cmpResult order = a->toFloat().compare(b->toFloat());
  return (order == APFloat::cmpEqual && op != Operator::Lt) ||
         (order == APFloat::cmpLessThan && op != Operator::Eq);
}

std::optional<Number> resize(Operator op, const Number &operand, Type type) {
  type = getElementTypeOrSelf(type);
  if (!type.isIntOrIndex() || type.isInteger(0))
    return std::nullopt;
  return Number{type, op == Operator::Sext
                          ? operand.bits.sextOrTrunc(widthOf(type))
                          : operand.bits.zextOrTrunc(widthOf(type))};
}

} // namespace ext
