// Traits about where an op stands and what its regions hold.
#include "core/traits/traits.h"

namespace ext {
namespace {

NativeTrait isTerminator("IsTerminator", [](DynamicOpDefinition &op,
                                            TraitArguments) {
  op.addTrait<OpTrait::IsTerminator>();
  op.verifiers.push_back(OpTrait::impl::verifyIsTerminator);
});

NativeTrait noTerminator("NoTerminator",
                         [](DynamicOpDefinition &op, TraitArguments) {
                           op.addTrait<OpTrait::NoTerminator>();
                         });

NativeTrait isolatedFromAbove("IsolatedFromAbove", [](DynamicOpDefinition &op,
                                                      TraitArguments) {
  op.addTrait<OpTrait::IsIsolatedFromAbove>();
  op.regionVerifiers.push_back(OpTrait::impl::verifyIsIsolatedFromAbove);
});

} // namespace
} // namespace ext
