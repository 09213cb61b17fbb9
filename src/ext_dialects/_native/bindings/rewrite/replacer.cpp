// Replaces Python-defined types and attributes wherever they occur.
#include "bindings/runtime/python_run.h"
#include "bindings/stock/convert.h"
#include "core/ir/parametric.h"
#include "mlir/IR/AttrTypeSubElements.h"

namespace ext {
namespace {

/// MLIR asserts on any other.
bool canHold(ShapedType shaped, Type element) {
  if (isa<VectorType>(shaped))
    return VectorType::isValidElementType(element);
  return isa<TensorType>(shaped) ? TensorType::isValidElementType(element)
                                 : BaseMemRefType::isValidElementType(element);
}

void replaceEntities(nb::handle rootObject, nb::handle fn) {
  py::PyOperationRef handle = toHandle(rootObject, Named{"the root"});
  Operation *root = live(*handle.get());
  if (rewriterFor(root, "replace the types in"))
    raise(PyExc_RuntimeError,
          "a pattern cannot call replace_types_and_attributes");
  CallbackRef callback = Callback::create(
      handle->getContext(), fn, "the function of replace_types_and_attributes");
  PythonRun run;
  auto ask = [&](auto old) {
    using Sort = decltype(old);
    callback->invoke(root, [&](nb::handle replace, CallbackFrame &frame) {
      nb::object answer = replace(wrapEntity(frame.context, old));
      if (answer.is_none())
        return;
      auto fresh = dyn_cast_if_present<Sort>(
          peekEntity(answer, root->getContext(), Named{"its result"}));
      if (!fresh)
        raiseWrongType(Named{"its result"},
                       std::is_same_v<Sort, Type> ? "a type or None"
                                                  : "an attribute or None",
                       answer);
      old = fresh;
    });
    return old;
  };
  AttrTypeReplacer replacer;
  // What it holds goes first. MLIR would do that last, and to the replacement.
  auto replace = [&](auto old) {
    ParametricDefinition *definition = ParametricDefinition::lookup(old);
    if (!definition)
      return std::optional(std::pair(old, WalkResult::advance()));
    auto parameters = llvm::map_to_vector(
        ParametricDefinition::getParameters(old),
        [&](Attribute each) { return replacer.replace(each); });
    return std::optional(std::pair(
        ask(cast<decltype(old)>(definition->getUnchecked(parameters))),
        WalkResult::skip()));
  };
  replacer.addReplacement([&](Attribute attr) { return replace(attr); });
  replacer.addReplacement([&](Type type) {
    if (auto shaped = dyn_cast<ShapedType>(type))
      if (Type element = replacer.replace(shaped.getElementType());
          element != shaped.getElementType() && !canHold(shaped, element)) {
        run.run.fail(
            format("{0} cannot take the place of the element type of {1}",
                   element, type));
        return std::optional(std::pair(type, WalkResult::skip()));
      }
    return replace(type);
  });
  // On a copy first, so that a failure changes nothing. The answers are
  // remembered.
  OwningOpRef<Operation *> trial = root->clone();
  for (Operation *op : {*trial, root}) {
    replacer.recursivelyReplaceElementsIn(op, /*replaceAttrs=*/true,
                                          /*replaceLocs=*/true,
                                          /*replaceTypes=*/true);
    run.raiseOwnException();
  }
}

Submodule replacer("replacer",
                   [](nb::module_ &m) { m.def("replace", replaceEntities); });

} // namespace
} // namespace ext
