// Relies on how MLIR allocates: an op with `malloc`, after its results in
// reverse order, and a block or an argument with `new`.
#include "core/compat/pin.h"

#include "core/compat/interpose.h"
#include "mlir-c/IR.h"
#include "llvm/Support/Memory.h"

#include <atomic>

namespace ext {
namespace {

/// What is known of the allocation that begins in 16 bytes of memory. Every
/// `free` of MLIR's looks at one, so they are found by indexing, with no lock.
class Cell {
public:
  enum : uint16_t {
    /// A count that gets this high stays there.
    Count = (1 << 13) - 1,
    BeginsWithResults = 1 << 13,
    AwaitsFree = 1 << 14,
    AwaitsDelete = 1 << 15
  };

  static Cell *find(const void *address) {
    Cell *cells = tableOf(address).load(std::memory_order_acquire);
    return cells ? cells + (uintptr_t(address) >> 4) % tableSize : nullptr;
  }

  static Cell &of(const void *address) {
    if (Cell *cell = find(address))
      return *cell;
    // Only the pages that are written to take up memory.
    using llvm::sys::Memory;
    std::error_code error;
    llvm::sys::MemoryBlock cells =
        Memory::allocateMappedMemory(tableSize * sizeof(Cell), nullptr,
                                     Memory::MF_READ | Memory::MF_WRITE, error);
    if (error)
      throw std::bad_alloc();
    tableOf(address).store(static_cast<Cell *>(cells.base()));
    return *find(address);
  }

  uint16_t get() const { return bits.load(std::memory_order_relaxed); }
  void set(uint16_t value) { bits.store(value, std::memory_order_relaxed); }

private:
  static constexpr size_t tableSize = size_t(1) << 24,
                          numTables = (size_t(1) << 48) / 16 / tableSize;

  static std::atomic<Cell *> &tableOf(const void *address) {
    static std::atomic<Cell *> tables[numTables];
    return tables[(uintptr_t(address) >> 4) / tableSize % numTables];
  }

  std::atomic<uint16_t> bits;
};

void (*realFree)(void *), (*realDelete)(void *),
    (*realSizedDelete)(void *, size_t);
void (*onOpErased)(Operation *);

/// Marks the allocation if it is pinned, and returns its bits; else zero.
uint16_t withhold(void *allocation, uint16_t mark) {
  Cell *cell = Cell::find(allocation);
  uint16_t bits = cell ? cell->get() : 0;
  if (bits)
    cell->set(bits | mark);
  return bits;
}

void checkedFree(void *allocation) {
  uint16_t bits = withhold(allocation, Cell::AwaitsFree);
  if (!bits)
    return realFree(allocation);
  onOpErased(bits & Cell::BeginsWithResults
                 ? static_cast<detail::OpResultImpl *>(allocation)->getOwner()
                 : static_cast<Operation *>(allocation));
}

void checkedDelete(void *allocation) {
  if (!withhold(allocation, Cell::AwaitsDelete))
    realDelete(allocation);
}

void checkedSizedDelete(void *allocation, size_t size) {
  if (!withhold(allocation, Cell::AwaitsDelete))
    realSizedDelete(allocation, size);
}

void *allocationOf(Operation *op) {
  unsigned count = op ? op->getNumResults() : 0;
  return count ? op->getResult(count - 1).getAsOpaquePointer()
               : static_cast<void *>(op);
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

Pin::Pin(Operation *op)
    : Pin(allocationOf(op),
          op && op->getNumResults() ? Cell::BeginsWithResults : 0) {}

Pin::Pin(void *allocation, uint16_t flags) : allocation(allocation) {
  if (!allocation)
    return;
  Cell &cell = Cell::of(allocation);
  if (uint16_t bits = cell.get(); (bits & Cell::Count) != Cell::Count)
    cell.set((bits | flags) + 1);
}

void Pin::release() {
  Cell &cell = *Cell::find(allocation);
  uint16_t bits = cell.get(), count = bits & Cell::Count;
  if (count != 1)
    return cell.set(bits - (count != Cell::Count));
  cell.set(0);
  if (bits & Cell::AwaitsFree)
    realFree(allocation);
  else if (bits & Cell::AwaitsDelete)
    realDelete(allocation);
}

Pin::State Pin::stateOf(const void *address) {
  Cell *cell = Cell::find(address);
  uint16_t bits = cell ? cell->get() : 0;
  return bits & (Cell::AwaitsFree | Cell::AwaitsDelete) ? Erased
         : bits                                         ? Alive
                                                        : Unpinned;
}

} // namespace ext
