// What a file of traits needs. It defines their models, and binds a function
// that adds each to an op. Python has checked that the op has what it needs.
#pragma once

#include "bindings/definition/loaded.h"
#include "bindings/runtime/ask.h"
#include "core/traits/preflight.h"
#include "core/traits/traits.h"

namespace ext {

using Fields = std::vector<const Field *>;

/// An op class through which any of our ops can be seen. It lets an interface's
/// `Model<Self>` use the default methods and the verifier that MLIR wrote.
template <typename Self, template <typename> class... Traits>
struct View : Op<Self, Traits...> {
  using Op<Self, Traits...>::Op;
  static bool classof(Operation *) { return true; }
};

/// Adds one of MLIR's traits that is only a mark, or a mark and a verifier.
template <template <typename> class Trait,
          LogicalResult (*verify)(Operation *) = nullptr>
void addMarker(OpDefinitionHandle &op) {
  op->addTrait<Trait>();
  if (LogicalResult(*verifier)(Operation *) = verify)
    op->verifiers.push_back(verifier);
}

/// Whether the op of that name, stock or ours, has that interface of MLIR's.
template <typename Interface>
bool implements(py::PyMlirContext &context, const std::string &name) {
  auto op = RegisteredOperationName::lookup(name, unwrap(context.get()));
  return op && op->hasInterface<Interface>();
}

/// Has `verify` called with each symbol that the attribute `field` refers to.
/// A reference to no symbol is an error.
void addSymbolUse(
    DynamicOpDefinition &definition, const Field &field,
    std::function<LogicalResult(Operation *user, Operation *symbol)> verify);

} // namespace ext
