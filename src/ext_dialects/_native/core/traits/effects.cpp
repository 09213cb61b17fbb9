#include "core/traits/effects.h"

#include "core/traits/traits.h"

namespace ext {
namespace {

void appendOwnEffects(Operation *op, Effects &effects) {
  if (const auto *sources = findState<EffectSources>(op)) {
    size_t before = effects.size();
    for (const auto &append : sources->all)
      append(op, effects);
    if (effects.size() == before && sources->ifNone)
      sources->ifNone(effects);
  } else if (auto stock = dyn_cast<MemoryEffectOpInterface>(op)) {
    stock.getEffects(effects);
  } else if (!op->hasTrait<OpTrait::HasRecursiveMemoryEffects>()) {
    effects.emplace_back(MemoryEffects::Write::get());
  }
}

struct EffectsModel : MemoryEffectOpInterface::FallbackModel<EffectsModel> {
  /// `cse` merges ops that only read, and does not look into their regions.
  void getEffects(Operation *op, Effects &effects) const {
    size_t before = effects.size();
    appendOwnEffects(op, effects);
    if (effects.size() == before || op->getNumRegions() == 0 ||
        !op->hasTrait<OpTrait::HasRecursiveMemoryEffects>())
      return;
    SmallVector<MemoryEffects::EffectInstance> nested;
    forEachOp(op, [&](Operation *inner) {
      if (inner != op)
        appendOwnEffects(inner, nested);
    });
    llvm::SmallSetVector<MemoryEffects::Effect *, 4> kinds;
    for (const MemoryEffects::EffectInstance &effect : nested)
      if (kinds.insert(effect.getEffect()))
        effects.emplace_back(effect.getEffect());
  }
};

} // namespace

EffectSources &addEffectsInterface(DynamicOpDefinition &definition) {
  definition.addInterface<EffectsModel>();
  return definition.getState<EffectSources>();
}

bool declaresEffects(Operation *op) {
  auto effects = dyn_cast<MemoryEffectOpInterface>(op);
  return effects && !effects.hasNoEffect();
}

bool neverDeclaresEffects(Operation *op) {
  const auto *sources = findState<EffectSources>(op);
  return sources && sources->all.empty() && !sources->ifNone;
}

} // namespace ext
