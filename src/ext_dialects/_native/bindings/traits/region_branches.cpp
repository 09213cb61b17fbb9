// Ops through whose regions control flows, their terminators, and loops.
#include "bindings/traits/trait.h"
#include "core/traits/parents.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "mlir/Interfaces/LoopLikeInterface.h"

namespace ext {
namespace {

using Successors = SmallVectorImpl<RegionSuccessor>;

/// Regions by number; `parent` stands for leaving the op.
using Targets = std::vector<unsigned>;
constexpr unsigned parent = -1;

struct RegionFlow {
  Targets targets;
  /// How many of the region's first arguments come from the op itself.
  unsigned produced;
};

struct FlowState {
  /// The operands that are passed on entry, and what picks the entry. Either
  /// may be null.
  const Field *operands, *condition;
  Targets entry;
  std::vector<RegionFlow> regions;
};

RegionSuccessor successorAt(Operation *op, const FlowState &flow,
                            unsigned target) {
  if (target >= op->getNumRegions())
    return RegionSuccessor(op, op->getResults());
  Region &region = op->getRegion(target);
  return RegionSuccessor(
      &region, region.getArguments().drop_front(std::min(
                   flow.regions[target].produced, region.getNumArguments())));
}

/// Appends where control can go from the terminator `from`, or from outside if
/// that is null. `taken` picks the first or the second of two targets.
void appendSuccessors(Operation *op, Operation *from, std::optional<bool> taken,
                      Successors &successors) {
  const FlowState &flow = *findState<FlowState>(op);
  ArrayRef<unsigned> targets = flow.entry;
  if (from) {
    unsigned region = from->getParentRegion()->getRegionNumber();
    targets = region < flow.regions.size()
                  ? ArrayRef<unsigned>(flow.regions[region].targets)
                  : ArrayRef<unsigned>(parent);
  }
  if (taken && targets.size() == 2)
    targets = targets.slice(!*taken, 1);
  // An empty region passes on what it is given, to wherever it would go.
  SmallVector<unsigned, 4> reached;
  auto reach = [&](ArrayRef<unsigned> more) {
    for (unsigned target : more)
      if (!llvm::is_contained(reached, target))
        reached.push_back(target);
  };
  reach(targets);
  for (size_t i = 0; i < reached.size(); ++i)
    if (unsigned target = reached[i];
        target < op->getNumRegions() && op->getRegion(target).empty())
      reach(flow.regions[target].targets);
    else
      successors.push_back(successorAt(op, flow, target));
}

struct FlowView : View<FlowView, RegionBranchOpInterface::Trait> {
  using RegionBranchOpInterfaceTrait::getSuccessorRegions;
  using View::View;

  const FlowState &flow() { return *findState<FlowState>(*this); }

  OperandRange getEntrySuccessorOperands(RegionSuccessor) {
    return getOperands(*this, flow().operands);
  }
  void getEntrySuccessorRegions(ArrayRef<Attribute> constants,
                                Successors &successors) {
    appendSuccessors(*this, nullptr,
                     getCondition(*this, flow().condition, constants),
                     successors);
  }
  void getSuccessorRegions(RegionBranchPoint point, Successors &successors) {
    appendSuccessors(*this, point.getTerminatorPredecessorOrNull(),
                     std::nullopt, successors);
  }
  void getRegionInvocationBounds(ArrayRef<Attribute>,
                                 SmallVectorImpl<InvocationBounds> &bounds) {
    auto self = cast<RegionBranchOpInterface>(getOperation());
    for (unsigned region : llvm::seq((*this)->getNumRegions()))
      bounds.push_back(self.isRepetitiveRegion(region)
                           ? InvocationBounds::getUnknown()
                           : InvocationBounds(0, 1));
  }
};

LogicalResult verifyFlow(Operation *op) {
  const FlowState &flow = *findState<FlowState>(op);
  for (Region &region : op->getRegions()) {
    if (region.empty())
      continue;
    unsigned number = region.getRegionNumber();
    if (region.getNumArguments() < flow.regions[number].produced)
      return op->emitOpError(
          format("region #{0} must have at least {1}", number,
                 counted(flow.regions[number].produced, "argument")));
    // Analyses would take what follows such a region to be dead.
    if (llvm::none_of(region, [](Block &block) {
          return isa_and_present<RegionBranchTerminatorOpInterface>(
              findTerminator(block));
        }))
      return op->emitOpError()
             << "region #" << number
             << " needs a terminator that is ReturnLike or has "
                "RegionBranchTerminatorOpInterface";
  }
  return detail::verifyRegionBranchOpInterface(op);
}

void addFlow(OpDefinitionHandle &op, const Field *operands,
             const Field *condition, Targets entry,
             std::vector<RegionFlow> regions) {
  op->getState<FlowState>() = {operands, condition, entry, regions};
  op->addInterface<RegionBranchOpInterface::Model<FlowView>>();
  addStructuralVerifier(*op, verifyFlow, /*afterRegions=*/true);
}

struct ExitState {
  /// Null for all operands.
  const Field *operands = nullptr;
  const Field *condition = nullptr;
};

struct ExitView : View<ExitView, RegionBranchTerminatorOpInterface::Trait> {
  using View::View;

