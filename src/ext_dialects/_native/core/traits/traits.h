// The built-in traits, which run with no Python.
#pragma once

#include "core/ir/op_definition.h"

namespace ext {

using TraitArguments = ArrayRef<std::string>;

/// Makes a trait known by name. Each file of traits defines its own as statics.
struct NativeTrait {
  NativeTrait(StringRef name,
              void (*attach)(DynamicOpDefinition &, TraitArguments));
};

/// Attaches a trait that has no verifier.
template <template <typename> class Trait>
void attachMarker(DynamicOpDefinition &definition, TraitArguments) {
  definition.addTrait<Trait>();
}

template <template <typename> class Trait, LogicalResult (*verify)(Operation *)>
void attachVerified(DynamicOpDefinition &definition, TraitArguments) {
  definition.addTrait<Trait>();
  definition.verifiers.push_back(verify);
}

/// Attaches the trait of that name. The caller has checked the trait's needs.
void attachTrait(DynamicOpDefinition &definition, StringRef name,
                 TraitArguments arguments);

/// The interfaces of those names, for a type that is about to be registered.
detail::InterfaceMap makeTypeInterfaces(TraitArguments names);

/// An op class through which any of our ops can be seen. It lets an interface's
/// `Model<Self>` use the default methods and the verifier that MLIR wrote.
template <typename Self, template <typename> class... Traits>
struct View : Op<Self, Traits...> {
  using Op<Self, Traits...>::Op;
  static bool classof(Operation *) { return true; }
};

/// The state that a trait of `op` keeps, or null.
template <typename T> const T *findState(Operation *op) {
  DynamicOpDefinition *definition = DynamicOpDefinition::lookup(op);
  return definition ? definition->findState<T>() : nullptr;
}

/// The operands of `field`, with the segment sizes kept in step. Empty if the
/// field is null or the op is malformed.
MutableOperandRange getOperands(Operation *op, const Field *field);

/// Whether one of the op's attribute fields, other than those with these names,
/// is present and not its default. False of stock ops.
bool hasOtherAttributes(Operation *op, ArrayRef<StringRef> names = {});

/// Whether any of its regions has a block.
bool hasContents(Operation *op);

/// What `constants` says of the single operand `field`, if it is an integer.
std::optional<bool> getCondition(Operation *op, const Field *field,
                                 ArrayRef<Attribute> constants);

/// The op that ends `block`, or null if that is no terminator.
inline Operation *findTerminator(Block &block) {
  return block.mightHaveTerminator() ? &block.back() : nullptr;
}

/// Gives a new dialect what its ops' traits need of it.
void supportTraits(PythonDialect &dialect);

} // namespace ext
