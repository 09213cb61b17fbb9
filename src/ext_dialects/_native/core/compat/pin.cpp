#include "core/compat/pin.h"

#include "core/compat/interpose.h"
#include "mlir-c/IR.h"
#include "llvm/Support/Memory.h"

namespace ext {
namespace {

void (*realFree)(void *), (*realDelete)(void *),
    (*realSizedDelete)(void *, size_t);
void (*onOpErased)(Operation *);

/// Marks the allocation if it is pinned, and returns its bits; else zero.
uint16_t withhold(void *allocation, uint16_t mark) {
  PinCount *count = PinCount::find(allocation);
  uint16_t bits = count ? count->get() : 0;
  if (bits)
    count->set(bits | mark);
  return bits;
}

void checkedFree(void *allocation) {
  uint16_t bits = withhold(allocation, PinCount::AwaitsFree);
  if (!bits)
    return realFree(allocation);
  onOpErased(bits & PinCount::BeginsWithResults
                 ? static_cast<detail::OpResultImpl *>(allocation)->getOwner()
                 : static_cast<Operation *>(allocation));
}

void checkedDelete(void *allocation) {
  if (!withhold(allocation, PinCount::AwaitsDelete))
    realDelete(allocation);
}

void checkedSizedDelete(void *allocation, size_t size) {
  if (!withhold(allocation, PinCount::AwaitsDelete))
    realSizedDelete(allocation, size);
}

/// Has MLIR destroy a pinned block. An op would need a context.
bool erasuresAreSeen() {
  auto *block = static_cast<Block *>(mlirBlockCreate(0, nullptr, nullptr).ptr);
  Pin pin(block);
  mlirBlockDestroy({block});
  return pin.isErased();
}

} // namespace

bool watchErasures(void (*onErased)(Operation *)) {
  onOpErased = onErased;
  auto *mlir = reinterpret_cast<void *>(mlirOperationDestroy);
  auto redirect = [&](const char *symbol, auto *&real, auto *checked,
                      const void *library) {
    real = reinterpret_cast<decltype(checked)>(resolveImport(mlir, symbol));
    return real &&
           interpose(library, symbol, reinterpret_cast<void *>(checked));
  };
  // MLIR's headers delete blocks too, in code that is compiled into ours.
  for (void *library : {mlir, reinterpret_cast<void *>(checkedFree)}) {
    redirect("_ZdlPv", realDelete, checkedDelete, library);
    redirect("_ZdlPvm", realSizedDelete, checkedSizedDelete, library);
  }
  return redirect("free", realFree, checkedFree, mlir) && erasuresAreSeen();
}

std::atomic<PinCount *> PinCount::tables[numTables];

PinCount &PinCount::make(const void *address) {
  // Only the pages that are written to take up memory.
  using llvm::sys::Memory;
  std::error_code error;
  llvm::sys::MemoryBlock table =
      Memory::allocateMappedMemory(tableSize * sizeof(PinCount), nullptr,
                                   Memory::MF_READ | Memory::MF_WRITE, error);
  if (error)
    throw std::bad_alloc();
  tableOf(address).store(static_cast<PinCount *>(table.base()));
  return *find(address);
}

void Pin::giveBack(uint16_t bits) {
  (bits & PinCount::AwaitsFree ? realFree : realDelete)(allocation);
}

} // namespace ext