  MutableOperandRange getMutableSuccessorOperands(RegionSuccessor) {
    const ExitState &state = *findState<ExitState>(*this);
    if (state.operands || state.condition)
      return getOperands(*this, state.operands);
    return MutableOperandRange(getOperation());
  }
  void getSuccessorRegions(ArrayRef<Attribute> constants,
                           Successors &successors) {
    Operation *op = *this;
    auto holder =
        dyn_cast_if_present<RegionBranchOpInterface>(op->getParentOp());
    if (!holder)
      return;
    if (!findState<FlowState>(holder))
      return holder.getSuccessorRegions(
          RegionBranchPoint(cast<RegionBranchTerminatorOpInterface>(op)),
          successors);
    appendSuccessors(
        holder, op,
        getCondition(op, findState<ExitState>(op)->condition, constants),
        successors);
  }
};

void addExit(OpDefinitionHandle &op, const Field *operands,
             const Field *condition) {
  op->getState<ExitState>() = {operands, condition};
  op->addInterface<RegionBranchTerminatorOpInterface::Model<ExitView>>();
}

struct LoopState {
  Fields regions;
};

struct LoopView : View<LoopView, LoopLikeOpInterface::Trait> {
  using View::View;

  SmallVector<Region *> getLoopRegions() {
    Operation *op = *this;
    SmallVector<Region *> regions;
    for (const Field *field : findState<LoopState>(op)->regions)
      if (auto segment =
              DynamicOpDefinition::lookup(op)->getSegment(op, *field))
        for (unsigned i = 0; i < segment->size; ++i)
          regions.push_back(&op->getRegion(segment->start + i));
    return regions;
  }

  /// MLIR asks only whether `inner` is pure and its operands are from outside.
  void moveOutOfLoop(Operation *inner) {
    Operation *op = *this;
    if (!op->hasTrait<OpTrait::IsIsolatedFromAbove>() &&
        !op->hasTrait<OpTrait::SymbolTable>() &&
        allowsParent(inner, op->getParentOp()))
      inner->moveBefore(op);
  }
};

Exports exports("traits", [](nb::module_ &m) {
  m.attr("PARENT") = parent;
  nb::class_<RegionFlow>(m, "RegionFlow")
      .def(nb::init<Targets, unsigned>(), "targets"_a, "produced"_a);
  m.def("region_branch", addFlow, "op"_a, "operands"_a.none(),
        "condition"_a.none(), "entry"_a, "regions"_a);
  m.def("region_terminator", addExit, "op"_a, "operands"_a.none(),
        "condition"_a.none());
  m.def("return_like", [](OpDefinitionHandle &op) {
    op->addTrait<OpTrait::ReturnLike>();
    // Inlining may turn it into a cf.br, and a pass cannot load dialects.
    op->getContext()->getOrLoadDialect("cf");
  });
  m.def("loop_like", [](OpDefinitionHandle &op, Fields regions) {
    op->getState<LoopState>().regions = std::move(regions);
    op->addInterface<LoopLikeOpInterface::Model<LoopView>>();
  });
});

} // namespace
} // namespace ext
