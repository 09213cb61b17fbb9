// Pointers to IR that know when it has been erased, whoever erased it.
//
// A pin does not keep IR alive. It keeps the memory from being given back, so
// no later op, block or argument can have the same address. Pins are made,
// read and dropped under the GIL; IR may be erased on any thread.
//
// Relies on how MLIR allocates: an op with `malloc`, after its results in
// reverse order, and a block or an argument with `new`.
#pragma once

#include "core/compat/pin_count.h"
#include "core/support.h"

namespace ext {

/// Puts a check in front of the `free` and `delete` that MLIR calls. From then
/// on `onErased` is told of each pinned op that has been destroyed, on the
/// thread that did it. Returns whether a trial shows that this works.
bool watchErasures(void (*onErased)(Operation *));

class Pin {
public:
  Pin() = default;
  /// Each must be null, alive or pinned already.
  explicit Pin(Operation *op)
      : Pin(op && op->getNumResults()
                ? Pin(op->getResult(op->getNumResults() - 1)
                          .getAsOpaquePointer(),
                      PinCount::BeginsWithResults)
                : Pin(op, 0)) {}
  explicit Pin(Block *block) : Pin(block, 0) {}
  explicit Pin(BlockArgument argument)
      : Pin(argument.getAsOpaquePointer(), 0) {}

  Pin(const Pin &other) : Pin(other.allocation, 0) {}
  Pin(Pin &&other) : allocation(std::exchange(other.allocation, nullptr)) {}
  Pin &operator=(Pin other) {
    std::swap(allocation, other.allocation);
    return *this;
  }
  ~Pin() {
    if (allocation)
      release();
  }

  explicit operator bool() const { return allocation; }
  bool isOn(const void *address) const { return allocation == address; }
  bool isErased() const { return stateOf(allocation) == Erased; }

  enum State { Unpinned, Alive, Erased };
  /// Of a block or an argument, which is not read.
  static State stateOf(const void *address) {
    PinCount *count = PinCount::find(address);
    uint16_t bits = count ? count->get() : 0;
    return bits & withheld ? Erased : bits ? Alive : Unpinned;
  }

private:
  static constexpr uint16_t withheld =
      PinCount::AwaitsFree | PinCount::AwaitsDelete;

  Pin(void *allocation, uint16_t flags) : allocation(allocation) {
    if (!allocation)
      return;
    PinCount &count = PinCount::of(allocation);
    if (uint16_t bits = count.get();
        (bits & PinCount::Count) != PinCount::Count)
      count.set((bits | flags) + 1);
  }

  void release() {
    PinCount &count = *PinCount::find(allocation);
    uint16_t bits = count.get(), pins = bits & PinCount::Count;
    count.set(pins == 1 ? 0 : bits - (pins != PinCount::Count));
    if (pins == 1 && (bits & withheld))
      giveBack(bits);
  }
  void giveBack(uint16_t bits);

  void *allocation = nullptr;
};

/// An op or a block, with its pin.
template <typename T> class Pinned {
public:
  Pinned(T *pointer = nullptr) : pointer(pointer), pin(pointer) {}

  /// Null once it has been erased.
  T *get() const { return isErased() ? nullptr : pointer; }
  bool isErased() const { return pin.isErased(); }
  /// Whether erased or not.
  T *address() const { return pointer; }

private:
  T *pointer;
  Pin pin;
};

} // namespace ext
