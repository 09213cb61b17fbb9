// Memory effects and speculatability.
#include "core/traits/traits.h"

#include "mlir/Interfaces/SideEffectInterfaces.h"

namespace ext {
namespace {

struct NoEffectsModel : MemoryEffectOpInterface::FallbackModel<NoEffectsModel> {
  void getEffects(Operation *,
                  SmallVectorImpl<MemoryEffects::EffectInstance> &) const {}
};

struct SpeculationModel
    : ConditionallySpeculatable::FallbackModel<SpeculationModel> {
  Speculation::Speculatability getSpeculatability(Operation *) const {
    return answer;
  }
  Speculation::Speculatability answer;
};

NativeTrait noMemoryEffect("NoMemoryEffect",
                           [](DynamicOpDefinition &op, TraitArguments) {
                             op.addInterface<NoEffectsModel>();
                           });

NativeTrait
    recursiveEffects("RecursiveMemoryEffects",
                     [](DynamicOpDefinition &op, TraitArguments) {
                       op.addTrait<OpTrait::HasRecursiveMemoryEffects>();
                     });

NativeTrait alwaysSpeculatable("AlwaysSpeculatable", [](DynamicOpDefinition &op,
                                                        TraitArguments) {
  op.addInterface<SpeculationModel>().answer = Speculation::Speculatable;
});

NativeTrait
    recursivelySpeculatable("RecursivelySpeculatable",
                            [](DynamicOpDefinition &op, TraitArguments) {
                              op.addInterface<SpeculationModel>().answer =
                                  Speculation::RecursivelySpeculatable;
                            });

} // namespace
} // namespace ext
