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

bool redirectCalls() {
  auto *mlir = reinterpret_cast<void *>(mlirOperationDestroy);
  auto redirect = [&](const char *symbol, auto *&real, auto *checked,
                      ArrayRef<void *> libraries) {
    real = reinterpret_cast<decltype(checked)>(resolveImport(mlir, symbol));
    return real && llvm::all_of(libraries, [&](void *library) {
             return interpose(library, symbol,
                              reinterpret_cast<void *>(checked)) ||
                    findImport(library, symbol).empty();
           });
  };
  // MLIR's headers delete blocks too, in code that is compiled into ours.
  void *both[] = {mlir, reinterpret_cast<void *>(checkedFree)};
  return redirect("_ZdlPv", realDelete, checkedDelete, both) &&
         redirect("_ZdlPvm", realSizedDelete, checkedSizedDelete, both) &&
         redirect("free", realFree, checkedFree, mlir);
}

/// Destroys pinned IR in each way that there is. Inlined, it could read our own
/// table of imports before that is changed.
LLVM_ATTRIBUTE_NOINLINE bool erasuresAreSeen() {
  MLIRContext context(MLIRContext::Threading::DISABLED);
  Location location = UnknownLoc::get(&context);
  OperationState state(location, "builtin.module");
  Operation *op = Operation::create(state);
  auto *theirs = static_cast<Block *>(mlirBlockCreate(0, nullptr, nullptr).ptr);
  auto *ours = new Block;
  Pin pins[] = {Pin(op), Pin(theirs), Pin(ours),
                Pin(theirs->addArgument(NoneType::get(&context), location))};
  mlirOperationDestroy({op});
  mlirBlockDestroy({theirs});
  delete ours;
  return llvm::all_of(pins, [](const Pin &pin) { return pin.isErased(); });
}

} // namespace

bool watchErasures(void (*onErased)(Operation *)) {
  onOpErased = [](Operation *) {};
  // An import that failed may be tried again.
  static bool works = redirectCalls() && erasuresAreSeen();
  onOpErased = onErased;
  return works;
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
