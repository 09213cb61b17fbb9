// Ops that branch to other blocks.
#include "bindings/definition/accessors.h"
#include "bindings/traits/trait.h"
#include "core/ir/constant_value.h"
#include "core/runtime/pass_hooks.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"

namespace ext {
namespace {

struct BranchState {
  /// If set, true takes the first successor and false the second.
  const Field *condition;
  /// The operands that each successor field is passed.
  Fields forwarded;
  /// The successor field that varies in length, if any, and the attribute that
  /// says how many of its operands go to each of its blocks.
  const Field *cases = nullptr;
  StringAttr segmentsName;
  CallbackRef choose;
};

/// The successors of `cases`.
Segment casesOf(Operation *op) {
  return DynamicOpDefinition::lookup(op)
      ->getSegment(op, *findState<BranchState>(op)->cases)
      .value_or(Segment{});
}

MutableOperandRange caseOperandsOf(Operation *op) {
  const BranchState &state = *findState<BranchState>(op);
  return getOperands(op, state.forwarded[state.cases->index]);
}

/// Null if the attribute does not fit. With no operands, none is needed.
DenseI32ArrayAttr segmentsOf(Operation *op) {
  size_t numCases = casesOf(op).size, total = caseOperandsOf(op).size();
  Attribute attr = op->getAttr(findState<BranchState>(op)->segmentsName);
  if (!attr && total == 0)
    return DenseI32ArrayAttr::get(op->getContext(),
                                  SmallVector<int32_t>(numCases));
  auto sizes = dyn_cast_if_present<DenseI32ArrayAttr>(attr);
  if (!sizes || size_t(sizes.size()) != numCases ||
      llvm::any_of(sizes.asArrayRef(), [](int32_t size) { return size < 0; }))
    return {};
  return llvm::sum_of(sizes.asArrayRef(), size_t(0)) == total ? sizes : nullptr;
}

LogicalResult verifySegments(Operation *op) {
  const BranchState &state = *findState<BranchState>(op);
  if (segmentsOf(op))
    return success();
  return op->emitOpError(format(
      "attribute '{0}' must be an array<i32> that shares out {1} among {2}",
      state.segmentsName.strref(),
      counted(caseOperandsOf(op).size(), "operand"),
      counted(casesOf(op).size, "successor")));
}

/// A new op passes each block as many operands as that has arguments.
void addSegments(Operation *op) {
  StringAttr name = findState<BranchState>(op)->segmentsName;
  if (op->getAttr(name) || caseOperandsOf(op).empty())
    return;
  Segment cases = casesOf(op);
  SmallVector<int32_t> sizes;
  for (Block *block : op->getSuccessors().slice(cases.start, cases.size))
    sizes.push_back(block->getNumArguments());
  op->setAttr(name, DenseI32ArrayAttr::get(op->getContext(), sizes));
}

Block *askSuccessor(Callback &choose, Operation *op,
                    ArrayRef<Attribute> constants) {
  Block *block = nullptr;
  bool returned = choose.invoke(op, [&](nb::handle fn, CallbackFrame &frame) {
    nb::object answer =
        ran(fn(wrapOp(frame.context, op),
               makeAdaptor(
                   frame.context, op,
                   [&](unsigned i) {
                     return wrapAttr(frame.context, i < constants.size()
                                                        ? unseal(constants[i])
                                                        : Attribute());
                   },
                   /*withAttributes=*/false)));
    if (answer.is_none())
      return;
    block = toBlock(answer, op->getContext(), Named{"its result"});
    if (!llvm::is_contained(op->getSuccessors(), block))
      refuse("it must return one of the op's successors, or None");
  });
  return returned ? block : nullptr;
}

struct BranchView : View<BranchView, BranchOpInterface::Trait> {
  using View::View;

  SuccessorOperands getSuccessorOperands(unsigned index) {
    Operation *op = *this;
    const BranchState &state = *findState<BranchState>(op);
    if (Segment cases = state.cases ? casesOf(op) : Segment{};
        state.cases && index >= cases.start) {
      DenseI32ArrayAttr sizes = segmentsOf(op);
      if (sizes && index < cases.start + cases.size)
        return SuccessorOperands(caseOperandsOf(op).split(
            {state.segmentsName, sizes})[index - cases.start]);
      index = sizes ? index + 1 - cases.size : state.forwarded.size();
    }
    return SuccessorOperands(getOperands(
        op, index < state.forwarded.size() ? state.forwarded[index] : nullptr));
  }

  Block *getSuccessorForOperands(ArrayRef<Attribute> constants) {
    Operation *op = *this;
    const BranchState &state = *findState<BranchState>(op);
    if (op->getNumSuccessors() == 1)
      return op->getSuccessor(0);
    if (state.choose)
      return askSuccessor(*state.choose, op, constants);
    std::optional<bool> taken = getCondition(op, state.condition, constants);
    return taken && op->getNumSuccessors() == 2 ? op->getSuccessor(!*taken)
                                                : nullptr;
  }
};

void addBranch(OpDefinitionHandle &op, const Field *condition, Fields forwarded,
               const Field *cases, const std::string &segments) {
  op->getState<BranchState>() = {condition, std::move(forwarded), cases,
                                 StringAttr::get(op->getContext(), segments),
                                 op.method("get_successor_for_operands")};
  op->addInterface<BranchOpInterface::Model<BranchView>>();
  if (cases) {
    op->completeFn = addSegments;
    addStructuralVerifier(*op, verifySegments);
  }
  addStructuralVerifier(
      *op, detail::BranchOpInterfaceTrait<BranchView>::verifyTrait);
}

Exports exports("traits", [](nb::module_ &m) {
  m.def("branch", addBranch, "op"_a, "condition"_a.none(), "forwarded"_a,
        "cases"_a.none(), "segments"_a);
});

/// The pass aborts on a conditional branch that is not of the cf dialect.
PassHook lifting({"lift-cf-to-scf"}, [](Operation *root) {
  std::string reason;
  forEachOp(root, [&](Operation *op) {
    if (reason.empty() && op->getNumSuccessors() > 1 &&
        DynamicOpDefinition::lookup(op))
      reason = format("it cannot lift {0}; lower that to the cf dialect first",
                      describe(op));
  });
  return reason;
});

} // namespace
} // namespace ext
