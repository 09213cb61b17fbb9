// A place in a list of ops or blocks that Python may change meanwhile.
#pragma once

#include "bindings/handles/handles.h"

namespace ext {

[[noreturn]] inline void raiseLostPlace(StringRef items) {
  raise(PyExc_RuntimeError,
        format("the {0} that this loop was at have been "
               "erased or moved; loop over a list of them instead",
               items));
}

/// Like the stock iterators, it looks one item ahead, so the current one may be
/// erased or moved. If the next one goes, it carries on from the current one.
template <typename Item> class Cursor {
public:
  Cursor() = default;
  explicit Cursor(llvm::iplist<Item> &items) {
    if (items.empty())
      return;
    next = &items.front();
    back = &items.back();
    list = listOf(next.get());
  }

  /// Null at the end.
  Item *step() {
    if (next.address() && listOf(next.get()) != list)
      findPlace();
    Item *item = next.address();
    last = std::exchange(next, item ? item->getNextNode() : nullptr);
    return item;
  }

private:
  static void *listOf(Operation *op) { return op ? op->getBlock() : nullptr; }
  static void *listOf(Block *block) {
    return block ? block->getParent() : nullptr;
  }

  void findPlace() {
    void *elsewhere = listOf(next.get());
    // All that was left has moved together, as when a block is split.
    if (elsewhere && elsewhere == listOf(back.get()))
      list = elsewhere;
    else if (listOf(last.get()) == list)
      next = last.get()->getNextNode();
    else
      raiseLostPlace(std::is_same_v<Item, Block> ? "blocks" : "ops");
  }

  void *list = nullptr;
  Pinned<Item> last, next, back;
};

} // namespace ext
