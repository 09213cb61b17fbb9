// How many pins are on an allocation, and whether MLIR has let go of it.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

namespace ext {

/// There is one for each 16 bytes of memory. Every `free` of MLIR's looks at
/// one, so they are found by indexing, with no lock.
class PinCount {
public:
  enum : uint16_t {
    /// A count that gets this high stays there.
    Count = (1 << 13) - 1,
    BeginsWithResults = 1 << 13,
    AwaitsFree = 1 << 14,
    AwaitsDelete = 1 << 15
  };

  /// Null if nothing near `address` was ever pinned.
  static PinCount *find(const void *address) {
    PinCount *table = tableOf(address).load(std::memory_order_acquire);
    return table ? table + (uintptr_t(address) >> 4) % tableSize : nullptr;
  }
  static PinCount &of(const void *address) {
    PinCount *count = find(address);
    return count ? *count : make(address);
  }

  uint16_t get() const { return bits.load(std::memory_order_relaxed); }
  void set(uint16_t value) { bits.store(value, std::memory_order_relaxed); }

private:
  static constexpr size_t tableSize = size_t(1) << 24,
                          numTables = (size_t(1) << 48) / 16 / tableSize;

  static PinCount &make(const void *address);
  static std::atomic<PinCount *> &tableOf(const void *address) {
    return tables[(uintptr_t(address) >> 4) / tableSize % numTables];
  }

  static std::atomic<PinCount *> tables[numTables];
  std::atomic<uint16_t> bits;
};

} // namespace ext
