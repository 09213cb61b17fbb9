#include "core/compat/virtual_table.h"

namespace ext {
namespace {

using Impl = OperationName::Impl;

/// A pointer to a virtual method begins with its offset in the table: plus one
/// on x86-64, and exactly on Arm.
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

} // namespace

void replaceFold(OperationName name, FoldHook hook) {
  // One copy for each op class, kept for good.
  static auto &copies = *new DenseMap<void **, void **>;
  auto *impl = static_cast<Impl *>(name.getAsOpaquePointer());
  void **table = virtualTableOf(impl);
  if (table[foldSlot] == reinterpret_cast<void *>(hook))
    return;
  void **&copy = copies[table];
  if (!copy) {
    copy = new void *[headerSize + spareSlot + 1] + headerSize;
    std::copy(table - headerSize, table + spareSlot, copy - headerSize);
    copy[spareSlot] =
        std::exchange(copy[foldSlot], reinterpret_cast<void *>(hook));
  }
  std::memcpy(static_cast<void *>(impl), &copy, sizeof(copy));
}

FoldHook originalFoldOf(Impl *impl) {
  return reinterpret_cast<FoldHook>(virtualTableOf(impl)[spareSlot]);
}

} // namespace ext
