#include "core/analysis/liveness.h"

#include "bindings/analysis/analysis.h"

namespace ext {
namespace {

EXT_ANNOTATED(ValueSet, "collections.abc.KeysView[" EXT_VALUE "]")

class LivenessHandle : public Analysis {
public:
  using Analysis::Analysis;

  template <bool isIn> ValueSet getLive(BlockObject object) {
    Block *subject = block(object);
    auto facts = around(subject);
    const LivenessBlockInfo &info = facts->of(subject);
    return toSet(facts->sorted(isIn ? info.in() : info.out()));
  }

  ValueSet getCurrentlyLive(OpObject object) {
    Operation *subject = placedOp(object);
    auto facts = around(subject->getBlock());
    const LivenessBlockInfo &info = facts->of(subject->getBlock());
    return toSet(facts->sorted(info.currentlyLiveValues(subject)));
  }

  bool isDeadAfter(ValueObject valueObject, OpObject opObject) {
    Value subject = value(valueObject);
    Operation *place = placedOp(opObject);
    auto facts = around(place->getBlock());
    auto ask = [&] { return facts->isDeadAfter(subject, place); };
    // Only the op around an inner region is asked anything.
    return subject.getParentRegion() == place->getParentRegion()
               ? ask()
               : asking(place, ask);
  }

private:
  Operation *placedOp(nb::handle object) {
    Operation *subject = op(object);
    if (!subject->getBlock())
      refuse(format("{0} is not in a block", describe(subject)));
    return subject;
  }

  std::shared_ptr<LazyLiveness> around(Block *subject) {
    return cache.of(scopeAround(subject->getParentOp()));
  }

  /// A set whose order is the same in every run.
  ValueSet toSet(ArrayRef<Value> values) {
    ContextRef context = getContext();
    nb::dict keys;
    for (Value each : values)
      keys[wrapValue(context, each)] = nb::none();
    return keys.attr("keys")();
  }

  Cache<LazyLiveness, Extent::Uses> cache;
};

Exports exports("analysis", [](nb::module_ &m) {
  bindAnalysis<LivenessHandle>(m, "Liveness",
                               "Which values are still to be used.")
      .def("get_live_in", &LivenessHandle::getLive<true>, "block"_a,
           "The values from before the block that it, or a later one of its "
           "region, uses.")
      .def("get_live_out", &LivenessHandle::getLive<false>, "block"_a,
           "The values at its end that a later block of its region uses.")
      .def("currently_live_values", &LivenessHandle::getCurrentlyLive, "op"_a,
           "The values of the op's region that it defines or uses, or that "
           "are live across it.")
      .def("is_dead_after", &LivenessHandle::isDeadAfter, "value"_a, "op"_a,
           "Whether nothing that can run after the op uses the value.");
});

} // namespace
} // namespace ext
