#include "core/traits/effects.h"

#include "core/traits/traits.h"

namespace ext {
namespace {

using EffectSources = std::vector<std::function<void(Operation *, Effects &)>>;

void appendOwnEffects(Operation *op, Effects &effects) {
  if (const auto *sources = findState<EffectSources>(op)) {
    for (const auto &append : *sources)
      append(op, effects);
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

EffectSources &addEffectsInterface(DynamicOpDefinition &definition) {
  definition.addInterface<EffectsModel>();
  return definition.getState<EffectSources>();
}

void appendEffectOn(const Field &field, MemoryEffects::Effect *effect,
                    Operation *op, Effects &effects) {
  const DynamicOpDefinition &definition = *DynamicOpDefinition::lookup(op);
  if (field.kind == FieldKind::Attribute) {
    Attribute attr = definition.getAttr(OpInputs::of(op), field);
    if (auto symbol = dyn_cast_if_present<SymbolRefAttr>(attr))
      effects.emplace_back(effect, symbol);
    else if (attr || field.arity == Arity::Single)
      effects.emplace_back(effect);
    return;
  }
  std::optional<Segment> segment = definition.getSegment(op, field);
  if (!segment) {
    effects.emplace_back(effect);
    return;
  }
  for (unsigned i : llvm::seq(segment->start, segment->start + segment->size))
    if (field.kind == FieldKind::Operand)
      effects.emplace_back(effect, &op->getOpOperand(i));
    else
      effects.emplace_back(effect, op->getOpResult(i));
}

using SpeculationFn = std::function<Speculation::Speculatability(Operation *)>;

struct SpeculationModel
    : ConditionallySpeculatable::FallbackModel<SpeculationModel> {
  Speculation::Speculatability getSpeculatability(Operation *op) const {
    return (*compute)(op);
  }
  const SpeculationFn *compute;
};

template <Speculation::Speculatability answer>
void attachSpeculatability(DynamicOpDefinition &op, TraitArguments) {
  setSpeculatability(op, [](Operation *) { return answer; });
}

/// Takes the effect's name, and then those of the fields that it is on.
void attachEffect(DynamicOpDefinition &op, TraitArguments arguments) {
  MemoryEffects::Effect *effect = getEffect(arguments.front());
  if (arguments.size() == 1)
    addComputedEffects(op, [effect](Operation *, Effects &effects) {
      effects.emplace_back(effect);
    });
  for (StringRef name : arguments.drop_front())
    addComputedEffects(op, [effect, field = op.findField(name)](
                               Operation *op, Effects &effects) {
      appendEffectOn(*field, effect, op, effects);
    });
}

NativeTrait traits[] = {
    {"MemoryEffect", attachEffect},
    {"NoMemoryEffect",
     [](DynamicOpDefinition &op, TraitArguments) { addEffectsInterface(op); }},
    {"RecursiveMemoryEffects",
     attachMarker<OpTrait::HasRecursiveMemoryEffects>},
    {"AutomaticAllocationScope",
     attachMarker<OpTrait::AutomaticAllocationScope>},
    {"AlwaysSpeculatable", attachSpeculatability<Speculation::Speculatable>},
    {"RecursivelySpeculatable",
     attachSpeculatability<Speculation::RecursivelySpeculatable>}};

} // namespace

MemoryEffects::Effect *getEffect(StringRef name) {
  if (name == "Allocate")
    return MemoryEffects::Allocate::get();
  if (name == "Free")
    return MemoryEffects::Free::get();
  if (name == "Read")
    return MemoryEffects::Read::get();
  if (name == "Write")
    return MemoryEffects::Write::get();
  refuse(format("there is no memory effect '{0}'", name));
}

void addComputedEffects(DynamicOpDefinition &definition,
                        std::function<void(Operation *, Effects &)> compute) {
  addEffectsInterface(definition).push_back(std::move(compute));
}

bool declaresEffects(Operation *op) {
  auto effects = dyn_cast<MemoryEffectOpInterface>(op);
  return effects && !effects.hasNoEffect();
}

bool neverDeclaresEffects(Operation *op) {
  const auto *sources = findState<EffectSources>(op);
  return sources && sources->empty();
}

void setSpeculatability(DynamicOpDefinition &definition,
                        SpeculationFn compute) {
  SpeculationFn &kept = definition.getState<SpeculationFn>();
  kept = std::move(compute);
  definition.addInterface<SpeculationModel>().compute = &kept;
}

} // namespace ext
