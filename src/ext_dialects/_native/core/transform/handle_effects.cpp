#include "core/transform/handle_effects.h"

#include "core/traits/effects.h"
#include "mlir/Dialect/Transform/Interfaces/TransformInterfaces.h"

namespace ext {
namespace {

using Concept = MemoryEffectOpInterface::Concept;

/// The same for all ops defined at run time.
decltype(Concept::getEffects) getDeclaredEffects;

void expand(const MemoryEffects::EffectInstance &effect, Effects &effects) {
  auto tag = dyn_cast_if_present<StringAttr>(effect.getParameters());
  StringRef name = tag ? tag.getValue() : "";
  OpOperand *operand = effect.getEffectValue<OpOperand *>();
  OpResult result = effect.getEffectValue<OpResult>();
  if (name == "transform.only_reads_handle" && operand)
    transform::onlyReadsHandle(*operand, effects);
  else if (name == "transform.consumes_handle" && operand)
    transform::consumesHandle(*operand, effects);
  else if (name == "transform.produces_handle" && result)
    transform::producesHandle(result, effects);
  else if (name == "transform.only_reads_payload")
    transform::onlyReadsPayload(effects);
  else if (name == "transform.modifies_payload")
    transform::modifiesPayload(effects);
  else
    effects.push_back(effect);
}

void getEffects(const Concept *model, Operation *op, Effects &effects) {
  SmallVector<MemoryEffects::EffectInstance> declared;
  getDeclaredEffects(model, op, declared);
  // With no effect at all, the op would be removed as dead.
  if (declared.empty())
    transform::modifiesPayload(effects);
  for (const MemoryEffects::EffectInstance &effect : declared)
    expand(effect, effects);
}

} // namespace

void addHandleEffects(DynamicOpDefinition &definition) {
  addComputedEffects(definition, [](Operation *, Effects &) {});
  Concept *model =
      definition.getOperationName().getInterface<MemoryEffectOpInterface>();
  getDeclaredEffects = std::exchange(model->getEffects, getEffects);
}

} // namespace ext
