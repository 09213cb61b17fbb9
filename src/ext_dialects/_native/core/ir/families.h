// The one table of what is known about classes of stock types and attributes.
#pragma once

#include "core/ir/constraint.h"

namespace ext {

/// How the members of a family split into what `Cls[...]` constrains.
struct Parameters {
  void (*decompose)(Entity, SmallVectorImpl<Entity> &);
  /// Null if they alone make no member. Returns null for invalid ones.
  Entity (*compose)(const Constraint &, MLIRContext *, ArrayRef<Entity>);
  /// First come that many lists, and then perhaps a type.
  unsigned numLists;
  bool endsWithType;
};

/// What the attributes of a family hold. That decides how a Python value
/// becomes one, and how a format writes it.
EXT_ENUM(Contents, Other, Bool, Integer, Float, String, Symbol, Typed, Array,
         IntegerArray, FloatArray, Elements, FloatElements)

/// A class of types or attributes that its TypeID alone does not describe.
struct Family {
  /// That of its class in the stock bindings, after its dialect's if any.
  std::string name;
  /// Null when the constraint's TypeID decides.
  bool (*contains)(Entity);
  Parameters parameters;
  Contents contents;
  /// The tokens that an attribute can begin with, if they are known. "0" is any
  /// number, and a quote any string.
  std::vector<std::string> starts;
  /// The base, as IRDL names it, of which the family is only a part.
  std::string partOf;
  /// Of the elements of a dense array.
  unsigned width;
  /// The text of each member, if they are few.
  std::vector<std::string> members;
  /// The module of the stock bindings that has its class.
  std::string module = "ir";
};

ArrayRef<Family> getFamilies();

} // namespace ext
