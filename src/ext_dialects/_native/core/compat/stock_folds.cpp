// A constant must fold to some attribute, and tensor.from_elements aborts on
// any that is not a number. MLIR has no hook between the two, so this gives
// each stock op's definition a copy of its virtual table with another
// `foldHook`. That relies on the Itanium C++ ABI.
#include "core/compat/stock_folds.h"

#include "core/ir/constant_value.h"
#include "core/ir/op_definition.h"
#include "core/runtime/run.h"
#include "llvm/Support/SaveAndRestore.h"

namespace ext {
namespace {

using Impl = OperationName::Impl;
using FoldHook = LogicalResult (*)(Impl *, Operation *, ArrayRef<Attribute>,
                                   SmallVectorImpl<OpFoldResult> &);

template <typename Method> size_t slotOf(Method method) {
  uintptr_t offset;
  std::memcpy(&offset, &method, sizeof(offset));
  return offset / sizeof(void *);
}

const size_t foldSlot = slotOf(&Impl::foldHook);
/// Past the last method. The copy keeps the original hook there.
const size_t spareSlot = slotOf(&Impl::hashProperties) + 1;
/// The offset to the top and the type info, which come before the methods.
constexpr size_t headerSize = 2;

void **tableOf(Impl *impl) {
  void **table;
  std::memcpy(&table, static_cast<void *>(impl), sizeof(table));
  return table;
}

LogicalResult foldGuarded(Impl *impl, Operation *op,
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
  return reinterpret_cast<FoldHook>(tableOf(impl)[spareSlot])(
      impl, op, constants, results);
}

} // namespace

void guardStockFolds(MLIRContext *context) {
  // One copy for each op class, kept for good. The GIL protects the map.
  static auto &copies = *new DenseMap<void **, void **>;
  auto *hook = reinterpret_cast<void *>(foldGuarded);
  for (OperationName name : context->getRegisteredOperations()) {
    auto *impl = static_cast<Impl *>(name.getAsOpaquePointer());
    void **table = tableOf(impl);
    if (table[foldSlot] == hook || DynamicOpDefinition::lookup(name))
      continue;
    void **&copy = copies[table];
    if (!copy) {
      copy = new void *[headerSize + spareSlot + 1] + headerSize;
      std::copy(table - headerSize, table + spareSlot, copy - headerSize);
      copy[spareSlot] = std::exchange(copy[foldSlot], hook);
    }
    std::memcpy(static_cast<void *>(impl), &copy, sizeof(copy));
  }
}

} // namespace ext
