// DestinationStyleOpInterface, and the effects that follow.
#include "core/traits/destination_style.h"

#include "bindings/traits/trait.h"
#include "core/traits/effects.h"
#include "mlir/Interfaces/DestinationStyleOpInterface.h"

namespace ext {
namespace {

struct InitsView : View<InitsView, DestinationStyleOpInterface::Trait> {
  using View::View;
  MutableOperandRange getDpsInitsMutable() { return getInits(*this); }
};

/// MLIR ties the results by position, whatever their types.
LogicalResult verifyInits(Operation *op) {
  OperandRange inits = getInits(op);
  size_t count = llvm::count_if(inits.getTypes(), llvm::IsaPred<TensorType>);
  if (count != 0 && count != inits.size())
    return op->emitOpError("must have only tensors or only memrefs as inits");
  if (op->getNumResults() < count)
    return op->emitOpError() << "must have a result for each tensor init, so "
                             << count << ", but has " << op->getNumResults();
  return detail::verifyDestinationStyleOpInterface(op);
}

void appendEffects(Operation *op, Effects &effects) {
  if (llvm::none_of(op->getOperandTypes(), llvm::IsaPred<BaseMemRefType>))
    return;
  for (OpOperand &operand : op->getOpOperands()) {
    if (!isa<BaseMemRefType>(operand.get().getType()))
      continue;
    if (!isInit(operand) || findState<DestinationStyle>(op)->readsInits)
      effects.emplace_back(MemoryEffects::Read::get(), &operand);
    if (isInit(operand))
      effects.emplace_back(MemoryEffects::Write::get(), &operand, /*stage=*/1,
                           /*effectOnFullRegion=*/false);
  }
}

void addDestinationStyle(OpDefinitionHandle &op, Fields inits,
                         bool readsInits) {
  op->getState<DestinationStyle>() = {inits.front(), inits.back(), readsInits};
  op->addInterface<DestinationStyleOpInterface::Model<InitsView>>();
  addStructuralVerifier(*op, verifyInits);
  addEffectsInterface(*op).all.push_back(appendEffects);
}

Exports exports("traits", [](nb::module_ &m) {
  m.def("destination_style", addDestinationStyle, "op"_a, "inits"_a,
        "reads_inits"_a);
});

} // namespace
} // namespace ext
