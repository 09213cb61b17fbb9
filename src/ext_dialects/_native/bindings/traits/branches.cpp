// Ops that branch to other blocks.
#include "bindings/traits/trait.h"
#include "core/runtime/pass_hooks.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"

namespace ext {
namespace {

struct BranchState {
  /// If set, true takes the first successor and false the second.
  const Field *condition;
  /// The operands that each successor is passed.
  Fields forwarded;
};

struct BranchView : View<BranchView, BranchOpInterface::Trait> {
  using View::View;

  SuccessorOperands getSuccessorOperands(unsigned index) {
    const auto &forwarded = findState<BranchState>(*this)->forwarded;
    return SuccessorOperands(getOperands(
        *this, index < forwarded.size() ? forwarded[index] : nullptr));
  }

  Block *getSuccessorForOperands(ArrayRef<Attribute> constants) {
    Operation *op = *this;
    if (op->getNumSuccessors() == 1)
      return op->getSuccessor(0);
    std::optional<bool> taken =
        getCondition(op, findState<BranchState>(op)->condition, constants);
    return taken && op->getNumSuccessors() == 2 ? op->getSuccessor(!*taken)
                                                : nullptr;
  }
};

void addBranch(OpDefinitionHandle &op, const Field *condition,
               Fields forwarded) {
  op->getState<BranchState>() = {condition, std::move(forwarded)};
  op->addInterface<BranchOpInterface::Model<BranchView>>();
  addStructuralVerifier(
      *op, detail::BranchOpInterfaceTrait<BranchView>::verifyTrait);
}

Exports exports("traits", [](nb::module_ &m) {
  m.def("branch", addBranch, "op"_a, "condition"_a.none(), "forwarded"_a);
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
