#include "core/ir/numbers.h"

#include "llvm/Support/Error.h"

namespace ext {
namespace {

constexpr auto toNearest = APFloat::rmNearestTiesToEven;

/// APFloat aborts on a number of a kind that the format lacks. It also clamps
/// in silence where there is no infinity or NaN to overflow to, or no zero.
bool isInRange(APFloat number, const llvm::fltSemantics &format) {
  bool hasInf = APFloat::semanticsHasInf(format),
       hasNaN = APFloat::semanticsHasNaN(format);
  if (number.isNaN() || number.isInfinity())
    return number.isNaN() ? hasNaN : hasInf;
  if (number.isNegative() && !APFloat::semanticsHasSignedRepr(format))
    return false;
  bool hasZero = APFloat::semanticsHasZero(format), isRounded;
  if (hasZero && (hasInf || hasNaN))
    return true;
  number.convert(APFloat::IEEEdouble(), toNearest, &isRounded);
  double size = std::abs(number.convertToDouble());
  if (!hasZero)
    return size > APFloat::getSmallest(format).convertToDouble() / 2;
  APFloat largest = APFloat::getLargest(format), below = largest;
  below.next(/*nextDown=*/true);
  return size < 1.5 * largest.convertToDouble() - below.convertToDouble() / 2;
}

} // namespace

unsigned widthOf(Type type) {
  return isa<IndexType>(type) ? IndexType::kInternalStorageBitWidth
                              : type.getIntOrFloatBitWidth();
}

bool fitsSigned(const APInt &number, unsigned width) {
  return number.isZero() || number.getSignificantBits() <= width;
}

bool fitsUnsigned(const APInt &number, unsigned width) {
  return !number.isNegative() && number.getActiveBits() <= width;
}

std::optional<APInt> fitInteger(const APInt &number, Type type) {
  unsigned width = widthOf(type);
  auto integer = dyn_cast<IntegerType>(type);
  auto sign = integer ? integer.getSignedness() : IntegerType::Signless;
  if ((sign != IntegerType::Unsigned && fitsSigned(number, width)) ||
      (sign != IntegerType::Signed && fitsUnsigned(number, width)))
    return number.sextOrTrunc(width);
  return std::nullopt;
}

std::optional<APFloat> nearestFloat(const APFloat &number, FloatType type) {
  const llvm::fltSemantics &format = type.getFloatSemantics();
  APFloat nearest = number;
  bool isRounded;
  if (!isInRange(number, format) ||
      (nearest.convert(format, toNearest, &isRounded) & APFloat::opOverflow))
    return std::nullopt;
  return nearest;
}

std::optional<APFloat> nearestFloat(const APInt &number, FloatType type) {
  const llvm::fltSemantics &format = type.getFloatSemantics();
  // Not by way of `rough`, since rounding twice can miss the nearest.
  APFloat rough(APFloat::IEEEquad()), nearest = APFloat::getLargest(format);
  rough.convertFromAPInt(number, /*IsSigned=*/true, toNearest);
  if (!isInRange(rough, format) ||
      (nearest.convertFromAPInt(number, /*IsSigned=*/true, toNearest) &
       APFloat::opOverflow))
    return std::nullopt;
  return nearest;
}

APInt signedValue(IntegerAttr attr) {
  APInt bits = attr.getValue();
  Type type = attr.getType();
  return type.isUnsignedInteger() || type.isSignlessInteger(1) ||
                 type.isInteger(0)
             ? bits.zext(bits.getBitWidth() + 1)
             : bits;
}

ParseResult checkExact(StringRef field, AsmParser &parser, const char *text,
                       Attribute attr) {
  bool isNegative = *text == '-';
  const char *digits = text + isNegative;
  digits += std::strspn(digits, " ");
  if (!llvm::isDigit(*digits) || digits[1] == 'x')
    return success();
  StringRef number(digits, std::strspn(digits, "0123456789.eE+-"));
  bool fits = true;
  if (auto integer = dyn_cast<IntegerAttr>(attr)) {
    fits =
        isNegative || isa<BoolAttr>(attr) || !signedValue(integer).isNegative();
  } else if (auto real = dyn_cast<FloatAttr>(attr)) {
    // Anything less than the largest is in range.
    APFloat found = real.getValue(), wide(APFloat::IEEEquad());
    if ((!found.isFinite() || found.isLargest()) &&
        !llvm::errorToBool(
            wide.convertFromString(number, APFloat::rmNearestTiesToEven)
                .takeError()))
      fits = nearestFloat(wide, cast<FloatType>(real.getType())).has_value();
  }
  if (fits)
    return success();
  return parser.emitError(SMLoc::getFromPointer(text),
                          ext::format("'{0}': {1}{2} does not fit in {3}",
                                      field, isNegative ? "-" : "", number,
                                      cast<TypedAttr>(attr).getType()));
}

} // namespace ext
