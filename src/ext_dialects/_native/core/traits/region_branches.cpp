// Ops through whose regions control flows, their terminators, and loops.
#include "core/traits/preflight.h"
#include "core/traits/structure.h"
#include "core/traits/traits.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "mlir/Interfaces/LoopLikeInterface.h"

namespace ext {
namespace {

using Successors = SmallVectorImpl<RegionSuccessor>;

/// Regions by number; `parent` stands for leaving the op.
using Targets = SmallVector<unsigned, 2>;
constexpr unsigned parent = -1;

struct FlowState {
  struct Node {
    Targets targets;
    /// How many of a region's first arguments come from the op itself.
    unsigned produced = 0;
  };
  /// The operands that are passed on entry, and what picks the entry. Either
  /// may be null.
  const Field *operands, *condition;
  Targets entry;
  SmallVector<Node, 2> regions;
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

Targets parseTargets(DynamicOpDefinition &op, StringRef names) {
  Targets targets;
  for (StringRef name : llvm::split(names, ' '))
    targets.push_back(name == "parent" ? parent : op.findField(name)->index);
  return targets;
}

/// Takes the names of the operands and the condition, the targets on entry, and
/// for each region its targets and its number of produced arguments.
void attachFlow(DynamicOpDefinition &op, TraitArguments arguments) {
  FlowState &flow = op.getState<FlowState>();
  flow.operands = op.findField(arguments[0]);
  flow.condition = op.findField(arguments[1]);
  flow.entry = parseTargets(op, arguments[2]);
  for (size_t i = 3; i < arguments.size(); i += 2) {
    FlowState::Node &node = flow.regions.emplace_back();
    node.targets = parseTargets(op, arguments[i]);
    llvm::to_integer(arguments[i + 1], node.produced);
  }
  op.addInterface<RegionBranchOpInterface::Model<FlowView>>();
  addStructuralVerifier(op, verifyFlow, /*afterRegions=*/true);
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

struct LoopState {
  SmallVector<const Field *, 1> regions;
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

NativeTrait traits[] = {
    {"RegionBranchOpInterface", attachFlow},
    {"RegionBranchTerminatorOpInterface",
     [](DynamicOpDefinition &op, TraitArguments fields) {
       op.getState<ExitState>() = {op.findField(fields[0]),
                                   op.findField(fields[1])};
       op.addInterface<RegionBranchTerminatorOpInterface::Model<ExitView>>();
     }},
    {"ReturnLike",
     [](DynamicOpDefinition &op, TraitArguments) {
       op.addTrait<OpTrait::ReturnLike>();
       // Inlining may turn it into a cf.br, and a pass cannot load dialects.
       op.getContext()->getOrLoadDialect("cf");
     }},
    {"LoopLikeOpInterface", [](DynamicOpDefinition &op, TraitArguments fields) {
       for (StringRef name : fields)
         op.getState<LoopState>().regions.push_back(op.findField(name));
       op.addInterface<LoopLikeOpInterface::Model<LoopView>>();
     }}};

} // namespace
} // namespace ext
