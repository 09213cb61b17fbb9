#include "core/transform/untracked.h"

#include "core/compat/transform_state.h"
#include "core/transform/transform_op.h"

namespace ext {
namespace {

template <typename Key, typename Forward, typename Reverse>
void dropErased(const DenseMap<Key, Pin> &pins, Forward &byHandle,
                Reverse &handles) {
  auto isErased = [&](Key key) {
    auto found = pins.find(key);
    return found != pins.end() && found->second.isErased();
  };
  for (auto &payload : llvm::make_second_range(byHandle))
    llvm::erase_if(payload, isErased);
  for (auto &[key, pin] : pins)
    if (pin.isErased())
      handles.erase(key);
}

} // namespace

UntrackedChanges::UntrackedChanges(transform::TransformState &state,
                                   Operation *root, std::string &lost)
    : state(state), lost(lost) {
  // By a walk, since an invalidated handle may hold what is gone already.
  auto isMapped = [&](auto member, auto key) {
    return llvm::any_of(mappingsOf(state), [&](auto &scope) {
      return member(*scope.second).contains(key);
    });
  };
  auto ofOps = [](auto &mappings) -> auto & { return mappings.reverse; };
  auto ofValues = [](auto &mappings) -> auto & {
    return mappings.reverseValues;
  };
  DenseSet<Operation *> awaited(llvm::from_range, pendingOps(state));
  forEachOp(root, [&](Operation *op) {
    if (isMapped(ofOps, op))
      ops.try_emplace(op, op);
    if (awaited.contains(op))
      pending.emplace_back(Pin(op), describe(op));
    for (Value result : op->getResults())
      if (isMapped(ofValues, result))
        values.try_emplace(result, op);
    for (Region &region : op->getRegions())
      for (Block &block : region)
        for (BlockArgument argument : block.getArguments())
          if (isMapped(ofValues, Value(argument))) {
            values.try_emplace(argument, argument);
            if (awaited.contains(op))
              pending.emplace_back(Pin(argument),
                                   "an argument of " + describe(op));
          }
  });
}

UntrackedChanges::~UntrackedChanges() {
  for (auto &mappings : llvm::make_second_range(mappingsOf(state))) {
    dropErased(ops, mappings->direct, mappings->reverse);
    dropErased(values, mappings->values, mappings->reverseValues);
  }
  for (auto &[pin, description] : pending)
    if (pin.isErased())
      lost = description;
}

} // namespace ext
