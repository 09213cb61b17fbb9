// Replaces Python-defined types and attributes wherever they occur.
#include "bindings/runtime/convert.h"
#include "bindings/runtime/python_run.h"
#include "core/ir/constant_value.h"
#include "core/ir/parametric.h"
#include "core/runtime/diagnostics.h"
#include "core/runtime/outside_uses.h"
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

bool isMemorySpace(Attribute space) {
  MLIRContext *context = space.getContext();
  FirstError ignored(context);
  return succeeded(UnrankedMemRefType::verify(
      [&] { return emitError(UnknownLoc::get(context)); },
      IndexType::get(context), space));
}

/// The same data as another type, for the attributes whose type MLIR's replacer
/// does not see. Null if that type cannot have it.
Attribute retype(TypedAttr attr, Type type) {
  if (auto text = dyn_cast<StringAttr>(attr))
    return StringAttr::get(text.getValue(), type);
  auto elements = cast<DenseElementsAttr>(attr);
  auto shaped = cast<ShapedType>(type);
  if (isa<DenseStringElementsAttr>(attr))
    return isNumeric(shaped.getElementType())
               ? Attribute()
               : DenseStringElementsAttr::get(shaped,
                                              elements.getRawStringData());
  return DenseElementsAttr::getFromRawBuffer(shaped, elements.getRawData());
}

void replaceEntities(nb::handle rootObject, nb::handle fn) {
  py::PyOperationRef handle = toHandle(rootObject, Named{"the root"});
  Operation *root = live(*handle.get());
  if (rewriterFor(root, {"replace the types in"}))
    raise(PyExc_RuntimeError,
          "a pattern cannot call replace_types_and_attributes");
  CallbackRef callback = Callback::create(
      handle->getContext(), fn, "the function of replace_types_and_attributes");
  PythonRun run;
  UnseenChanges changes;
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
    using Sort = decltype(old);
    Sort inner = cast<Sort>(definition->getUnchecked(parameters)),
         fresh = ask(inner);
    // One that is not valid as it stands is waiting for an upgrade.
    std::string error, ignored;
    if (fresh == inner && inner != old && !definition->get(parameters, error) &&
        definition->get(ParametricDefinition::getParameters(old), ignored))
      run.run.fail("after the replacement, " + error);
    return std::optional(std::pair(fresh, WalkResult::skip()));
  };
  auto keep = [&](auto holder, auto part) {
    run.run.fail(format("{0} cannot take the place of what it replaces in {1}",
                        part, holder));
    return std::optional(std::pair(holder, WalkResult::skip()));
  };
  replacer.addReplacement([&](Attribute attr) {
    Attribute fresh = attr;
    if (auto distinct = dyn_cast<DistinctAttr>(attr)) {
      Attribute held = replacer.replace(distinct.getReferencedAttr());
      if (held != distinct.getReferencedAttr())
        fresh = DistinctAttr::create(held);
    } else if (isa<StringAttr, DenseElementsAttr>(attr)) {
      auto typed = cast<TypedAttr>(attr);
      Type type = replacer.replace(typed.getType());
      if (type != typed.getType() && !(fresh = retype(typed, type)))
        return keep(attr, type);
    } else {
      return replace(attr);
    }
    return std::optional(std::pair(fresh, WalkResult::skip()));
  });
  replacer.addReplacement([&](Type type) {
    if (auto shaped = dyn_cast<ShapedType>(type))
      if (Type element = replacer.replace(shaped.getElementType());
          element != shaped.getElementType() && !canHold(shaped, element))
        return keep(type, element);
    if (auto memref = dyn_cast<BaseMemRefType>(type);
        memref && memref.getMemorySpace())
      if (Attribute space = replacer.replace(memref.getMemorySpace());
          !isMemorySpace(space))
        return keep(type, space);
    return replace(type);
  });
  // On a copy first, so that a failure changes nothing. The answers are
  // remembered.
  requireOperands("replace types in", root);
  OwningOpRef<Operation *> trial = root->clone();
  for (Operation *op : {*trial, root}) {
    replacer.recursivelyReplaceElementsIn(op, /*replaceAttrs=*/true,
                                          /*replaceLocs=*/true,
                                          /*replaceTypes=*/true);
    run.raiseOwnException();
  }
}

Exports exports("replacer",
                [](nb::module_ &m) { m.def("replace", replaceEntities); });

} // namespace
} // namespace ext
