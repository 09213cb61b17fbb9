// The declared parts of an op, or the parameters of a type or attribute.
#pragma once

#include "core/ir/constraint.h"

namespace ext {

EXT_ENUM(FieldKind, Operand, Result, Attribute, Region, Successor)
constexpr unsigned numFieldKinds = 5;

EXT_ENUM(Arity, Single, Optional, Variadic)

inline StringRef kindName(FieldKind kind) {
  static const StringRef names[] = {"operand", "result", "attribute", "region",
                                    "successor"};
  return names[unsigned(kind)];
}

/// `I1SameShape` gives `i1`, in the shape of a shaped type. `ElementType` gives
/// that of a shaped or complex type, and leaves any other as it is.
EXT_ENUM(TypeTransform, Same, I1SameShape, ElementType)

inline Type transformed(Type type, TypeTransform transform) {
  if (transform == TypeTransform::Same)
    return type;
  auto shaped = dyn_cast<ShapedType>(type);
  if (transform == TypeTransform::I1SameShape) {
    Type bit = IntegerType::get(type.getContext(), 1);
    return shaped ? shaped.cloneWith(std::nullopt, bit) : bit;
  }
  auto complex = dyn_cast<ComplexType>(type);
  return shaped    ? shaped.getElementType()
         : complex ? complex.getElementType()
                   : type;
}

/// The types of other fields of the op, one after another.
struct TypeCopy {
  /// By their places among all fields.
  std::vector<unsigned> sources;
  bool onlyTensors = false;
  TypeTransform transform = TypeTransform::Same;

  explicit operator bool() const { return !sources.empty(); }
  SmallVector<Type, 2> of(function_ref<TypeRange(unsigned)> typesOf) const {
    SmallVector<Type, 2> types;
    for (unsigned source : sources)
      for (Type type : typesOf(source))
        if (!onlyTensors || isa<TensorType>(type))
          types.push_back(transformed(type, transform));
    return types;
  }
};

struct Field {
  /// The name in Python.
  std::string name;
  FieldKind kind;
  Arity arity;
  ConstraintRef constraint;
  /// For a result: the builder works out its type.
  bool inferred = false;
  /// If set, it does so from these operands and not from the constraint.
  TypeCopy copy;
  /// For a region, whose constraint is then an AllOf with a child for each
  /// argument. A last one that is an Each is for all the rest.
  bool constrainsArguments = false;
  std::optional<unsigned> numBlocks;
  /// For an attribute: its name in the IR, and its value when none is given.
  StringAttr attrName;
  Attribute defaultValue;
  /// For an optional one: what it means to be absent, if that is a value.
  Attribute impliedValue;
  /// It has as many items as each other field of its kind that varies.
  bool hasSameSize = false;
  /// It reads as a Python value, so a number in the text must not wrap or
  /// overflow.
  bool isExact = false;
  /// The position among the fields of its kind.
  unsigned index = 0;

  /// Whether text need not say that the attribute is `value`.
  bool goesWithoutSaying(Attribute value) const {
    return value == defaultValue || (value && value == impliedValue);
  }

  /// "operand 'lhs'", or "operand 'inputs' #2" for an element of a variadic.
  std::string label(unsigned element) const {
    return arity == Arity::Variadic ? format("{0} #{1}", label(), element)
                                    : label();
  }
  std::string label() const {
    return format("{0} '{1}'", kindName(kind), name);
  }
};

} // namespace ext
