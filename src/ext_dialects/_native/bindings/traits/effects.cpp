// Memory effects and speculatability, declared or computed in Python.
#include "bindings/traits/effects.h"

#include "bindings/handles/use.h"
#include "bindings/runtime/python_run.h"
#include "bindings/traits/trait.h"
#include "core/analysis/validity.h"

namespace ext {
namespace {

using Speculation::Speculatability;

enum class EffectKind { Allocate = 1, Free, Read, Write };

MemoryEffects::Effect *toEffect(EffectKind kind) {
  using namespace MemoryEffects;
  static Effect *const effects[] = {Allocate::get(), Free::get(), Read::get(),
                                    Write::get()};
  return effects[int(kind) - int(EffectKind::Allocate)];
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

/// One that `get_effects` has found.
struct EffectSpec {
  EffectKind kind;
  nb::object target, parameters;
  int stage;
  bool isOnFullRegion;
  EffectResource resource;
};

MemoryEffects::EffectInstance instantiate(Operation *op,
                                          const EffectSpec &spec) {
  MLIRContext *context = op->getContext();
  auto make = [&](auto... target) {
    Entity parameters =
        peekEntity(spec.parameters, context, Named{"`parameters`"});
    return MemoryEffects::EffectInstance(
        toEffect(spec.kind), target...,
        parameters ? toAttribute(parameters) : Attribute(), spec.stage,
        spec.isOnFullRegion, spec.resource.resource);
  };

  Named what{"the target of an effect"};
  if (spec.target.is_none())
    return make();
  if (peek<py::PyValue>(spec.target, stock.value)) {
    Value value = toValue(spec.target, context, what);
    for (OpOperand &operand : op->getOpOperands())
      if (operand.get() == value)
        return make(&operand);
    // Nothing would keep it alive.
    if (Operation *owner = ownerOf(value);
        owner && topLevelOp(owner) != topLevelOp(op))
      refuse("the target of an effect must be in the same IR as the op");
    if (auto result = dyn_cast<OpResult>(value))
      return make(result);
    return make(cast<BlockArgument>(value));
  }
  if (auto symbol =
          dyn_cast_if_present<SymbolRefAttr>(dyn_cast_if_present<Attribute>(
              peekEntity(spec.target, context, what))))
    return make(symbol);
  raiseWrongType(what, "an OpOperand, a Value, a SymbolRefAttr or None",
                 spec.target);
}

/// `find` takes the op, and returns its EffectSpecs.
void addComputedEffects(OpDefinitionHandle &op, Function find) {
  addEffectsInterface(*op).all.push_back([callback =
                                              op.hook(find, "get_effects")](
                                             Operation *op, Effects &effects) {
    // With no answer, the op must stay where it is.
    if (!callback->invoke(op, [&](nb::handle fn, CallbackFrame &frame) {
          for (nb::handle spec : fn(wrapOp(frame.context, op)))
            effects.push_back(instantiate(op, nb::cast<EffectSpec &>(spec)));
        }))
      effects.emplace_back(toEffect(EffectKind::Write));
  });
}

EffectKind kindOf(MemoryEffects::Effect *effect) {
  using namespace MemoryEffects;
  return isa<Allocate>(effect) ? EffectKind::Allocate
         : isa<Free>(effect)   ? EffectKind::Free
         : isa<Read>(effect)   ? EffectKind::Read
                               : EffectKind::Write;
}

/// Of the stock ops in `root` that `Interface` may ask.
template <typename Interface> void requireAllAskable(Operation *root) {
  forEachOp(root, [](Operation *op) {
    if (!DynamicOpDefinition::lookup(op) && isa<Interface>(op))
      requireAskable(op);
  });
}

/// `make` is the class MemoryEffectInstance.
ListOf<AnyObject> effectsOf(OpObject object, Function make) {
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
    instances.append(make(
        kindOf(each.getEffect()),
        each.getValue()
            ? wrapValue(context, each.getValue(), keepAliveOf(*handle.get()))
            : wrapAttr(context, each.getSymbolRef()),
        "parameters"_a = wrapAttr(context, each.getParameters()),
        "stage"_a = each.getStage(),
        "effect_on_full_region"_a = each.getEffectOnFullRegion(),
        "resource"_a = wrapResource(each.getResource())));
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
  nb::enum_<EffectKind>(m, "MemoryEffect")
      .value("Allocate", EffectKind::Allocate)
      .value("Free", EffectKind::Free)
      .value("Read", EffectKind::Read)
      .value("Write", EffectKind::Write);
  auto nameOf = [](EffectResource &self) {
    return self.resource->getName().trim("<>").str();
  };
  nb::class_<EffectResource>(m, "SideEffectResource", "What an effect is on.")
      .def_prop_ro_static("Default",
                          [](nb::handle) {
                            return wrapResource(
                                SideEffects::DefaultResource::get());
                          })
      .def_prop_ro("name", nameOf)
      .def("__repr__", [nameOf](EffectResource &self) {
        return "SideEffectResource." + nameOf(self);
      });
  nb::class_<EffectSpec>(m, "Effect")
      .def(nb::init<EffectKind, nb::object, nb::object, int, bool,
                    EffectResource>(),
           "kind"_a, "target"_a.none(), "parameters"_a.none(), "stage"_a,
           "on_full_region"_a, "resource"_a);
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

ResourceObject wrapResource(SideEffects::Resource *resource) {
  static auto &byName = *new llvm::StringMap<nb::handle>;
  nb::handle &object = byName[resource->getName()];
  if (!object)
    object = nb::cast(EffectResource{resource}).release();
  return nb::borrow<ResourceObject>(object);
}

} // namespace ext
