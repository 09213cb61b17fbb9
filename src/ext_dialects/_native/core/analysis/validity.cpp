#include "core/analysis/validity.h"

#include "core/runtime/diagnostics.h"
#include "core/runtime/outside_uses.h"
#include "core/traits/traits.h"
#include "mlir/IR/Verifier.h"

namespace ext {
namespace {

[[noreturn]] void refuseInvalid(Operation *op, const std::string &reason) {
  refuse(format("cannot analyze invalid IR in {0}: {1}", describe(op), reason));
}

} // namespace

void requireValid(Operation *root) {
  FirstError error(root->getContext());
  if (failed(verify(root)))
    refuseInvalid(root, error.text());
}

void requireAskable(Operation *op) {
  if (!op->isRegistered())
    return;
  FirstError error(op->getContext());
  auto check = [&](Operation *each) {
    if (hasLostOperand(each))
      refuseInvalid(each, "an operand has been erased");
    if (each->isRegistered() && failed(each->getName().verifyInvariants(each)))
      refuseInvalid(each, error.text());
  };
  check(op);
  for (Region &region : op->getRegions()) {
    requireClosedEdges(region);
    for (Block &block : region)
      if (Operation *last = findTerminator(block))
        check(last);
      else if (!op->hasTrait<OpTrait::NoTerminator>())
        refuseInvalid(op, "a block has no terminator");
  }
  if (!op->hasTrait<OpTrait::IsIsolatedFromAbove>() &&
      failed(op->getName().verifyRegionInvariants(op)))
    refuseInvalid(op, error.text());
}

void requireClosedEdges(Region &region) {
  for (Block &block : region) {
    for (Operation *branch : block.getUsers())
      if (branch->getParentRegion() != &region || branch->getNextNode())
        refuseInvalid(branch, "it branches to a block, but does not end a "
                              "block of the same region");
    for (Block *successor : block.getSuccessors())
      if (!successor || successor->getParent() != &region)
        refuseInvalid(&block.back(), "it branches out of its region");
  }
}

} // namespace ext
