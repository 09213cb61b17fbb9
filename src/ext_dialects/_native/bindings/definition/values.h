// Plain Python values as attributes, guided by a constraint.
#pragma once

#include "bindings/definition/schema.h"

namespace ext {

/// A value for one choice of a union.
struct Choice {
  size_t index;
  nb::object value;
};

/// As a signed number, at least 64 bits wide.
APInt toAPInt(nb::handle value);

/// Strings and dicts are not.
bool isSequence(nb::handle value);

struct AttributeConverter {
  ContextRef &context;
  /// The variables that the op's other fields have bound.
  const Bindings &bindings;
  What what;
  /// The type for a number or an array if the constraint leaves it open.
  Type preferredType = {};
  /// The field reads as a Python value, so an unsigned number should stay so.
  bool isPlain = false;

  /// Types and attributes pass unchecked. Raises if `value` is of a class that
  /// the constraint cannot take, or does not fit.
  Attribute convert(nb::handle value, const Constraint &constraint) const;

  /// The attribute for a field. Null if `value` means that it is absent.
  Attribute convert(nb::handle value, const FieldSpec &spec,
                    const Field &field) const;

  /// A number or an array as a constant of `type`; anything else as it comes.
  Attribute convertToType(nb::handle value, Type type) const;

private:
  Attribute tryConvert(nb::handle value, const Constraint &constraint) const;
  Attribute toUnion(nb::handle value, const Constraint &constraint) const;
  Attribute toFamily(nb::handle value, const Constraint &constraint) const;
  Attribute toEnumAttribute(nb::handle value,
                            const Constraint &constraint) const;
  Attribute toSameKind(nb::handle value, Attribute model) const;
  Attribute toNatural(nb::handle value) const;
  Attribute toNumber(nb::handle value, Type type) const;
  Attribute toInteger(nb::handle value, Type type) const;
  Attribute toFloat(nb::handle value, FloatType type) const;
  std::optional<APInt> readInteger(nb::handle value, Type type) const;
  std::optional<APFloat> readFloat(nb::handle value, FloatType type) const;
  /// Of an element. The context would keep an attribute for each for good.
  APInt readBits(nb::handle value, Type type) const;
  Attribute toText(nb::handle value) const;
  Attribute toSymbolRef(nb::handle value) const;
  Attribute toArray(nb::handle value, const Constraint *constraint) const;
  Attribute toDictionary(nb::handle value) const;
  Attribute toDenseArray(nb::handle value, Type elementType) const;
  Attribute toElements(nb::handle value, Type type) const;
  Type pickType(const Constraint *constraint, ArrayRef<Type> defaults) const;
};

} // namespace ext
