// Keeps sealed constants from the folders of stock ops.
#include "core/traits/traits.h"

#include "core/ir/constant_value.h"
#include "core/ir/op_definition.h"
#include "core/runtime/run.h"
#include "llvm/Support/SaveAndRestore.h"

namespace ext {
namespace {

/// A constant must fold to some attribute, and tensor.from_elements aborts on
/// any that is not a number.
LogicalResult foldGuarded(OperationName::Impl *impl, Operation *op,
                          ArrayRef<Attribute> constants,
                          SmallVectorImpl<OpFoldResult> &results) {
  SmallVector<Attribute, 4> visible;
  if (llvm::any_of(constants, llvm::IsaAndPresentPred<OpaqueLoc>)) {
    for (auto [folded, type] : llvm::zip(constants, op->getOperandTypes())) {
      Attribute value = unseal(folded);
      visible.push_back(value && fits(value, type) ? value : Attribute());
    }
    constants = visible;
  }
  llvm::SaveAndRestore inFold(Run::thread().inPatternOrStockFold, true);
  return originalFoldOf(impl)(impl, op, constants, results);
}

} // namespace

void guardStockFolds(MLIRContext *context) {
  for (OperationName name : context->getRegisteredOperations())
    if (!DynamicOpDefinition::lookup(name))
      replaceFold(name, foldGuarded);
}

} // namespace ext
