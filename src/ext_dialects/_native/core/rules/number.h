// Arithmetic on the integers and floats that a rule captures.
#pragma once

#include "core/support.h"

namespace ext {

struct Number {
  /// An integer, index or float type. Null for a literal, which takes the type
  /// of whatever it meets.
  Type type;
  /// A literal's are those of a signed integer, or of a double.
  APInt bits = APInt();
  bool isFloat = false;

  /// The number in an integer, a float or a splat attribute.
  static std::optional<Number> of(Attribute attr);

  /// As a number of `target`. Nothing if it has another type, or does not fit.
  std::optional<Number> nearest(Type target) const;
  /// The same, but nothing if a literal would underflow to zero.
  std::optional<Number> as(Type target) const;
  /// The nearest scalar of `target`, or a splat if that is shaped, or null.
  Attribute toAttribute(Type target) const;
  APFloat toFloat() const;
};

EXT_ENUM(Operator, Neg, Abs, Invert, Log2, Add, Sub, Mul, Div, And, Or, Xor,
         // Shifts.
         Shl, Ashr, Lshr,
         // Those that read their operands as signed, and as unsigned.
         Sdiv, Srem, Smin, Smax, Slt, Sle, Udiv, Urem, Umin, Umax, Ult, Ule,
         // The rest.
         Eq, Lt, Le, Sext, Zext)

// Each gives nothing where the result is undefined or the types differ. At most
// one operand is a literal.

std::optional<Number> compute(Operator op, const Number &operand);
std::optional<Number> compute(Operator op, const Number &lhs,
                              const Number &rhs);
std::optional<bool> compare(Operator op, const Number &lhs, const Number &rhs);
/// Extends or truncates an integer to the width of `type`, or of its elements.
std::optional<Number> resize(Operator op, const Number &operand, Type type);

} // namespace ext
