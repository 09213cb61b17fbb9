// The attributes that our ops fold to.
//
// MLIR merges and remakes constants by their dialect, type and attribute alone,
// and its folders assume that the attribute is of the kind that `arith` would
// use. So any other constant folds to a *sealed* attribute, which says all that
// tells it from others, and which stock code does not look into.
#pragma once

#include "core/support.h"

namespace ext {

/// Whether it is a number, or a tensor or vector of numbers.
bool isNumeric(Type type);

/// Whether `value` is what stock ops expect of a constant of `type`.
bool fits(Attribute value, Type type);

/// The attribute that fits `type` and has the numbers of `value`, or null. All
/// must be kept exactly, but that one float is rounded to another format.
Attribute convertConstant(Attribute value, Type type);

struct Sealed {
  /// The name of an op if there are `attributes`, and otherwise of a dialect.
  StringAttr maker;
  /// Those of the op, if it is not what its dialect would make of the value.
  DictionaryAttr attributes;
  /// Null if the op may mean something else than its value.
  Attribute value;

  Attribute toAttribute() const;
  static std::optional<Sealed> of(Attribute folded);
};

/// The value that a folded attribute stands for. Null if it is null, or if
/// there is no telling.
inline Attribute unseal(Attribute folded) {
  if (!isa_and_present<OpaqueLoc>(folded))
    return folded;
  std::optional<Sealed> sealed = Sealed::of(folded);
  return sealed ? sealed->value : folded;
}

} // namespace ext
