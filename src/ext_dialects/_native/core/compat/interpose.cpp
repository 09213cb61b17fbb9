#include "core/compat/interpose.h"

#include <sys/mman.h>
#include <unistd.h>

namespace ext {
namespace {

bool store(ImportSlot slot, void *value) {
  uintptr_t size = sysconf(_SC_PAGESIZE);
  void *page = reinterpret_cast<void *>(uintptr_t(slot.pointer) & -size);
  if (slot.isReadOnly && mprotect(page, size, PROT_READ | PROT_WRITE) != 0)
    return false;
  *slot.pointer = value;
  return !slot.isReadOnly || mprotect(page, size, PROT_READ) == 0;
}

} // namespace

bool interpose(const void *address, StringRef symbol, void *replacement) {
  SmallVector<ImportSlot> slots = findImport(address, symbol);
  return !slots.empty() && llvm::all_of(slots, [&](ImportSlot slot) {
    return store(slot, replacement);
  });
}

} // namespace ext
