// Memory effects and speculatability, declared or computed in Python.
#include "bindings/handles/use.h"
#include "bindings/runtime/python_run.h"
#include "bindings/traits/effect_instance.h"
#include "bindings/traits/trait.h"
#include "core/analysis/validity.h"

namespace ext {
namespace {

using Speculation::Speculatability;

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

/// With no fields, the effect is on any memory.
void addEffect(OpDefinitionHandle &op, EffectKind kind, Fields fields) {
  addEffectsInterface(*op).all.push_back(
      [effect = toEffect(kind), fields](Operation *op, Effects &effects) {
        if (fields.empty())
          effects.emplace_back(effect);
        for (const Field *field : fields)
          appendEffectOn(*field, effect, op, effects);
      });
}

/// `find` takes the op, and returns its MemoryEffectInstances.
void addComputedEffects(OpDefinitionHandle &op, Function find) {
  addEffectsInterface(*op).all.push_back(
      [callback = op.hook(find, "get_effects")](Operation *op,
                                                Effects &effects) {
        // With no answer, the op must stay where it is.
        if (!callback->invoke(op, [&](nb::handle fn, CallbackFrame &frame) {
              appendEffects(op, fn(wrapOp(frame.context, op)), effects);
            }))
          effects.emplace_back(toEffect(EffectKind::Write));
      });
}

/// Of the stock ops in `root` that `Interface` may ask.
template <typename Interface> void requireAllAskable(Operation *root) {
  forEachOp(root, [](Operation *op) {
    if (!DynamicOpDefinition::lookup(op) && isa<Interface>(op))
      requireAskable(op);
  });
}

ListOf<AnyObject> effectsOf(OpObject object) {
  py::PyOperationRef handle = toHandle(object, Named{"the op"});
  ContextRef &context = handle->getContext();
  Operation *op = live(*handle.get());
  SmallVector<MemoryEffects::EffectInstance> effects;
  PythonRun run;
  if (!DynamicOpDefinition::lookup(op) ||
      op->hasTrait<OpTrait::HasRecursiveMemoryEffects>())
    requireAllAskable<MemoryEffectOpInterface>(op);
  cast<MemoryEffectOpInterface>(op).getEffects(effects);
  run.raiseOwnException();

  ListOf<AnyObject> instances;
  for (MemoryEffects::EffectInstance &each : effects)
    instances.append(wrapEffect(context, each, keepAliveOf(*handle.get())));
  return instances;
}

using SpeculationFn = std::function<Speculatability(Operation *)>;

struct SpeculationModel
    : ConditionallySpeculatable::FallbackModel<SpeculationModel> {
  Speculatability getSpeculatability(Operation *op) const {
    return (*compute)(op);
  }
  const SpeculationFn *compute;
};

void setSpeculatability(OpDefinitionHandle &op, SpeculationFn compute) {
  SpeculationFn &kept = op->getState<SpeculationFn>() = std::move(compute);
  op->addInterface<SpeculationModel>().compute = &kept;
}

template <Speculatability answer> void addSpeculatable(OpDefinitionHandle &op) {
  setSpeculatability(op, [](Operation *) { return answer; });
}

void addComputedSpeculatability(OpDefinitionHandle &op, Function compute) {
  setSpeculatability(
      op, [fn = op.hook(compute, "get_speculatability")](Operation *op) {
        return ask<Speculatability>(*fn, op, op)
            .value_or(Speculation::NotSpeculatable);
      });
}

Speculatability speculatabilityOf(OpObject object) {
  auto op = dyn_cast<ConditionallySpeculatable>(
      toOp(object, nullptr, Named{"the op"}));
  PythonRun run;
  if (op)
    requireAllAskable<ConditionallySpeculatable>(op);
  auto answer = op ? op.getSpeculatability() : Speculation::NotSpeculatable;
  run.raiseOwnException();
  return answer;
}

ListOf<AnyObject> opOperandsOf(OpObject object) {
  nb::list operands;
  for (OpOperand &operand :
       toOp(object, nullptr, Named{"the op"})->getOpOperands())
    operands.append(wrapUse(operand));
  return operands;
}

Exports exports("traits", [](nb::module_ &m) {
  m.def("effect", addEffect);
  m.def("computed_effects", addComputedEffects);
  m.def("no_effect", [](OpDefinitionHandle &op) { addEffectsInterface(*op); });
  m.def("recursive_effects", addMarker<OpTrait::HasRecursiveMemoryEffects>);
  m.def("allocation_scope", addMarker<OpTrait::AutomaticAllocationScope>);
  m.def("has_effects_interface", implements<MemoryEffectOpInterface>);
  m.def("effects_of", effectsOf);
  m.def("op_operands", opOperandsOf);

  nb::enum_<Speculatability>(m, "Speculatability")
      .value("NotSpeculatable", Speculation::NotSpeculatable)
      .value("Speculatable", Speculation::Speculatable)
      .value("RecursivelySpeculatable", Speculation::RecursivelySpeculatable);
  m.def("always_speculatable", addSpeculatable<Speculation::Speculatable>);
  m.def("recursively_speculatable",
        addSpeculatable<Speculation::RecursivelySpeculatable>);
  m.def("computed_speculatability", addComputedSpeculatability);
  m.def("has_speculation_interface", implements<ConditionallySpeculatable>);
  m.def("speculatability_of", speculatabilityOf);
});

} // namespace
} // namespace ext
