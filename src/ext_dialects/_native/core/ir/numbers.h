// Which numbers a type can hold.
#pragma once

#include "core/support.h"

namespace ext {

/// Of an integer, index or float type.
unsigned widthOf(Type type);

/// Whether that many bits hold the signed `number`, when they are read so.
bool fitsSigned(const APInt &number, unsigned width);
bool fitsUnsigned(const APInt &number, unsigned width);

/// The signed `number` at the width of an integer or index type, if it fits. A
/// signless type holds both signed and unsigned numbers.
std::optional<APInt> fitInteger(const APInt &number, Type type);

/// The nearest float of `type`, unless that overflows or the format has no
/// number of the kind. An integer is read as signed.
std::optional<APFloat> nearestFloat(const APFloat &number, FloatType type);
std::optional<APFloat> nearestFloat(const APInt &number, FloatType type);

/// The number in `attr`, as a signed one. Only `i1` and unsigned types are not.
APInt signedValue(IntegerAttr attr);

/// Emits an error if `attr` is not the number at `text` that it was parsed
/// from. MLIR wraps an integer into the sign bit, and lets a float overflow.
ParseResult checkExact(StringRef field, AsmParser &parser, const char *text,
                       Attribute attr);

} // namespace ext
